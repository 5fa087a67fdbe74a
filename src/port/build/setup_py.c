// Ports a PyTorch extension's setup.py. On ROCm, PyTorch hipifies the sources and compiles them
// with hipcc by itself, but hands it nvcc's flags. So each CUDAExtension(...) is passed to
// hip_setup.py, which translates them there and does nothing on NVIDIA.
#include "port/build/rewrite.h"

void rewrite_setup_py(Rewrite *rewrite) {
  Slice whole = {rewrite->text, rewrite->end};
  if (slice_matches(whole, "waveport/hip_setup\\.py")) return;
  Slice import = slice_find(whole, "(?m)^(from|import) torch\\b", 0);
  if (!import.start) import = slice_find(whole, "(?m)^(from|import) (?!__future__)", 0);
  if (!import.start) return;

  Slice rest = whole;
  static const char call[] = "(?m)^[^#\\n]*?\\b((?:\\w+\\.)*CUDAExtension)\\(";
  for (Slice name; (name = slice_find(rest, call, 1)).start; rest.start = name.end) {
    rewrite_replace(rewrite, (Slice){name.start, name.start}, "with_hip(");
    rewrite_replace(rewrite, (Slice){name.end, name.end}, ")");
  }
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
