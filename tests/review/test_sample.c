// The PTX executor on small kernels whose counts can be worked out by hand.
#include "review/sample/program.h"

// The body has the global thread index in %r0, and the pointer in %rd0. The block has two warps.
static Sample *run(const char *body) {
  g_autofree char *text = g_strdup_printf(
      ".entry k(.param .u64 p) { .reg .b32 %%r<9>; .reg .b64 %%rd<9>; .reg .pred %%p<4>;"
      ".shared .align 4 .b8 s[16384]; ld.param.u64 %%rd1, [p]; cvta.to.global.u64 %%rd0, %%rd1;"
      "mad.lo.s32 %%r0, %%ctaid.x, %%ntid.x, %%tid.x; %s ret; }",
      body);
  g_autoptr(GError) error = NULL;
  g_autoptr(PtxModule) module = ptx_parse_module(text, &error);
  g_assert_no_error(error);
  g_autoptr(GArray) arguments = g_array_new(false, false, sizeof(Argument));
  return sample_ptx(module, module->functions->pdata[0], arch_find("sm_90"),
                    &(Shape){.grid = {64, 1, 1}, .block = {64, 1, 1}}, arguments);
}

static Site last_site(Sample *sample, SiteKind kind) {
  Site found = {0};
  for (unsigned i = 0; i < sample->sites->len; i++)
    if (((Site *)sample->sites->pdata[i])->kind == kind) found = *(Site *)sample->sites->pdata[i];
  sample_free(sample);
  return found;
}

static void test_long_loop(void) {
  Site store = last_site(run("mad.wide.u32 %rd2, %r0, 8, %rd0; mov.u32 %r1, 0;"
                             "L: st.global.u32 [%rd2], %r1; add.s32 %r1, %r1, 3;"
                             "setp.lt.s32 %p1, %r1, 3000000; @%p1 bra L;"),
                         SITE_STORE);
  g_assert_cmpfloat(store.requests, ==, 2e6);
  g_assert_cmpfloat(store.units / store.requests, ==, 8);
  g_assert_cmpfloat(store.repeats, ==, 2e6 - 2);
}

static void test_reconvergence(void) {
  // The odd lanes' side lies after the join in the text.
  Site store =
      last_site(run("and.b32 %r1, %r0, 1; setp.eq.s32 %p1, %r1, 1; @%p1 bra ODD;"
                    "JOIN: mad.wide.u32 %rd2, %r0, 4, %rd0; st.global.u32 [%rd2], %r1; ret;"
                    "ODD: add.s32 %r1, %r1, 1; bra JOIN;"),
                SITE_STORE);
  g_assert_cmpfloat(store.requests, ==, 2);
  g_assert_cmpfloat(store.lanes, ==, 64);
}

static void test_data(void) {
  Site store = last_site(run("mad.wide.u32 %rd2, %r0, 4, %rd0; ld.global.u32 %r1, [%rd2];"
                             "setp.eq.s32 %p1, %r1, 7; @%p1 bra END;"
                             "mad.wide.u32 %rd3, %r1, 4, %rd0; st.global.u32 [%rd3], %r0; END:"),
                         SITE_STORE);
  g_assert_true(store.is_scattered && store.is_guessed);
  g_assert_cmpfloat(store.requests, ==, 1);
}

static void test_merged_shared_loads(void) {
  Site load = last_site(
      run("mad.lo.s32 %r1, %tid.x, 16, s; ld.shared.u32 %r2, [%r1+4]; ld.shared.u32 %r3, [%r1];"
          "ld.shared.u32 %r4, [%r1+8]; ld.shared.u32 %r5, [%r1+12];"),
      SITE_LOAD);
  g_assert_cmpuint(load.width, ==, 16);
  g_assert_cmpfloat(load.units, ==, load.needed);
}

static void test_endless_loop(void) {
  Sample *sample = run("L: add.s32 %r0, %r0, %r0; bra L;");
  g_assert_true(sample->is_partial);
  sample_free(sample);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/sample/long-loop", test_long_loop);
  g_test_add_func("/sample/reconvergence", test_reconvergence);
  g_test_add_func("/sample/data", test_data);
  g_test_add_func("/sample/merged-shared-loads", test_merged_shared_loads);
  g_test_add_func("/sample/endless-loop", test_endless_loop);
  return g_test_run();
}
