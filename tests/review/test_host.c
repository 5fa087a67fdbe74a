// Reading launches and patterns from source text, with no compiler.
#include "base/files.h"
#include "review/host/elementwise.h"
#include "review/host/query.h"

static Code *load(const char *text) {
  g_autoptr(GError) error = NULL;
  g_autoptr(ScratchFolder) folder = scratch_folder_new(&error);
  const char *path = text_format("%s/a.cu", folder);
  g_assert_true(file_write(path, text, -1, 0600, &error));
  Code *code = code_load(path, (const char *[]){"-DFROM_FLAG=96", NULL}, &error);
  g_assert_no_error(error);
  return code;
}

static const char *describe(const HostLaunch *launch) {
  const Shape *shape = &launch->shape;
  return text_format("%ux%u%s %ux%u%s", shape->grid[0], shape->grid[1],
                     shape->grid_is_assumed  ? "?"
                     : launch->grid_is_fixed ? ""
                                             : "~",
                     shape->block[0], shape->block[1], shape->block_is_assumed ? "?" : "");
}

static void test_shapes(void) {
  // ? marks an assumed extent, and ~ a default that the command line can change.
  static const char *const cases[][2] = {
      {"k<<<UP(1000, B), B>>>();", "16x1 64x1"},
      {"dim3 b(32, 8), g; g.x = 5; g.y = up(100, b.y); k<<<g, b>>>();", "5x13 32x8"},
      {"k<<<dim3{2, 3}, FROM_FLAG>>>();", "2x3 96x1"},
      {"int n = 10; n = n * 4; k<<<ceil(n / 3.0), E>>>();", "14x1 128x1"},
      {"int n = argc > 1 ? atoi(argv[1]) : 7; k<<<n, 32>>>();", "7x1~ 32x1"},
      {"int n = 7; if (argc > 1) n = atoi(argv[1]); k<<<n, 32>>>();", "7x1~ 32x1"},
      {"int n = atoi(argv[1]); k<<<n / 128, 128>>>();", "8x1? 128x1"},
      {"int n = 8; while (n) { k<<<n, 32>>>(); n /= 2; }", "8x1? 32x1"},
      {"k<<<1, options.threads>>>();", "1x1 256x1?"},
      {"Pair p = {3, 64}; k<<<p.a, p.b>>>();", "3x1~ 64x1"},
      {"k<<<1 / 0, 4096>>>();", "4x1? 256x1?"},
      {"k<<<LOOP, sizeof(Pair)>>>();", "64x1? 16x1"},
      {"hipLaunchKernelGGL(HIP_KERNEL_NAME(k), dim3(3), dim3(B), 0, 0);", "3x1 64x1"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Code) code = load(text_format(
        "#define B 64\r\n#define UP(a, b) (((a) + (b) - 1) / (b))\n#define LOOP LOOP\nenum { E = "
        "128 };\n"
        "struct Pair { char a; double b; };\nint up(int a, int b) { return (a + b - 1) / b; }\n"
        "__global__ void k() {}\nint main(int argc, char **argv) { %s }",
        cases[i][0]));
    g_autoptr(GPtrArray) launches = launches_find(code);
    g_assert_cmpuint(launches->len, ==, 1);
    g_assert_cmpstr(describe(launches->pdata[0]), ==, cases[i][1]);
  }
}

static void test_arguments(void) {
  g_autoptr(Code) code = load("__global__ void k(short *p, int n, float f, Options o) {}\n"
                              "template <class T> T *make(int n) { T *d; cudaMalloc((void **)&d, n "
                              "* sizeof(T)); return d; }\n"
                              "void run(int n) { short *p = make<short>(n);\n"
                              "  for (int i = 0; i < 30; i += 3) k<<<1, 32>>>(p, n - 1, 2, o); }\n"
                              "int main() { run(500); }");
  g_autoptr(GPtrArray) launches = launches_find(code);
  const HostLaunch *launch = launches->pdata[0];
  g_autoptr(GArray) list = launch_arguments(code, launch, launch->kernel);
  const Argument *arguments = (const Argument *)list->data;
  g_assert_cmpfloat(launch->repeats, ==, 10);
  g_assert_cmpint(arguments[0].kind, ==, ARGUMENT_POINTER);
  g_assert_cmpint(arguments[0].integer, ==, 1000);
  g_assert_cmpint(arguments[1].integer, ==, 499);
  g_assert_cmpint(arguments[2].kind, ==, ARGUMENT_REAL);
  g_assert_cmpint(arguments[3].kind, ==, ARGUMENT_UNKNOWN);
}

static void test_elementwise_forms(void) {
  static const char *const cases[][2] = {
      {"int i = ID; if (i < n) a[i] = 0;", "a[i] = 0;"},
      {"const size_t i = threadIdx.x + (size_t)blockDim.x * blockIdx.x; if (i >= n) { return; } "
       "a[i]++;",
       "a[i]++;"},
      {"int i = ID; a[i] = 1;", "a[i] = 1;"},
      {"for (int i = ID; i < n; i += gridDim.x * blockDim.x) { a[i] = 2; }", "a[i] = 2;"},
      {"int i = ID; while (i < n) { a[i] = 3; i += gridDim.x * blockDim.x; }", "a[i] = 3;"},
      {"EACH(i, n) { a[i] = 4; }", "a[i] = 4;"},
      {"int i = ID; if (i < n && a[i]) a[i] = 5;", "if (i < n && a[i]) a[i] = 5;"},
      {"int k = 0; EACH(i, n) a[i] = k++;", NULL},
      {"int i = ID; if (i < n) a[i] = threadIdx.x;", NULL},
      {"int t = threadIdx.x, i = ID; if (i < n) a[i] = t;", NULL},
      {"int i = blockIdx.x * 256 + threadIdx.x; if (i < n) a[i] = 0;", NULL},
      {"int i = ID; if (i < n) a[i] = __shfl_down_sync(~0u, a[i], 1);", NULL},
      {"", NULL},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(Code) code = load(
        text_format("#define ID (blockIdx.x * blockDim.x + threadIdx.x)\n"
                    "#define EACH(j, m) for (int j = ID; j < (m); j += gridDim.x * blockDim.x)\n"
                    "__global__ void k(float *a, int n) { %s }",
                    cases[i][0]));
    Elementwise form;
    g_assert_cmpstr(elementwise_read(code, code->functions->pdata[0], &form) ? text_of(form.work)
                                                                             : NULL,
                    ==, cases[i][1]);
  }
}

static void test_truncated_source(void) {
  const char *text =
      "__global__ void k(float *a, int n = 3) { do if (a[0]) { n--; } else a[1]++; while (n); }\n"
      "int main() { dim3 g(2, sizeof(int)); for (int i = 0; i < 3; i++) k<<<g, (i ? 4 : "
      "8)>>>(&x[0], 1); }";
  for (size_t length = 0; length <= strlen(text); length++) {
    g_autoptr(Code) code = load(text_format("%.*s}", (int)length, text));
    g_autoptr(GPtrArray) launches = launches_find(code);
    g_assert_cmpuint(launches->len, <=, 1);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/host/shapes", test_shapes);
  g_test_add_func("/host/arguments", test_arguments);
  g_test_add_func("/host/elementwise-forms", test_elementwise_forms);
  g_test_add_func("/host/truncated-source", test_truncated_source);
  return g_test_run();
}
