// Shows a layout as a grid, with mode 0 down and the other modes across, and counts what it costs
// to read from shared memory. A partition maps (thread, value) to an index in that grid.
#include "cutlass/layout.h"

#include "arch/memory_model.h"
#include "base/files.h"

#include <string.h>

enum { MOST_TEXT_CELLS = 4096, MOST_SVG_CELLS = 1 << 16, MOST_COUNTED = 1 << 20 };

typedef struct {
  const Term *layout, *partition;
  gint64 rows, columns;
  gint64 threads, values; // Of the partition.
  gint64 *owners; // For each cell, 1 more than the first (thread, value) index that maps to it.
  const LayoutOptions *options;
} Grid;

static char *cell_label(const Grid *grid, gint64 row, gint64 column) {
  gint64 cell = row + grid->rows * column;
  if (!grid->partition)
    return g_strdup_printf("%" G_GINT64_FORMAT, term_offset(grid->layout, cell));
  int owner = (int)grid->owners[cell] - 1, threads = (int)grid->threads;
  return owner < 0 ? g_strdup("") : g_strdup_printf("T%dV%d", owner % threads, owner / threads);
}

static int label_width(const Grid *grid) {
  size_t width = grid->columns > 100 ? 4 : 2;
  for (gint64 cell = 0; cell < grid->rows * grid->columns; cell++) {
    g_autofree char *label = cell_label(grid, cell % grid->rows, cell / grid->rows);
    width = MAX(width, strlen(label));
  }
  return (int)width;
}

static char *draw_text(const Grid *grid) {
  int width = label_width(grid);
  g_autofree char *dashes = g_strnfill(width + 2, '-');
  g_autoptr(GString) rule = g_string_new("\n     +");
  GString *out = g_string_new("     ");
  for (int column = 0; column < grid->columns; column++) {
    g_string_append_printf(out, "%*d", width + 2 + (column > 0), column);
    g_string_append_printf(rule, "%s+", dashes);
  }
  for (int row = 0; row < grid->rows; row++) {
    g_string_append_printf(out, "%s\n%4d |", rule->str, row);
    for (int column = 0; column < grid->columns; column++) {
      g_autofree char *label = cell_label(grid, row, column);
      g_string_append_printf(out, " %*s |", width, label);
    }
  }
  g_string_append_printf(out, "%s\n", rule->str);
  return g_string_free(out, false);
}

// A cell's hue is its thread's, or with no partition its bank's among 32.
static char *draw_svg(const Grid *grid) {
  enum { MARGIN = 36, HEIGHT = 22 };
  int width = 8 * label_width(grid) + 10;
  GString *out = g_string_new(NULL);
  g_string_append_printf(out,
                         "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "
                         "font-family='monospace' font-size='12' text-anchor='middle'>\n"
                         "<rect width='100%%' height='100%%' fill='white'/>\n",
                         MARGIN + 1 + width * (int)grid->columns,
                         HEIGHT * ((int)grid->rows + 1) + 1);
  for (int column = 0; column < grid->columns; column++)
    g_string_append_printf(out, "<text x='%d' y='15'>%d</text>\n",
                           MARGIN + width * column + width / 2, column);
  for (int row = 0; row < grid->rows; row++) {
    int y = HEIGHT * (row + 1);
    g_string_append_printf(out, "<text x='%d' y='%d'>%d</text>\n", MARGIN / 2, y + 15, row);
    for (int column = 0; column < grid->columns; column++) {
      gint64 cell = row + grid->rows * column;
      guint64 group = grid->partition
                          ? (grid->owners[cell] - 1) % grid->threads
                          : term_offset(grid->layout, cell) * grid->options->element_bytes / 4;
      g_autofree char *label = cell_label(grid, row, column);
      int x = MARGIN + width * column;
      g_string_append_printf(out,
                             "<rect x='%d' y='%d' width='%d' height='%d' stroke='gray' "
                             "fill='hsl(%d,70%%,%d%%)'/><text x='%d' y='%d'>%s</text>\n",
                             x, y, width, HEIGHT, (int)(group % 32 * 11 % 32 * 360 / 32),
                             *label ? 82 : 100, x + width / 2, y + 15, label);
    }
  }
  return g_string_free(g_string_append(out, "</svg>\n"), false);
}

// Whether `length` cells, `step` apart, are neighbours in memory and start at an aligned place.
static bool is_vector(const Grid *grid, const Term *through, gint64 first, gint64 step,
                      unsigned length) {
  gint64 start = 0;
  for (unsigned i = 0; i < length; i++) {
    gint64 index = first + i * step;
    gint64 offset = term_offset(grid->layout, through ? term_offset(through, index) : index);
    if (!i) start = offset;
    if (offset != start + i || start % length) return false;
  }
  return true;
}

// `cells` has the first cell of each thread's access, for one instruction after another.
static void count_banks(const Grid *grid, const char *access, const GArray *cells, gint64 threads,
                        unsigned vector, Section *table) {
  unsigned element = grid->options->element_bytes;
  gint64 above_zero = term_cosize(grid->layout) * (gint64)vector * 256; // Strides may be negative.
  for (unsigned a = 0; a < grid->options->arch_count; a++) {
    const Arch *arch = grid->options->archs[a];
    json_int_t passes = 0, needed = 0;
    int worst = 1;
    bool estimate = false;
    for (gint64 at = 0; at < cells->len;) {
      uint64_t addresses[MEMORY_MAX_LANES] = {0};
      MemoryRequest request = {addresses, 0, vector * element, false};
      gint64 lanes = MIN((gint64)arch->lanes, threads - at % threads);
      for (gint64 lane = 0; lane < lanes; lane++, at++) {
        gint64 offset = term_offset(grid->layout, g_array_index(cells, gint64, at));
        addresses[lane] = (uint64_t)(offset + above_zero % (G_GINT64_CONSTANT(1) << 56)) * element;
        request.active |= (uint64_t)1 << lane;
      }
      SharedCost cost = memory_shared_cost(arch, &request);
      passes += cost.wavefronts;
      needed += cost.needed;
      worst = MAX(worst, (int)((cost.wavefronts + cost.needed - 1) / cost.needed));
      estimate |= cost.is_estimate;
    }
    report_row(table, "ssiIIis", access, arch->name, (int)(vector * element), passes,
               passes - needed, worst, estimate ? "estimate" : NULL);
  }
}

static bool partition_has_vectors(const Grid *grid, unsigned vector) {
  if (grid->values % vector) return false;
  for (gint64 value = 0; value < grid->values; value += vector)
    for (gint64 thread = 0; thread < grid->threads; thread++)
      if (!is_vector(grid, grid->partition, thread + grid->threads * value, grid->threads, vector))
        return false;
  return true;
}

static bool count_partition(const Grid *grid, Section *table, GError **error) {
  unsigned vector = grid->options->vector;
  if (!vector)
    for (vector = 16 / grid->options->element_bytes; !partition_has_vectors(grid, vector);)
      vector /= 2;
  if (!partition_has_vectors(grid, vector))
    return fail(error, "a thread's values do not form aligned vectors of %u", vector);
  g_autoptr(GArray) cells = g_array_new(false, false, sizeof(gint64));
  for (gint64 value = 0; value < grid->values; value += vector)
    for (gint64 thread = 0; thread < grid->threads; thread++)
      g_array_append_vals(
          cells, &(gint64){term_offset(grid->partition, thread + grid->threads * value)}, 1);
  count_banks(grid, "partition", cells, grid->threads, vector, table);
  return true;
}

// Cuts the grid into vectors of height x width, and lists them by columns or by rows. NULL if they
// are not vectors in memory.
static GArray *sweep(const Grid *grid, unsigned height, unsigned width, bool by_rows) {
  if (grid->rows % height || grid->columns % width) return NULL;
  g_autoptr(GArray) cells = g_array_new(false, false, sizeof(gint64));
  gint64 down = grid->rows / height, across = grid->columns / width;
  for (gint64 i = 0; i < down * across; i++) {
    gint64 cell = (by_rows ? i / across : i % down) * height +
                  (by_rows ? i % across : i / down) * width * grid->rows;
    if (!is_vector(grid, NULL, cell, width > 1 ? grid->rows : 1, height * width)) return NULL;
    g_array_append_val(cells, cell);
  }
  return g_steal_pointer(&cells);
}

static bool count_sweeps(const Grid *grid, Section *table, GError **error) {
  unsigned vector = MAX(grid->options->vector, 1);
  for (int by_rows = 0; by_rows <= (grid->columns > 1); by_rows++) {
    g_autoptr(GArray) cells = sweep(grid, 1, vector, by_rows);
    if (!cells) cells = sweep(grid, vector, 1, by_rows);
    if (!cells) return fail(error, "the layout has no aligned vectors of %u elements", vector);
    count_banks(grid, by_rows ? "along rows" : "down columns", cells, cells->len, vector, table);
  }
  return true;
}

static bool read_partition(Grid *grid, Algebra *algebra, GError **error) {
  const Term *partition = layout_evaluate(algebra, grid->options->partition, error);
  if (!partition) return g_prefix_error(error, "--tv: "), false;
  if (!term_is_layout(partition) || term_size(partition) > MOST_COUNTED)
    return fail(error, "--tv takes a layout of (thread, value), of at most %d pairs", MOST_COUNTED);
  grid->partition = partition;
  grid->threads = term_size(term_item(term_plain(partition), 0));
  grid->values = term_size(partition) / grid->threads;
  grid->owners = g_new0(gint64, grid->rows * grid->columns);
  for (gint64 thread = grid->threads; thread-- > 0;)
    for (gint64 value = grid->values; value-- > 0;) {
      gint64 index = thread + grid->threads * value, cell = term_offset(partition, index);
      if (cell < 0 || cell >= grid->rows * grid->columns)
        return fail(error, "--tv maps T%dV%d to %" G_GINT64_FORMAT ", which is outside the tile",
                    (int)thread, (int)value, cell);
      grid->owners[cell] = index + 1;
    }
  return true;
}

static bool show_grid(const Grid *grid, Report *report, GError **error) {
  gint64 cells = grid->rows * grid->columns;
  if (cells <= MOST_TEXT_CELLS) {
    g_autofree char *text = draw_text(grid);
    report_block(report, "drawing", grid->partition ? "Threads and values" : "Offsets", text);
  } else {
    report_say(report, "Only layouts of up to %d elements are drawn as text.", MOST_TEXT_CELLS);
  }
  g_autofree char *svg = cells <= MOST_SVG_CELLS ? draw_svg(grid) : NULL;
  if (svg) report_figure(report, "Layout", svg);
  Section *table = report_table(report, "banks", "Reading it from shared memory",
                                "lanes go,arch,bytes,passes,conflicts,worst way,note");
  if (!(grid->partition ? count_partition : count_sweeps)(grid, table, error)) return false;
  if (!grid->options->svg_path) return true;
  return svg ? file_write(grid->options->svg_path, svg, -1, 0644, error)
             : fail(error, "only layouts of up to %d elements are drawn as SVG", MOST_SVG_CELLS);
}

static bool show(Algebra *algebra, const Term *term, const LayoutOptions *options, Report *report,
                 GError **error) {
  if (!term_is_layout(term) || term_size(term) > MOST_COUNTED)
    return !(options->partition || options->svg_path) ||
           fail(error, "--tv and --svg need a layout of at most %d elements", MOST_COUNTED);
  Grid grid = {term, .rows = term_size(term_item(term_plain(term), 0)), .options = options};
  grid.columns = term_size(term) / grid.rows;
  report_fact(report, "size", json_integer(term_size(term)));
  report_fact(report, "cosize", json_integer(term_cosize(term)));
  bool shown = (!options->partition || read_partition(&grid, algebra, error)) &&
               show_grid(&grid, report, error);
  g_free(grid.owners);
  return shown;
}

bool layout_report(char **expressions, const LayoutOptions *options, Report *report,
                   GError **error) {
  unsigned bytes = options->element_bytes, width = bytes * MAX(options->vector, 1);
  if (!bytes || bytes > 16 || options->vector > 16 || width > 16 || (width & (width - 1)))
    return fail(error, "--bytes times --vector must be 1, 2, 4, 8 or 16");
  if (expressions[1] && (options->partition || options->svg_path))
    return fail(error, "--tv and --svg take one expression");
  json_t *results = json_array();
  report_fact(report, "results", results);
  for (char **text = expressions; *text; text++) {
    g_autoptr(Algebra) algebra = algebra_new();
    g_autoptr(GError) refusal = NULL;
    const Term *term = layout_evaluate(algebra, *text, &refusal);
    if (!term && refusal->code == LAYOUT_MALFORMED)
      return fail(error, "cannot read '%.200s': %s", *text, refusal->message);
    g_autofree char *printed = term ? term_print(term, algebra->marks_static) : NULL;
    json_array_append_new(results, report_string(printed));
    if (!term)
      report_add(report, SEVERITY_ERROR, "layout-refused", (Place){0}, "%s: %s", *text,
                 refusal->message);
    if (term && !expressions[1] && !show(algebra, term, options, report, error)) return false;
    if (term) report_say(report, "%s", printed);
  }
  return true;
}
