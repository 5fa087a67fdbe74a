"""Waves that wait for one another finish, and those that go wrong end in a message."""

import tempfile
import unittest
from pathlib import Path

from support.rocm import hipcc, run_on_vgpu

SOURCE = Path(__file__).parent / "fixtures/progress.hip"
RESULTS = {
    "chain": 3000,
    "meet": 300,
    "busy_meet": 12,
    "grid_sync": 912,
    "relay": 43210,
    "patient": 1,
}
FAULTS = {
    "lane_lock": r"loops for ever.*block \(0,",
    "counted_spin": "keeps polling",
    "storing_spin": "loops for ever",
    "lds_spin": r"loops for ever.*thread \(64, ?0, ?0\)",
    "wild_store": r"global_store_dword writes 4 bytes.*block \(40, ?0, ?0\).*lane 6\b",
    "wild_stack": r"outside the thread's stack.*lane 3\b",
    "wild_call": "where there is no code",
    "misaligned_atomic": "misaligned",
    "trap": r"block \(1, ?0, ?0\).*lane 1\b",
    "unsupported": "does not implement s_setvskip",
    "garbage": "no gfx942 instruction",
}


class ProgressTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.program = Path(folder.name) / "progress"
        hipcc("-std=c++17", "-O2", "-gline-tables-only", SOURCE, "-o", cls.program)

    def launch(self, kernel, threads, patience="0.05", **options):
        settings = {"WAVEPORT_THREADS": str(threads), "WAVEPORT_DEADLOCK_SECONDS": patience}
        return run_on_vgpu(self.program, kernel, env=settings, **options)

    def test_waits_end(self):
        for kernel, result in RESULTS.items():
            for threads in [1, 2, 5]:
                with self.subTest(kernel=kernel, threads=threads):
                    # A busy host can hold up the thread that the others wait for.
                    patience = "0.05" if kernel == "patient" else "1"
                    output = self.launch(kernel, threads, patience).stdout
                    self.assertEqual(output, f"{result}\n")

    def test_faults_name_their_place(self):
        lines = SOURCE.read_text().splitlines()
        for kernel, message in FAULTS.items():
            line = 1 + next(i for i, text in enumerate(lines) if text.endswith(f"// {kernel}"))
            for threads in [1, 3]:
                with self.subTest(kernel=kernel, threads=threads):
                    error = self.launch(kernel, threads, status=1).stderr
                    self.assertRegex(error, f"(?s){message}")
                    self.assertIn(f"progress.hip:{line}", error)
