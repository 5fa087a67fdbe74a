// Works out which #if branches each compilation can reach. The compilers' own macros are known, and
// those of the project's that concern the compute capability. Any other makes a condition unknown,
// and then both its arms count as reachable.
#include "port/passes.h"

enum { AMD_CUDA_ARCH = 800, AMD_CUDA_VERSION = 12000 }; // As in amd/platform.h.

enum { MAX_ARCH_MACROS = 32 }; // Of one file's, so many are looked up.

typedef struct {
  int compilation; // One REACH_ flag.
  bool is_cuda_file, own_hip_is_off;
  PortUnit *unit; // Or NULL.
} Scenario;

// AMD builds have each of CUDA's headers that the port has a counterpart of, and no other.
static Constant has_header(const Token *header) {
  g_autofree char *name = header_name(header);
  const HeaderRow *row = *header->text == '<' ? table_header(name) : NULL;
  return (Constant){row, row && table_has_whole_header(row)};
}

static bool is_capability(const Token *name) {
  return token_in(name, "__CUDA_ARCH__ WAVEPORT_CUDA_ARCH");
}

static bool is_compared_with_capability(const Token *name) {
  return (token_in(name - 1, "< > <= >= == !=") &&
          is_capability(name - 2 - token_is(name - 2, ")"))) ||
         (token_in(name + 1, "< > <= >= == !=") && is_capability(name + 2));
}

static bool compares_capability(Span test) {
  for (const Token *name = test.begin; name < test.end; name++)
    if (is_capability(name) && token_in(name + 1 + token_is(name + 1, ")"), "< > <= >= == !="))
      return true;
  return false;
}

static bool depends_on_capability(const Source *source, unsigned branch) {
  return source_branch_tests(source, branch, compares_capability);
}

void branches_note_macro(Tree *tree, const Source *source, const Macro *macro) {
  if (!depends_on_capability(source, macro->name->branch)) return;
  g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&tree->lock);
  g_hash_table_add(tree->arch_macros, GUINT_TO_POINTER(token_hash(macro->name)));
}

bool branches_lack_macro(PortUnit *unit, const Token *name) {
  void *known;
  if (!g_hash_table_contains(unit->state->tree->arch_macros, GUINT_TO_POINTER(token_hash(name))))
    return false;
  if (g_hash_table_lookup_extended(unit->state->lacked, name, NULL, &known)) return known;
  if (g_hash_table_size(unit->state->lacked) == MAX_ARCH_MACROS) return false;
  g_hash_table_insert(unit->state->lacked, (void *)name, NULL); // Its own test may ask again.
  const GPtrArray *included = port_included(unit);
  bool lacks = false;
  for (unsigned i = 0; i <= included->len; i++) {
    const Source *source = i < included->len ? included->pdata[i] : unit->source;
    g_autofree uint8_t *reach = NULL;
    for (unsigned k = 0; k < source->macros->len; k++) {
      const Token *defined = g_array_index(source->macros, Macro, k).name;
      if (!token_equal(defined, name)) continue;
      if (!reach) reach = branches_reach(source, unit->state->file, unit);
      if (reach[defined->branch] & REACH_AMD || !depends_on_capability(source, defined->branch))
        return false;
      lacks = true;
    }
  }
  g_hash_table_insert(unit->state->lacked, (void *)name, GINT_TO_POINTER(lacks));
  return lacks;
}

static Constant resolve(Evaluator *evaluator, const Token *name, bool defined) {
  const Scenario *scenario = evaluator->context;
  bool amd = scenario->compilation != REACH_NVIDIA, device = scenario->compilation == REACH_DEVICE;
  bool gpu_compiler = device || scenario->is_cuda_file;
  Constant value = {0};
  if (token_is(name, "WAVEPORT_HIP")) return (Constant){true, amd || defined};
  if (token_starts_with(name, OWN_HIP_OFF) || (scenario->own_hip_is_off && own_hip_is_switch(name)))
    return (Constant){true, 0};
  if (token_in(name, "__HIP_PLATFORM_AMD__"))
    value = (Constant){true, amd};
  else if (token_in(name, "__HIP__ __HIPCC__"))
    value = (Constant){!amd || gpu_compiler, amd};
  else if (token_in(name, "__HIP_DEVICE_COMPILE__ __AMDGCN__"))
    value = (Constant){true, device};
  else if (token_is(name, "__HIPCC_RTC__") || own_hip_is_switch(name))
    value = (Constant){!amd, 0};
  else if (!amd)
    return value;
  else if (name->kind == TOKEN_HEADER)
    value = has_header(name);
  else if (token_in(name, "__linux__ __unix__"))
    value = (Constant){true, 1};
  else if (is_capability(name))
    value = (Constant){true, device ? AMD_CUDA_ARCH : 0};
  else if (token_in(name, "__CUDACC__ __NVCC__ WAVEPORT_CUDACC WAVEPORT_NVCC") ||
           (defined && token_in(name, "__CUDA_ARCH_LIST__ WAVEPORT_CUDA_ARCH_LIST")))
    value = (Constant){gpu_compiler, 1};
  else if (token_in(name,
                    "CUDART_VERSION CUDA_VERSION WAVEPORT_CUDART_VERSION WAVEPORT_CUDA_VERSION"))
    value = (Constant){true, AMD_CUDA_VERSION};
  else if (token_in(name, "__CUDACC_VER_MAJOR__ WAVEPORT_CUDACC_VER_MAJOR"))
    value = (Constant){true, AMD_CUDA_VERSION / 1000};
  else if (token_starts_with(name, "__CUDA_ARCH_") ||
           token_in(
               name,
               "_WIN32 _WIN64 WIN32 WIN64 _MSC_VER __APPLE__ __QNX__ __CUDACC_RTC__ "
               "__HIP_PLATFORM_NVIDIA__ __HIP_PLATFORM_NVCC__ CCCL_VERSION CCCL_MAJOR_VERSION"))
    value = (Constant){true, 0};
  else if (scenario->unit && is_compared_with_capability(name))
    value = port_evaluate(scenario->unit, (Span){name, name + 1});
  else if (scenario->unit)
    value.known = branches_lack_macro(scenario->unit, name);
  if (defined) value.number = value.number != 0;
  return value;
}

static Constant condition(const Branch *branch, Scenario scenario) {
  Span directive = token_directive_span(branch->directive);
  const Token *word = directive.begin + 1;
  Evaluator evaluator = {.resolve = resolve, .context = &scenario};
  if (token_is(word, "else")) return (Constant){true, 1};
  if (token_in(word, "if elif")) return evaluate(&evaluator, (Span){word + 1, directive.end});
  Constant value = resolve(&evaluator, word + 1, true);
  return (Constant){value.known, value.number == token_in(word, "ifdef elifdef")};
}

uint8_t *branches_reach(const Source *source, const TreeFile *file, PortUnit *unit) {
  unsigned count = source->branches->len;
  uint8_t *reach = g_new0(uint8_t, count);
  g_autofree uint8_t *settled = g_new0(uint8_t, count); // This arm or an earlier one is sure.
  reach[0] = REACH_AMD | REACH_NVIDIA;
  for (unsigned i = 1; i < count; i++) {
    const Branch *branch = &g_array_index(source->branches, Branch, i);
    settled[i] = settled[branch->previous];
    for (int flag = REACH_DEVICE; flag <= REACH_NVIDIA; flag *= 2) {
      if (!(reach[branch->parent] & flag) || settled[i] & flag) continue;
      Constant value = condition(branch, (Scenario){flag, source_kind(source->path) == SOURCE_CUDA,
                                                    file->own_hip_is_off, unit});
      if (!value.known || value.number) reach[i] |= flag;
      if (value.known && value.number) settled[i] |= flag;
    }
  }
  return reach;
}
