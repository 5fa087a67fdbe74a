// Runs hand-assembled kernels with no runtime: how a dispatch is laid out, what it counts, what it
// refuses, and what an observer is told.
#include "vgpu/machine/observer.h"

#include <fenv.h>
#include <glib.h>

enum { OUTPUTS = 1024 };

// out[256 * block + thread] = the id of thread ^ 1, by way of LDS.
static const uint32_t CODE[] = {
    0xc0060100, 0x00000000, // s_load_dwordx2 s[4:5], s[0:1], 0x0
    0x24020082,             // v_lshlrev_b32 v1, 2, v0
    0xd81a0000, 0x00000001, // ds_write_b32 v1, v0
    0xbf8a0000,             // s_barrier
    0xd86c0000, 0x02000001, // ds_read_b32 v2, v1
    0x7e0402fa, 0xff00b102, // v_mov_b32_dpp v2, v2 quad_perm:[1,0,3,2]
    0xd1fd0001, 0x04051402, // v_lshl_add_u32 v1, s2, 10, v1
    0xdc708000, 0x00040201, // global_store_dword v1, v2, s[4:5]
    0xbf810000,             // s_endpgm
};

enum { INSTRUCTIONS = 9, STORE_WORD = 12 };

typedef struct {
  uint32_t descriptor[16];
  uint32_t code[G_N_ELEMENTS(CODE)];
  uint32_t *kernarg;
  uint32_t out[OUTPUTS];
} Image;

typedef struct {
  Image image;
  MachineDispatch dispatch;
  MachineResult result;
} Fixture;

static bool find_range(void *context, uint64_t address, MachineRange *range) {
  const Image *image = context;
  *range = (MachineRange){.start = (uintptr_t)image, .end = (uintptr_t)(image + 1)};
  return address >= range->start && address < range->end;
}

static void set_up(Fixture *fixture, gconstpointer unused) {
  (void)unused;
  Image *image = &fixture->image;
  image->descriptor[0] = 1024;                  // bytes of LDS
  image->descriptor[4] = offsetof(Image, code); // the entry
  image->descriptor[12] = 0xf0 << 12;           // denormals are kept
  image->descriptor[13] = 2 << 1 | 1 << 7;      // two user SGPRs, and the workgroup's x
  image->descriptor[14] = 1 << 3;               // which hold the kernarg pointer
  memcpy(image->code, CODE, sizeof CODE);
  image->kernarg = image->out;
  fixture->dispatch = (MachineDispatch){
      .code = machine_code_new(image->code, sizeof image->code),
      .descriptor = image->descriptor,
      .kernarg = &image->kernarg,
      .grid = {2, 1, 1},
      .block = {100, 1, 1},
      .host = {.context = image, .find_range = find_range},
  };
}

static void tear_down(Fixture *fixture, gconstpointer unused) {
  (void)unused;
  machine_code_free(fixture->dispatch.code);
}

static bool run(Fixture *fixture) { return machine_run(&fixture->dispatch, &fixture->result); }

static void test_partial_grid(Fixture *fixture, gconstpointer unused) {
  (void)unused;
  fixture->dispatch.first_block[0] = 1;
  fixture->dispatch.grid_threads[0] = 130;
  fesetround(FE_UPWARD);
  g_assert_true(run(fixture));
  g_assert_cmpint(fegetround(), ==, FE_UPWARD);
  fesetround(FE_TONEAREST);
  g_assert_cmpuint(fixture->result.wave_instructions, ==, 3 * INSTRUCTIONS);
  static const uint32_t THREADS[] = {0, 100, 30, 0};
  for (uint32_t i = 0; i < OUTPUTS; i++)
    g_assert_cmpuint(fixture->image.out[i], ==, i % 256 < THREADS[i / 256] ? (i % 256) ^ 1 : 0);
}

static void test_lowest_fault(Fixture *fixture, gconstpointer unused) {
  (void)unused;
  fixture->dispatch.grid[0] = 1000;
  g_assert_false(run(fixture));
  const MachineFault *fault = &fixture->result.fault;
  g_assert_cmpint(fault->kind, ==, MACHINE_FAULT_MEMORY);
  g_assert_cmpuint(fault->block[0], ==, OUTPUTS / 256);
  g_assert_cmpuint(fault->pc, ==, (uintptr_t)&fixture->image.code[STORE_WORD]);
  g_assert_cmpuint(fault->address, ==, (uintptr_t)(&fixture->image + 1));
}

static void test_limits(Fixture *fixture, gconstpointer unused) {
  (void)unused;
  fixture->dispatch.dynamic_lds_bytes = MACHINE_LDS_BYTES;
  g_assert_false(run(fixture));
  g_assert_cmpint(fixture->result.fault.kind, ==, MACHINE_FAULT_RESOURCES);
  fixture->dispatch.dynamic_lds_bytes = 0;
  fixture->dispatch.block[1] = 11;
  g_assert_false(run(fixture));
  g_assert_cmpint(fixture->result.fault.kind, ==, MACHINE_FAULT_RESOURCES);
}

static void log_begin(void *log, ObservedGroup *group) {
  g_string_append_printf(log, "begin %u waves;", group->waves);
}

static void log_end(void *log, ObservedGroup *group) {
  g_string_append_printf(log, " end %u", group->block[0]);
}

static void log_release(void *log, ObservedGroup *group) {
  g_string_append_printf(log, " release %u;", group->block[0]);
}

static bool log_step(void *log, const ObservedWave *wave, const IsaInstruction *instruction) {
  g_string_append_printf(log, " %u: %s;", wave->index, isa_name(instruction).text);
  return instruction->opcode->form != ISA_STORE;
}

static void log_access(void *log, const ObservedWave *wave, const IsaInstruction *instruction,
                       const ObservedAccess *access) {
  if (access->space == SPACE_LDS)
    g_string_append_printf(log, " %u: %s v%d of %d lanes from %d;", wave->index,
                           isa_name(instruction).text, access->data.index,
                           __builtin_popcountll(access->lanes), (int)access->address[0]);
}

static void log_exchange(void *log, const ObservedWave *wave, const IsaInstruction *instruction,
                         const ObservedExchange *exchange) {
  g_string_append_printf(log, " %u: %s from lane %d;", wave->index, isa_name(instruction).text,
                         exchange->source[2]);
}

static void test_observer(Fixture *fixture, gconstpointer unused) {
  (void)unused;
  g_autoptr(GString) log = g_string_new("");
  MachineObserver observer = {.context = log,
                              .begin_group = log_begin,
                              .end_group = log_end,
                              .release_barrier = log_release,
                              .step = log_step,
                              .step_forms = 1 << ISA_BARRIER,
                              .access = log_access,
                              .exchange = log_exchange};
  fixture->dispatch.grid[0] = 1;
  fixture->dispatch.observer = &observer;
  g_assert_true(run(fixture));
  g_assert_cmpstr(log->str, ==,
                  "begin 2 waves; 0: ds_write_b32 v0 of 64 lanes from 0; 0: s_barrier;"
                  " 1: ds_write_b32 v0 of 36 lanes from 256; 1: s_barrier; release 0;"
                  " 0: ds_read_b32 v2 of 64 lanes from 0; 0: v_mov_b32 from lane 3;"
                  " 1: ds_read_b32 v2 of 36 lanes from 256; 1: v_mov_b32 from lane 3; end 0");
  g_assert_cmpuint(fixture->image.out[98], ==, 99);

  g_string_truncate(log, 0);
  observer.step_forms = 1 << ISA_STORE;
  g_assert_false(run(fixture));
  g_assert_cmpint(fixture->result.fault.kind, ==, MACHINE_FAULT_STOPPED);
  g_assert_cmpstr(log->str, ==, "begin 2 waves; 0: ds_write_b32; end 0");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add("/dispatch/partial-grid", Fixture, NULL, set_up, test_partial_grid, tear_down);
  g_test_add("/dispatch/lowest-fault", Fixture, NULL, set_up, test_lowest_fault, tear_down);
  g_test_add("/dispatch/limits", Fixture, NULL, set_up, test_limits, tear_down);
  g_test_add("/dispatch/observer", Fixture, NULL, set_up, test_observer, tear_down);
  return g_test_run();
}
