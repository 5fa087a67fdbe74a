#include "toolchain/gpu.h"

#include "base/process.h"

#include <stdio.h>
#include <string.h>

bool nvidia_find_gpu(NvidiaGpu *gpu, GError **error) {
  const char *argv[] = {"nvidia-smi", "--query-gpu=compute_cap,name", "--format=csv,noheader",
                        NULL};
  g_auto(ProcessResult) result = {0};
  char major[4], minor;
  if (!process_run(argv, &(ProcessOptions){.timeout = 30}, &result, NULL) || result.status != 0 ||
      sscanf(result.out, "%3[0-9].%c, %127[^\r\n]", major, &minor, gpu->name) != 3)
    return fail(error, "there is no NVIDIA GPU here: nvidia-smi %s",
                result.out ? "lists none" : "is not installed");
  snprintf(gpu->arch, sizeof gpu->arch, "sm_%s%c", major, minor);
  gpu->count = 0;
  for (const char *line = result.out; (line = strchr(line, '\n')); line++) gpu->count++;
  return true;
}
