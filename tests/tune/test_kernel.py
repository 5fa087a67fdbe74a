"""Tuning a kernel alone, on the virtual GPU: as an estimate, and timed under another name."""

import json
import shlex
import struct

from support import ROOT, FolderTest, report, run, waveport
from support.renamed_gpu import LAUNCHER

SAXPY = ROOT / "tests" / "tune" / "fixtures" / "saxpy.tune"


class KernelTest(FolderTest):
    def tune(self, *options, **settings):
        header = self.folder / "saxpy.tuned.h"
        return report("tune", SAXPY, "--arch", "gfx942", "-o", header, *options, **settings)

    def macros(self, *defines):
        output = run("cc", "-E", "-dM", *defines, self.folder / "saxpy.tuned.h").stdout
        return dict(line.split()[1:3] for line in output.splitlines() if len(line.split()) == 3)

    def test_faulty_candidates_lose_and_the_search_resumes_and_finishes(self):
        space = ["-p", "ITEMS=1,8", "-p", "THREADS=2048", "-w", "THREADS == 64 || FLAW == none"]
        space += ["-p", "FLAW=skips,overruns,crashes,hangs,breaks"]
        space += ["-w", "ITEMS == 8 || FLAW == none", "--timeout", "3"]
        result = self.tune(*space)
        best = "ITEMS=8 THREADS=64 FLAW=none"
        self.assertEqual(
            {trial["candidate"]: trial["status"] for trial in result["trials"]},
            {
                "ITEMS=1 THREADS=64 FLAW=none": "good",
                best: "good",
                "ITEMS=1 THREADS=2048 FLAW=none": "pruned",
                "ITEMS=8 THREADS=2048 FLAW=none": "pruned",
                "ITEMS=8 THREADS=64 FLAW=skips": "wrong",
                "ITEMS=8 THREADS=64 FLAW=overruns": "wrong",
                "ITEMS=8 THREADS=64 FLAW=crashes": "crashed",
                "ITEMS=8 THREADS=64 FLAW=hangs": "hung",
                "ITEMS=8 THREADS=64 FLAW=breaks": "unbuilt",
            },
        )
        self.assertEqual(result["shortlist"][0]["candidate"], best)
        self.assertTrue(result["estimate"])
        self.assertNotIn("speedup", result)
        (unbuilt,) = [f for f in result["findings"] if f["rule"] == "candidate-unbuilt"]
        self.assertEqual(unbuilt["file"], str(SAXPY.with_suffix(".hip")))
        self.assertEqual(self.macros("-DTUNED_FOR_GFX942")["ITEMS"], "8")
        self.assertEqual(self.macros()["ITEMS"], "1")

        # A kill may leave half a line.
        results = self.folder / "saxpy.tuned.jsonl"
        lines = results.read_text().splitlines(keepends=True)
        results.write_text("".join(lines[:-1]) + lines[-1][:20])
        self.assertIn("8 resumed", self.tune(*space)["summary"][0])

        command = shlex.split(result["finish_command"])[2:]
        timed = report("tune", *command, "--launcher", LAUNCHER)
        self.assertFalse(timed["estimate"])
        self.assertEqual(timed["setup"][0]["value"], "Test GPU 0 (gfx942)")
        self.assertEqual(len(timed["trials"]), 2)
        self.assertTrue(all(row["median_us"] > 0 for row in timed["finalists"]))
        self.assertEqual(timed["finalists"][0]["runs"], 33)
        self.assertNotIn("estimate", (self.folder / "saxpy.tuned.h").read_text())
        self.assertIs(json.loads(results.read_text().splitlines()[-1])["estimate"], False)

    def test_a_hang_that_the_virtual_gpu_finds_first_is_no_crash(self):
        trials = self.tune("-p", "ITEMS=8", "-p", "FLAW=hangs", "--timeout", "600")["trials"]
        self.assertEqual(sorted(trial["status"] for trial in trials), ["good", "hung"])

    def test_the_original_must_match_a_given_reference(self):
        values = [3.0] * 64
        values[5] = 3.5
        expected = self.write("expected.bin", struct.pack("64f", *values))
        source = SAXPY.with_suffix(".hip")
        launch = ["-k", "saxpy<float>", "--grid", "1", "--block", "64", "-p", "ITEMS=1"]
        launch += ["-a", "float 2", "-a", "float[64] fill=1"]
        launch += ["-a", f"float[64] fill=1 expect={shlex.quote(str(expected))}"]
        common = ["tune", source, "--arch", "gfx942", "-o", self.folder / "a.h", *launch]
        result = waveport(*common, "-a", "int 64", status=1)
        self.assertIn("element 5 of argument 3 has an error of 0.143", result.stdout)
        self.assertFalse((self.folder / "a.h").exists())
        result = waveport(*common, "-a", "long 64", status=1)
        self.assertIn("argument 4 takes 4 bytes", result.stdout)
