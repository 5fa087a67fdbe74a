// The figures are those that the compiler recorded in the code object. The block size is not known
// before a launch, so occupancy is for the kernel's launch bounds, or else a common size.
#include "verify/check_kernels.h"

#include "codeobj/codeobj.h"
#include "verify/check_explain.h"

#include <stdlib.h>
#include <string.h>

enum { USUAL_BLOCK = 256, UNBOUNDED_BLOCK = 1024, TEXT_ROWS = 40, NAME_LIMIT = 100 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Codeobj, codeobj_close)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CodeobjImages, codeobj_images_clear)

Section *check_kernels_table(Report *report) {
  Section *table = report_table(
      report, "kernels", "Kernels (LDS in bytes a block, scratch in bytes a thread, waves a SIMD)",
      "Kernel,File,Line,Arch,VGPRs,SGPRs,LDS,Scratch,Block,Waves,Occupancy,Limiter");
  table->limit = TEXT_ROWS;
  return table;
}

// The name less its return type and parameters.
static char *short_name(const char *mangled) {
  char *full = codeobj_demangle(mangled);
  const char *start = full + (g_str_has_prefix(full, "void ") ? strlen("void ") : 0);
  size_t length = strlen(start);
  for (int depth = 0; length && (depth || start[length] != '(') && strchr(start, ')');) {
    length--;
    depth += (start[length] == ')') - (start[length] == '(');
  }
  char *name = g_strdup_printf("%.*s%s", (int)MIN(length, NAME_LIMIT), start,
                               length > NAME_LIMIT ? "..." : "");
  free(full);
  return name;
}

// Returns the Place of each kernel by its mangled name, from the compiler's remarks. A line table
// would give only the first statement.
static GHashTable *find_places(const DeviceCode *code) {
  GHashTable *places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  g_autoptr(GRegex) remark =
      g_regex_new("^(?:remark: )?(.+):(\\d+):\\d+: (?:remark: )?Function Name: (\\S+)",
                  G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  for (g_regex_match(remark, code->output, 0, &match); g_match_info_matches(match);
       g_match_info_next(match, NULL)) {
    g_auto(GStrv) groups = g_match_info_fetch_all(match);
    g_autofree char *path = g_canonicalize_filename(groups[1], code->command->folder);
    Place place = {g_intern_string(path), strtoul(groups[2], NULL, 10), 0};
    g_hash_table_insert(places, g_strdup(groups[3]), g_memdup2(&place, sizeof place));
  }
  return places;
}

static void add_kernel(const CodeobjKernel *kernel, Place place, const Arch *arch, Section *table,
                       Report *report) {
  g_autofree char *name = short_name(kernel->name);
  unsigned block =
      kernel->max_workgroup_size < UNBOUNDED_BLOCK ? kernel->max_workgroup_size : USUAL_BLOCK;
  Occupancy occupancy = arch_occupancy(
      arch, (KernelResources){block, kernel->vgprs, kernel->sgprs, kernel->lds_bytes});
  report_row(table, "ssisiiiiiifs", name, place.file, place.line, arch->name, kernel->vgprs,
             kernel->sgprs, kernel->lds_bytes, kernel->scratch_bytes, block,
             occupancy.warps_per_simd, occupancy.fraction, occupancy.limiter);
  if (!kernel->vgpr_spills) return;
  Finding *finding = report_add(report, SEVERITY_WARNING, "register-spill", place,
                                "%s spills %u vector registers to scratch memory on %s", name,
                                kernel->vgpr_spills, arch->name);
  finding->fix =
      g_strdup(kernel->max_workgroup_size < UNBOUNDED_BLOCK
                   ? "Keep fewer values live, or ask __launch_bounds__ for fewer threads or blocks."
                   : "State the block size with __launch_bounds__. Without it the compiler "
                     "leaves room for 1024 threads.");
}

bool check_kernels_read(const DeviceCode *code, Section *table, Report *report,
                        unsigned *library_kernels, GError **error) {
  CodeobjError fault;
  g_auto(CodeobjImages) images = {0};
  if (!codeobj_find_in_file(code->bundle, &images, &fault)) return fail(error, "%s", fault.message);
  g_autoptr(GHashTable) places = find_places(code);
  for (size_t i = 0; i < images.count; i++) {
    g_autoptr(Codeobj) object = codeobj_open(images.items[i].bytes, images.items[i].size, &fault);
    if (!object) return fail(error, "%s", fault.message);
    size_t count;
    const CodeobjKernel *kernels = codeobj_kernels(object, &count);
    for (size_t k = 0; k < count; k++) {
      const Place *known = g_hash_table_lookup(places, kernels[k].name);
      Place place = known ? *known : (Place){code->command->file, 0, 0};
      if (!g_str_equal(place.file, code->command->file) && codeobj_is_library_file(place.file)) {
        ++*library_kernels;
        continue;
      }
      place.file = check_shown_path(place.file);
      add_kernel(&kernels[k], place, code->arch, table, report);
    }
  }
  return true;
}
