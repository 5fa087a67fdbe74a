// The memory model on strided requests whose costs the vendors' guides or Nsight Compute give.
#include "arch/memory_model.h"

#include <glib.h>

static uint64_t addresses[MEMORY_MAX_LANES];

static MemoryRequest strided(const Arch *arch, unsigned start, int stride, unsigned width) {
  for (int lane = 0; lane < MEMORY_MAX_LANES; lane++)
    addresses[lane] = 65536 + start + lane * stride;
  return (MemoryRequest){addresses, UINT64_MAX >> (64 - arch->lanes), width, false};
}

static void test_global(void) {
  static const struct {
    const char *arch;
    int start, stride, width, sectors, needed, lines;
  } cases[] = {
      {"sm_90", 0, 4, 4, 4, 4, 1},       {"sm_90", 4, 4, 4, 5, 4, 2},
      {"sm_90", 124, -4, 4, 4, 4, 1},    {"sm_90", 0, 0, 4, 1, 1, 1},
      {"sm_90", 0, 1, 1, 1, 1, 1},       {"sm_90", 0, 16, 16, 16, 16, 4},
      {"sm_90", 0, 12, 4, 12, 4, 3},     {"sm_90", 0, 4096, 4, 32, 4, 32},
      {"gfx942", 0, 4096, 4, 64, 4, 64}, {"gfx942", 0, 4, 4, 4, 4, 2},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    const Arch *arch = arch_find(cases[i].arch);
    MemoryRequest request = strided(arch, cases[i].start, cases[i].stride, cases[i].width);
    GlobalCost cost = memory_global_cost(arch, &request);
    g_assert_cmpint(cost.sectors, ==, cases[i].sectors);
    g_assert_cmpint(cost.needed, ==, cases[i].needed);
    g_assert_cmpint(cost.lines, ==, cases[i].lines);
  }
}

static void test_shared(void) {
  static const struct {
    const char *arch;
    int stride, width, wavefronts, needed;
  } cases[] = {
      {"sm_90", 4, 4, 1, 1},     {"sm_90", 128, 4, 32, 1},  {"sm_90", 132, 4, 1, 1},
      {"sm_90", 1, 1, 1, 1},     {"sm_90", 8, 4, 2, 1},     {"sm_90", 8, 8, 2, 2},
      {"sm_90", 0, 8, 1, 1},     {"sm_90", 0, 16, 2, 2},    {"sm_90", 16, 16, 4, 4},
      {"sm_90", 128, 16, 32, 4}, {"gfx942", 4, 4, 2, 2},    {"gfx942", 128, 4, 64, 2},
      {"gfx942", 8, 8, 4, 4},    {"gfx942", 16, 16, 8, 8},  {"gfx942", 64, 16, 32, 8},
      {"gfx950", 4, 4, 1, 1},    {"gfx950", 128, 4, 32, 1},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    const Arch *arch = arch_find(cases[i].arch);
    MemoryRequest request = strided(arch, 0, cases[i].stride, cases[i].width);
    SharedCost cost = memory_shared_cost(arch, &request);
    g_assert_cmpint(cost.wavefronts, ==, cases[i].wavefronts);
    g_assert_cmpint(cost.needed, ==, cases[i].needed);
  }
}

static void test_inactive_lanes(void) {
  const Arch *arch = arch_find("sm_90");
  MemoryRequest request = strided(arch, 0, 128, 4);
  request.active = 0x80000005;
  g_assert_cmpint(memory_shared_cost(arch, &request).wavefronts, ==, 3);
  g_assert_cmpint(memory_global_cost(arch, &request).bytes, ==, 12);
  request.active = 0;
  g_assert_cmpint(memory_shared_cost(arch, &request).wavefronts, ==, 0);
  g_assert_cmpint(memory_global_cost(arch, &request).sectors, ==, 0);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/memory/global", test_global);
  g_test_add_func("/memory/shared", test_shared);
  g_test_add_func("/memory/inactive-lanes", test_inactive_lanes);
  return g_test_run();
}
