// Keeps in a local variable each element of memory that a loop updates, from before the outermost
// loop in which its address stays the same until after it. The operations and their order stay.
#include "review/fixes/fixes.h"

#include "review/host/query.h"

enum { MAX_TARGETS = 16 };

typedef struct {
  Span spans[MAX_TARGETS];
  unsigned count;
} Targets;

// Whether the name starts `holder.pointer[i]`.
static bool holds_pointer(const Code *code, const Token *name) {
  const Variable *field = token_is(name + 1, ".") ? code_field(code, name + 2) : NULL;
  return field && field->is_pointer && token_is(name + 3, "[");
}

// The element that the name at `token` refers to: p[i].x, *p, holder.p[i], or a reference.
static Span element_at(const Code *code, const Token *token) {
  const Variable *variable = code_variable(code, token);
  if (!variable || variable->token == token) return (Span){0};
  if (holds_pointer(code, token) || (!variable->is_pointer && token_is(variable->token - 1, "&")))
    return (Span){token, postfix_end(token)};
  if (!variable->is_pointer) return (Span){0};
  if (token_in(token + 1, "[ ->")) return (Span){token, postfix_end(token)};
  bool is_dereferenced = token_is(token - 1, "*") &&
                         token_in(token - 2, "; { } ) = ( , + - += *= < >") &&
                         !token_in(token + 1, "++ --");
  return (Span){token - is_dereferenced, token + 1};
}

static const Token *pointer_of(Span element) {
  return element.begin + token_is(element.begin, "*");
}

static bool is_invariant(const Code *code, Span element, Span loop) {
  EACH_TOKEN(token, element) {
    const Variable *variable = code_variable(code, token);
    if (!variable) continue;
    if (span_holds(loop, variable->token)) return false;
    if (token == element.begin && token_is(variable->token - 1, "&")) continue;
    EACH_TOKEN(other, loop)
    if (!holds_pointer(code, other) && span_changes(span_of(other), variable->name)) return false;
  }
  return span_is_pure(element) &&
         (element.end > element.begin + 1 || !code_variable(code, element.begin)->is_pointer) &&
         !span_find_any(loop, "return goto") &&
         !code_reaches(code, loop, "__syncthreads __syncwarp __threadfence __threadfence_block");
}

static bool changes_in(const Code *code, Span expression, Span loop) {
  EACH_TOKEN(token, expression) {
    const Variable *variable = code_variable(code, token);
    if (variable && (span_holds(loop, variable->token) || span_changes(loop, variable->name)))
      return true;
  }
  return false;
}

static int find_target(const Targets *targets, Span element) {
  for (unsigned i = 0; i < targets->count; i++)
    if (span_equal(targets->spans[i], element)) return (int)i;
  return -1;
}

static Targets find_targets(const Code *code, Span loop) {
  Targets targets = {0};
  EACH_TOKEN(token, loop) {
    Span element = element_at(code, token);
    if (!span_is_empty(element) && is_assigned(token) && is_invariant(code, element, loop) &&
        !span_find(code_variable(code, token)->type, "volatile") &&
        find_target(&targets, element) < 0 && targets.count < MAX_TARGETS)
      targets.spans[targets.count++] = element;
  }
  return targets;
}

// The statement `element = value;` among those that do nothing but set targets right before the
// loop.
static Span find_initializer(const Targets *targets, Span element, Span loop, Span *value) {
  Match match;
  for (const Token *end = loop.begin; token_is(token_previous(end), ";");) {
    Span statement = statement_at(token_statement_begin(token_previous(end)));
    if (!span_match(statement, "$target = $value ;", &match) ||
        find_target(targets, match_get(&match, "target")) < 0 ||
        span_count_name(match_get(&match, "value"), word_of(pointer_of(element))))
      break;
    *value = match_get(&match, "value");
    if (span_equal(match_get(&match, "target"), element)) return statement;
    end = statement.begin;
  }
  return (Span){0};
}

static const char *local_type(const Code *code, Span element) {
  bool is_whole = span_match(element, "* #pointer", NULL) ||
                  span_match(element, "#pointer [ $index ]", NULL) ||
                  span_match(element, "#reference", NULL);
  return is_whole ? variable_type_text(code_variable(code, pointer_of(element))) : "auto";
}

static bool redirect_uses(Change *change, const Targets *targets, const char *const *names,
                          Span loop) {
  EACH_TOKEN(token, loop) {
    Span element = element_at(change->code, token);
    int found = span_is_empty(element) ? -1 : find_target(targets, element);
    if (found >= 0 && !is_addressed(token)) {
      change_replace(change, element, "%s", names[found]);
      continue;
    }
    for (unsigned i = 0; i < targets->count && !span_is_empty(element); i++)
      if (token_equal(token, pointer_of(targets->spans[i])) &&
          (!holds_pointer(change->code, token) ||
           token_equal(token + 2, targets->spans[i].begin + 2))) {
        // Another field is another place. Another element may be this one.
        if (!token_in(element.end - 2, ". ->") ||
            token_equal(element.end - 1, targets->spans[i].end - 1))
          return false;
      }
  }
  return true;
}

// Whether the loop may reach a target under another name: in a macro, or through a local pointer.
static bool has_alias_in(const Code *code, const Targets *targets, Span loop) {
  for (unsigned i = 0; i < targets->count; i++) {
    const Variable *target = code_variable(code, pointer_of(targets->spans[i]));
    EACH_TOKEN(token, loop) {
      const Variable *other = code_variable(code, token);
      EACH(const Macro, macro, code_macros_named(code, token))
      if (macro_reaches(code, macro, target)) return true;
      if (!other || other == target || !(other->is_pointer || token_is(other->token - 1, "&")))
        continue;
      if (span_count_name(other->initializer, target->name) ||
          span_count_name(target->initializer, other->name))
        return true;
    }
  }
  return false;
}

static Span outermost_loop(const Code *code, Place place) {
  Span line = code_line(code, place), loop = {0};
  EACH_TOKEN(token, line) {
    Span element = element_at(code, token);
    const Function *function = code_function_at(code, token);
    if (span_is_empty(element) || !is_assigned(token) || !function) continue;
    for (Span outer = element;
         !span_is_empty(outer = loop_around(function_body(function), outer)) &&
         is_invariant(code, element, outer);)
      loop = outer;
  }
  return loop;
}

typedef enum { ALWAYS_SET, SOMETIMES_SET, GUARDED } Setting;

// A test that no iteration changes may be what keeps a thread from another's element.
static Setting setting_of(const Code *code, Span element, Span loop) {
  Setting best = GUARDED;
  EACH_TOKEN(token, loop) {
    if (!span_equal(element_at(code, token), element) || !is_assigned(token)) continue;
    Setting own = ALWAYS_SET;
    EACH_TOKEN(branch, ((Span){loop.begin, token})) {
      Span statement = statement_at(branch), terms[MAX_TARGETS];
      if (!token_in(branch, "if switch") ||
          !(span_holds(statement, token) || span_find_any(statement, "continue break")))
        continue;
      own = MAX(own, SOMETIMES_SET);
      Span test = token_inside(branch + 1);
      unsigned count = span_split(test, span_find(test, "||") ? "||" : "&&", terms, MAX_TARGETS);
      for (unsigned i = 0; i < MIN(count, MAX_TARGETS); i++)
        if (!changes_in(code, terms[i], loop)) own = GUARDED;
    }
    best = MIN(best, own);
  }
  return best;
}

// Threads that store to one element would overwrite each other's results with stale ones.
static bool shares_elements(const Kernel *kernel, Span loop) {
  EACH_SITE(site, kernel)
  if (site->kind == SITE_STORE && site->space == IN_GLOBAL &&
      site->place.line >= loop.begin->line && site->place.line <= loop.end[-1].line &&
      site->uniform > 0 && site->lanes > site->requests)
    return true;
  return false;
}

static void surround(Change *change, Span loop, const char *before, const char *after) {
  loop = statement_with_pragmas(loop);
  const char *lines = text_format("%s%s\n%s", before, change_text(change, loop), after);
  bool is_braced = token_in(token_previous(statement_at(loop.begin).begin), "; { }");
  change_replace(change, loop, is_braced ? "%s" : "{\n%s\n}",
                 is_braced ? lines : text_indented(lines));
}

bool fix_accumulate_locally(const Analysis *analysis, const Fault *fault, Change *change) {
  const Code *code = analysis->code;
  Span loop = outermost_loop(code, fault->place);
  Targets targets = find_targets(code, loop);
  if (targets.count == 0 || shares_elements(fault->kernel, loop)) return false;
  Span scope = function_body(code_function_at(code, loop.begin));
  const char *names[MAX_TARGETS], *loads = "", *stores = "";
  for (unsigned i = 0; i < targets.count; i++) {
    Span element = targets.spans[i], value;
    const Variable *pointer = code_variable(code, pointer_of(element));
    names[i] = change_fresh_name(change, scope,
                                 targets.count > 1 ? text_format("%s_value%u", pointer->name, i)
                                                   : text_format("%s_value", pointer->name));
    if (!change_needs_no_overlap(change, analysis, fault->kernel, pointer)) return false;
    for (unsigned k = 0; k < i; k++)
      if (token_equal(pointer_of(targets.spans[k]), pointer->token))
        change_assume(change, "`%s` and `%s` are different places", text_of(targets.spans[k]),
                      text_of(element));
    Span initializer = find_initializer(&targets, element, loop, &value);
    const char *type = local_type(code, element), *guard = "";
    Setting setting = span_is_empty(initializer) ? setting_of(code, element, loop) : ALWAYS_SET;
    if (setting == GUARDED) return false;
    if (span_is_empty(initializer) || g_str_equal(type, "auto")) {
      loads = text_format("%s%s %s = %s;\n", loads, type, names[i], text_of(element));
      if (setting == SOMETIMES_SET) {
        loads = text_format("%1$sconst %2$s %3$s_before = %3$s;\n", loads, type, names[i]);
        guard = text_format("if (%1$s != %1$s_before) ", names[i]);
      }
      if (span_is_empty(initializer))
        change_assume(change,
                      "`%s` is valid, and this thread's own, even where the loop leaves it alone",
                      text_of(element));
    } else {
      change_replace(change, initializer, "%s %s = %s;", type, names[i], text_of(value));
    }
    stores =
        text_format("%s%s%s%s = %s;", stores, i ? "\n" : "", guard, text_of(element), names[i]);
  }
  if (!redirect_uses(change, &targets, names, loop) || has_alias_in(code, &targets, loop))
    return false;
  surround(change, loop, loads, stores);
  return true;
}

bool fix_sum_before_atomic(const Analysis *analysis, const Fault *fault, Change *change) {
  const Code *code = analysis->code;
  const Token *call = span_find(code_line(code, fault->place), "atomicAdd");
  Match match;
  if (!call || !token_in(call - 1, "; { } ) else") ||
      !span_match(statement_at(call), "atomicAdd ( $address , $value ) ;", &match))
    return false;
  Span address = match_get(&match, "address"), body = function_body(code_function_at(code, call)),
       loop = {0};
  const Variable *pointer = code_variable(code, address.begin + token_is(address.begin, "&"));
  for (Span outer = span_of(call); !span_is_empty(outer = loop_around(body, outer)) &&
                                   !changes_in(code, address, outer) &&
                                   !span_find_any(outer, "return goto");)
    loop = outer;
  if (!pointer || span_is_empty(loop) || span_find_any(address, ". ->") ||
      span_count_name(loop, pointer->name) != 1 ||
      code_reaches(code, loop, "__syncthreads __threadfence"))
    return false;
  const char *sum = change_fresh_name(change, body, text_format("%s_sum", pointer->name)),
             *type = variable_type_text(pointer);
  change_needs_any_order(change, pointer->name, pointer->type);
  change_replace(change, statement_at(call), "%s += (%s)%s;", sum, type,
                 operand_of(match_get(&match, "value")));
  surround(change, loop, text_format("%s %s = 0;\n", type, sum),
           text_format("if (%1$s != 0) atomicAdd(%2$s, %1$s);", sum, text_of(address)));
  return change_needs_no_overlap(change, analysis, fault->kernel, pointer);
}

// The element's subscript changes only with the counter of a short inner loop, as in
// `for (c = 0; c < 3; c++) out[3 * i + c] += ...`. Returns the outer loop, or an empty span.
static Span loop_around_few(const Code *code, Span element, CountedLoop *inner) {
  enum { MAX_FEW = 16 };
  Span body = function_body(code_function_at(code, element.begin));
  Span statement = loop_around(body, element), loop = {0};
  if (span_is_empty(statement) || !counted_loop_read(statement, inner) || inner->is_inclusive ||
      !span_is_empty(inner->step) || !span_match(inner->first, "0", NULL) ||
      !code_is_smooth(code, token_inside(element.begin + 1)))
    return loop;
  Value count = value_of(code, inner->bound);
  if (!value_is(count, count.parts[0]) || count.parts[0] < 1 || count.parts[0] > MAX_FEW)
    return loop;
  for (Span outer = statement; !span_is_empty(outer = loop_around(body, outer)); loop = outer) {
    if (span_find_any(outer, "if return goto break continue") ||
        code_reaches(code, outer, "__syncthreads"))
      return loop;
    EACH_TOKEN(token, element)
    if (!token_equal(token, inner->counter) && changes_in(code, span_of(token), outer)) return loop;
  }
  return loop;
}

bool fix_accumulate_few(const Analysis *analysis, const Fault *fault, Change *change) {
  const Code *code = analysis->code;
  Span line = code_line(code, fault->place), element = {0};
  EACH_TOKEN(token, line)
  if (is_assigned(token) && span_match(element_at(code, token), "#pointer [ $index ]", NULL))
    element = element_at(code, token);
  CountedLoop inner;
  Span loop = span_is_empty(element) ? element : loop_around_few(code, element, &inner);
  if (span_is_empty(loop) || shares_elements(fault->kernel, loop) ||
      !span_count_name(element, word_of(inner.counter)) ||
      has_alias_in(code, &(Targets){{element}, 1}, loop))
    return false;
  const Variable *pointer = code_variable(code, element.begin);
  const char *counter = word_of(inner.counter),
             *values =
                 change_fresh_name(change, pointer->scope, text_format("%s_values", pointer->name));
  EACH_TOKEN(token, loop) {
    if (code_variable(code, token) != pointer) continue;
    if (!span_holds(inner.body, token) || is_addressed(token) ||
        !span_equal(element_at(code, token), element))
      return false;
    change_replace(change, element_at(code, token), "%s[%s]", values, counter);
  }
  const char *each =
      text_format("for (int %1$s = 0; %1$s < %2$s; %1$s++)", counter, text_of(inner.bound));
  change_assume(change, "`%s` is another element for each `%s`", text_of(element), counter);
  surround(change, loop,
           text_format("%1$s %2$s[%3$d];\n%4$s %2$s[%5$s] = %6$s;\n", variable_type_text(pointer),
                       values, (int)value_of(code, inner.bound).parts[0], each, counter,
                       text_of(element)),
           text_format("%s %s = %s[%s];", each, text_of(element), values, counter));
  return change_needs_no_overlap(change, analysis, fault->kernel, pointer);
}
