// Fills in the templates of data/cutlass/ck, and builds and tests the result.
#include "cutlass/contract.h"

#include "base/embedded.h"
#include "base/vgpu_environment.h"
#include "codeobj/codeobj.h"
#include "toolchain/diagnostics.h"
#include "toolchain/toolchain.h"

static const char *truth(bool value) { return value ? "true" : "false"; }

static const char *figure(unsigned value) { return phrase("%u", value); }

// Several operators can then be linked into one program.
static const char *namespace_of(const Answer *kernel) {
  g_autofree char *name =
      g_strcanon(g_ascii_strdown(kernel->name, -1), G_CSET_a_2_z G_CSET_DIGITS, '_');
  return phrase("%s%s", strstr(name, "gemm") ? "" : "gemm_", name);
}

static const char *origin_of(const Answer *kernel) {
  g_autofree char *file = g_path_get_basename(kernel->place.file);
  g_strcanon(file, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.+ ", '?');
  return phrase("%s in %s", kernel->name, file);
}

static char *fill(const char *template, const Answer *kernel, const Contract *contract,
                  const CkPlan *plan, const Arch *arch) {
  static const char *const bias_kinds[] = {"none", "for_each_row", "for_each_column"};
  bool wmma = plan->wmma;
  unsigned bytes = contract->a.element->bytes;
  const char *const values[][2] = {
      {"ARCH", arch->name},
      {"NAMESPACE", namespace_of(kernel)},
      {"ORIGIN", origin_of(kernel)},
      {"FORMULA", contract_formula(contract)},
      {"A", contract->a.element->hip},
      {"B", contract->b.element->hip},
      {"C", contract->c.element->hip},
      {"D", contract->d.element->hip},
      {"BIAS", contract->bias->hip},
      {"ACCUMULATOR", contract->a.element->integer ? "int32_t" : "float"},
      {"SCALAR", contract->scalar->hip},
      {"A_ROWS", truth(contract->a.row_major)},
      {"B_ROWS", truth(contract->b.row_major)},
      {"C_ROWS", truth(contract->c.row_major)},
      {"D_ROWS", truth(contract->d.row_major)},
      {"BIAS_KIND", bias_kinds[contract->bias_kind]},
      {"ALPHA", contract->has_alpha ? "alpha" : "1"},
      {"BETA", !contract->has_c     ? "0"
               : contract->has_beta ? "beta"
                                    : "1"},
      {"ACTIVATION", contract->activation_code},
      {"INSTRUCTION", wmma ? "WMMA" : "XDL"},
      {"FAMILY", wmma ? "defined(__GFX11__) || defined(__GFX12__)" : "defined(__gfx9__)"},
      {"HEADER", phrase("device_gemm_multiple_d_%s_cshuffle_v3.hpp", wmma ? "wmma" : "xdl")},
      {"DEVICE", wmma ? "DeviceGemmMultipleD_Wmma_CShuffleV3" : "DeviceGemmMultiD_Xdl_CShuffle_V3"},
      {"GRID", wmma ? "GridwiseGemm" : "GridwiseGemm64"},
      {"KERNEL", wmma ? "kernel_gemm_wmma_cshuffle_v3" : "kernel_gemm_xdl_cshuffle_v3_multi_d"},
      {"TILE_M", figure(plan->tile[0])},
      {"TILE_N", figure(plan->tile[1])},
      {"TILE_K", figure(plan->tile[2])},
      {"TILE_KS", wmma ? "32,64" : phrase("%u,%u,%u", 64 / bytes, 128 / bytes, 256 / bytes)},
      {"WAVES_M", figure(plan->waves[0])},
      {"WAVES_N", figure(plan->waves[1])},
      {"PIPELINE", figure(plan->pipeline)},
      {"PIPELINES", wmma ? "1,3" : "1,2,3"},
      {"INTERWAVE", figure(plan->interwave)},
      {"MMA", figure(plan->mma)},
      {"K1", figure(plan->k1)},
      {"LANES", figure(arch->lanes)},
      {"LEFT_VECTOR", figure(plan->left_vector)},
      {"RIGHT_VECTOR", figure(plan->right_vector)},
      {"D_VECTOR", figure(plan->d_vector)},
      {"BYTES", figure(bytes)},
      {"LDS", figure(arch->shared_per_block)},
      {"MOST_SUMS", figure(plan->most_sums)},
  };
  GString *text = g_string_new(template);
  for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
    g_string_replace(text, phrase("@%s@", values[i][0]), values[i][1], 0);
  return g_string_free(text, false);
}

// Nothing is written if that would replace a file with other contents.
bool ck_write(const Answer *kernel, const Contract *contract, const CkPlan *plan, const Arch *arch,
              const char *folder, GError **error) {
  static const char *const names[] = {"gemm.hpp", "gemm.hip", "test.hip", "gemm.tune", "Makefile"};
  for (int writing = 0; writing < 2; writing++)
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
      const char *template = embedded_file(phrase("data/cutlass/ck/%s.in", names[i]));
      g_autofree char *text = fill(template, kernel, contract, plan, arch), *old = NULL;
      g_autofree char *path = g_build_filename(folder, names[i], NULL);
      if (g_file_get_contents(path, &old, NULL, NULL) && !g_str_equal(old, text))
        return fail(error, "%s exists and differs. Remove it, or give another folder", path);
      if (writing && !file_write(path, text, -1, 0644, error)) return false;
    }
  return true;
}

static const char *describe_resources(const char *program, const Arch *arch, unsigned threads) {
  CodeobjImages images = {0};
  CodeobjError ignored;
  const char *text = "its resources could not be read";
  codeobj_find_in_file(program, &images, &ignored);
  for (size_t i = 0; i < images.count; i++) {
    Codeobj *object = codeobj_open(images.items[i].bytes, images.items[i].size, &ignored);
    size_t count = 0;
    for (const CodeobjKernel *k = object ? codeobj_kernels(object, &count) : NULL; count--; k++) {
      KernelResources used = {threads, k->vgprs, k->sgprs, k->lds_bytes};
      if (strstr(k->name, "kernel_gemm"))
        text = phrase("%u vector registers, %u spilled, %u bytes of LDS, %u waves for each SIMD",
                      k->vgprs, k->vgpr_spills, k->lds_bytes,
                      arch_occupancy(arch, used).warps_per_simd);
    }
    if (object) codeobj_close(object);
  }
  codeobj_images_clear(&images);
  return text;
}

static bool run_test(const char *program, Place place, const char **correctness, Report *report,
                     GError **error) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  if (!vgpu_environment(builder, error)) return false;
  g_auto(GStrv) environment = g_strv_builder_end(builder);
  ProcessOptions options = {
      .environment = (const char *const *)environment, .timeout = 600, .merge_output = true};
  g_auto(ProcessResult) result = {0};
  if (!process_run((const char *[]){program, NULL}, &options, &result, error)) return false;
  *correctness = result.status ? "its test fails" : "its test passes on the virtual GPU";
  if (result.status)
    report_add(report, SEVERITY_ERROR, "mapped-test", place, "the test fails:\n%.2000s",
               result.out);
  return true;
}

bool ck_verify(const char *folder, const Arch *arch, const CkPlan *plan, const char **correctness,
               const char **resources, Report *report, GError **error) {
  g_autoptr(Toolchain) rocm = toolchain_find(VENDOR_AMD, error);
  g_autoptr(ScratchFolder) scratch = rocm ? scratch_folder_new(error) : NULL;
  if (!scratch) return false;
  Place place = {phrase("%s/gemm.hip", folder), 0, 0};
  const char *program = phrase("%s/test", scratch);
  const char *arguments[] = {"-std=c++17", "-O3",   place.file, phrase("%s/test.hip", folder),
                             "-o",         program, NULL};
  g_auto(ProcessResult) built = {0};
  if (!toolchain_run(rocm, arch->name, arguments, NULL, &built, error)) return false;
  if (built.status) {
    g_autoptr(GPtrArray) diagnostics = diagnostics_parse(built.out, NULL);
    const char *first = built.out;
    for (unsigned i = diagnostics->len; i-- > 0;)
      if (((Diagnostic *)diagnostics->pdata[i])->severity == SEVERITY_ERROR)
        first = ((Diagnostic *)diagnostics->pdata[i])->message;
    report_add(report, SEVERITY_ERROR, "mapped-build", place, "%.400s", first)->fix =
        g_strdup_printf("It needs the Composable Kernel of ROCm 7.2, and this ROCm is %s.",
                        rocm->version);
    *correctness = "it does not compile";
    return true;
  }
  *resources = describe_resources(program, arch, plan->waves[0] * plan->waves[1] * arch->lanes);
  *correctness = "it compiles, and was not run: the virtual GPU is a gfx942";
  return !g_str_equal(arch->name, "gfx942") || run_test(program, place, correctness, report, error);
}
