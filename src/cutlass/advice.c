// What a kernel that compiles gets wrong for an architecture. Each check is one function.
#include "cutlass/resolve.h"

typedef struct {
  const Answer *kernel;
  const Arch *arch;
  int target, tag; // As 90 for sm_90: the GPU, and what the kernel was written for.
  Report *report;
} Subject;

static const TypeName *type(const Subject *subject, const char *key) {
  return answer_type(subject->kernel, key);
}

static void say(const Subject *subject, Severity severity, const char *rule, const char *message,
                const char *fix) {
  report_add(subject->report, severity, rule, subject->kernel->place, "%s: %s",
             subject->kernel->name, message)
      ->fix = g_strdup(fix);
}

static bool has_tma(const Subject *subject) { return subject->tag >= 90; }

static void check_generation(const Subject *subject) {
  int target = subject->target, tag = subject->tag;
  bool exclusive = type_head_matches(type(subject, "mainloop"), "Gmma|Umma|Sm120");
  bool same_family = tag / 10 == target / 10 && tag <= target;
  if (tag > target || (exclusive && !same_family))
    say(subject, SEVERITY_ERROR, "wrong-architecture",
        phrase("it uses instructions of Sm%d that %s lacks, so it would fail when launched", tag,
               subject->arch->name),
        phrase("Build it with arch::Sm%d.", target < 90 ? 80 : target));
  else if (tag && tag < 90 && target >= 90 && target < 120)
    say(subject, SEVERITY_WARNING, "older-architecture",
        phrase("an Sm%d kernel uses neither TMA nor the %s instructions that %s needs for its full "
               "rate",
               tag, target == 90 ? "wgmma" : "tcgen05", subject->arch->name),
        phrase("Use CollectiveBuilder<arch::Sm%d, ...> of the 3.x API.", target));
  else if (tag && tag < 80 && !type_is(type(subject, "operator_class"), "OpClassSimt"))
    say(subject, SEVERITY_WARNING, "older-architecture",
        phrase("an Sm%d kernel uses neither cp.async nor the wider MMA instructions", tag),
        "Use arch::Sm80, with 3 or more stages.");
}

static void check_tensor_cores(const Subject *subject) {
  unsigned bits = type_bits(type(subject, "a"));
  gint64 depth = answer_extent(subject->kernel, "instruction", 2);
  if (type_is(type(subject, "operator_class"), "OpClassSimt") ||
      strstr(type(subject, "mma") ? type_text(type(subject, "mma")) : "", "UniversalFMA"))
    say(subject, SEVERITY_WARNING, "no-tensor-cores", "it multiplies without tensor cores",
        type_is(type(subject, "a"), "float")
            ? "Use OpClassTensorOp if TF32's 10-bit mantissa will do, and add OpMultiplyAddFastF32 "
              "if it will not."
            : "Use OpClassTensorOp.");
  else if (subject->tag / 10 == 8 && bits && bits <= 16 && depth && depth * bits < 256 &&
           type_bits(type(subject, "b")) == bits)
    say(subject, SEVERITY_WARNING, "narrow-instruction",
        "its MMA instruction is narrower than the hardware's",
        phrase("Use the instruction shape 16x8x%u.", 256 / bits));
}

static void check_alignment(const Subject *subject) {
  if (type_is(type(subject, "operator_class"), "OpClassSimt")) return;
  for (const char *operand = "ab"; *operand; operand++) {
    unsigned bits = type_bits(type(subject, phrase("%c", *operand)));
    gint64 elements = answer_number(subject->kernel, phrase("%c_alignment", *operand));
    if (bits && bits < 64 && elements && elements * bits < 128)
      say(subject, SEVERITY_WARNING, "narrow-alignment",
          phrase("%c is read %d bits at a time, where 128 are possible", g_ascii_toupper(*operand),
                 (int)(elements * bits)),
          phrase("Pad its leading dimension to a multiple of %u, and make that its alignment.",
                 128 / bits));
  }
}

static void check_schedules(const Subject *subject) {
  const TypeName *mainloop = type(subject, "mainloop");
  if (!has_tma(subject)) return;
  if (type_head_matches(mainloop, "^(?!.*Tma).*CpAsync"))
    say(subject, SEVERITY_WARNING, "no-tma", "its threads copy with cp.async, and TMA is idle",
        "Align A and B to 16 bytes, and use a KernelTma schedule.");
  else if (type_is(mainloop, "MainloopSm90TmaGmma"))
    say(subject, SEVERITY_WARNING, "not-warp-specialized", "the same warps copy and multiply",
        "Use KernelTmaWarpSpecializedCooperative or KernelTmaWarpSpecializedPingpong.");
  if (type_head_matches(type(subject, "epilogue"), "NoSmem|^EpilogueDefault"))
    say(subject, SEVERITY_WARNING, "direct-epilogue",
        "it stores D straight from registers, without TMA",
        "With D aligned to 16 bytes, name a TmaWarpSpecialized epilogue schedule.");
}

static void check_cluster(const Subject *subject) {
  if (!has_tma(subject) || subject->tag >= 120) return;
  if (subject->tag >= 100 &&
      type_number(type_argument(type_argument(type(subject, "atoms"), 0), 0)) == 1)
    say(subject, SEVERITY_WARNING, "single-sm-mma",
        "each SM multiplies alone, where a pair could share B",
        "For large problems use a 2Sm schedule, with a cluster whose M is even.");
  else if (answer_number(subject->kernel, "cluster") == 1 &&
           type_head_matches(type(subject, "mainloop"), "Tma"))
    say(subject, SEVERITY_NOTE, "no-multicast",
        "with no cluster, each block loads its own operands",
        "Try a cluster of 2x1x1, which `waveport tune` does.");
}

static void check_shared_memory(const Subject *subject) {
  gint64 stages = answer_number(subject->kernel, "stages");
  gint64 bytes = answer_number(subject->kernel, "shared"), limit = subject->arch->shared_per_block;
  gint64 stage = stages ? answer_number(subject->kernel, "mainloop_shared") / stages : 0;
  // The 2.x API's epilogue reuses the mainloop's memory.
  gint64 others = type(subject, "warp") ? 0 : bytes - stage * stages;
  int most = stage ? (int)((limit - others) / stage) : 0;
  if (bytes > limit)
    say(subject, SEVERITY_ERROR, "shared-memory",
        phrase("it needs %d bytes of shared memory, and a block of %s can have %d", (int)bytes,
               subject->arch->name, (int)limit),
        most >= 2 && most < stages ? phrase("Use %d stages.", most) : "Use a smaller tile.");
  else if (stages == 2 && most > 2 && subject->tag >= 80 &&
           answer_number(subject->kernel, "a_alignment") * type_bits(type(subject, "a")) >= 32)
    say(subject, SEVERITY_WARNING, "few-stages", "two stages hide little of a load's latency",
        phrase("Use 3 or more: %d fit.", most));
}

static void check_code(const Subject *subject) {
  if (subject->kernel->usage.spill_bytes)
    say(subject, SEVERITY_WARNING, "register-spill",
        phrase("each thread spills %u bytes", subject->kernel->usage.spill_bytes),
        "Give each warp a smaller part of the tile.");
  if (subject->kernel->serialised)
    say(subject, SEVERITY_WARNING, "serial-wgmma", "ptxas made each wgmma wait for the one before",
        "Compile with -DNDEBUG, keep calls out of the kernel, and remove any spills.");
}

void advice_report(const Answer *kernel, const Arch *arch, Report *report) {
  Subject subject = {kernel, arch, (int)g_ascii_strtoll(arch->name + strlen("sm_"), NULL, 10),
                     (int)answer_number(kernel, "arch"), report};
  check_generation(&subject);
  check_tensor_cores(&subject);
  check_alignment(&subject);
  check_schedules(&subject);
  check_cluster(&subject);
  check_shared_memory(&subject);
  check_code(&subject);
}
