// The loop's shape is matched, and the test that picks a lane is evaluated for every thread.
#include "review/host/warp_tree.h"

#include "review/host/query.h"

static bool picks_first_lanes(const Code *code, Span test) {
  for (int thread = 0; thread < 128; thread++) {
    Binding bindings[] = {{"threadIdx", value_dimensions(thread, 0, 0)}, {0}};
    if (!value_is(value_with(code, test, bindings), thread % 32 == 0)) return false;
  }
  return true;
}

const Token *warp_loop_shuffle(const Token *token) {
  return token_is(token, "for") && span_find_any(token_inside(token + 1), "/= >>= *= <<=")
             ? span_find_any(loop_body(statement_at(token)), WARP_SHUFFLES)
             : NULL;
}

bool warp_tree_read(const Code *code, const Token *token, WarpTree *tree) {
  Match loop, commit, atomic;
  if (!token_is(token, "for")) return false;
  *tree = (WarpTree){.loop = statement_at(token)};
  tree->commit = statement_at(tree->loop.end);
  if (!span_match(tree->loop, "for ( $type #step = $first ; $test ; #step /=|>>= 1|2 ) @body",
                  &loop) ||
      !span_match(tree->commit, "if ( $test ) @update", &commit) ||
      !span_match(statement_inside(match_get(&commit, "update")),
                  "atomicAdd|atomicMax|atomicMin ( $address , #value ) ;", &atomic))
    return false;
  Span body = match_get(&loop, "body");
  tree->first = match_get(&loop, "first");
  tree->step = match_get(&loop, "step").begin;
  tree->value = match_get(&atomic, "value");
  tree->shuffle = warp_loop_shuffle(token);
  const Function *function = code_function_at(code, token);
  const Token *update = statement_inside(match_get(&commit, "update")).begin;
  bool agrees =
      token_is(update, "atomicAdd")
          ? span_find_any(body, "+= +")
          : span_find_any(body, token_is(update, "atomicMax") ? "max fmaxf" : "min fminf");
  return tree->shuffle && !strstr(word_of(tree->shuffle), "_up") && function && agrees &&
         span_count_name(token_inside(tree->shuffle + 1), word_of(tree->value.begin)) == 1 &&
         value_is(value_of(code, tree->first), 16) &&
         !span_find_any(function_body(function), "warpSize WAVEPORT_HIP") &&
         picks_first_lanes(code, match_get(&commit, "test")) && function->kernel &&
         token_parent(token) == function->body && !span_find(function_body(function), "return") &&
         code_is_uniform(code, function, match_get(&atomic, "address")) &&
         !span_count_name((Span){tree->commit.end, function_body(function).end},
                          word_of(tree->value.begin));
}
