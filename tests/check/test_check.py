"""waveport check. Most sources here leave out HIP's header, which is most of a compile's time."""

import json

from support import FolderTest, report, waveport

KERNEL = """\
// hip/hip_runtime.h is not needed.
#define SHARED __attribute__((shared))
__attribute__((global)) void fill(int *out) {
  SHARED volatile int tile[SIZE];
  tile[*out] = 1;
  *out = tile[out[1]];
}
"""
BARE = ["--", "-nogpuinc"]
LAUNCH = 'extern "C" int hipLaunchKernel(...);\n'


class CheckTest(FolderTest):
    def check(self, *words, **options):
        return report("check", *words, cwd=self.folder, **options)

    def places(self, result):
        return [(found["rule"], found["file"], found["line"]) for found in result["findings"]]

    def test_kernel_resources_on_each_architecture(self):
        self.write("k.cu", "#include <hip/hip_runtime.h>\n" + KERNEL)
        result = self.check("--arch", "gfx942,gfx1100", "k.cu", "--", "-DSIZE=8192")
        self.assertEqual(result["findings"], [])
        cdna, rdna = result["kernels"]
        self.assertEqual((cdna["kernel"], cdna["file"], cdna["line"]), ("fill", "k.cu", 4))
        self.assertEqual((cdna["lds"], cdna["scratch"], rdna["arch"]), (32768, 0, "gfx1100"))
        self.assertEqual((cdna["waves"], cdna["limiter"]), (2, "shared memory"))
        self.assertGreater(cdna["vgprs"], 0)

    def test_the_backup_of_a_port_in_place_is_not_compiled(self):
        self.write("in/k.cu", "__global__ void k(int *p) { *p = __shfl_sync(~0u, *p, 1); }\n")
        waveport("port", self.folder / "in", "--in-place")
        result = self.check("in")
        self.assertEqual([kernel["file"] for kernel in result["kernels"]], ["in/k.cu"])
        self.assertEqual(result["findings"], [])

    def test_errors_are_explained_at_the_users_line(self):
        self.write(
            "k.cu",
            "#include <hip/hip_runtime.h>\n"
            "__global__ void k(int *p) {\n"
            "  *p = __shfl_sync(0xffffffffu, *p, 0);\n"
            "}\n"
            "void host() { cudaDeviceSynchronize(); }\n",
        )
        result = self.check("k.cu", status=1)
        self.assertEqual(self.places(result), [("warp-mask", "k.cu", 3), ("cuda-name", "k.cu", 5)])
        self.assertIn("cudaDeviceSynchronize", result["findings"][1]["fix"])

    def test_a_guard_is_one_finding(self):
        self.write(
            "k.cu",
            '// hip/\n#define WAVEPORT_TODO(m) _Pragma("GCC error \\"no port\\"")\n'
            'WAVEPORT_TODO("no port") missing_t x = missing();\n',
        )
        result = self.check("k.cu", *BARE, status=1)
        self.assertEqual(self.places(result), [("unported-construct", "k.cu", 3)])

    def test_an_error_of_one_architecture_names_it(self):
        self.write("k.cu", KERNEL + LAUNCH)
        result = self.check("--arch", "gfx942,gfx950", "k.cu", *BARE, "-DSIZE=20000", status=1)
        self.assertEqual(self.places(result), [("lds-limit", "k.cu", 3)])
        self.assertIn("only for gfx942", result["findings"][0]["message"])

    def test_several_projects_with_their_own_flags(self):
        for name in ("make", "data base", "loose"):
            self.write(f"{name}/k.cu", KERNEL + LAUNCH)
        self.write("make/unused.cu", "broken")
        self.write("make/Makefile", "k.o: k.cu\n\tnvcc -arch=sm_80 -DSIZE=16 -c $<\n")
        command = {"directory": ".", "file": "k.cu", "arguments": ["nvcc", "-DSIZE=32", "k.cu"]}
        self.write("data base/compile_commands.json", json.dumps([command]))
        result = self.check(".", *BARE, status=1)
        self.assertEqual(
            {row["project"]: (row["flags_from"], row["failed"]) for row in result["projects"]},
            {
                "make": ("Makefile", 0),
                "data base": ("compile_commands.json", 0),
                ".": ("defaults", 1),
            },
        )
        self.assertEqual(sorted(row["lds"] for row in result["kernels"]), [64, 128])
        self.assertEqual(
            self.places(result),
            [("compile-error", "loose/k.cu", 4), ("not-built", "make/unused.cu", 0)],
        )
        self.assertFalse((self.folder / "make/k.o").exists())

    def test_a_broken_build_file_is_reported(self):
        self.write("k.cu", "// hip/\n")
        self.write("Makefile", "\n$(error no luck)\n")
        result = self.check(".", *BARE, status=1)
        self.assertEqual(self.places(result), [("build-file", "Makefile", 2)])

    def test_cuda_is_sent_to_port_first(self):
        self.write("k.cu", "void f() { cudaDeviceSynchronize(); }\n")
        (finding,) = self.check("k.cu", *BARE, status=1)["findings"]
        self.assertIn("waveport port", finding["fix"])

    def test_time_limit(self):
        self.write("k.cu", "#include <hip/hip_runtime.h>\n")
        result = self.check("--timeout", "0.01", "k.cu", status=1)
        self.assertEqual(self.places(result), [("timeout", "k.cu", 0)])

    def test_bad_usage(self):
        source = self.write("gpu/k.cu", "")
        database = self.write("commands.json", "[{")
        for words, environment, cause in [
            ([self.folder / "missing"], {}, "missing"),
            ([self.write("text/a.txt", "").parent], {}, "no GPU source"),
            (["--arch", "sm_90", source], {}, "NVIDIA"),
            (["-p", database, source], {}, "commands.json"),
            ([source], {"ROCM_PATH": str(self.folder)}, "ROCM_PATH"),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, waveport("check", *words, env=environment, status=2).stderr)
