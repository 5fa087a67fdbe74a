"""The limits of docs/limits.md, on both sides of each, under a cap on memory and CPU time."""

import json
import os
import resource

from support import WAVEPORT, FolderTest, slow, waveport

MIB = 1 << 20
SANITIZED = b"__asan_init" in WAVEPORT.read_bytes()


def capped(*argv, megabytes=1024, seconds=20, **options):
    """AddressSanitizer reserves terabytes of addresses, so there its own cap is used."""

    def limit():
        resource.setrlimit(resource.RLIMIT_CPU, (seconds * (1 + 3 * SANITIZED),) * 2)
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_DATA, (megabytes * MIB,) * 2)
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])

    env = {"ASAN_OPTIONS": f"hard_rss_limit_mb={2 * megabytes}"}
    return waveport(*argv, preexec_fn=limit, env=env, **options)


def kernel(body):
    return "__global__ void k(int *p, volatile int *v) {\n" + body + "}\n"


class Limits(FolderTest):
    def findings(self, text, status, name="a.cu", **options):
        result = capped("audit", self.write(name, text), "--format=json", status=status, **options)
        return json.loads(result.stdout)["findings"]

    def test_a_file_past_the_limit_is_refused_unread(self):
        huge = self.write("huge.cu", "")
        os.truncate(huge, 64 * MIB + 1)
        for command in ["audit", "check", "verify", "review", "tune"]:
            self.assertIn("limit of 64 MiB", capped(command, huge, status=2).stderr)
        os.truncate(huge, 1024 * MIB + 1)
        self.assertIn("limit of 1024 MiB", capped("profile", huge, status=2).stderr)

    @slow
    def test_a_file_at_the_limit(self):
        line = "  sum = cudaGetLastError() + table[i];\n"
        text = ("void f() {\n" + line * (64 * MIB // len(line) - 1) + "}").ljust(64 * MIB)
        source = self.write("a.cu", text)
        capped("port", source, "-o", self.folder / "out", megabytes=3072, seconds=120)
        self.assertNotIn("cudaGetLastError", (self.folder / "out/a.cu").read_text())

    def test_nesting(self):
        for opening, closing in [("(", ")"), ("{", "}"), ("#if A\n", "#endif\n")]:
            self.assertEqual(self.findings(opening * 1024 + "cudaFree\n" + closing * 1024, 0), [])
            deeper = self.write("deep.cu", opening * 1_000_000)
            self.assertIn("more than 1024 deep", capped("audit", deeper, status=2).stderr)

    def test_nesting_in_ptx_and_in_a_layout(self):
        deep = "(" * 100_000 + "1" + ")" * 100_000
        (found,) = self.findings(kernel(f'asm("mov.b32 %0, {deep};" : "=r"(*p));\n'), 1)
        self.assertRegex(found["message"], "deep|nest")
        result = capped("cutlass", "layout", deep[50_000:-50_000], status=2)
        self.assertRegex(result.stderr, "deep|nest")

    def test_macros_that_expand_without_end(self):
        macros = "".join(f"#define M{i} M{i + 1} M{i + 1} M{i + 1} M{i + 1}\n" for i in range(30))
        (found,) = self.findings(macros + kernel("while (atomicCAS(p, 0, 1)) { M0 }\n"), 0)
        self.assertIn("expand too far", found["message"])

    def test_a_kernel_with_too_many_locks_is_told_so(self):
        lock = "while (atomicCAS(p, 0, 1)) {} v[1]++; atomicExch(p, 0);\n"
        found = self.findings(kernel(lock * 1025), 1)
        (error,) = [finding for finding in found if "more than 1024" in finding["message"]]
        self.assertEqual((error["severity"], error["line"]), ("error", 1026))

    def test_repeats_that_invite_quadratic_work(self):
        for line in [
            "template <class T> __global__ void k@(T *p) { __shared__ T s[4]; }",
            "#if __CUDA_ARCH__ > 900\n#define NEW@\n#endif\n#ifdef NEW@\n#endif",
            "#define LOW@(n) ((1u << (n)) - 1)\n#if X\n__device__ int f(int);\n#endif",
        ]:
            text = "".join(line.replace("@", str(i)) + "\n" for i in range(20000))
            self.assertEqual([f for f in self.findings(text, 0) if f["severity"] != "note"], [])

    def test_shapes_that_invite_quadratic_work(self):
        count = 30_000
        calls = "".join(f"__device__ int f{i}() {{ return f{i + 1}(); }}\n" for i in range(count))
        end = f"__device__ int f{count}() {{ return cudaFuncGetName(); }}\n"
        self.assertEqual(len(self.findings(calls + end + kernel("f0();"), 1)), 1)
        self.assertEqual(self.findings("int t[] = {" + "cudaSuccess, " * count + "};", 0), [])
        self.assertEqual(self.findings("a" * 10 * count + " b = nvcc\n", 0, "Makefile"), [])
