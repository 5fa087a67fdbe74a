// The roofline as SVG: attainable FLOP/s against FLOPs for each byte of DRAM traffic, both on
// logarithmic axes. Marks are numbered and named in a legend, so that labels never collide.
#include "profile/faults.h"

enum { LEFT = 70, RIGHT = 640, TOP = 44, BOTTOM = 400, WIDTH = 900, HEIGHT = 452, MOST_MARKS = 9 };

typedef struct {
  GString *svg;
  int x_low, x_high, y_low, y_high; // Powers of ten.
} Plot;

static double x_of(const Plot *plot, double intensity) {
  return LEFT + (RIGHT - LEFT) * (log10(intensity) - plot->x_low) / (plot->x_high - plot->x_low);
}

static double y_of(const Plot *plot, double rate) {
  return BOTTOM - (BOTTOM - TOP) * (log10(rate) - plot->y_low) / (plot->y_high - plot->y_low);
}

G_GNUC_PRINTF(5, 6)
static void text(Plot *plot, double x, double y, const char *style, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *raw = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_autofree char *valid = g_utf8_make_valid(raw, -1);
  for (char *at = valid; *at; at++)
    if (g_ascii_iscntrl(*at)) *at = ' ';
  g_autofree char *escaped = g_markup_escape_text(valid, -1);
  g_string_append_printf(plot->svg, "<text x='%.1f' y='%.1f' %s>%s</text>\n", x, y, style, escaped);
}

static void line(Plot *plot, double x1, double y1, double x2, double y2, const char *style) {
  g_string_append_printf(plot->svg, "<path d='M%.1f %.1fL%.1f %.1f' %s/>\n", x1, y1, x2, y2, style);
}

static double intensity(const ProfileKernel *kernel) {
  return kernel->metrics.flops / kernel->metrics.dram_bytes;
}

static double rate(const ProfileKernel *kernel) {
  return kernel->metrics.flops / kernel->metrics.seconds;
}

static bool is_plausible(double value) { return value > 1e-20 && value < 1e20; }

// The longest kernels that have a place on the plot.
static GPtrArray *marks_of(const Profile *profile) {
  GPtrArray *marks = g_ptr_array_new();
  for (unsigned i = 0; profile && i < profile->kernels->len && marks->len < MOST_MARKS; i++) {
    ProfileKernel *kernel = profile->kernels->pdata[i];
    if (is_plausible(intensity(kernel)) && is_plausible(rate(kernel)))
      g_ptr_array_add(marks, kernel);
  }
  return marks;
}

static void widen(Plot *plot, double x, double y) {
  plot->x_low = MIN(plot->x_low, (int)floor(log10(x) - 0.1));
  plot->x_high = MAX(plot->x_high, (int)ceil(log10(x) + 0.1));
  plot->y_low = MIN(plot->y_low, (int)floor(log10(y) - 0.1));
  plot->y_high = MAX(plot->y_high, (int)ceil(log10(y) + 0.1));
}

static void draw_axes(Plot *plot) {
  static const char grid[] = "stroke='#ddd'";
  for (int power = plot->x_low; power <= plot->x_high; power++) {
    double x = x_of(plot, pow(10, power));
    line(plot, x, TOP, x, BOTTOM, grid);
    text(plot, x, BOTTOM + 18, "text-anchor='middle'", "%g", pow(10, power));
  }
  for (int power = plot->y_low; power <= plot->y_high; power++) {
    double y = y_of(plot, pow(10, power));
    line(plot, LEFT, y, RIGHT, y, grid);
    text(plot, LEFT - 8, y + 4, "text-anchor='end'", "%g", pow(10, power - 12));
  }
  text(plot, (LEFT + RIGHT) / 2.0, BOTTOM + 40, "text-anchor='middle'",
       "FLOP per byte of DRAM traffic");
  text(plot, -(TOP + BOTTOM) / 2.0, 18, "text-anchor='middle' transform='rotate(-90)'", "TFLOP/s");
}

static void draw_roofs(Plot *plot, const ProfileDevice *device) {
  static const char roof[] = "stroke='#444' stroke-width='2'";
  const struct {
    const char *name;
    double peak;
  } roofs[] = {
      {"Matrix", device->tensor_peak}, {"FP32", device->fp32_peak}, {"FP64", device->fp64_peak}};
  double highest = 0;
  for (size_t i = 0; i < G_N_ELEMENTS(roofs); i++) {
    if (!is_plausible(roofs[i].peak)) continue;
    double y = y_of(plot, roofs[i].peak);
    line(plot, x_of(plot, roofs[i].peak / device->bandwidth), y, RIGHT, y, roof);
    text(plot, RIGHT - 4, y + (i + 1 == G_N_ELEMENTS(roofs) ? 15 : -5), "text-anchor='end'",
         "%s %.4g TFLOP/s", roofs[i].name, round(roofs[i].peak / 1e11) / 10);
    highest = fmax(highest, roofs[i].peak);
  }
  double start = fmax(pow(10, plot->x_low), pow(10, plot->y_low) / device->bandwidth);
  double x1 = x_of(plot, start), y1 = y_of(plot, start * device->bandwidth);
  double x2 = x_of(plot, highest / device->bandwidth), y2 = y_of(plot, highest);
  double x = (x1 + x2) / 2, y = (y1 + y2) / 2;
  line(plot, x1, y1, x2, y2, roof);
  g_autofree char *along =
      g_strdup_printf("text-anchor='middle' transform='rotate(%.1f %.1f %.1f)'",
                      atan2(y2 - y1, x2 - x1) * 180 / G_PI, x, y);
  text(plot, x, y - 12, along, "DRAM %.3g TB/s", device->bandwidth / 1e12);
}

static void draw_mark(Plot *plot, double x, double y, unsigned number, bool hollow) {
  g_string_append_printf(plot->svg,
                         "<circle cx='%.1f' cy='%.1f' r='9' fill='%s' stroke='#1f63b5'/>\n", x, y,
                         hollow ? "#fff" : "#1f63b5");
  text(plot, x, y + 4,
       hollow ? "text-anchor='middle' fill='#1f63b5'" : "text-anchor='middle' fill='#fff'", "%u",
       number);
}

static void draw_kernels(Plot *plot, const GPtrArray *marks, unsigned first, bool before) {
  for (unsigned i = 0; i < marks->len; i++) {
    const ProfileKernel *kernel = marks->pdata[i];
    double y = TOP + 8 + 20 * (first + i);
    draw_mark(plot, x_of(plot, intensity(kernel)), y_of(plot, rate(kernel)), first + i + 1, before);
    draw_mark(plot, RIGHT + 26, y, first + i + 1, before);
    text(plot, RIGHT + 42, y + 4, "", "%.24s%s", kernel->short_name, before ? " (before)" : "");
  }
}

char *profile_roofline(const Profile *profile, const Profile *before, GError **error) {
  const ProfileDevice *device = &profile->device;
  g_autoptr(GPtrArray) marks = marks_of(profile), old_marks = marks_of(before);
  if (!is_plausible(device->bandwidth) || !is_plausible(device->fp32_peak)) {
    fail(error, "no roofline: the profile lacks the GPU's peak rates. --peak-bandwidth and "
                "--peak-flops give them");
    return NULL;
  }
  Plot plot = {g_string_new(NULL), G_MAXINT, G_MININT, G_MAXINT, G_MININT};
  double ridge = device->fp32_peak / device->bandwidth;
  widen(&plot, ridge / 50, device->fp32_peak / 50);
  widen(&plot, ridge * 10, device->fp32_peak);
  if (is_plausible(device->tensor_peak))
    widen(&plot, 10 * device->tensor_peak / device->bandwidth, device->tensor_peak);
  if (is_plausible(device->fp64_peak))
    widen(&plot, device->fp64_peak / device->bandwidth, device->fp64_peak);
  for (unsigned i = 0; i < marks->len + old_marks->len; i++) {
    const ProfileKernel *kernel =
        i < marks->len ? marks->pdata[i] : old_marks->pdata[i - marks->len];
    widen(&plot, intensity(kernel), rate(kernel));
  }

  g_string_append_printf(plot.svg,
                         "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' width='%d' "
                         "role='img' font-family='sans-serif' font-size='12' fill='#222'>\n"
                         "<rect width='100%%' height='100%%' fill='#fff'/>\n",
                         WIDTH, HEIGHT, WIDTH);
  text(&plot, LEFT, 26, "font-size='15' font-weight='bold'", "Roofline of %s",
       device->name   ? device->name
       : device->arch ? device->arch->name
                      : "the GPU");
  draw_axes(&plot);
  draw_roofs(&plot, device);
  draw_kernels(&plot, old_marks, marks->len, true);
  draw_kernels(&plot, marks, 0, false);
  if (!marks->len) text(&plot, RIGHT + 16, TOP + 12, "", "No kernel has FLOPs, bytes and a time.");
  g_string_append(plot.svg, "</svg>\n");
  return g_string_free(plot.svg, false);
}
