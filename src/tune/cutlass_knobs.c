// The choices of a CUTLASS GEMM, which are template arguments and not constants. The first builder
// or 2.x operator in the files is tuned. Arguments are followed through aliases to where they are
// written. The conditions only save compiles: what CUTLASS rejects is found when it is built.
#include "tune/knobs.h"

#include "source/cutlass_sites.h"

enum { MOST_ARGUMENTS = 24, MOST_ALIASES = 8 };

typedef struct {
  Space *space;
  const Source *source;
  const GPtrArray *chosen; // The user's NAME=VALUES.
  GArray *sites;
  GError **error;
  bool failed;
} Knobs;

// Follows a name to the type that the nearest `using` or `typedef` before it gives.
static Span follow(const Source *source, Span span) {
  for (int hops = 0; span.begin + 1 == span.end && hops < MOST_ALIASES; hops++) {
    const Token *at = span.begin - 1;
    for (; at >= source->tokens.begin; at--) {
      if (!token_equal(at, span.begin)) continue;
      if (token_is(at - 1, "using") && token_is(at + 1, "=")) break;
      if (token_is(at + 1, ";") && token_is(token_statement_begin(at), "typedef")) break;
    }
    if (at < source->tokens.begin) break;
    span = token_is(at + 1, "=") ? (Span){at + 2, token_statement_last(at)}
                                 : (Span){token_statement_begin(at) + 1, at};
  }
  return span;
}

static int index_of(const Space *space, const char *name) {
  for (unsigned i = 0; i < space->count; i++)
    if (g_str_equal(space->parameters[i].name, name)) return (int)i;
  return -1;
}

// Once the user names any parameter, the others keep their values, but for the epilogue's schedule,
// which follows the mainloop's.
static void add(Knobs *knobs, const char *name, const char *values, const char *original, Span span,
                const char *before, const char *after) {
  g_autofree char *macro = g_strconcat("TUNED_", name, NULL), *start = g_strconcat(name, "=", NULL);
  if (knobs->chosen->len && !g_str_equal(name, "EPILOGUE")) values = original;
  for (unsigned i = 0; i < knobs->chosen->len; i++)
    if (g_str_has_prefix(knobs->chosen->pdata[i], start))
      values = (char *)knobs->chosen->pdata[i] + strlen(start);
  if (knobs->failed || (index_of(knobs->space, name) < 0 &&
                        !space_add(knobs->space, name, macro, values, original, knobs->error))) {
    knobs->failed = true;
    return;
  }
  for (unsigned i = 0; i < knobs->sites->len; i++)
    if (g_array_index(knobs->sites, KnobSite, i).value.begin == span.begin) return;
  KnobSite site = {knobs->source, span, index_of(knobs->space, name), .before = before,
                   .after = after};
  g_array_append_val(knobs->sites, site);
}

// It applies only if the source has every parameter that it names.
static void constrain(Knobs *knobs, const char *condition) {
  if (!knobs->failed) space_constrain(knobs->space, condition, NULL);
}

// The value of 128, _128, Int<128> or a constant, or 0. Leaves `span` at what is to be replaced.
static int extent_at(const Knobs *knobs, Span *span, bool *is_type) {
  const Token *open = span_find(*span, "<"), *last = span->end - 1;
  if (open && template_arguments(open, span, 1) != 1) return 0;
  *is_type = !open && *last->text == '_' && g_ascii_isdigit(last->text[1]);
  if (*is_type) return (int)g_ascii_strtoll(last->text + 1, NULL, 10);
  Constant value = space_evaluate_span(knobs->space, *span);
  return value.known ? (int)value.number : 0;
}

// `values` has a list for each of M, N and K: NULL leaves it, and "" is half and twice the
// original.
static void add_shape(Knobs *knobs, Span span, const char *const names[3],
                      const char *const values[3]) {
  const Token *open = span_find(follow(knobs->source, span), "<");
  Span extents[3];
  if (!open || template_arguments(open, extents, 3) != 3) return;
  for (int i = 0; i < 3; i++) {
    bool is_type = false;
    int value = values[i] ? extent_at(knobs, &extents[i], &is_type) : 0;
    if (value < 1) continue;
    g_autofree char *original = g_strdup_printf("%d", value);
    g_autofree char *around = g_strdup_printf("%d,%d", MAX(value / 2, 8), value * 2);
    add(knobs, names[i], *values[i] ? values[i] : around, original, extents[i],
        is_type ? "cute::Int<" : NULL, is_type ? ">" : NULL);
  }
}

static const char *const tile_names[] = {"TILE_M", "TILE_N", "TILE_K"};
static const char *const tile_values[] = {"64,128,256", "64,128,256", ""};

static void add_tile_and_cluster(Knobs *knobs, Span tile, Span cluster) {
  add_shape(knobs, tile, tile_names, tile_values);
  add_shape(knobs, cluster, (const char *[]){"CLUSTER_M", "CLUSTER_N", NULL},
            (const char *[]){"1,2", "1,2", NULL});
}

// A schedule's name within `scope`, if it is one of the plain ones that can stand for each other.
static char *plain_schedule(const Knobs *knobs, Span span) {
  g_autofree char *name = token_text(follow(knobs->source, span).end - 1);
  if (g_str_has_suffix(name, "ScheduleAuto")) return g_strconcat("collective::", name, NULL);
  return g_regex_match_simple("^(KernelTma|Tma|NoSmem)WarpSpecialized(Pingpong|Cooperative)?"
                              "(FP8FastAccum)?$",
                              name, G_REGEX_RAW, 0)
             ? g_steal_pointer(&name)
             : NULL;
}

static void add_hopper_schedules(Knobs *knobs, Span mainloop, Span epilogue) {
  g_autofree char *kernel = plain_schedule(knobs, mainloop),
                  *ending = plain_schedule(knobs, epilogue);
  if (!kernel || !ending) return;
  const char *suffix = strstr(kernel, "FP8") ? "FP8FastAccum" : "";
  g_autofree char *shared = g_strconcat("KernelTmaWarpSpecializedCooperative", suffix, NULL);
  g_autofree char *values = g_strconcat(shared, ",KernelTmaWarpSpecializedPingpong", suffix, NULL);
  add(knobs, "SCHEDULE", values, kernel, mainloop, "cutlass::gemm::", NULL);
  if (knobs->failed || knobs->space->parameters[knobs->space->count - 1].values->len == 1) return;
  add(knobs, "EPILOGUE", "TmaWarpSpecializedCooperative,TmaWarpSpecialized", ending, epilogue,
      "cutlass::epilogue::", NULL);
  // Two warpgroups share a cooperative tile, and a thread has registers for 128 sums.
  g_autofree char *fits = g_strdup_printf(
      "SCHEDULE == %s ? TILE_M >= 128 && TILE_M * TILE_N <= 32768 : TILE_M * TILE_N <= 16384",
      shared);
  g_autofree char *pairs = g_strdup_printf(
      "SCHEDULE == %s ? EPILOGUE == TmaWarpSpecializedCooperative : EPILOGUE == TmaWarpSpecialized",
      shared);
  constrain(knobs, fits);
  constrain(knobs, pairs);
}

static void add_builders(Knobs *knobs, const Span *mainloop, const Span *epilogue) {
  enum {
    TILE = 9,
    CLUSTER,
    STAGES,
    SCHEDULE,
    EPILOGUE_TILE = 2,
    EPILOGUE_CLUSTER,
    EPILOGUE_SCHEDULE = 13
  };
  add_tile_and_cluster(knobs, mainloop[TILE], mainloop[CLUSTER]);
  if (epilogue) add_tile_and_cluster(knobs, epilogue[EPILOGUE_TILE], epilogue[EPILOGUE_CLUSTER]);

  // 0 keeps the source's own choice, which is usually as many as fit.
  g_autofree char *written = span_text(mainloop[STAGES]);
  g_autofree char *rest = g_strconcat(
      " != 0, cutlass::gemm::collective::StageCount<TUNED_STAGES>, ", written, " >", NULL);
  add(knobs, "STAGES", "0,3,4", "0", mainloop[STAGES], "std::conditional_t<",
      g_intern_string(rest));
  if (epilogue && span_find(follow(knobs->source, mainloop[0]), "Sm90"))
    add_hopper_schedules(knobs, mainloop[SCHEDULE], epilogue[EPILOGUE_SCHEDULE]);
}

static void add_operator(Knobs *knobs, const Span *arguments, unsigned count) {
  enum { TILE = 9, WARP, STAGES = 14 };
  if (count <= WARP) return;
  add_shape(knobs, arguments[TILE], tile_names, tile_values);
  add_shape(knobs, arguments[WARP], (const char *[]){"WARP_M", "WARP_N", "WARP_K"},
            (const char *[]){"32,64", "32,64", ""});
  Constant stages =
      count > STAGES ? space_evaluate_span(knobs->space, arguments[STAGES]) : (Constant){0};
  g_autofree char *original = g_strdup_printf("%d", (int)stages.number);
  if (stages.known) add(knobs, "STAGES", "2..5", original, arguments[STAGES], NULL, NULL);
  constrain(knobs, "WARP_K == TILE_K");
  constrain(knobs,
            "TILE_M / WARP_M * (TILE_N / WARP_N) >= 2 && TILE_M / WARP_M * (TILE_N / WARP_N) <= 8");
}

static void add_from_source(Knobs *knobs) {
  g_autoptr(GArray) sites = cutlass_sites_find(knobs->source);
  Span mainloop[MOST_ARGUMENTS] = {0}, epilogue[MOST_ARGUMENTS] = {0},
       arguments[MOST_ARGUMENTS] = {0};
  for (unsigned i = 0; i < sites->len && !knobs->sites->len; i++) {
    const CutlassSite *site = &g_array_index(sites, CutlassSite, i);
    if (!site->request.begin) continue;
    unsigned count = template_arguments(site->open, arguments, MOST_ARGUMENTS);
    Span *kept = count == 13 ? mainloop : epilogue;
    if (!token_is(site->open - 1, "CollectiveBuilder"))
      add_operator(knobs, arguments, count);
    else if (count >= 13 && !kept->begin)
      memcpy(kept, arguments, sizeof arguments);
  }
  if (mainloop->begin && !knobs->sites->len)
    add_builders(knobs, mainloop, epilogue->begin ? epilogue : NULL);
}

bool knobs_is_cutlass_choice(const Space *space, const char *text) {
  g_autofree char *name = g_strndup(text, strcspn(text, "="));
  Token token = token_of(name);
  return token_in(&token, "TILE_M TILE_N TILE_K CLUSTER_M CLUSTER_N WARP_M WARP_N WARP_K STAGES "
                          "SCHEDULE EPILOGUE") &&
         !constants_definitions(space->defined, &token);
}

bool knobs_add_cutlass(Space *space, const GPtrArray *files, const GPtrArray *chosen, GArray *sites,
                       GError **error) {
  Knobs knobs = {space, NULL, chosen, sites, error, false};
  for (unsigned i = 0; i < files->len && !sites->len && !knobs.failed; i++) {
    knobs.source = files->pdata[i];
    add_from_source(&knobs);
  }
  return !knobs.failed;
}
