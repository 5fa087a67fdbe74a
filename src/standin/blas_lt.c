// The hipBLASLt stand-in: D = epilogue(alpha * op(A) * op(B) + beta * C), worked out in double and
// rounded once. A descriptor holds its attributes as the bytes that were set.
#include "standin/blas.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// hipBLASLt's numbers.
enum { BATCHES, BATCH_STRIDE, TYPE, ORDER, ROWS, COLUMNS, LEADING };
enum {
  TRANSPOSE_A,
  TRANSPOSE_B,
  EPILOGUE,
  BIAS,
  BIAS_TYPE,
  SCALE_A,
  SCALE_B,
  SCALE_C,
  SCALE_D,
  SCALE_AUX,
  AUX,
  AUX_LEADING,
  AUX_STRIDE,
  POINTER_MODE,
  LARGEST_D,
  AUX_TYPE = 22,
  SCALE_MODE_A = 31,
  SCALE_MODE_B,
  SCALAR_TYPE, // Ours, and not an attribute.
  SLOTS,
};
enum {
  RELU = 2,
  ADD_BIAS = 4,
  GELU = 32,
  DERIVE = 64,
  USE_AUX = 128,
  SUM_D = 16,
  SUM_A = 256,
  SUM_B = 512
};
enum { ROW_MAJOR = 1, UNSET = -1 };

typedef struct {
  int64_t slots[SLOTS];
} Descriptor;

// hipblasLtMatmulHeuristicResult_t
typedef struct {
  unsigned char algorithm[24];
  size_t workspace;
  BlasStatus state;
  float waves;
  int reserved[4];
} Choice;

static BlasStatus create(Descriptor **made, Descriptor initial) {
  if (!made) return BLAS_INVALID_VALUE;
  if (!(*made = malloc(sizeof initial))) return BLAS_ALLOC_FAILED;
  **made = initial;
  return BLAS_SUCCESS;
}

static BlasStatus set(Descriptor *descriptor, unsigned attribute, const void *value, size_t size) {
  if (!descriptor || !value || size > sizeof *descriptor->slots) return BLAS_INVALID_VALUE;
  if (attribute >= SCALAR_TYPE) return BLAS_NOT_SUPPORTED;
  descriptor->slots[attribute] = 0;
  memcpy(&descriptor->slots[attribute], value, size);
  return BLAS_SUCCESS;
}

static BlasStatus get(const Descriptor *descriptor, unsigned attribute, void *value, size_t size,
                      size_t *written) {
  if (!descriptor || !value || attribute >= SCALAR_TYPE) return BLAS_INVALID_VALUE;
  if (size > sizeof *descriptor->slots) size = sizeof *descriptor->slots;
  memcpy(value, &descriptor->slots[attribute], size);
  if (written) *written = size;
  return BLAS_SUCCESS;
}

#define DESCRIPTOR(Name)                                                                           \
  BlasStatus hipblasLt##Name##Destroy(Descriptor *descriptor) {                                    \
    return free(descriptor), BLAS_SUCCESS;                                                         \
  }                                                                                                \
  BlasStatus hipblasLt##Name##SetAttribute(Descriptor *descriptor, unsigned attribute,             \
                                           const void *value, size_t size) {                       \
    return set(descriptor, attribute, value, size);                                                \
  }                                                                                                \
  BlasStatus hipblasLt##Name##GetAttribute(const Descriptor *descriptor, unsigned attribute,       \
                                           void *value, size_t size, size_t *written) {            \
    return get(descriptor, attribute, value, size, written);                                       \
  }

DESCRIPTOR(MatrixLayout)
DESCRIPTOR(MatmulDesc)
DESCRIPTOR(MatmulPreference)

BlasStatus hipblasLtCreate(Descriptor **handle) { return create(handle, (Descriptor){0}); }
BlasStatus hipblasLtDestroy(Descriptor *handle) { return free(handle), BLAS_SUCCESS; }
BlasStatus hipblasLtMatmulPreferenceCreate(Descriptor **made) {
  return create(made, (Descriptor){0});
}

BlasStatus hipblasLtMatrixLayoutCreate(Descriptor **made, int type, int64_t rows, int64_t columns,
                                       int64_t leading) {
  return create(
      made,
      (Descriptor){
          {[BATCHES] = 1, [TYPE] = type, [ROWS] = rows, [COLUMNS] = columns, [LEADING] = leading}});
}

BlasStatus hipblasLtMatmulDescCreate(Descriptor **made, int compute, int scalar_type) {
  (void)compute;
  return create(made, (Descriptor){{[TRANSPOSE_A] = CblasNoTrans,
                                    [TRANSPOSE_B] = CblasNoTrans,
                                    [EPILOGUE] = 1,
                                    [BIAS_TYPE] = UNSET,
                                    [AUX_TYPE] = UNSET,
                                    [SCALAR_TYPE] = scalar_type}});
}

BlasStatus hipblasLtMatmulAlgoGetHeuristic(const void *handle, const void *product, const void *a,
                                           const void *b, const void *c, const void *d,
                                           const void *preference, int wanted, Choice *choices,
                                           int *count) {
  if (!handle || !product || !a || !b || !c || !d || !preference || wanted < 1 || !choices ||
      !count)
    return BLAS_INVALID_VALUE;
  *choices = (Choice){.waves = 1};
  *count = 1;
  return BLAS_SUCCESS;
}

static const char call[] = "hipblasLtMatmul";

// One call. Each matrix is as it lies in memory, so one in row-major order is its transpose.
typedef struct {
  const int64_t *settings;
  double alpha, beta;
  BlasMatrix a, b, c, d, bias, aux;
  bool transposes_a, transposes_b, transposes_d;
  int m, n, k;
} Product;

static BlasMatrix stored(const Descriptor *layout, const void *data, int64_t batch) {
  const int64_t *slots = layout->slots;
  NumberType type = blas_number_type(slots[TYPE]);
  size_t element = type == NUMBER_OTHER ? 0 : number_size(type);
  bool by_rows = slots[ORDER] == ROW_MAJOR;
  return (BlasMatrix){(char *)data + batch * slots[BATCH_STRIDE] * element, type,
                      slots[by_rows ? COLUMNS : ROWS], slots[by_rows ? ROWS : COLUMNS],
                      slots[LEADING]};
}

static void touch(const BlasMatrix *matrix, bool writes) {
  blas_touch_matrix(call, matrix->data, number_size(matrix->type), matrix->rows, matrix->columns,
                    matrix->leading, writes);
}

static double *fetch(const BlasMatrix *matrix) { return touch(matrix, false), blas_widen(matrix); }
static void store(const BlasMatrix *matrix, const double *wide) {
  touch(matrix, true), blas_narrow(matrix, wide);
}

static void *pointer(const Product *p, int attribute) {
  void *address;
  return memcpy(&address, &p->settings[attribute], sizeof address), address;
}

static double scale(const Product *p, int attribute) {
  const float *factor = pointer(p, attribute);
  if (factor) waveport_stand_in_touch(call, factor, sizeof *factor, false);
  return factor ? *factor : 1;
}

// The approximation with tanh, which both vendors use.
static double gelu(double x, bool derivative) {
  const double slope = 0.7978845608028654, cubic = 0.044715;
  double t = tanh(slope * (x + cubic * x * x * x));
  return derivative ? (1 + t + x * (1 - t * t) * slope * (1 + 3 * cubic * x * x)) / 2
                    : x * (1 + t) / 2;
}

// Stores the sum of each row, or of each column, as the bias's gradient.
static BlasStatus store_sums(const Product *p, const BlasMatrix *shape, const double *wide,
                             bool of_columns) {
  BlasMatrix gradient = p->bias;
  gradient.rows = gradient.leading = of_columns ? shape->columns : shape->rows;
  double *sums = calloc(gradient.rows + 1, sizeof *sums);
  if (!sums) return BLAS_ALLOC_FAILED;
  for (ptrdiff_t j = 0; j < shape->columns; j++)
    for (ptrdiff_t i = 0; i < shape->rows; i++)
      sums[of_columns ? j : i] += wide[i + j * shape->rows];
  store(&gradient, sums);
  return free(sums), BLAS_SUCCESS;
}

static BlasStatus finish(const Product *p, double *d) {
  int64_t steps = p->settings[EPILOGUE];
  ptrdiff_t count = (ptrdiff_t)p->m * p->n;
  if (steps & ADD_BIAS) touch(&p->bias, false);
  for (ptrdiff_t i = 0; steps & ADD_BIAS && i < count; i++)
    d[i] += number_load(p->bias.type, p->bias.data, i % p->m);
  if (steps & DERIVE)
    touch(&p->aux, false);
  else if (steps & USE_AUX)
    store(&p->aux, d);
  double factor = scale(p, SCALE_D);
  for (ptrdiff_t i = 0; i < count; i++) {
    if (steps & DERIVE)
      d[i] *=
          gelu(number_load(p->aux.type, p->aux.data, i % p->m + i / p->m * p->aux.leading), true);
    if (steps & GELU) d[i] = gelu(d[i], false);
    if (steps & RELU) d[i] = fmax(d[i], 0);
    d[i] *= factor;
  }
  store(&p->d, d);
  return steps & SUM_D ? store_sums(p, &p->d, d, false) : BLAS_SUCCESS;
}

static BlasStatus multiply(const Product *p) {
  double *a = fetch(&p->a), *b = fetch(&p->b),
         *d = p->beta ? fetch(&p->c) : calloc((size_t)p->m * p->n, sizeof *d);
  BlasStatus status = a && b && d ? BLAS_SUCCESS : BLAS_ALLOC_FAILED;
  if (!status) {
    // In row-major order, what is stored is already transposed once.
    cblas_dgemm(p->transposes_d ? CblasRowMajor : CblasColMajor,
                p->transposes_a != p->transposes_d ? CblasTrans : CblasNoTrans,
                p->transposes_b != p->transposes_d ? CblasTrans : CblasNoTrans, p->m, p->n, p->k,
                p->alpha * scale(p, SCALE_A) * scale(p, SCALE_B), a, p->a.rows, b, p->b.rows,
                p->beta * scale(p, SCALE_C), d, p->d.rows);
    status = finish(p, d);
  }
  if (!status && p->settings[EPILOGUE] & SUM_A) status = store_sums(p, &p->a, a, p->transposes_a);
  if (!status && p->settings[EPILOGUE] & SUM_B) status = store_sums(p, &p->b, b, !p->transposes_b);
  free(a), free(b), free(d);
  return status;
}

// Fills in the product's sizes, bias and auxiliary matrix, and says whether the sizes agree.
static bool settle(Product *p, int64_t batch) {
  const int64_t *settings = p->settings;
  p->m = p->transposes_d ? p->d.columns : p->d.rows;
  p->n = p->transposes_d ? p->d.rows : p->d.columns;
  p->k = p->transposes_a ? p->a.rows : p->a.columns;
  NumberType bias =
      settings[BIAS_TYPE] == UNSET ? p->d.type : blas_number_type(settings[BIAS_TYPE]);
  NumberType aux = settings[AUX_TYPE] == UNSET ? p->d.type : blas_number_type(settings[AUX_TYPE]);
  p->bias = (BlasMatrix){pointer(p, BIAS), bias, p->m, 1, p->m};
  p->aux = (BlasMatrix){pointer(p, AUX), aux, p->m, p->n, settings[AUX_LEADING]};
  if (p->aux.data && aux != NUMBER_OTHER)
    p->aux.data = (char *)p->aux.data + batch * settings[AUX_STRIDE] * number_size(aux);
  return p->m > 0 && p->n > 0 && p->k > 0 && (p->transposes_a ? p->a.columns : p->a.rows) == p->m &&
         p->b.rows == (p->transposes_b ? p->n : p->k) &&
         p->b.columns == (p->transposes_b ? p->k : p->n) && p->c.rows == p->d.rows &&
         p->c.columns == p->d.columns;
}

static const char *missing_feature(const Product *p) {
  const int64_t *settings = p->settings;
  const NumberType types[] = {p->a.type,
                              p->b.type,
                              p->c.type,
                              p->d.type,
                              p->bias.type,
                              p->aux.type,
                              blas_number_type(settings[SCALAR_TYPE])};
  for (size_t i = 0; i < sizeof types / sizeof *types; i++)
    if (types[i] == NUMBER_OTHER)
      return "hipblasLtMatmul on complex or 8-bit floating-point numbers";
  if (settings[POINTER_MODE] > 1 || settings[SCALE_MODE_A] || settings[SCALE_MODE_B] ||
      settings[SCALE_AUX] || settings[LARGEST_D])
    return "hipblasLtMatmul with vectors of scales, a scaled auxiliary matrix or a maximum";
  if (settings[EPILOGUE] > SUM_B || (settings[EPILOGUE] > 1 && p->transposes_d))
    return "this epilogue of hipblasLtMatmul";
  return NULL;
}

static bool is_transposed(const Descriptor *layout, int64_t operation) {
  return (operation != CblasNoTrans) != (layout->slots[ORDER] == ROW_MAJOR);
}

static double read_scalar(const Descriptor *product, const void *scalar) {
  NumberType type = blas_number_type(product->slots[SCALAR_TYPE]);
  if (product->slots[POINTER_MODE]) waveport_stand_in_touch(call, scalar, number_size(type), false);
  return number_load(type, scalar, 0);
}

BlasStatus hipblasLtMatmul(const void *handle, const Descriptor *product, const void *alpha,
                           const void *a, const Descriptor *a_layout, const void *b,
                           const Descriptor *b_layout, const void *beta, const void *c,
                           const Descriptor *c_layout, void *d, const Descriptor *d_layout,
                           const void *algorithm, void *workspace, size_t workspace_size,
                           void *stream) {
  (void)algorithm, (void)workspace, (void)workspace_size;
  if (!handle || !product || !a_layout || !b_layout || !c_layout || !d_layout)
    return BLAS_NOT_INITIALIZED;
  if (!alpha || !beta || a_layout->slots[ORDER] > ROW_MAJOR || b_layout->slots[ORDER] > ROW_MAJOR ||
      d_layout->slots[ORDER] > ROW_MAJOR || c_layout->slots[ORDER] != d_layout->slots[ORDER])
    return BLAS_INVALID_VALUE;
  waveport_stand_in_announce("hipBLASLt calls ran on OpenBLAS, not on hipBLASLt's kernels");
  BlasStatus status = waveport_stand_in_begin(call, stream) ? BLAS_SUCCESS : BLAS_EXECUTION_FAILED;
  for (int64_t batch = 0; batch < d_layout->slots[BATCHES] && !status; batch++) {
    Product p = {.settings = product->slots,
                 .a = stored(a_layout, a, batch),
                 .b = stored(b_layout, b, batch),
                 .c = stored(c_layout, c, batch),
                 .d = stored(d_layout, d, batch),
                 .transposes_a = is_transposed(a_layout, product->slots[TRANSPOSE_A]),
                 .transposes_b = is_transposed(b_layout, product->slots[TRANSPOSE_B]),
                 .transposes_d = is_transposed(d_layout, CblasNoTrans)};
    if (!settle(&p, batch)) return BLAS_INVALID_VALUE;
    if (missing_feature(&p))
      return waveport_stand_in_refuse(missing_feature(&p)), BLAS_NOT_SUPPORTED;
    p.alpha = read_scalar(product, alpha);
    p.beta = read_scalar(product, beta);
    status = multiply(&p);
  }
  return status;
}
