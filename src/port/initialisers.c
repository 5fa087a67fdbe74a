// Some of HIP's structs have CUDA's members in another order. A list in braces would fill the wrong
// ones and still compile, so each value gets the name of its member.
#include "port/passes.h"

enum { MAX_MEMBERS = 6 };

typedef struct {
  const char *types;
  const char *members[MAX_MEMBERS]; // HIP's names, in CUDA's order.
} Layout;

static const Layout layouts[] = {
    {"cudaMemsetParams CUDA_MEMSET_NODE_PARAMS",
     {"dst", "pitch", "value", "elementSize", "width", "height"}},
    {"cudaKernelNodeParams",
     {"func", "gridDim", "blockDim", "sharedMemBytes", "kernelParams", "extra"}},
    {"cudaAccessPolicyWindow CUaccessPolicyWindow accessPolicyWindow",
     {"base_ptr", "num_bytes", "hitRatio", "hitProp", "missProp"}},
    {"cudaGraphInstantiateParams CUDA_GRAPH_INSTANTIATE_PARAMS",
     {"flags", "uploadStream", "errNode_out", "result_out"}},
    {"cudaGraphEdgeData CUgraphEdgeData", {"from_port", "to_port", "type"}},
};

static void name_members(PortUnit *unit, const Layout *layout, const Token *open) {
  Span values[MAX_MEMBERS];
  unsigned count = MIN(token_arguments(open, values, MAX_MEMBERS), (unsigned)MAX_MEMBERS);
  if (!token_is(open, "{") || !count || token_in(open + 1, ". WAVEPORT_ON_AMD") ||
      (token_in(open + 1, "0 NULL nullptr") && token_is(open + 2, "}")) ||
      port_is_amd_only(unit, open))
    return;
  for (unsigned i = 0; i < count && layout->members[i] && values[i].begin < values[i].end; i++) {
    g_autofree char *name = g_strdup_printf("WAVEPORT_ON_AMD(.%s =) ", layout->members[i]);
    edits_insert_before(unit->edits, values[i].begin, name);
  }
  unit->state->needs_portable = true;
}

// For what follows the type, or a variable of it: `{...}`, `= {...}` or `[2] = {{...}, {...}}`.
static void port_value(PortUnit *unit, const Layout *layout, const Token *name, bool declares) {
  const Token *open = name + 1;
  bool is_array = declares && token_is(open, "[");
  while (token_is(open, "[")) open = token_skip(open);
  open += token_is(open, "=");
  if (!is_array) name_members(unit, layout, open);
  for (const Token *inner = open + 1; is_array && inner < token_inside(open).end;
       inner = token_skip(inner))
    name_members(unit, layout, inner);
}

static void port_layout(PortUnit *unit, const Layout *layout) {
  // Each variable of the type, with the end of its scope.
  g_autoptr(GHashTable) variables = g_hash_table_new(token_hash, token_hash_equal);
  Span tokens = unit->source->tokens;
  for (const Token *name = tokens.begin; name < tokens.end; name++) {
    if (name->kind != TOKEN_NAME) continue;
    bool declares = token_in(name - 1 - token_is(name - 1, "&"), layout->types);
    const Token *open = token_parent(name), *end = g_hash_table_lookup(variables, name);
    bool is_local = open && token_is(open, "{") && function_at(unit->functions, name);
    if (declares)
      g_hash_table_insert(variables, (void *)name,
                          (void *)(is_local ? token_skip(open) : tokens.end));
    if (declares || token_in(name, layout->types) || (end > name && !declaration_at(name)))
      port_value(unit, layout, name, declares);
  }
}

void pass_initialisers(PortUnit *unit) {
  if (!strstr(unit->source->text, "Params") && !strstr(unit->source->text, "_PARAMS") &&
      !strstr(unit->source->text, "PolicyWindow") && !strstr(unit->source->text, "EdgeData"))
    return;
  for (unsigned i = 0; i < G_N_ELEMENTS(layouts); i++) {
    g_auto(GStrv) types = g_strsplit(layouts[i].types, " ", -1);
    char **type = types;
    while (*type && !strstr(unit->source->text, *type)) type++;
    if (*type) port_layout(unit, &layouts[i]);
  }
}
