"""`cutlass find`, on CUTLASS itself."""

from cutlass.checkout import CUTLASS, needs_cutlass
from support import FolderTest, report, waveport


def find(*words):
    return report("cutlass", "find", "--cutlass", CUTLASS, *words)


@needs_cutlass
class Find(FolderTest):
    def test_tasks(self):
        for words, pattern in {
            "hopper fp8 grouped gemm": "hopper.*fp8.*grouped_gemm",
            "H100 sparse matmul": "hopper_sparse_gemm",
            "flash attention on blackwell": "blackwell_fmha",
        }.items():
            with self.subTest(words):
                best = find(words)["examples"][0]["path"]
                self.assertRegex(best, f"^examples/.*{pattern}")
                self.assertTrue((CUTLASS / best).is_file())

    def test_symbols(self):
        for symbol, path in {
            "cute::logical_divide": "include/cute/layout.hpp",
            "KernelTmaWarpSpecializedPingpong": "include/cutlass/gemm/dispatch_policy.hpp",
        }.items():
            with self.subTest(symbol):
                lines = {row["path"]: row["line"] for row in find(symbol)["definitions"]}
                text = (CUTLASS / path).read_text().splitlines()[lines[path] - 1]
                self.assertIn(symbol.split(":")[-1], text)

    def test_no_match(self):
        self.assertEqual(find("zzyzx", "qq(*")["examples"], [])

    def test_wrong_folder(self):
        result = waveport(
            "cutlass", "find", "gemm", env={"CUTLASS_DIR": str(self.folder)}, status=2
        )
        self.assertIn("has no include/cutlass/cutlass.h", result.stderr)
