#include "cutlass/contract.h"

#include "source/cutlass_sites.h"
#include "toolchain/cutlass.h"

Mapping mapping_begin(const char *name, Place place, const Arch *arch) {
  return (Mapping){arch, json_pack("{s:o, s:o, s:i, s:s, s:[], s:[]}", "name", report_string(name),
                                   "file", report_string(place.file), "line", place.line, "arch",
                                   arch->name, "mechanisms", "parameters")};
}

void mapping_mechanism(Mapping *mapping, const char *area, unsigned line, const char *cuda,
                       const char *amd) {
  json_array_append_new(json_object_get(mapping->object, "mechanisms"),
                        json_pack("{s:s, s:i, s:o, s:o}", "area", area, "line", line, "cuda",
                                  report_string(cuda), "amd", report_string(amd)));
}

void mapping_parameter(Mapping *mapping, const char *name, const char *was, const char *now,
                       const char *why) {
  if (g_str_equal(was, now)) return;
  json_array_append_new(
      json_object_get(mapping->object, "parameters"),
      json_pack("{s:s, s:s, s:s, s:s}", "name", name, "was", was, "now", now, "why", why));
}

static const char *field(const json_t *object, const char *key) {
  return json_string_value(json_object_get(object, key));
}

static void write_mechanisms(const json_t *mechanisms, GString *text) {
  static const char *const areas[] = {"contract", "tiles",       "stages",  "shared",
                                      "barriers", "collectives", "vectors", "tensor"};
  for (size_t a = 0; a < G_N_ELEMENTS(areas); a++) {
    const char *label = areas[a];
    for (size_t i = 0; i < json_array_size(mechanisms); i++) {
      const json_t *row = json_array_get(mechanisms, i);
      int line = (int)json_integer_value(json_object_get(row, "line"));
      if (!g_str_equal(field(row, "area"), areas[a])) continue;
      g_string_append_printf(text, "  %-12s %s%s\n  %-12s -> %s\n", label, field(row, "cuda"),
                             line ? phrase(" (line %d)", line) : "", "", field(row, "amd"));
      label = "";
    }
  }
}

void mapping_end(Mapping *mapping, const char *correctness, const char *performance,
                 Report *report) {
  json_t *object = mapping->object, *parameters = json_object_get(object, "parameters");
  g_autoptr(GString) text = g_string_new(NULL);
  write_mechanisms(json_object_get(object, "mechanisms"), text);
  for (size_t i = 0; i < json_array_size(parameters); i++) {
    const json_t *row = json_array_get(parameters, i);
    g_string_append_printf(text, "  %-12s %s: %s -> %s (%s)\n", i ? "" : "changed",
                           field(row, "name"), field(row, "was"), field(row, "now"),
                           field(row, "why"));
  }
  g_string_append_printf(text, "  correctness  %s\n  performance  %s\n", correctness, performance);
  json_object_set_new(object, "correctness", report_string(correctness));
  json_object_set_new(object, "performance", report_string(performance));
  json_t *kernels = json_object_get(report->facts, "kernels");
  report_block(report, phrase("text_%zu", json_array_size(kernels)),
               phrase("%s (line %d) on %s", field(object, "name"),
                      (int)json_integer_value(json_object_get(object, "line")),
                      mapping->arch->name),
               text->str);
  json_array_append_new(kernels, object);
}

static void note_precision(const Answer *kernel, const Contract *contract, Report *report) {
  const char *change = NULL;
  if (type_bits(answer_type(kernel, "accumulator")) == 16 ||
      type_bits(answer_type(kernel, "compute")) == 16)
    change = "the original sums or scales in 16 bits, and the mapped code in fp32";
  else if (contract->a.element->bytes == 4 && answer_extent(kernel, "instruction", 0) > 1)
    change = "the original rounds its inputs for the tensor cores, and the mapped code keeps all "
             "of fp32";
  if (change)
    report_add(report, SEVERITY_WARNING, "precision", kernel->place,
               "%s: %s, so results will differ by rounding", kernel->name, change);
}

// What can still be said of a kernel that is refused.
static void refuse(const Answer *kernel, const char *reason, const MapOptions *options,
                   Mapping *mapping, Report *report) {
  report_add(report, options->output ? SEVERITY_ERROR : SEVERITY_WARNING, "cannot-map",
             kernel->place, "no code is written for %s on %s: %s", kernel->name,
             mapping->arch->name, reason);
  const char *tile = type_shape_text(answer_type(kernel, "tile"));
  const char *instruction = type_shape_text(answer_type(kernel, "instruction"));
  if (tile)
    mapping_mechanism(mapping, "tiles", 0, tile,
                      "a CK block tile that fits LDS, for up to 4 waves");
  if (answer_number(kernel, "stages"))
    mapping_mechanism(mapping, "stages", 0,
                      phrase("%d in %s", (int)answer_number(kernel, "stages"),
                             type_head(answer_type(kernel, "mainloop"))),
                      "a CK block pipeline, which prefetches in registers");
  if (instruction)
    mapping_mechanism(mapping, "tensor", 0, phrase("%s MMA", instruction),
                      mapping->arch->lanes == 64 ? "XDL (MFMA)" : "WMMA");
  mapping_end(mapping, phrase("not mapped: %s", reason), "unknown", report);
}

static bool map_gemm(const Answer *kernel, const Arch *arch, const char *folder,
                     const MapOptions *options, Report *report, GError **error) {
  Contract contract;
  CkPlan plan;
  const char *refusal = contract_read(kernel, &contract);
  if (!refusal) refusal = ck_plan(kernel, &contract, arch, &plan);
  const char *resources = "an untuned first choice";
  const char *correctness = folder ? "not tested: add --verify, or run `make test` in its folder"
                                   : "no code was written: add -o DIR";
  if (!refusal && folder &&
      (!ck_write(kernel, &contract, &plan, arch, folder, error) ||
       (options->verify &&
        !ck_verify(folder, arch, &plan, &correctness, &resources, report, error))))
    return false;
  Mapping mapping = mapping_begin(kernel->name, kernel->place, arch);
  if (refusal) return refuse(kernel, refusal, options, &mapping, report), true;
  ck_describe(kernel, &contract, &plan, &mapping);
  note_precision(kernel, &contract, report);
  json_object_set_new(mapping.object, "folder", report_string(folder));
  mapping_end(&mapping, correctness,
              phrase("not measured (%s). On the GPU, run `waveport tune gemm.tune`", resources),
              report);
  if (folder) report_say(report, "Wrote %s for %s to %s.", kernel->name, arch->name, folder);
  return true;
}

// With several operators or architectures, each has a folder of its own.
static bool map_gemms(const GPtrArray *kernels, const MapOptions *options, Report *report,
                      GError **error) {
  g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
  for (unsigned i = 0; i < kernels->len; i++) {
    Answer *kernel = kernels->pdata[i];
    if (!g_hash_table_add(names, (void *)kernel->name))
      kernel->name = phrase("%s_%u", kernel->name, i + 1);
    for (unsigned a = 0; a < options->arch_count; a++) {
      const Arch *arch = options->archs[a];
      g_autofree char *folder =
          options->output ? g_build_filename(options->output, kernels->len > 1 ? kernel->name : "",
                                             options->arch_count > 1 ? arch->name : "", NULL)
                          : NULL;
      if (!map_gemm(kernel, arch, folder, options, report, error)) return false;
    }
  }
  return true;
}

static bool map_cutlass(const Source *source, const MapOptions *options, unsigned *count,
                        Report *report, GError **error) {
  g_autofree char *checkout = cutlass_find(options->cutlass, source->path, error);
  ResolveOptions how = {checkout, NULL, options->flags, true};
  g_autoptr(Resolved) resolved = checkout ? resolve_file(source, &how, error) : NULL;
  if (!resolved) return false;
  if (resolved->errors->len) return mistakes_report(resolved, source, report), true;
  g_autoptr(GPtrArray) chosen = g_ptr_array_new();
  for (unsigned i = 0; i < resolved->kernels->len; i++) {
    Answer *kernel = resolved->kernels->pdata[i];
    if (!options->name || g_str_equal(options->name, kernel->name)) g_ptr_array_add(chosen, kernel);
  }
  *count += chosen->len;
  return map_gemms(chosen, options, report, error);
}

bool map_file(const char *path, const MapOptions *options, Report *report, GError **error) {
  g_autoptr(Source) source = source_read(path, error);
  if (!source) return false;
  report_fact(report, "kernels", json_array());
  unsigned gemms = 0, own = 0;
  bool cutlass = options->cutlass || source_includes_cutlass(source);
  if (cutlass && !map_cutlass(source, options, &gemms, report, error)) return false;
  if (!gemms && report_count(report, SEVERITY_ERROR)) return true;
  if (!map_kernels(source, options, &own, report, error)) return false;
  if (!gemms && !own)
    return fail(error, "%s has no kernel%s%s", path, options->name ? " named " : "",
                options->name ? options->name : "");
  if (!gemms && options->output)
    report_add(report, SEVERITY_ERROR, "cannot-map", (Place){.file = path},
               "Composable Kernel code is written only for a CUTLASS GEMM, and this file has none")
        ->fix = g_strdup("For kernels of your own, use `waveport port`.");
  return true;
}
