// Chooses a Composable Kernel configuration that keeps the original's intent, within CK's rules.
// The result is a starting point for `tune`: with no AMD GPU at hand, no choice here rests on a
// timing.
#include "cutlass/contract.h"

enum { M, N, K };

static unsigned power_of_two_below(unsigned value) {
  return 1U << (g_bit_storage(MAX(value, 1)) - 1);
}

// The largest power of two that divides the alignment and makes an access of 16 bytes at most.
static unsigned vector_of(const Operand *operand) {
  return MIN(operand->alignment & -operand->alignment, 16 / operand->element->bytes);
}

static bool is_transposed(const Contract *contract) { return !contract->d.row_major; }

// A 2.x operator has already exchanged M and N for a column-major result.
static unsigned original_extent(const Answer *kernel, const Contract *contract, unsigned mode) {
  bool exchange = mode != K && is_transposed(contract) && answer_type(kernel, "problem");
  return answer_extent(kernel, answer_type(kernel, "block_tile") ? "block_tile" : "tile",
                       exchange ? !mode : mode);
}

static void choose_tile(const Answer *kernel, const Contract *contract, const Arch *arch,
                        CkPlan *plan) {
  unsigned bytes = contract->a.element->bytes, *tile = plan->tile;
  plan->most_sums = plan->wmma ? 64 : 128;
  for (unsigned mode = M; mode <= N; mode++)
    tile[mode] = CLAMP(power_of_two_below(original_extent(kernel, contract, mode)), 64, 256);
  while (tile[M] * tile[N] > 256 * plan->most_sums) tile[tile[N] >= tile[M] ? N : M] /= 2;
  tile[K] =
      CLAMP(power_of_two_below(original_extent(kernel, contract, K)), 64 / bytes, 128 / bytes);
  if (plan->wmma) tile[K] = 32; // A deeper tile's fragments spill from RDNA's 256 registers.
  while ((tile[M] + tile[N] + 2) * tile[K] * bytes > arch->shared_per_block) tile[K] /= 2;
  plan->waves[M] = plan->wmma && tile[M] >= tile[N] ? 4 : 2;
  plan->waves[N] = plan->wmma && tile[M] < tile[N] ? 4 : 2;
  plan->lds_bytes = MAX((tile[M] + tile[N]) * tile[K] * bytes,
                        plan->waves[M] * plan->waves[N] * plan->mma * plan->mma * 4);
}

// A deep pipeline over a large tile is bound by arithmetic, and gets version 3. Over a small one it
// is bound by memory, and gets version 2, whose depth CK derives from the tile.
static void choose_pipeline(const Answer *kernel, const Contract *contract, CkPlan *plan) {
  bool deep = answer_number(kernel, "stages") > 2;
  bool large = plan->tile[M] * plan->tile[N] >= 128 * 128;
  plan->pipeline = !deep ? 1 : large || plan->wmma ? 3 : 2;
  plan->interwave = plan->pipeline != 3;
  unsigned stage = (plan->tile[M] + plan->tile[N]) * plan->tile[K] * contract->a.element->bytes;
  plan->prefetch = plan->pipeline == 2 ? CLAMP((32768 + stage - 1) / stage, 2, 8) : 1U + deep;
}

const char *ck_plan(const Answer *kernel, const Contract *contract, const Arch *arch,
                    CkPlan *plan) {
  unsigned bytes = contract->a.element->bytes;
  bool wmma = arch->lanes == 32, transposed = is_transposed(contract);
  if (wmma && bytes == 4) return phrase("the WMMA instructions of %s take no fp32", arch->name);
  *plan = (CkPlan){.wmma = wmma, .mma = wmma ? 16 : 32, .k1 = wmma ? 8 : 16 / bytes};
  choose_tile(kernel, contract, arch, plan);
  choose_pipeline(kernel, contract, plan);
  plan->left_vector = vector_of(transposed ? &contract->b : &contract->a);
  plan->right_vector = vector_of(transposed ? &contract->a : &contract->b);
  plan->d_vector = MIN(MIN(vector_of(&contract->c), vector_of(&contract->d)),
                       MIN(8, 16 / contract->bias->bytes));
  if (contract->c.row_major != contract->d.row_major) plan->d_vector = 1;
  return NULL;
}

static const char *dimensions(unsigned m, unsigned n, unsigned k) {
  return phrase("%ux%ux%u", m, n, k);
}

static const char *instruction_of(const Contract *contract, const CkPlan *plan, const Arch *arch) {
  const Element *input = contract->a.element;
  const char *suffix = input->integer             ? "i8"
                       : input->bytes == 4        ? "f32"
                       : input->cutlass[0] == 'b' ? "bf16"
                                                  : "f16";
  if (plan->wmma) return phrase("WMMA 16x16x16 on %s", suffix);
  if (!g_str_equal(arch->name, "gfx942")) return phrase("MFMA 32x32 on %s", suffix);
  return phrase("MFMA 32x32x%u on %s", input->bytes == 4 ? 2 : 16 / input->bytes, suffix);
}

// As Copy::vector in the code that is written.
static unsigned copy_vector(const CkPlan *plan, const Arch *arch, unsigned mode, bool along_k) {
  unsigned threads = plan->waves[M] * plan->waves[N] * arch->lanes;
  return MIN(mode == M ? plan->left_vector : plan->right_vector,
             along_k ? plan->k1 : plan->tile[mode] * (plan->tile[K] / plan->k1) / threads);
}

void ck_describe(const Answer *kernel, const Contract *contract, const CkPlan *plan,
                 Mapping *mapping) {
  const Arch *arch = mapping->arch;
  const unsigned *tile = plan->tile, threads = plan->waves[M] * plan->waves[N] * arch->lanes;
  bool transposed = is_transposed(contract);
  bool tma = type_head_matches(answer_type(kernel, "mainloop"), "Tma");
  bool async = answer_type(kernel, "async_copies") ||
               type_head_matches(answer_type(kernel, "mainloop"), "CpAsync");
  const char *was =
      dimensions(original_extent(kernel, contract, M), original_extent(kernel, contract, N),
                 original_extent(kernel, contract, K));
  const char *now = dimensions(tile[M], tile[N], tile[K]);
  const char *instruction = type_shape_text(answer_type(kernel, "instruction"));
  const char *pipeline =
      phrase("v%u %s", plan->pipeline, plan->interwave ? "Interwave" : "Intrawave");
  int stages = (int)answer_number(kernel, "stages");
  const char *old_vectors = phrase("A %u, B %u, D %u", contract->a.alignment, contract->b.alignment,
                                   contract->d.alignment);
  const char *vectors =
      phrase("A %u, B %u, D %u", copy_vector(plan, arch, transposed, contract->a.row_major),
             copy_vector(plan, arch, !transposed, !contract->b.row_major), plan->d_vector);
  bool simt = type_is(answer_type(kernel, "operator_class"), "OpClassSimt");

  mapping_mechanism(mapping, "contract", 0, phrase("D = %s", contract_formula(contract)),
                    transposed ? "the same, computed as its transpose" : "the same");
  mapping_mechanism(
      mapping, "tiles", 0, phrase("%s for %d threads", was, (int)answer_number(kernel, "threads")),
      phrase("%s for %ux%u waves of %u lanes", now, plan->waves[M], plan->waves[N], arch->lanes));
  mapping_mechanism(
      mapping, "stages", 0,
      phrase("%d in shared memory, filled %s", stages,
             tma     ? "by TMA"
             : async ? "by cp.async"
                     : "through registers"),
      phrase("pipeline %s: buffer loads prefetch %u tile%s in registers, for one in LDS", pipeline,
             plan->prefetch, plan->prefetch == 1 ? "" : "s"));
  mapping_mechanism(
      mapping, "shared", 0,
      phrase("%d bytes, %s, with %s", (int)answer_number(kernel, "shared"),
             simt ? "padded" : "swizzled", tma ? "mbarriers" : "__syncthreads"),
      phrase("about %u bytes of LDS, XOR-swizzled along K or else padded, with s_barrier",
             plan->lds_bytes));
  if (type_head_matches(answer_type(kernel, "schedule"), "WarpSpecialized"))
    mapping_mechanism(
        mapping, "collectives", 0,
        phrase("producer and consumer warps (%s)", type_head(answer_type(kernel, "schedule"))),
        "every wave loads and multiplies, and the scheduler interleaves the two");
  if (answer_number(kernel, "cluster") > 1)
    mapping_mechanism(
        mapping, "collectives", 0,
        phrase("multicast in a cluster of %s", type_shape_text(answer_type(kernel, "cluster"))),
        "none: neighbouring tiles share operands through L2");
  mapping_mechanism(mapping, "vectors", 0, old_vectors, vectors);
  mapping_mechanism(
      mapping, "tensor", 0,
      simt ? "none: scalar multiply-adds" : phrase("%s MMA", instruction ? instruction : "an"),
      phrase("%s: %s", plan->wmma ? "WMMA" : "XDL", instruction_of(contract, plan, arch)));

  mapping_parameter(mapping, "tile", was, now,
                    "a power of two that the copies cover, and that fits LDS and the registers");
  mapping_parameter(mapping, "threads", phrase("%d", (int)answer_number(kernel, "threads")),
                    phrase("%u", threads), "whole waves for each SIMD, and no producer warps");
  mapping_parameter(mapping, "stages", phrase("%d", stages), phrase("%u", plan->prefetch),
                    phrase("a workgroup has %u KiB of LDS, so tiles wait in registers",
                           arch->shared_per_block / 1024));
  mapping_parameter(mapping, "vectors", old_vectors, vectors,
                    "no wider than a thread's part of the tile");
}
