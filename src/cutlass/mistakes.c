// When a file does not compile, its builders' and operators' arguments are held against the rules
// that CUTLASS's templates enforce. A rule that is broken also mends the arguments, and later rules
// see the mended ones, so the choices that are suggested are valid together.
#include "cutlass/resolve.h"

#include "toolchain/diagnostics.h"

typedef enum { MAINLOOP = 1, EPILOGUE = 2, DEVICE = 4 } Kind;

// The templates' parameters, in order.
static const char *const parameters[] = {
    [MAINLOOP] = "Arch Class ElementA LayoutA AlignmentA ElementB LayoutB AlignmentB Accumulator "
                 "Tile Cluster Stages Schedule",
    [EPILOGUE] = "Arch Class Tile Cluster EpilogueTile Accumulator Compute ElementC LayoutC "
                 "AlignmentC ElementD LayoutD AlignmentD Schedule Fusion",
    [DEVICE] =
        "ElementA LayoutA ElementB LayoutB ElementC LayoutC Accumulator Class Arch Tile Warp "
        "Instruction Epilogue Swizzle Stages AlignmentA AlignmentB",
};

typedef struct {
  Kind kind;
  TypeName *type;
  GStrv names;
  const char *cause, *fix; // Of the rule that was just broken.
} Config;

enum { M, N, K };

static TypeName **slot(const Config *config, const char *name) {
  for (unsigned i = 0; config->names[i] && i < config->type->arguments->len; i++)
    if (g_str_equal(config->names[i], name)) return (TypeName **)&config->type->arguments->pdata[i];
  return NULL;
}

static const TypeName *get(const Config *config, const char *name) {
  return slot(config, name) ? *slot(config, name) : NULL;
}

static void replace(TypeName **type, const char *text) {
  type_free(*type);
  *type = type_parse(text);
}

static void set(Config *config, const char *name, const char *text) {
  replace(slot(config, name), text);
}

static int number(const Config *config, const char *name) {
  return (int)type_number(get(config, name));
}

static int extent(const Config *config, const char *name, unsigned mode) {
  return (int)type_number(type_argument(get(config, name), mode));
}

static void set_extent(Config *config, const char *name, unsigned mode, int value) {
  replace((TypeName **)&(*slot(config, name))->arguments->pdata[mode],
          phrase(config->kind == DEVICE ? "%d" : "cute::C<%d>", value));
}

static const char *shape(const Config *config, const char *name) {
  return type_shape_text(get(config, name));
}

static int bits(const Config *config, char operand) {
  return (int)type_bits(get(config, phrase("Element%c", operand)));
}

static bool schedule_is(const Config *config, const char *pattern) {
  return type_head_matches(get(config, "Schedule"), pattern);
}

static bool on_tensor_cores(const Config *config) {
  return type_is(get(config, "Class"), "OpClassTensorOp");
}

static int round_up(int value, int step) { return (value + step - 1) / step * step; }

static bool broken(Config *config, const char *cause, const char *fix) {
  config->cause = cause;
  config->fix = fix;
  return true;
}

static bool resize(Config *config, const char *name, unsigned mode, int value, const char *cause) {
  const char *before = shape(config, name);
  g_autofree char *noun = g_ascii_strdown(name, -1);
  set_extent(config, name, mode, value);
  return broken(config, phrase("the %s shape is %s, but %s", noun, before, cause),
                phrase("Use %s.", shape(config, name)));
}

static bool accumulator(Config *config) {
  const TypeName *a = get(config, "ElementA"), *given = get(config, "Accumulator");
  bool integer = type_head_matches(a, "char$|^integer_subbyte$");
  bool narrow = type_head_matches(a, "^(half_t|float_e)");
  const char *wanted = integer ? "int" : "float";
  if (!on_tensor_cores(config) || !bits(config, 'A') || bits(config, 'A') > 32 ||
      bits(config, 'A') != bits(config, 'B') || type_is(given, wanted) ||
      (narrow && type_is(given, "half_t")))
    return false;
  const char *cause =
      phrase("no MMA instruction accumulates %s in %s", type_short_text(a), type_short_text(given));
  const TypeName *operation = get(config, "Epilogue");
  if (type_is(type_argument(operation, 2), type_head(given)))
    replace((TypeName **)&operation->arguments->pdata[2], wanted);
  set(config, "Accumulator", wanted);
  return broken(config, cause, phrase("Accumulate in %s, and tell the epilogue so too.", wanted));
}

static bool k_major(Config *config) {
  int arch = number(config, "Arch");
  bool needed = config->kind == DEVICE ? on_tensor_cores(config) && bits(config, 'A') < 8
                : arch == 90           ? schedule_is(config, "FP8FastAccum")
                                       : arch == 120 && on_tensor_cores(config);
  if (!needed || !bits(config, 'A') ||
      (!type_is(get(config, "LayoutA"), "ColumnMajor") &&
       !type_is(get(config, "LayoutB"), "RowMajor")))
    return false;
  set(config, "LayoutA", "cutlass::layout::RowMajor");
  set(config, "LayoutB", "cutlass::layout::ColumnMajor");
  return broken(config, "these MMA instructions read both operands along K (the TN layout)",
                "Store A as RowMajor and B as ColumnMajor.");
}

// `least` is in bits.
static bool align(Config *config, const char *operands, int least, const char *who,
                  const char *alternative) {
  const char *cause = NULL, *fix = NULL;
  for (const char *operand = operands; *operand; operand++) {
    const char *name = phrase("Alignment%c", *operand);
    int width = bits(config, *operand), given = number(config, name);
    if (width < 8 || !given || given * width % least == 0) continue;
    cause = phrase("%s%c is aligned to %d bytes", cause ? phrase("%s and ", cause) : "", *operand,
                   given * width / 8);
    fix = phrase("%s%s = %d", fix ? phrase("%s and ", fix) : "", name, least / width);
    set(config, name, phrase("%d", least / width));
  }
  return cause &&
         broken(config, phrase("%s, but %s needs %d", cause, who, least / 8),
                phrase("Use %s, and pad the leading dimensions to match. %s", fix, alternative));
}

static bool tma_alignment(Config *config) {
  bool hopper = number(config, "Arch") == 90;
  if (!schedule_is(config, hopper ? "Tma" : "Tma|KernelScheduleAuto")) return false;
  return config->kind == MAINLOOP
             ? align(config, "AB", 128, "TMA",
                     "A KernelCpAsyncWarpSpecialized schedule needs only 4.")
             : align(config, "CD", 128, "TMA", "A NoSmemWarpSpecialized schedule takes any.");
}

static bool async_alignment(Config *config) {
  if (config->kind == DEVICE)
    return number(config, "Stages") > 2 &&
           align(config, "AB", 32, "cp.async", "A pipeline of 2 stages takes any.");
  return align(config, "AB", 32, "cp.async", "The 2.x API with 2 stages takes any.");
}

static bool wide_alignment(Config *config) {
  const char *fix = NULL;
  for (const char *operand = "AB"; *operand; operand++) {
    const char *name = phrase("Alignment%c", *operand);
    int width = bits(config, *operand);
    if (width * number(config, name) <= 128) continue;
    set(config, name, phrase("%d", 128 / width));
    fix = phrase("%s%s = %d", fix ? phrase("%s and ", fix) : "", name, 128 / width);
  }
  return fix && broken(config, "an alignment counts elements, and an access has 16 bytes at most",
                       phrase("Use %s.", fix));
}

static bool fast_accumulation(Config *config) {
  if (!schedule_is(config, "FP8FastAccum$") ||
      type_head_matches(get(config, "ElementA"), "^float_e"))
    return false;
  const char *name = get(config, "Schedule")->name;
  set(config, "Schedule", phrase("%.*s", (int)(strlen(name) - strlen("FP8FastAccum")), name));
  return broken(config, "an FP8FastAccum schedule takes only FP8 operands",
                phrase("Use %s.", type_head(get(config, "Schedule"))));
}

static bool hopper_tile_m(Config *config) {
  bool cooperative = schedule_is(config, "Cooperative");
  int m = extent(config, "Tile", M), step = cooperative ? 128 : 64;
  return m % step && resize(config, "Tile", M, round_up(m, step),
                            cooperative ? "a cooperative schedule splits M between two warpgroups, "
                                          "each with a multiple of 64 rows"
                                        : "wgmma works on 64 rows at a time");
}

static bool tile_n(Config *config) {
  int n = extent(config, "Tile", N);
  if (number(config, "Arch") == 100 && n > 256)
    return resize(config, "Tile", N, 256, "a tcgen05 MMA has 256 columns at most");
  return n % 8 && resize(config, "Tile", N, round_up(n, 16), "an MMA's N is a multiple of 8");
}

static bool tile_k(Config *config) {
  int width = MAX(bits(config, 'A'), bits(config, 'B')), k = extent(config, "Tile", K);
  return width >= 8 && k * width % 256 &&
         resize(config, "Tile", K, round_up(k, 256 / width),
                "an MMA takes 32 bytes of K at a time");
}

static bool blackwell_tile_m(Config *config) {
  bool automatic = schedule_is(config, "Auto$");
  bool paired = automatic ? extent(config, "Cluster", M) % 2 == 0 : schedule_is(config, "2Sm");
  int m = extent(config, "Tile", M), least = paired && !automatic ? 128 : 64,
      most = paired ? 256 : 128;
  if (m == least || m == 128 || m == most || !(automatic || schedule_is(config, "[12]Sm")))
    return false;
  return resize(config, "Tile", M,
                m < least ? least
                : m < 192 ? 128
                          : most,
                paired ? "a tcgen05 MMA on two SMs has 128 or 256 rows"
                       : "a tcgen05 MMA on one SM has 64 or 128 rows");
}

static bool cluster_shape(Config *config) {
  int m = extent(config, "Cluster", M), arch = number(config, "Arch");
  if (arch == 120 && number(config, "Cluster") > 1) {
    set(config, "Cluster", "cute::tuple<cute::C<1>, cute::C<1>, cute::C<1>>");
    return broken(config, "sm_120 has no multicast, and so no use for a cluster", "Use 1x1x1.");
  }
  return arch == 100 && schedule_is(config, "2Sm") && m % 2 &&
         resize(config, "Cluster", M, m + 1, "a 2Sm schedule pairs blocks along M");
}

static bool stage_count(Config *config) {
  const TypeName *policy = get(config, "Stages");
  const Arch *arch = arch_find(phrase("sm_%d", number(config, "Arch")));
  int sharing = schedule_is(config, "2Sm") ||
                        (number(config, "Arch") == 100 && schedule_is(config, "Auto$") &&
                         extent(config, "Cluster", M) % 2 == 0)
                    ? 2
                    : 1;
  gint64 bytes = ((gint64)extent(config, "Tile", M) * bits(config, 'A') +
                  (gint64)extent(config, "Tile", N) * bits(config, 'B')) *
                 extent(config, "Tile", K) / 8 / sharing;
  if (!arch || !bytes) return false;
  bool fixed = type_head_matches(policy, "^(StageCount|C)$");
  int given = (int)type_number(policy), k = extent(config, "Tile", K);
  gint64 room = arch->shared_per_block - (fixed ? 0 : given);
  if (2 * bytes > room) {
    const char *cause = phrase(
        "one stage of it takes %d of the %d free bytes of shared memory, and a pipeline needs two",
        (int)bytes, (int)room);
    for (; 2 * bytes > room && k % 32 == 0; bytes /= 2) k /= 2;
    return resize(config, "Tile", K, k, cause);
  }
  if (!fixed || (given * bytes <= room && (given >= 2 || number(config, "Arch") == 100)))
    return false;
  set(config, "Stages", "cutlass::gemm::collective::StageCountAuto");
  return broken(config,
                phrase("the stage count is %d, but a pipeline needs 2, and %d fit in shared memory",
                       given, (int)(room / bytes)),
                "Use StageCountAutoCarveout<sizeof(Epilogue::SharedStorage)>.");
}

static bool fusion_schedule(Config *config) {
  if (!schedule_is(config, "Auto$|NoSmem") ||
      type_head_matches(get(config, "Fusion"), "^(LinearCombination|ScaledAcc)$"))
    return false;
  set(config, "Schedule", "cutlass::epilogue::TmaWarpSpecialized");
  return broken(config, "on Hopper only a TMA epilogue can fuse operations",
                "Use TmaWarpSpecialized, or TmaWarpSpecializedCooperative with a cooperative "
                "mainloop.");
}

static bool older_arch(Config *config) {
  bool deep = number(config, "Stages") > 2;
  if (number(config, "Arch") >= 80 || !on_tensor_cores(config) ||
      !(deep ||
        type_head_matches(get(config, "ElementA"), "^(bfloat16_t|float|tfloat32_t|double)$")))
    return false;
  set(config, "Arch", "cutlass::arch::Sm80");
  return broken(config,
                deep ? "more than 2 stages need the cp.async of Sm80"
                     : "tensor cores take this type only from Sm80 on",
                deep ? "Use arch::Sm80, or 2 stages." : "Use arch::Sm80.");
}

static bool instruction_shape(Config *config) {
  int width = MAX(bits(config, 'A'), bits(config, 'B')), arch = number(config, "Arch");
  int m = extent(config, "Instruction", M), n = extent(config, "Instruction", N),
      k = extent(config, "Instruction", K);
  const char *wanted = NULL, *given = shape(config, "Instruction");
  if (type_is(get(config, "Class"), "OpClassSimt") && m * n != 1) wanted = "1, 1, 1";
  if (on_tensor_cores(config) && arch >= 80 && width >= 4 && width <= 32 &&
      !(n == 8 && ((m == 16 && (k * width == 256 || k * width == 128)) ||
                   (m == 8 && width <= 8 && k * width == 128))))
    wanted = phrase("16, 8, %d", 256 / width);
  if (!wanted) return false;
  set(config, "Instruction", phrase("cutlass::gemm::GemmShape<%s>", wanted));
  return broken(config,
                phrase("%s has no %s instruction for %s", type_head(get(config, "Class")), given,
                       type_short_text(get(config, "ElementA"))),
                phrase("Use GemmShape<%s>.", wanted));
}

static bool warp_shape(Config *config) {
  for (unsigned mode = M; mode <= K; mode++) {
    int tile = extent(config, "Tile", mode), warp = extent(config, "Warp", mode), part = 64;
    if (warp < 1 || tile < 1 || tile % warp == 0) continue;
    while (tile % part) part /= 2;
    return resize(config, "Warp", mode, mode == K ? tile : part,
                  phrase("it must divide the block's tile of %s", shape(config, "Tile")));
  }
  return false;
}

static bool warp_depth(Config *config) {
  int step = extent(config, "Instruction", K);
  if (!on_tensor_cores(config) || step < 1 || extent(config, "Warp", K) % (2 * step) == 0)
    return false;
  int depth = round_up(extent(config, "Warp", K), 2 * step);
  set_extent(config, "Tile", K, depth);
  set_extent(config, "Warp", K, depth);
  return broken(config, "the pipeline needs an even number of instructions along a warp's K",
                phrase("Make K %d in the block's and the warp's shape.", depth));
}

static bool epilogue_width(Config *config) {
  TypeName *operation = *slot(config, "Epilogue");
  int count = (int)type_number(type_argument(operation, 1));
  if (!type_is(get(config, "Class"), "OpClassSimt") || count <= 1) return false;
  replace((TypeName **)&operation->arguments->pdata[1], "1");
  return broken(
      config, phrase("the epilogue works on %d elements, but a SIMT one stores them singly", count),
      "Make the epilogue's count 1.");
}

// `arch` 0 is any.
static const struct {
  const char *name;
  unsigned kinds;
  int arch;
  bool (*is_broken)(Config *config);
} rules[] = {
    {"architecture", DEVICE, 0, older_arch},
    {"accumulator", MAINLOOP | DEVICE, 0, accumulator},
    {"schedule", MAINLOOP, 90, fast_accumulation},
    {"schedule", EPILOGUE, 90, fusion_schedule},
    {"operand-layout", MAINLOOP | DEVICE, 0, k_major},
    {"alignment", MAINLOOP | EPILOGUE, 0, tma_alignment},
    {"alignment", MAINLOOP | DEVICE, 0, async_alignment},
    {"alignment", DEVICE, 0, wide_alignment},
    {"cluster-shape", MAINLOOP, 0, cluster_shape},
    {"tile-shape", MAINLOOP, 90, hopper_tile_m},
    {"tile-shape", MAINLOOP, 100, blackwell_tile_m},
    {"tile-shape", MAINLOOP, 0, tile_n},
    {"tile-shape", MAINLOOP, 0, tile_k},
    {"stages", MAINLOOP, 0, stage_count},
    {"instruction-shape", DEVICE, 0, instruction_shape},
    {"warp-shape", DEVICE, 0, warp_shape},
    {"warp-shape", DEVICE, 0, warp_depth},
    {"epilogue-width", DEVICE, 0, epilogue_width},
};

static Kind kind_of(const TypeName *type) {
  unsigned count = type->arguments->len;
  if (g_str_has_prefix(type->name, "cutlass::gemm::collective::") && count >= 13) return MAINLOOP;
  if (g_str_has_prefix(type->name, "cutlass::epilogue::collective::") && count >= 15)
    return EPILOGUE;
  return g_str_has_prefix(type->name, "cutlass::gemm::device::") && count >= 17 ? DEVICE : 0;
}

// An error in a kernel's body may have no trail to the user's line. It can be laid at the door of
// the file's only GEMM, which is an operator or two builders.
static const char *first_error_in(const Resolved *resolved, const Answer *request) {
  for (unsigned i = 0; i < resolved->errors->len; i++) {
    const Diagnostic *error = resolved->errors->pdata[i];
    if (error->place.file == request->place.file
            ? error->place.line >= request->place.line && error->place.line <= request->last_line
            : resolved->requests->len <= 2)
      return phrase("%.200s", error->message);
  }
  return NULL;
}

// Each finding's extra keys are the compiler's own first words, and the whole mended type.
static bool check_request(const Resolved *resolved, const Answer *request, Report *report) {
  g_autoptr(TypeName) type = type_parse(type_text(answer_type(request, "request")));
  Kind kind = kind_of(type);
  if (!kind) return false;
  g_auto(GStrv) names = g_strsplit(parameters[kind], " ", -1);
  Config config = {kind, type, names, NULL, NULL};
  if (!type_argument(get(&config, "Tile"), K) ||
      (kind != DEVICE &&
       (number(&config, "Arch") < 90 || type_is(get(&config, "Class"), "OpClassSimt"))))
    return false;
  unsigned first = report->findings->len;
  for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
    if (rules[i].kinds & kind && (!rules[i].arch || rules[i].arch == number(&config, "Arch")))
      for (int tries = 0; tries < 3 && rules[i].is_broken(&config); tries++)
        report_add(report, SEVERITY_ERROR, rules[i].name, request->place, "%s", config.cause)->fix =
            g_strdup(config.fix);
  for (unsigned i = first; i < report->findings->len; i++)
    ((Finding *)report->findings->pdata[i])->extra =
        json_pack("{s:o, s:o}", "compiler", report_string(first_error_in(resolved, request)),
                  "suggestion", report_string(type_text(type)));
  return report->findings->len > first;
}

// Errors that no rule above explains, but whose words are known.
static const struct {
  const char *pattern, *rule, *cause, *fix;
} symptoms[] = {
    {"DefaultGemmConfiguration<", "architecture",
     "the 2.x API has no kernel for these types on this architecture",
     "Use arch::Sm80, which runs on later GPUs too, or the 3.x API's CollectiveBuilder. For FP8, "
     "use arch::Sm89."},
    {"Could not build a collective", "schedule",
     "no builder takes this architecture, operator class and schedule together",
     "Start from KernelScheduleAuto and EpilogueScheduleAuto, with operands aligned to 16 bytes."},
    {"EPI_TILE_[MN]|MMA_TILE_[MN]", "epilogue-tile",
     "the epilogue's tile does not fit the mainloop's",
     "Give both builders one tile shape. Pair a Cooperative mainloop with "
     "TmaWarpSpecializedCooperative, and the others with TmaWarpSpecialized."},
    {"SMEM usage exceeded|Stages set to value", "stages",
     "the mainloop's stages and the epilogue do not fit in shared memory together",
     "Use StageCountAutoCarveout<sizeof(Epilogue::SharedStorage)>, or a smaller tile."},
    {"No such file", "compile", NULL, "Give its folder after --, as in `-- -I DIR`."},
};

static bool report_symptom(const Diagnostic *error, Report *report) {
  for (size_t i = 0; i < G_N_ELEMENTS(symptoms); i++) {
    if (!g_regex_match_simple(symptoms[i].pattern, error->message, G_REGEX_RAW, 0)) continue;
    Finding *finding = report_add(report, SEVERITY_ERROR, symptoms[i].rule, error->place, "%s",
                                  symptoms[i].cause ? symptoms[i].cause : error->message);
    finding->fix = g_strdup(symptoms[i].fix);
    finding->extra = json_pack("{s:o}", "compiler", report_string(error->message));
    return true;
  }
  return false;
}

void mistakes_report(const Resolved *resolved, const Source *source, Report *report) {
  enum { MOST_SHOWN = 3 };
  bool explained = false;
  for (unsigned i = 0; i < resolved->requests->len; i++)
    explained |= check_request(resolved, resolved->requests->pdata[i], report);
  for (unsigned i = 0; !explained && i < MIN(resolved->errors->len, MOST_SHOWN); i++) {
    const Diagnostic *error = resolved->errors->pdata[i];
    if (!(explained = report_symptom(error, report)))
      report_add(report, SEVERITY_ERROR, "compile", error->place, "%.400s", error->message);
  }
  report_say(report, "%s does not compile for %s: nvcc gave %u error%s.", source->path,
             resolved->arch->name, resolved->errors->len, resolved->errors->len == 1 ? "" : "s");
}
