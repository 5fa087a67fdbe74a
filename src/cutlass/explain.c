// Lays out what the compiler said about each kernel: as a table for people, and as the array
// `kernels` for JSON.
#include "cutlass/resolve.h"

#include "cutlass/layout.h"

typedef struct {
  const Answer *kernel;
  GString *text;
  json_t *object;
} Sheet;

static void keep(const Sheet *sheet, const char *label, json_t *value) {
  g_autofree char *key = g_strdelimit(g_ascii_strdown(label, -1), " ", '_');
  json_object_set_new(sheet->object, key, value);
}

static void line(const Sheet *sheet, const char *label, const char *text) {
  g_string_append_printf(sheet->text, "  %-20s %s\n", label, text);
}

static void put(const Sheet *sheet, const char *label, const char *text) {
  if (!text || g_str_equal(text, "void")) return;
  line(sheet, label, text);
  keep(sheet, label, report_string(text));
}

static void put_number(const Sheet *sheet, const char *label, gint64 number, const char *remark) {
  if (!number) return;
  line(sheet, label, phrase("%" G_GINT64_FORMAT "%s", number, remark));
  keep(sheet, label, json_integer(number));
}

static const TypeName *type(const Sheet *sheet, const char *key) {
  return answer_type(sheet->kernel, key);
}

static void put_type(const Sheet *sheet, const char *label, const char *key) {
  put(sheet, label, type_short_text(type(sheet, key)));
}

static void put_operand(const Sheet *sheet, const char *label, const char *operand) {
  const TypeName *element = type(sheet, operand);
  if (!element) return;
  const char *layout = answer_layout(sheet->kernel, operand);
  gint64 alignment = answer_number(sheet->kernel, phrase("%s_alignment", operand));
  const char *aligned = alignment ? phrase(", alignment %d", (int)alignment) : "";
  line(sheet, label,
       type_is(element, "void") ? "not read"
                                : phrase("%s%s%s%s", type_short_text(element), layout ? ", " : "",
                                         layout ? layout : "", aligned));
  keep(sheet, operand,
       json_pack("{s:s, s:s?, s:I}", "type", type_short_text(element), "layout", layout,
                 "alignment", (json_int_t)alignment));
}

// The operation inside a Copy_Atom, a TiledCopy or an MMA_Atom.
static const char *atom_text(const TypeName *atom) {
  while (type_head_matches(atom, "^(TiledCopy|(Copy|MMA)_Atom|tuple)$") && type_argument(atom, 0))
    atom = type_argument(atom, 0);
  if (type_head_matches(atom, "_Traits$") && type_argument(atom, 0)) atom = type_argument(atom, 0);
  return type_short_text(atom);
}

static const char *layout_text(const TypeName *layout) {
  if (!layout) return NULL;
  g_autoptr(Algebra) algebra = algebra_new();
  const Term *term = layout_evaluate(algebra, type_text(layout), NULL);
  g_autofree char *text = term ? term_print(term, false) : NULL;
  return text ? g_intern_string(text) : type_short_text(layout);
}

// The atoms' layout has the modes (threads, M, N, K). On sm_100 its "threads" are whole blocks.
static void put_warps(const Sheet *sheet) {
  const TypeName *atoms = type_argument(type(sheet, "atoms"), 0);
  put(sheet, "warp tile", type_shape_text(type(sheet, "warp")));
  int count[4], part[3];
  for (unsigned i = 0; i < 4; i++)
    if (!(count[i] = (int)type_number(type_argument(atoms, i)))) return;
  for (unsigned i = 0; i < 3; i++)
    part[i] = (int)answer_extent(sheet->kernel, "tile", i) / count[i + 1];
  if (count[0] < 32 && answer_number(sheet->kernel, "arch") >= 100)
    put_number(sheet, "blocks for each MMA", count[0], "");
  else
    put(sheet,
        count[0] == 128  ? "warpgroup tile"
        : count[0] == 32 ? "warp tile"
                         : "thread tile",
        phrase("%dx%dx%d", part[0], part[1], part[2]));
}

static void put_shapes(const Sheet *sheet) {
  const char *tile = type_shape_text(type(sheet, "tile"));
  const char *block = type_shape_text(type(sheet, "block_tile"));
  put(sheet, "tile", tile);
  if (block != tile) put(sheet, "block tile", block);
  put_warps(sheet);
  put(sheet, "instruction", type_shape_text(type(sheet, "instruction")));
  put(sheet, "cluster", type_shape_text(type(sheet, "cluster")));
  put_number(sheet, "stages", answer_number(sheet->kernel, "stages"), "");
}

static void put_copies(const Sheet *sheet, const char *name, const char *operand) {
  const char *global = atom_text(type(sheet, phrase("%s_copy", operand)));
  const char *shared = atom_text(type(sheet, phrase("%s_shared_copy", operand)));
  if (type(sheet, "warp")) {
    global = type(sheet, "async_copies") ? "cp.async" : "loads through registers";
    shared = type_head_matches(type(sheet, phrase("%s_shared", operand)), "^TensorOp|MajorTensorOp")
                 ? "into MMA fragments, by ldmatrix where the width allows"
                 : "plain loads";
  }
  put(sheet, phrase("%s from global", name), global);
  put(sheet, phrase("%s in shared", name), layout_text(type(sheet, phrase("%s_shared", operand))));
  put(sheet, phrase("%s from shared", name), shared);
}

static void put_epilogue(const Sheet *sheet) {
  const TypeName *epilogue = type(sheet, "epilogue");
  put(sheet, "epilogue", epilogue ? type_head(epilogue) : NULL);
  if (type_head_matches(epilogue, "^Sm.*TmaWarpSpecialized"))
    put(sheet, "epilogue stages",
        phrase("%d for C, %d for D", (int)type_number(type_argument(epilogue, 0)),
               (int)type_number(type_argument(epilogue, 1))));
  put(sheet, "epilogue tile", type_shape_text(type(sheet, "epilogue_tile")));
  put_type(sheet, "epilogue operation", "operation");
  put_type(sheet, "D to shared", "d_shared_copy");
  put_type(sheet, "D to global", "d_copy");
}

static void put_resources(const Sheet *sheet, const Arch *arch) {
  const Answer *kernel = sheet->kernel;
  KernelResources resources = {answer_number(kernel, "threads"), kernel->usage.registers, 0,
                               answer_number(kernel, "shared") + kernel->usage.shared_bytes};
  put_number(sheet, "threads", resources.threads, "");
  put_number(sheet, "shared memory", resources.shared_bytes,
             phrase(" bytes, of %u", arch->shared_per_block));
  put_number(sheet, "registers", resources.registers,
             type_head_matches(type(sheet, "schedule"), "Cooperative|Pingpong")
                 ? " at launch. The producer then hands most of its own to the consumers"
                 : "");
  put_number(sheet, "spills", kernel->usage.spill_bytes, " bytes");
  if (!resources.threads) return;
  Occupancy occupancy = arch_occupancy(arch, resources);
  line(sheet, "occupancy",
       phrase("%s%u block%s and %u warps on an SM (%.0f%%), limited by %s",
              resources.registers ? "" : "at most ", occupancy.blocks,
              occupancy.blocks == 1 ? "" : "s", occupancy.warps, 100 * occupancy.fraction,
              occupancy.limiter));
  keep(sheet, "occupancy",
       json_pack("{s:i, s:i, s:f, s:s}", "blocks", occupancy.blocks, "warps", occupancy.warps,
                 "fraction", occupancy.fraction, "limiter", occupancy.limiter));
}

static json_t *explain_kernel(const Answer *kernel, const Arch *arch, unsigned index,
                              Report *report) {
  g_autoptr(GString) text = g_string_new(NULL);
  Sheet sheet = {kernel, text,
                 json_pack("{s:o, s:o, s:i, s:s}", "name", report_string(kernel->name), "file",
                           report_string(kernel->place.file), "line", kernel->place.line, "arch",
                           arch->name)};
  put_type(&sheet, "operator", "device");
  put_type(&sheet, "kernel", "kernel");
  put_type(&sheet, "written for", "arch");
  if (type_head_matches(type(&sheet, "problem"), "ProblemShape"))
    put(&sheet, "problem", type_head(type(&sheet, "problem")));
  put_operand(&sheet, "A", "a");
  put_operand(&sheet, "B", "b");
  put_operand(&sheet, type(&sheet, "d") ? "C" : "C and D", "c");
  put_operand(&sheet, "D", "d");
  put_type(&sheet, "scale factors", "scale");
  put_number(&sheet, "values to a scale", answer_number(kernel, "scale_span"), "");
  put_type(&sheet, "accumulator", "accumulator");
  if (type(&sheet, "warp") && g_strcmp0(answer_layout(kernel, "c"), "ColumnMajor") == 0)
    put(&sheet, "runs as", "its transpose: below, A and B have changed places, as have M and N");
  put_shapes(&sheet);
  put_type(&sheet, "mainloop", "mainloop");
  put_type(&sheet, "kernel schedule", "schedule");
  put_type(&sheet, "tile scheduler", "scheduler");
  put_type(&sheet, "operator class", "operator_class");
  put(&sheet, "MMA atom", atom_text(type(&sheet, "mma")));
  put_copies(&sheet, "A", "a");
  put_copies(&sheet, "B", "b");
  put_epilogue(&sheet);
  put_resources(&sheet, arch);
  report_block(
      report, phrase("text_%u", index),
      phrase("%s (%s:%u) on %s", kernel->name, kernel->place.file, kernel->place.line, arch->name),
      text->str);
  return sheet.object;
}

bool explain_file(const char *path, const ResolveOptions *options, Report *report, GError **error) {
  if (options->arch && options->arch->vendor != VENDOR_NVIDIA)
    return fail(error, "CUTLASS is for NVIDIA GPUs. For %s, see `waveport map`",
                options->arch->name);
  g_autoptr(Source) source = source_read(path, error);
  g_autoptr(Resolved) resolved = source ? resolve_file(source, options, error) : NULL;
  if (!resolved) return false;
  if (resolved->errors->len) {
    mistakes_report(resolved, source, report);
    return true;
  }
  if (!resolved->kernels->len)
    return fail(error,
                "%s names no CUTLASS operator and launches none of its kernels. For a kernel of "
                "your own, see `waveport review`",
                path);
  if (!json_object_get(report->facts, "kernels")) report_fact(report, "kernels", json_array());
  json_t *kernels = json_object_get(report->facts, "kernels");
  for (unsigned i = 0; i < resolved->kernels->len; i++) {
    const Answer *kernel = resolved->kernels->pdata[i];
    json_array_append_new(kernels,
                          explain_kernel(kernel, resolved->arch, json_array_size(kernels), report));
    advice_report(kernel, resolved->arch, report);
  }
  return true;
}
