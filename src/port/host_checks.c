// Host code that compiles for AMD as it is, and does something else there.
#include "port/passes.h"

// A program that opens CUDA's libraries by name compiles, and then finds no GPU.
static void check_library_names(PortUnit *unit) {
  for (const Token *name = unit->source->tokens.begin; name < unit->source->tokens.end; name++) {
    if (name->kind != TOKEN_STRING || !token_starts_with(name, "\"lib")) continue;
    Token library = {.text = name->text + strlen("\"lib"),
                     .length = strcspn(name->text + strlen("\"lib"), ".\"\n")};
    if (token_in(&library,
                 "cuda cudart nvrtc cublas cublasLt cufft curand cusparse cusolver nccl") &&
        g_str_has_prefix(library.text + library.length, ".so") && port_is_live(unit, name))
      port_report(unit, name, SEVERITY_ERROR, "loads-cuda",
                  "the program names NVIDIA's lib%.*s.so, to load it as it runs",
                  (int)library.length, library.text)
          ->fix = g_strdup("Under #if WAVEPORT_HIP, link ROCm's library and call it directly.");
  }
}

// Whether the function gave the variable a size itself, and has made no such call before.
static bool holds_guess(const Function *function, const Token *call, const Token *size) {
  enum { REACH = 1000 };
  bool is_set = false;
  for (const Token *token = call - 1; token > MAX(function->body, call - REACH); token--) {
    if (token_equal(token, call)) return false;
    if (!token_equal(token, size)) continue;
    if (token_in(token - 1, "( , &") && token_in(token + 1, ", )")) return false;
    is_set |= token_is(token - 1, "size_t") && token_is(token + 1, "=") &&
              !token_is(token + 2, "0") &&
              (token[2].kind == TOKEN_NUMBER || token_in(token + 3, "* + <<"));
  }
  return is_set;
}

// `cub::DeviceScan::ExclusiveSum(storage, size, ...)` with a size that CUB was not asked for.
static void check_storage_size(PortUnit *unit, const Token *group) {
  Span arguments[2];
  if (!token_is(group + 1, "::") || !token_is(group + 3, "(") || !token_in(group - 1, "::") ||
      !token_is(group - 2, "cub") || token_arguments(group + 3, arguments, 2) < 3)
    return;
  const Function *function = function_at(unit->functions, group);
  if (!function || arguments[1].end != arguments[1].begin + 1 ||
      token_in(arguments[0].begin, "NULL nullptr 0") ||
      !holds_guess(function, group + 2, arguments[1].begin) || !port_is_live(unit, group))
    return;
  port_report(
      unit, group, SEVERITY_WARNING, "differs",
      "the size of this call's temporary storage is a guess. rocPRIM needs other sizes than "
      "CUB, and with too little it returns an error and does nothing")
      ->fix = g_strdup("Call it first with a null pointer, which gives the size.");
}

void pass_host_checks(PortUnit *unit) {
  const Source *source = unit->source;
  if (strstr(source->text, ".so")) check_library_names(unit);
  if (!strstr(source->text, "cub::Device")) return;
  for (const Token *token = source->tokens.begin; token < source->tokens.end; token++)
    if (token_starts_with(token, "Device")) check_storage_size(unit, token);
}
