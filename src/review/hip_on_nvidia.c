// Only device code is generated, so host calls need only be declared. Nearly all of HIP's names are
// CUDA's with another prefix.
#include "review/hip_on_nvidia.h"

#include "base/files.h"

static const char common[] =
    "#pragma once\n#include <cuda_runtime.h>\n"
    "#define hipLaunchKernelGGL(k, grid, block, bytes, stream, ...) "
    "k<<<grid, block, bytes, stream>>>(__VA_ARGS__)\n"
    "#define HIP_KERNEL_NAME(...) __VA_ARGS__\n#define HIP_SYMBOL(name) name\n"
    "#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];\n"
    "#define hipDeviceProp_t cudaDeviceProp\n#define hipHostMalloc cudaMallocHost\n"
    "#define hipHostFree cudaFreeHost\n#define hipHostMallocDefault cudaHostAllocDefault\n"
    "#define __shfl(...) __shfl_sync(~0u, __VA_ARGS__)\n"
    "#define __shfl_up(...) __shfl_up_sync(~0u, __VA_ARGS__)\n"
    "#define __shfl_down(...) __shfl_down_sync(~0u, __VA_ARGS__)\n"
    "#define __shfl_xor(...) __shfl_xor_sync(~0u, __VA_ARGS__)\n"
    "#define __ballot(x) __ballot_sync(~0u, x)\n#define __any(x) __any_sync(~0u, x)\n"
    "#define __all(x) __all_sync(~0u, x)\n";

// hipMalloc is cudaMalloc, hipThreadIdx_x is threadIdx.x, and hipDeviceAttributeX is cudaDevAttrX.
static const char *cuda_name(const char *name) {
  size_t length = strlen(name);
  if (g_regex_match_simple("^hip(Thread|Block|Grid)(Idx|Dim)_[xyz]$", name, 0, 0))
    return text_format("%c%.*s.%c", g_ascii_tolower(name[3]), (int)length - 6, name + 4,
                       name[length - 1]);
  if (g_str_has_prefix(name, "hipDeviceAttribute"))
    return text_format("cudaDevAttr%s", name + strlen("hipDeviceAttribute"));
  return text_format("cuda%s", name + 3);
}

bool hip_write_stand_ins(const Code *code, const char *folder, GError **error) {
  static const char *const headers[][2] = {{"runtime", "cuda_runtime"},
                                           {"runtime_api", "cuda_runtime"},
                                           {"fp16", "cuda_fp16"},
                                           {"bf16", "cuda_bf16"},
                                           {"cooperative_groups", "cooperative_groups"}};
  g_autoptr(GString) text = g_string_new(common);
  EACH(const Source, source, code->sources) EACH_TOKEN(token, source->tokens) {
    if (token->kind != TOKEN_NAME || !token_starts_with(token, "hip") ||
        !g_ascii_isupper(token->text[3]) || code_mentions(code, token)->pdata[0] != token ||
        code_macros_named(code, token)->len)
      continue;
    g_string_append_printf(text, "#ifndef %1$s\n#define %1$s %2$s\n#endif\n", word_of(token),
                           cuda_name(word_of(token)));
  }
  for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
    g_autofree char *own = g_strdup_printf("%s#include <%s.h>\n", text->str, headers[i][1]),
                    *path = g_strdup_printf("%s/hip/hip_%s.h", folder, headers[i][0]);
    if (!file_write(path, own, -1, 0600, error)) return false;
  }
  return true;
}
