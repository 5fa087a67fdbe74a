// waveport tune: searches compile-time parameters. Its options are the settings of tune/spec.c.
#include "cli/cli.h"

#include "tune/tune.h"

#include <string.h>

enum { MOST_OPTIONS = 64 };

static GOptionEntry options[MOST_OPTIONS];
static GPtrArray *given; // Names and values in turn. They apply after those of .tune files.
static gboolean serve;

static gboolean on_option(const char *name, const char *value, void *data, GError **error) {
  (void)data, (void)error;
  if (!given) given = g_ptr_array_new();
  g_ptr_array_add(given, g_strdup(name + strspn(name, "-")));
  g_ptr_array_add(given, g_strdup(value));
  return true;
}

__attribute__((constructor)) static void list_options(void) {
  GOptionEntry *entry = options;
  *entry++ =
      (GOptionEntry){"serve", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &serve, NULL, NULL};
  for (const TuneSetting *s = tune_settings; s->name; s++)
    *entry++ = (GOptionEntry){s->name,
                              s->letter,
                              s->value ? G_OPTION_FLAG_FILENAME : G_OPTION_FLAG_NO_ARG,
                              G_OPTION_ARG_CALLBACK,
                              on_option,
                              s->help,
                              s->value};
}

static bool read_spec(const Invocation *invocation, TuneSpec *spec, GError **error) {
  for (char **operand = invocation->operands; *operand; operand++)
    if (g_str_has_suffix(*operand, ".tune") ? !tune_spec_load(spec, *operand, error)
                                            : !tune_spec_set(spec, "source", *operand, error))
      return false;
  for (unsigned i = 0; given && i < given->len; i += 2)
    if (!tune_spec_set(spec, given->pdata[i], given->pdata[i + 1], error)) return false;
  for (char **word = invocation->rest; *word; word++) {
    g_autofree char *quoted = g_shell_quote(*word);
    if (!tune_spec_set(spec, "program-args", quoted, error)) return false;
  }
  return true;
}

static int run(const Invocation *invocation) {
  if (serve) {
    tune_serve();
    return EXIT_DONE;
  }
  g_autoptr(GError) error = NULL;
  g_autoptr(TuneSpec) spec = tune_spec_new();
  g_autoptr(Report) report = report_new("tune");
  if (!read_spec(invocation, spec, &error) ||
      !tune_run(spec, invocation->archs, invocation->arch_count, report, &error))
    return cli_fail(error);
  return cli_finish(invocation, report);
}

const Command cmd_tune = {
    .name = "tune",
    .order = 70,
    .usage = "(SOURCE... | FILE.tune) [-- ARGUMENT...]",
    .summary = "Search tile, stage, vector width and block size, validating each candidate",
    .examples = "Examples:\n"
                "  waveport tune app.cu                      propose parameters, tune the program\n"
                "  waveport tune app.cu -p TILE=16,32,64 -p UNROLL=1..8*2 -w 'TILE % UNROLL == 0'\n"
                "  waveport tune sum.cu -p THREADS=64..1024*2 -k sum --grid 'N/THREADS' \\\n"
                "      --block THREADS -D N=1048576 -a 'float[N]' -a 'float[1] fill=0' -a 'int N'\n"
                "  waveport tune gemm.tune --launcher 'srun -G1' --budget 600\n",
    .options = options,
    .default_arch = "",
    .run = run,
};
