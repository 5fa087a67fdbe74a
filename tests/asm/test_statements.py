"""How asm statements are found, laid out and reported, and that the result builds and runs."""

import shutil

from asm.forms import FIXTURES
from support import FolderTest, needs_nvcc, report, run
from support.rocm import hipcc, run_on_vgpu

KERNEL = "__global__ void k(unsigned *p, unsigned a, unsigned b) {{\n{}\n}}\n"


class PortTest(FolderTest):
    def port(self, text, status=0, name="k.cu"):
        """Returns the ported file and its findings, having checked that a second port agrees."""
        for folder in "cuda", "hip", "again":
            shutil.rmtree(self.folder / folder, ignore_errors=True)
        self.write(f"cuda/{name}", text)
        first = report("port", self.folder / "cuda", "-o", self.folder / "hip", status=status)
        second = report("port", self.folder / "hip", "-o", self.folder / "again", status=status)
        ported = (self.folder / "hip" / name).read_bytes()
        self.assertEqual((self.folder / "again" / name).read_bytes(), ported)
        self.assertEqual(*([f["message"] for f in r["findings"]] for r in (first, second)))
        return ported.decode(), first["findings"]

    def compile(self, status=0):
        source = self.folder / "hip/k.cu"
        return hipcc("--cuda-device-only", "-S", source, "-o", "-", status=status)

    def test_statement_on_its_own_lines_goes_under_a_conditional(self):
        original = '  asm("bfi.b32 %0, %1, %0, 8, 4;" : "+r"(a) : "r"(b)); // insert\n'
        ported, findings = self.port(KERNEL.format(original))
        translation = "  a = wp_ptx::bfi<unsigned>(b, a, 8, 4);\n"
        self.assertIn(f"#if WAVEPORT_HIP\n{translation}#else\n{original}#endif\n", ported)
        self.assertEqual(findings, [])

    def test_line_endings_are_kept(self):
        text = '#define NOT(x) \\\n  asm("not.b32 %0, %0; not.b32 %0, %0;" : "+r"(x))\n'
        text += KERNEL.format('asm("neg.s32 %0, %0;" : "+r"(a));\nNOT(a);')
        ported, _ = self.port(text.replace("\n", "\r\n"))
        self.assertEqual(ported.count("wp_ptx::"), 3)
        self.assertNotIn("\n", ported.replace("\r\n", ""))

    def test_other_assembly_is_left_alone(self):
        text = """
            int counter asm("renamed_counter");
            asm(".global symbol");
            inline void host(unsigned a, unsigned long b, float f) {
              asm volatile("rdtsc" : "=a"(a), "=d"(b));
              asm volatile("pause" ::: "memory");
              asm volatile("mov %1, %0" : "=r"(a) : "r"(a));
              asm volatile("mrs %0, cntvct_el0" : "=r"(b));
              asm volatile("add.w %0, %0, #1" : "+r"(a));
              asm volatile("vadd.f32 %0, %0, %0" : "+w"(f));
              asm volatile("fence.i; fence" ::: "memory");
              asm volatile("prefetch (%0)" : : "r"(b));
              asm volatile("" : "+r"(a));
            }
            __device__ void device(unsigned a) {
              asm volatile("" ::: "memory");
              asm volatile("s_waitcnt lgkmcnt(0)");
              asm volatile("v_mov_b32 %0, 1" : "=v"(a));
            #if 0
              asm("wgmma.fence.sync.aligned;");
            #endif
            }
        """
        ported, findings = self.port(text)
        self.assertIn(text, ported)
        self.assertEqual(findings, [])

    def test_what_has_no_translation_is_an_error_on_its_line(self):
        cases = {
            '"wgmma.fence.sync.aligned;"': "warpgroup",
            '"tcgen05.fence::before_thread_sync;"': "tensor memory",
            '"cp.async.bulk.commit_group;"': "Tensor Memory Accelerator",
            '"mbarrier.arrive.expect_tx.shared.b64 _, [%0], 16;" :: "r"(a)': "Tensor Memory",
            '"barrier.cluster.arrive;"': "cluster",
            '"ld.shared::cluster.u32 %0, [%0];" : "+r"(a)': "cluster",
            '"mov.u32 %0, %%cluster_ctarank;" : "=r"(a)': "cluster",
            '"add.newmode.u32 %0, %0, 1;" : "+r"(a)': "no translation of add.newmode.u32",
            '"future.b32 %0;" : "+r"(a)': "no translation of future.b32",
            '"add.u32 %0, %0;" : "+r"(a)': "2 operands",
            '"add.u32 %0, %0, %7;" : "+r"(a)': "no operand %7",
            '"add.u32 %0, %0, (1;" : "+r"(a)': "cannot be read",
            '"mov.u32 %0, table;" : "=r"(a)': "'table'",
            '"bra.uni ELSEWHERE;"': "outside its own",
            'UNKNOWN " %0;" : "+r"(a)': "cannot be found",
            '"not.b32 %0, %0;" : OPERANDS': "operands",
        }
        body = "".join(f"asm volatile({text});\n" for text in cases)
        ported, findings = self.port(KERNEL.format(body + 'asm("not.b32 %0, %0;" : "+r"(a));'), 1)
        errors = {f["line"]: f for f in findings if f["rule"] == "unsupported-ptx"}
        self.assertEqual(list(errors), list(range(2, 2 + len(cases))))
        for finding, words in zip(errors.values(), cases.values(), strict=True):
            self.assertIn(words, finding["message"])
            self.assertEqual(finding["severity"], "error")
            self.assertTrue(finding["fix"])
        self.assertIn("wp_ptx::bit_not", ported)
        self.assertIn("warpgroup", self.compile(status=1).stderr)

    def test_state_that_cannot_be_kept_is_an_error(self):
        cases = {
            '__device__ void f() { asm("exit;"); }': "whole wave",
            '__global__ void k() { [] { asm("exit;"); }(); }': "whole wave",
            'asm(".global .u32 counter;");': "outside a function",
            '__device__ void f() { asm(".reg .pred p;"); }\n'
            '__device__ void g() { asm("@p trap;"); }': "'p'",
            '__device__ void f() { asm("{ .reg .pred p;"); asm("{ .reg .pred p;"); asm("}");\n'
            'asm("@p trap; }"); }': "again",
        }
        for text, words in cases.items():
            with self.subTest(text):
                _, (finding,) = self.port(f"int before;\n{text}\n", status=1)
                self.assertIn(words, finding["message"])

    def test_hotspots_are_reported(self):
        _, findings = self.port(
            KERNEL.format("""double x, y;
            asm("cp.async.cg.shared.global [%0], [%1], 16;" :: "r"(a), "l"(p));
            asm("cp.async.wait_all;");
            asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%0}, {%1}, {%0,%1};"
                : "+d"(x), "+d"(y));""")
        )
        self.assertEqual(
            [(f["rule"], f["line"]) for f in findings], [("hotspot", 3), ("hotspot", 5)]
        )

    def test_macro_text_without_a_translation_stops_the_build(self):
        text = '#define UNARY(op) asm(op " %0, %0;" : "+r"(*p))\n' + KERNEL.format(
            'UNARY("not.b32");'
        )
        ported, _ = self.port(text)
        self.write("hip/k.cu", ported.replace('UNARY("not.b32")', 'UNARY("brev.b32")'))
        self.assertIn("has not translated", self.compile(status=1).stderr)

        ported, (finding,) = self.port(
            text + '__device__ void f(int *p) { UNARY("mapa.u32"); }\n', 1
        )
        self.assertIn("cluster", finding["message"])
        self.assertIn("bit_not", ported)
        self.assertIn("TODO", ported)

        _, (finding,) = self.port(text.splitlines()[0] + "\n")
        self.assertEqual(finding["rule"], "unused-ptx-macro")

    def test_macros_and_conditionals_around_the_text(self):
        text = """
            #define EACH(X) X(min, u32) X(max, s32)
            #define APPLY(op, type) asm(#op "." #type " %0, %0, %1;" : "+r"(a) : "r"(b));
            #define PAIR(x) "+r"(x[0]), "+r"(x[1])
            #define SWAP(tie, x) asm("mov.b64 {%0, %1}, %2;" : PAIR(x) : "l"(tie))
            #define ITSELF ITSELF
        """ + KERNEL.format("""
              EACH(APPLY)
              SWAP(1ull * a << b, p);
              asm volatile(
            #ifdef STREAM
                "st.global.cs.u32 [%0+8], %1;"
            #else
                "st.global.u32 [%0+8], %1;"
            #endif
                :: "l"(p) "r"(a));
              asm("ld.global"
            #if PREFETCH
                  ".L2::128B"
            #endif
                  ".u32 %0, [%1];" : "=r"(p[3]) : "l"(p));""")
        ported, findings = self.port(text)
        self.assertEqual(findings, [])
        self.assertEqual((ported.count("#ifdef STREAM"), ported.count("#if PREFETCH")), (2, 1))
        self.assertRegex(ported, r"(?s)wp_ptx::min<unsigned>.*wp_ptx::max<int>")
        self.compile()

    def test_carry_uses_shared_memory_only_if_it_leaves_a_function(self):
        start = 'asm volatile("add.cc.u32 %0, %0, 1;" : "+r"(a));'
        end = 'asm volatile("addc.u32 %0, %0, 0;" : "+r"(b));'
        self.assertNotIn("thread_carry", self.port(KERNEL.format(start + end))[0])
        self.assertNotIn("thread_carry", self.port(KERNEL.format(start))[0])
        self.assertEqual(
            self.port(KERNEL.format(start) + KERNEL.format(end))[0].count("thread_carry"), 2
        )


class ProgramTest(FolderTest):
    def port(self, name):
        (self.folder / name).mkdir()
        for file in f"{name}.cu", "statements.h", "checks.h":
            shutil.copy(FIXTURES / file, self.folder / name)
        report("port", self.folder / name, "-o", self.folder / f"{name}-hip")
        return self.folder / f"{name}-hip/{name}.cu"

    def test_results_are_nvidias(self):
        for name in "statements", "barriers":
            with self.subTest(name):
                program = self.folder / "program"
                hipcc("-O2", "-Wall", "-Wextra", "-Werror", self.port(name), "-o", program)
                expected = (FIXTURES / f"{name}.expected").read_text()
                self.assertEqual(run_on_vgpu(program).stdout, expected)

    @needs_nvcc
    def test_nvcc_gives_the_original_ptx(self):
        def ptx(source):
            run("nvcc", "-arch=sm_90", "-ptx", source, "-o", self.folder / "out.ptx")
            return (self.folder / "out.ptx").read_text()

        self.assertEqual(
            ptx(self.port("statements")), ptx(self.folder / "statements/statements.cu")
        )
