// The hipBLASLt stand-in: D = epilogue(alpha * op(A) * op(B) + beta * C), worked out in double and
// rounded once. A descriptor holds its attributes as the bytes that were set.
#include "standin/matrix.h"
#include "standin/status.h"

#include <cblas.h>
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
  DenseStatus state;
  float waves;
  int reserved[4];
} Choice;

static DenseStatus create(Descriptor **made, Descriptor initial) {
  if (!made) return DENSE_INVALID_VALUE;
  if (!(*made = malloc(sizeof initial))) return DENSE_ALLOC_FAILED;
  **made = initial;
  return DENSE_SUCCESS;
}

static DenseStatus set(Descriptor *descriptor, unsigned attribute, const void *value, size_t size) {
  if (!descriptor || !value || size > sizeof *descriptor->slots) return DENSE_INVALID_VALUE;
  if (attribute >= SCALAR_TYPE) return DENSE_NOT_SUPPORTED;
  descriptor->slots[attribute] = 0;
  memcpy(&descriptor->slots[attribute], value, size);
  return DENSE_SUCCESS;
}

static DenseStatus get(const Descriptor *descriptor, unsigned attribute, void *value, size_t size,
                       size_t *written) {
  if (!descriptor || !value || attribute >= SCALAR_TYPE) return DENSE_INVALID_VALUE;
  if (size > sizeof *descriptor->slots) size = sizeof *descriptor->slots;
  memcpy(value, &descriptor->slots[attribute], size);
  if (written) *written = size;
  return DENSE_SUCCESS;
}

#define DESCRIPTOR(Name)                                                                           \
  DenseStatus hipblasLt##Name##Destroy(Descriptor *descriptor) {                                   \
    return free(descriptor), DENSE_SUCCESS;                                                        \
  }                                                                                                \
  DenseStatus hipblasLt##Name##SetAttribute(Descriptor *descriptor, unsigned attribute,            \
                                            const void *value, size_t size) {                      \
    return set(descriptor, attribute, value, size);                                                \
  }                                                                                                \
  DenseStatus hipblasLt##Name##GetAttribute(const Descriptor *descriptor, unsigned attribute,      \
                                            void *value, size_t size, size_t *written) {           \
    return get(descriptor, attribute, value, size, written);                                       \
  }

DESCRIPTOR(MatrixLayout)
DESCRIPTOR(MatmulDesc)
DESCRIPTOR(MatmulPreference)

DenseStatus hipblasLtCreate(Descriptor **handle) { return create(handle, (Descriptor){0}); }
DenseStatus hipblasLtDestroy(Descriptor *handle) { return free(handle), DENSE_SUCCESS; }
DenseStatus hipblasLtMatmulPreferenceCreate(Descriptor **made) {
  return create(made, (Descriptor){0});
}

DenseStatus hipblasLtMatrixLayoutCreate(Descriptor **made, int type, int64_t rows, int64_t columns,
                                        int64_t leading) {
  return create(
      made,
      (Descriptor){
          {[BATCHES] = 1, [TYPE] = type, [ROWS] = rows, [COLUMNS] = columns, [LEADING] = leading}});
}

DenseStatus hipblasLtMatmulDescCreate(Descriptor **made, int compute, int scalar_type) {
  (void)compute;
  return create(made, (Descriptor){{[TRANSPOSE_A] = CblasNoTrans,
                                    [TRANSPOSE_B] = CblasNoTrans,
                                    [EPILOGUE] = 1,
                                    [BIAS_TYPE] = UNSET,
                                    [AUX_TYPE] = UNSET,
                                    [SCALAR_TYPE] = scalar_type}});
}

DenseStatus hipblasLtMatmulAlgoGetHeuristic(const void *handle, const void *product, const void *a,
                                            const void *b, const void *c, const void *d,
                                            const void *preference, int wanted, Choice *choices,
                                            int *count) {
  if (!handle || !product || !a || !b || !c || !d || !preference || wanted < 1 || !choices ||
      !count)
    return DENSE_INVALID_VALUE;
  *choices = (Choice){.waves = 1};
  *count = 1;
  return DENSE_SUCCESS;
}

static const char call[] = "hipblasLtMatmul";

// One call. Each matrix is as it lies in memory, so one in row-major order is its transpose.
typedef struct {
  int64_t settings[SLOTS];
  double alpha, beta;
  const void *device_alpha, *device_beta; // or NULL
  Matrix a, b, c, d, bias, aux;
  bool transposes_a, transposes_b, transposes_d;
  int m, n, k;
} Product;

static Matrix stored(const Descriptor *layout, const void *data, int64_t batch) {
  const int64_t *slots = layout->slots;
  NumberType type = number_type(slots[TYPE]);
  size_t element = type == NUMBER_OTHER ? 0 : number_size(type);
  bool by_rows = slots[ORDER] == ROW_MAJOR;
  return matrix_of((char *)data + batch * slots[BATCH_STRIDE] * element, type,
                   slots[by_rows ? COLUMNS : ROWS], slots[by_rows ? ROWS : COLUMNS],
                   slots[LEADING]);
}

static double *fetch(const Matrix *matrix) {
  matrix_touch(call, matrix, false);
  return matrix_clone(matrix, NUMBER_F64).data;
}

static void store(const Matrix *matrix, double *wide) {
  matrix_touch(call, matrix, true);
  Matrix from = matrix_of(wide, NUMBER_F64, matrix->rows, matrix->columns, matrix->rows);
  matrix_copy(matrix, &from);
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
static void store_sums(const Product *p, const Matrix *shape, const double *wide, bool of_columns) {
  Matrix gradient = p->bias;
  gradient.rows = gradient.leading = of_columns ? shape->columns : shape->rows;
  double *sums = stand_in_allocate(gradient.rows, sizeof *sums);
  for (ptrdiff_t j = 0; j < shape->columns; j++)
    for (ptrdiff_t i = 0; i < shape->rows; i++)
      sums[of_columns ? j : i] += wide[i + j * shape->rows];
  store(&gradient, sums);
  free(sums);
}

static void finish(const Product *p, double *d) {
  int64_t steps = p->settings[EPILOGUE];
  ptrdiff_t count = (ptrdiff_t)p->m * p->n;
  if (steps & ADD_BIAS) matrix_touch(call, &p->bias, false);
  for (ptrdiff_t i = 0; steps & ADD_BIAS && i < count; i++)
    d[i] += number_load(p->bias.type, p->bias.data, i % p->m);
  if (steps & DERIVE)
    matrix_touch(call, &p->aux, false);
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
  if (steps & SUM_D) store_sums(p, &p->d, d, false);
}

static double read_scalar(const Product *p, const void *on_device, double on_host) {
  if (!on_device) return on_host;
  NumberType type = number_type(p->settings[SCALAR_TYPE]);
  waveport_stand_in_touch(call, on_device, number_size(type), false);
  return number_load(type, on_device, 0);
}

static void multiply(void *job) {
  const Product *p = job;
  double alpha = read_scalar(p, p->device_alpha, p->alpha),
         beta = read_scalar(p, p->device_beta, p->beta);
  double *a = fetch(&p->a), *b = fetch(&p->b),
         *d = beta ? fetch(&p->c) : stand_in_allocate((size_t)p->m * p->n, sizeof *d);
  // In row-major order, what is stored is already transposed once.
  cblas_dgemm(p->transposes_d ? CblasRowMajor : CblasColMajor,
              p->transposes_a != p->transposes_d ? CblasTrans : CblasNoTrans,
              p->transposes_b != p->transposes_d ? CblasTrans : CblasNoTrans, p->m, p->n, p->k,
              alpha * scale(p, SCALE_A) * scale(p, SCALE_B), a, p->a.rows, b, p->b.rows,
              beta * scale(p, SCALE_C), d, p->d.rows);
  finish(p, d);
  if (p->settings[EPILOGUE] & SUM_A) store_sums(p, &p->a, a, p->transposes_a);
  if (p->settings[EPILOGUE] & SUM_B) store_sums(p, &p->b, b, !p->transposes_b);
  free(a), free(b), free(d);
}

// Fills in the product's sizes, bias and auxiliary matrix, and says whether the sizes agree.
static bool settle(Product *p, int64_t batch) {
  const int64_t *settings = p->settings;
  p->m = p->transposes_d ? p->d.columns : p->d.rows;
  p->n = p->transposes_d ? p->d.rows : p->d.columns;
  p->k = p->transposes_a ? p->a.rows : p->a.columns;
  NumberType bias = settings[BIAS_TYPE] == UNSET ? p->d.type : number_type(settings[BIAS_TYPE]);
  NumberType aux = settings[AUX_TYPE] == UNSET ? p->d.type : number_type(settings[AUX_TYPE]);
  p->bias = matrix_of(pointer(p, BIAS), bias, p->m, 1, p->m);
  p->aux = matrix_of(pointer(p, AUX), aux, p->m, p->n, settings[AUX_LEADING]);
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
                              number_type(settings[SCALAR_TYPE])};
  for (size_t i = 0; i < sizeof types / sizeof *types; i++)
    if (types[i] > NUMBER_BF16) return "hipblasLtMatmul on complex or 8-bit floating-point numbers";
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

DenseStatus hipblasLtMatmul(const void *handle, const Descriptor *product, const void *alpha,
                            const void *a, const Descriptor *a_layout, const void *b,
                            const Descriptor *b_layout, const void *beta, const void *c,
                            const Descriptor *c_layout, void *d, const Descriptor *d_layout,
                            const void *algorithm, void *workspace, size_t workspace_size,
                            void *stream) {
  (void)algorithm, (void)workspace, (void)workspace_size;
  if (!handle || !product || !a_layout || !b_layout || !c_layout || !d_layout)
    return DENSE_NOT_INITIALIZED;
  if (!alpha || !beta || a_layout->slots[ORDER] > ROW_MAJOR || b_layout->slots[ORDER] > ROW_MAJOR ||
      d_layout->slots[ORDER] > ROW_MAJOR || c_layout->slots[ORDER] != d_layout->slots[ORDER])
    return DENSE_INVALID_VALUE;
  waveport_stand_in_announce("hipBLASLt calls ran on OpenBLAS, not on hipBLASLt's kernels");
  for (int64_t batch = 0; batch < d_layout->slots[BATCHES]; batch++) {
    Product p = {.a = stored(a_layout, a, batch),
                 .b = stored(b_layout, b, batch),
                 .c = stored(c_layout, c, batch),
                 .d = stored(d_layout, d, batch),
                 .transposes_a = is_transposed(a_layout, product->slots[TRANSPOSE_A]),
                 .transposes_b = is_transposed(b_layout, product->slots[TRANSPOSE_B]),
                 .transposes_d = is_transposed(d_layout, CblasNoTrans)};
    memcpy(p.settings, product->slots, sizeof p.settings);
    if (!settle(&p, batch)) return DENSE_INVALID_VALUE;
    if (missing_feature(&p))
      return waveport_stand_in_refuse(missing_feature(&p)), DENSE_NOT_SUPPORTED;
    if (p.settings[POINTER_MODE]) {
      p.device_alpha = alpha, p.device_beta = beta;
    } else {
      NumberType type = number_type(p.settings[SCALAR_TYPE]);
      p.alpha = number_load(type, alpha, 0), p.beta = number_load(type, beta, 0);
    }
    if (!stand_in_submit(stream, multiply, &p, sizeof p)) return DENSE_EXECUTION_FAILED;
  }
  return DENSE_SUCCESS;
}
