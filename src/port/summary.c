// The tables and closing lines of `audit` and `port`.
#include "port/tree.h"

enum { STEP_COUNT = 5, SCREEN_FINDINGS = 4, SCREEN_KERNELS = 3, PORT_FINDINGS = 30, COMMONEST = 3 };

// The porting order. A category that is not listed is a library.
static const struct {
  const char *title, *categories;
} steps[STEP_COUNT] = {
    {"runtime and memory", "runtime driver memory"},
    {"launches and guards", "launch guard"},
    {"warps and intrinsics", "warp intrinsic"},
    {"PTX and architecture", "ptx tensor texture arch"},
    {"libraries", ""},
};
static const char *const effort_names[] = {"mechanical", "needs review", "rewrite"};

typedef struct {
  const Construct *first;
  const char *file;
  unsigned step, uses, efforts[EFFORT_REWRITE + 1];
} Tally;

static unsigned step_of(const char *category) {
  Token word = token_of(category);
  unsigned step = 0;
  while (step < STEP_COUNT - 1 && !token_in(&word, steps[step].categories)) step++;
  return step;
}

static int by_step_and_use(const void *a, const void *b) {
  const Tally *x = *(Tally *const *)a, *y = *(Tally *const *)b;
  if (x->step != y->step) return (int)(x->step - y->step);
  return x->uses != y->uses ? (int)(y->uses - x->uses) : strcmp(x->first->name, y->first->name);
}

static GPtrArray *count_constructs(const Tree *tree) {
  GPtrArray *tallies = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
  for (unsigned i = 0; i < tree->files->len; i++) {
    const TreeFile *file = tree->files->pdata[i];
    for (unsigned k = 0; k < file->constructs->len; k++) {
      const Construct *construct = &g_array_index(file->constructs, Construct, k);
      Tally *tally = g_hash_table_lookup(by_name, construct->name);
      if (!tally) {
        tally = g_memdup2(&(Tally){construct, file->shown, step_of(construct->category), 0, {0}},
                          sizeof *tally);
        g_hash_table_insert(by_name, (void *)construct->name, tally);
        g_ptr_array_add(tallies, tally);
      }
      tally->uses++;
      tally->efforts[construct->effort]++;
    }
  }
  g_ptr_array_sort(tallies, by_step_and_use);
  return tallies;
}

static void add_steps(const GPtrArray *tallies, Report *report) {
  Section *table = report_table(report, "steps", NULL, "Step,Uses,Review,Rewrite,Most used");
  for (unsigned i = 0; i < tallies->len;) {
    Tally sum = {.step = ((Tally *)tallies->pdata[i])->step};
    g_autoptr(GString) commonest = g_string_new(NULL);
    for (unsigned n = 0; i < tallies->len && ((Tally *)tallies->pdata[i])->step == sum.step;
         i++, n++) {
      const Tally *tally = tallies->pdata[i];
      sum.uses += tally->uses;
      for (Effort effort = 0; effort <= EFFORT_REWRITE; effort++)
        sum.efforts[effort] += tally->efforts[effort];
      if (n < COMMONEST && (!n || commonest->len + strlen(tally->first->name) < 44))
        g_string_append_printf(commonest, "%s%s", n ? ", " : "", tally->first->name);
    }
    g_autofree char *title = g_strdup_printf("%u. %s", sum.step + 1, steps[sum.step].title);
    report_row(table, "siiis", title, sum.uses, sum.efforts[EFFORT_REVIEW],
               sum.efforts[EFFORT_REWRITE], commonest->str);
  }
}

static Section *add_names(const GPtrArray *tallies, Report *report) {
  Section *table = report_table(report, "converted", "APIs and intrinsics",
                                "Name,On AMD,Category,Uses,Unresolved,First use");
  for (unsigned i = 0; i < tallies->len; i++) {
    const Tally *tally = tallies->pdata[i];
    Token name = token_of(tally->first->name);
    const NameRow *row = table_name(&name);
    g_autofree char *place = g_strdup_printf("%s:%u", tally->file, tally->first->line);
    report_row(table, "sssiis", name.text, row && row->kind != NAME_NONE ? row->target.text : NULL,
               tally->first->category, tally->uses, tally->efforts[EFFORT_REWRITE], place);
  }
  return table;
}

static int by_line(const void *a, const void *b) {
  const Construct *x = a, *y = b;
  return x->line != y->line ? (int)(x->line - y->line) : (int)(x->column - y->column);
}

static void add_constructs(const Tree *tree, Report *report) {
  Section *table = report_table(report, "constructs", "Constructs, in porting order",
                                "Step,Category,Name,File,Line,Column,Effort");
  for (unsigned step = 0; step < STEP_COUNT; step++) {
    for (unsigned i = 0; i < tree->files->len; i++) {
      const TreeFile *file = tree->files->pdata[i];
      if (!step) g_array_sort(file->constructs, by_line);
      for (unsigned k = 0; k < file->constructs->len; k++) {
        const Construct *c = &g_array_index(file->constructs, Construct, k);
        if (step_of(c->category) == step)
          report_row(table, "isssiis", step + 1, c->category, c->name, file->shown, c->line,
                     c->column, effort_names[c->effort]);
      }
    }
  }
}

static Section *add_kernels(const Tree *tree, Report *report) {
  Section *table = report_table(report, "kernels", NULL, "Kernel,Verdict,Reason,File,Line");
  unsigned counts[EFFORT_REWRITE + 1] = {0};
  for (int effort = EFFORT_REWRITE; effort >= 0; effort--) {
    for (unsigned i = 0; i < tree->files->len; i++) {
      const TreeFile *file = tree->files->pdata[i];
      for (unsigned k = 0; k < file->routines->len; k++) {
        const Routine *routine = &g_array_index(file->routines, Routine, k);
        if (!routine->kernel || (int)routine->effort != effort) continue;
        report_row(table, "ssssi", routine->name, effort_names[effort], routine->reason,
                   file->shown, routine->line);
        counts[effort]++;
      }
    }
  }
  report_say(report, "Kernels: %u mechanical, %u to review, %u to rewrite.", counts[0], counts[1],
             counts[2]);
  return table;
}

static Section *add_changed_files(const Tree *tree, Report *report) {
  Section *table = report_table(report, "changed_files", "Changed files", "File,Constructs");
  for (unsigned i = 0; i < tree->files->len; i++) {
    const TreeFile *file = tree->files->pdata[i];
    if (file->ported) report_row(table, "si", file->entry->path, file->constructs->len);
  }
  return table;
}

static void summarise_audit(const Tree *tree, const GPtrArray *tallies, Report *report) {
  const PortOptions *options = tree->options;
  Section *kernels = add_kernels(tree, report);
  if (options->detailed) add_names(tallies, report);
  if (options->constructs) add_constructs(tree, report);
  unsigned meaning = 0;
  for (unsigned i = 0; i < report->findings->len; i++)
    meaning += g_str_equal(((Finding *)report->findings->pdata[i])->rule, "changes-meaning");
  report_say(
      report,
      "Findings: %u errors, %u warnings, and %u places where renaming alone would change results.",
      report_count(report, SEVERITY_ERROR), report_count(report, SEVERITY_WARNING), meaning);
  if (options->detailed) return;
  report_say(report, "--all lists everything. 'waveport port' does what is mechanical.");
  kernels->limit = SCREEN_KERNELS;
  report->limit = SCREEN_FINDINGS;
  report->brief = true;
}

static void summarise_port(const Tree *tree, const GPtrArray *tallies, Report *report) {
  if (tree->options->whole_story) add_kernels(tree, report);
  Section *files = add_changed_files(tree, report), *names = add_names(tallies, report);
  unsigned converted = 0, changed = json_array_size(files->rows);
  for (unsigned i = 0; i < tallies->len; i++) {
    const Tally *tally = tallies->pdata[i];
    converted += tally->uses - tally->efforts[EFFORT_REWRITE];
  }
  report_say(report, "Files changed: %u. Constructs converted: %u. Unresolved: %u. Warnings: %u.",
             changed, changed ? converted : 0, report_count(report, SEVERITY_ERROR),
             report_count(report, SEVERITY_WARNING));
  if (tree->options->detailed) return;
  files->limit = names->limit = 10;
  report->limit = PORT_FINDINGS;
}

void summary_write(const Tree *tree, Report *report) {
  g_autoptr(GPtrArray) tallies = count_constructs(tree);
  add_steps(tallies, report);
  if (tree->options->mode == PORT_AUDIT)
    summarise_audit(tree, tallies, report);
  else
    summarise_port(tree, tallies, report);
}
