// Finds the GPU to tune on by asking a worker, through the launcher if there is one, to open each
// vendor's driver. Without a real AMD GPU, the virtual one stands in.
#include "tune/job.h"

#include "base/vgpu_environment.h"

#include <string.h>

static const char virtual_arch[] = "gfx942";

bool device_reopen(Job *job, GError **error) {
  g_autofree char *log = g_build_filename(job->folder, "runner.log", NULL);
  g_clear_pointer(&job->runner, worker_stop);
  job->runner =
      worker_start(job->spec->launcher, (const char *const *)job->environment, log, error);
  if (!job->runner) return false;
  g_autoptr(json_t) reply =
      worker_ask(job->runner, json_pack("{ss ss sb si}", "do", "open", "library", job->library,
                                        "amd", job->vendor == VENDOR_AMD, "timeout", 120));
  if (!*message_text(reply, "arch")) {
    g_clear_pointer(&job->runner, worker_stop);
    return fail(error, "%s",
                *message_text(reply, "detail") ? message_text(reply, "detail") : "it lists none");
  }
  if (job->device && !g_str_equal(job->device, message_text(reply, "device")))
    return fail(error, "the launcher gave %s after %s, and their times cannot be compared",
                message_text(reply, "device"), job->device);
  if (job->device) return true;
  job->device = g_strdup(message_text(reply, "device"));
  job->arch_name = g_strdup(message_text(reply, "arch"));
  return true;
}

static bool open_library(Job *job, Vendor vendor, const char *library, GError **error) {
  g_clear_pointer(&job->device, g_free);
  g_clear_pointer(&job->arch_name, g_free);
  g_free(job->library);
  job->library = g_strdup(library);
  job->vendor = vendor;
  return device_reopen(job, error);
}

static bool open_real_amd(Job *job, GError **error) {
  g_autofree char *installed = g_build_filename(job->toolchain->root, "lib/libamdhip64.so", NULL);
  if (!open_library(job, VENDOR_AMD, "libamdhip64.so", NULL) &&
      !open_library(job, VENDOR_AMD, installed, error))
    return false;
  return !strstr(job->device, "virtual GPU") || fail(error, "there is only the virtual one");
}

static bool open_virtual(Job *job, GError **error) {
  g_autoptr(GStrvBuilder) environment = g_strv_builder_new();
  if (!vgpu_environment(environment, error)) return false;
  estimate_enable(job, environment);
  job->environment = g_strv_builder_end(environment);
  job->estimated = true;
  return open_library(job, VENDOR_AMD, "libamdhip64.so.7", error);
}

static bool choose_amd(Job *job, GError **error) {
  if (!(job->toolchain = toolchain_find(VENDOR_AMD, error))) return false;
  g_autoptr(GError) why = NULL;
  if (open_real_amd(job, &why)) return true;
  if (job->spec->launcher->len) return fail(error, "the launcher reaches no GPU: %s", why->message);
  return open_virtual(job, error);
}

bool device_choose(Job *job, const Arch *arch, GError **error) {
  g_autoptr(GError) why = NULL;
  bool try_nvidia = arch ? arch->vendor == VENDOR_NVIDIA : !sources_are_hip(job->sources);
  if (try_nvidia && open_library(job, VENDOR_NVIDIA, "libcuda.so.1", &why)) {
    if (!(job->toolchain = toolchain_find(VENDOR_NVIDIA, error))) return false;
  } else if (arch && try_nvidia) {
    return fail(error,
                "there is no NVIDIA GPU to tune on (%s). Reach one with --launcher, or use --arch "
                "%s for an estimate on the virtual GPU",
                why->message, virtual_arch);
  } else if (!choose_amd(job, error)) {
    if (why) g_prefix_error(error, "there is no NVIDIA GPU, and ");
    return false;
  }
  job->arch = arch_find(job->arch_name);
  job->target = arch ? arch->name : job->arch_name;
  return !arch || arch == job->arch || job->estimated ||
         fail(error, "--arch is %s, but the GPU is %s (%s)", arch->name, job->device,
              job->arch_name);
}
