#include "source/cutlass_sites.h"

static const char requests[] = "CollectiveBuilder Gemm GemmUniversal GemmBatched GemmArray";

static bool may_be_operator(const Token *name) {
  g_autofree char *text = token_text(name);
  return g_regex_match_simple("^(?!Default|.*(Shape|Swizzle|Coord|Mode|Size)).*(Gemm|Conv(ol|Un))",
                              text, G_REGEX_RAW, 0);
}

// Reads a type such as `typename a::B<x>::C`, and returns the token after it. NULL if it is none.
static const Token *read_type(const Token *token, CutlassSite *site, const Token **last_name) {
  token += token_is(token, "typename");
  const Token *begin = token;
  for (token += token_is(token, "::"); token->kind == TOKEN_NAME; token++) {
    token += token_is(token, "template");
    const Token *name = *last_name = token++;
    if (token_is(token, "<")) {
      if (!(token = token_match_angle(token))) return NULL;
      token++;
      if (token_in(name, requests) && !token_is(name - 2, "kernel") && !site->open &&
          !span_find((Span){begin, name}, "reference")) {
        site->request = (Span){begin, token};
        site->open = name + 1;
      }
    }
    if (!token_is(token, "::")) return token;
  }
  return NULL;
}

static bool read_statement(const Token *first, CutlassSite *site) {
  bool using = token_is(first, "using"), declares = using || token_is(first, "typedef");
  if (using && !token_is(first + 2, "=")) return false;
  const Token *name = NULL, *after = read_type(first + (using ? 3 : declares), site, &name);
  if (!after || (!using && after->kind != TOKEN_NAME)) return false;
  site->first = first;
  site->last = using ? after : declares ? after + 1 : token_statement_last(first);
  for (const Token *token = first; token < site->last; token++)
    if (token->in_directive) site->request = (Span){0};
  if (declares && may_be_operator(name)) site->alias = using ? first + 1 : after;
  return token_is(site->last, ";") && (site->alias || site->request.begin);
}

GArray *cutlass_sites_find(const Source *source) {
  GArray *sites = g_array_new(false, false, sizeof(CutlassSite));
  for (const Token *token = source->tokens.begin; token < source->tokens.end; token++) {
    if (token->in_directive || token->kind != TOKEN_NAME) continue;
    const Token *before = token_previous(token), *open = token_parent(token);
    CutlassSite site = {0};
    if ((before->kind == TOKEN_END || token_in(before, "; { } :")) &&
        (!open || token_is(open, "{")) && read_statement(token, &site))
      g_array_append_val(sites, site);
  }
  return sites;
}

// A >> that closes the last argument too stays out of it.
unsigned template_arguments(const Token *open, Span *arguments, unsigned capacity) {
  const Token *close = token_match_angle(open), *begin = open + 1;
  unsigned count = 0;
  for (const Token *token = begin; close && token <= close;) {
    const Token *inner = token_is(token, "<") ? token_match_angle(token) : NULL;
    if (token == close || token_is(token, ",")) {
      if (count < capacity) arguments[count] = (Span){begin, token};
      count++;
      begin = token + 1;
    }
    token = inner ? MIN(inner + 1, close) : token_skip(token);
  }
  return count;
}

bool source_includes_cutlass(const Source *source) {
  for (unsigned i = 0; i < source->includes->len; i++) {
    const Token *header = g_array_index(source->includes, const Token *, i);
    if (g_str_has_prefix(header->text + 1, "cutlass/")) return true;
  }
  return false;
}
