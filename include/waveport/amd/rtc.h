// hipRTC takes clang's options, so NVRTC's are translated. Those that are not listed pass through.
#pragma once

#include <hip/hiprtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Returns a new string, or NULL for an option to leave out. hipRTC targets the current device.
static inline char *waveport_rtc_option(const char *option) {
  static const char *const prefixes[][2] = {{"--gpu-architecture=sm_", NULL},
                                            {"--gpu-architecture=compute_", NULL},
                                            {"-arch=", NULL},
                                            {"--device-as-default-execution-space", NULL},
                                            {"-default-device", NULL},
                                            {"--maxrregcount", NULL},
                                            {"-maxrregcount", NULL},
                                            {"--extra-device-vectorization", NULL},
                                            {"--restrict", NULL},
                                            {"--include-path=", "-I"},
                                            {"--define-macro=", "-D"},
                                            {"--undefine-macro=", "-U"},
                                            {"--pre-include=", "-include"},
                                            {"--std=", "-std="},
                                            {"--use_fast_math", "-fapprox-func"},
                                            {"-use_fast_math", "-fapprox-func"},
                                            {"--fmad=false", "-ffp-contract=off"},
                                            {"--fmad=true", NULL},
                                            {"--generate-line-info", "-gline-tables-only"},
                                            {"-lineinfo", "-gline-tables-only"},
                                            {"--device-debug", "-g"},
                                            {"", ""}};
  size_t row = 0;
  while (strncmp(option, prefixes[row][0], strlen(prefixes[row][0])) != 0) row++;
  char *translated = NULL;
  const char *rest = option + strlen(prefixes[row][0]);
  size_t size = prefixes[row][1] ? strlen(prefixes[row][1]) + strlen(rest) + 1 : 0;
  if (size && (translated = (char *)malloc(size)))
    snprintf(translated, size, "%s%s", prefixes[row][1], rest);
  return translated;
}

static inline hiprtcResult wp_hiprtcCompileProgram(hiprtcProgram program, int count,
                                                   const char *const *options) {
  char **translated = (char **)calloc((size_t)count + 1, sizeof *translated);
  if (!translated) return HIPRTC_ERROR_OUT_OF_MEMORY;
  int kept = 0;
  for (int i = 0; i < count; i++)
    if ((translated[kept] = waveport_rtc_option(options[i]))) kept++;
  hiprtcResult result = hiprtcCompileProgram(program, kept, (const char **)translated);
  while (kept) free(translated[--kept]);
  free(translated);
  return result;
}
