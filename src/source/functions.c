#include "source/functions.h"

// Words whose parentheses are not a parameter list.
static const char attributes[] =
    "__attribute__ __declspec __align__ alignas decltype noexcept throw requires sizeof "
    "__launch_bounds__ __cluster_dims__ __maxnreg__ WAVEPORT_LAUNCH_BOUNDS WAVEPORT_TODO "
    "if for while switch catch constexpr";

// What has been seen of the declaration being read.
typedef struct {
  Function function;
  bool has_initialisers; // A constructor's, after its colon.
  bool is_variable;
} Declaration;

static const Token *name_before(const Token *parenthesis) {
  const Token *name = token_previous(parenthesis);
  for (int back = 1; back <= 3; back++)
    if (token_is(parenthesis - back, "operator")) return parenthesis - back;
  const Token *angle = token_match_angle(name);
  if (angle) name = token_previous(angle);
  return name->kind == TOKEN_NAME && !token_in(name, attributes) ? name : NULL;
}

static void read_word(Declaration *declaration, const Token *token) {
  Function *function = &declaration->function;
  if (!function->first) function->first = token;
  function->kernel |= token_is(token, "__global__");
  function->device |= token_is(token, "__device__");
  function->host |= token_is(token, "__host__");
  if (token_is(token, "(") && !declaration->has_initialisers && name_before(token)) {
    function->name = name_before(token);
    function->parameters = token;
  } else if (token_is(token, ":")) {
    declaration->has_initialisers = function->parameters;
    if (token_in(token - 1, "public protected private")) *declaration = (Declaration){0};
  } else if (token_is(token, "=") && !token_is(token - 1, "operator")) {
    declaration->is_variable = true;
  } else if (token_in(token, "struct class union enum namespace")) {
    function->parameters = NULL;
  }
}

// Reads declarations, going into namespaces and classes and over everything else in brackets.
static void scan(Span span, bool in_macro, GArray *functions) {
  Declaration declaration = {0};
  for (const Token *token = span.begin; token < span.end;) {
    const Token *next = token_skip(token), *angle;
    Function *function = &declaration.function;
    if (token->in_directive && !in_macro) {
      Span directive = token_directive_span(token);
      if (token_is(token + 1, "define") && !function->first && token + 3 < directive.end)
        scan((Span){token_is(token + 3, "(") ? token_skip(token + 3) : token + 3, directive.end},
             true, functions);
      next = directive.end;
    } else if (token_in(token, "; }")) {
      declaration = (Declaration){0};
    } else if (token_is(token, "<") && token_is(token - 1, "template") &&
               (angle = token_match_angle(token))) {
      next = angle + 1;
    } else if (!token_is(token, "{")) {
      read_word(&declaration, token);
    } else if (declaration.is_variable ||
               (declaration.has_initialisers && !token_in(token_previous(token), ") } ..."))) {
      // An initialiser.
    } else {
      function->body = token;
      if (function->parameters && token_match(token))
        g_array_append_val(functions, *function);
      else
        next = token + 1;
      declaration = (Declaration){0};
    }
    token = next;
  }
}

GArray *functions_find(const Source *source) {
  GArray *functions = g_array_new(false, false, sizeof(Function));
  scan(source->tokens, false, functions);
  return functions;
}

static int compare_function(const void *key, const void *element) {
  const Function *function = element;
  const Token *token = key;
  return token < function->first ? -1 : token > token_match(function->body);
}

const Function *function_at(const GArray *functions, const Token *token) {
  if (!functions->len) return NULL;
  return bsearch(token, functions->data, functions->len, sizeof(Function), compare_function);
}
