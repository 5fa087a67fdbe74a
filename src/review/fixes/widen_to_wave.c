// Makes a 32-lane reduction span the wave, whatever its size. A port keeps the original for NVIDIA.
#include "review/fixes/fixes.h"

#include "review/host/warp_tree.h"

bool fix_widen_to_wave(const Analysis *analysis, const Fault *fault, Change *change) {
  const Code *code = analysis->code;
  const Token *loop = span_find(code_line(code, fault->place), "for");
  const Shape *shape = &fault->kernel->shape;
  WarpTree tree;
  if (!loop || !warp_tree_read(code, loop, &tree) || shape->block[0] % 64 ||
      !change_needs_block(change, analysis, fault->kernel))
    return false;
  if (!span_find_any(code_variable(code, tree.value.begin)->type, "int unsigned long"))
    change_assume(change, "`%s` may be summed in another order, which changes its rounding",
                  text_of(tree.value));
  g_autoptr(Change) wide = change_new(code);
  change_replace(wide, tree.first, "warpSize / 2");
  change_replace(wide, (Span){tree.shuffle, token_skip(tree.shuffle + 1)}, "__shfl_down(%s, %s)",
                 text_of(tree.value), word_of(tree.step));
  change_replace(wide, token_inside(tree.commit.begin + 1), "threadIdx.x %% warpSize == 0");
  Span whole = {statement_with_pragmas(tree.loop).begin, tree.commit.end};
  if (code->dialect == DIALECT_PORT)
    change_replace(change, whole,
                   "// On AMD, reduce the whole wave.\n#if WAVEPORT_HIP\n%s\n#else\n%s\n#endif",
                   change_text(wide, whole), change_text(change, whole));
  else
    change_replace(change, whole, "%s", change_text(wide, whole));
  return true;
}
