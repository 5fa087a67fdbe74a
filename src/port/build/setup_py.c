// Ports the Python that builds a PyTorch extension. On ROCm, PyTorch hipifies the sources and
// compiles them with hipcc by itself, but hands it nvcc's flags. So each CUDAExtension(...) and
// load(...) is passed to hip_setup.py, which translates them there and does nothing on NVIDIA.
#include "port/build/rewrite.h"

static void wrap_calls(Rewrite *rewrite, const char *pattern) {
  Slice rest = {rewrite->text, rewrite->end};
  for (Slice name; (name = slice_find(rest, pattern, 1)).start; rest.start = name.end) {
    rewrite_replace(rewrite, (Slice){name.start, name.start}, "with_hip(");
    rewrite_replace(rewrite, (Slice){name.end, name.end}, ")");
  }
}

void rewrite_setup_py(Rewrite *rewrite) {
  Slice whole = {rewrite->text, rewrite->end};
  if (!slice_matches(whole, "cpp_extension|CUDAExtension")) return;
  Slice inline_source = slice_find(whole, "(?m)^[^#\\n]*?\\b(cuda_sources)\\s*=(?! )", 1);
  if (inline_source.start)
    rewrite_report(rewrite, inline_source.start, SEVERITY_WARNING, "build-unported",
                   "CUDA that load_inline takes as text is not ported. It gets HIP's intrinsics, "
                   "and 64-lane warps")
        ->fix = g_strdup("Move the kernels to a .cu file, and build that with load().");
  if (slice_matches(whole, "waveport/hip_setup\\.py")) return;
  Slice import = slice_find(whole, "(?m)^(from|import) torch\\b", 0);
  if (!import.start) import = slice_find(whole, "(?m)^(from|import) (?!__future__)", 0);
  if (!import.start) return;

  wrap_calls(rewrite, "(?m)^[^#\\n]*?\\b((?:\\w+\\.)*(?:CUDAExtension|cpp_extension\\.load))\\(");
  if (slice_matches(whole, "cpp_extension import (\\([^)]*|[^\\n]*)\\bload\\b(?! as)"))
    wrap_calls(rewrite, "(?m)^[^#\\n]*?(?<![\\w.])(?<!def )(load)\\(");
  if (!rewrite->edits->len) return;
  g_autofree char *lines =
      g_strdup_printf("import pathlib\n"
                      "import runpy\n\n"
                      "# Translates nvcc's flags when PyTorch is built for ROCm.\n"
                      "with_hip = runpy.run_path(str(pathlib.Path(__file__).parent / "
                      "\"%s/hip_setup.py\"))[\"with_hip\"]\n\n",
                      rewrite->file->support);
  rewrite_replace(rewrite, (Slice){import.start, import.start}, lines);
}
