"""Each skill's shell blocks, run in order as an agent would, end in the report that it names."""

import os
import re
import shutil

from cutlass.checkout import needs_cutlass
from support import ROOT, WAVEPORT, FolderTest, needs_nvcc, run

SAMPLE = ROOT / "tests/docs/fixtures/sample.cu"


def blocks(text, language="sh"):
    return re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```", text)


class Skills(FolderTest):
    def shell(self, script, **variables):
        env = {"PATH": f"{WAVEPORT.parent}:{os.environ['PATH']}", **variables}
        return run("bash", "-euc", script, cwd=self.folder, env=env).stdout

    def follow(self, name, **variables):
        text = (ROOT / "skills" / name / "SKILL.md").read_text()
        return self.shell("".join(blocks(text)), **variables)

    def read(self, name):
        return (self.folder / name).read_text()

    def test_each_has_the_usual_heading_and_ends_in_a_report(self):
        skills = sorted(ROOT.glob("skills/*/SKILL.md"))
        self.assertEqual(len(skills), 4)
        for path in skills:
            text = path.read_text()
            self.assertRegex(text, rf"\A---\nname: {path.parent.name}\ndescription: [^\n:]+\n---\n")
            self.assertEqual(re.findall(r"(?m)^## (.*)", text)[-1], "Report")

    def test_port_cuda(self):
        self.follow("port-cuda", PROJECT=str(ROOT / "examples/demo"), PORT="the port")
        self.assertIn('data-verdict="passed"', self.read("port-report.html"))

    def test_retune_for_amd(self):
        shutil.copy(SAMPLE, self.folder)
        self.assertIn("wave", self.follow("retune-for-amd", FILE="sample.cu", TRIALS="2"))
        self.assertIn("estimate", self.read("tune-report.md"))
        self.assertIn("TUNED_FOR_GFX942", self.read("tuned.h"))

    @needs_nvcc
    def test_review_cuda(self):
        profile = ROOT / "tests/profile/fixtures/heat_step.ncu-raw.csv"
        source = ROOT / "tests/review/fixtures/brighten.cu"
        self.follow("review-cuda", FILE=str(source), FIXED="fixed", PROFILE=str(profile))
        self.assertIn("slow-dimension", self.read("review-report.html"))
        self.assertTrue((self.folder / "fixed/brighten.cu").exists())

    @needs_nvcc
    @needs_cutlass
    def test_cutlass_work(self):
        source = ROOT / "tests/docs/fixtures/gemm.cu"
        shown = self.follow("cutlass-work", FILE=str(source), MAPPED="mapped")
        self.assertIn("((2,2),3):((24,2),8)", shown)
        self.assertIn("D = alpha * A * B + beta * C", self.read("map-report.md"))
        self.assertTrue(os.listdir(self.folder / "mapped"))

    def test_the_ci_job_gives_sarif_with_a_verdict(self):
        (job,) = blocks((ROOT / "docs/ci.md").read_text(), "yaml")
        (command,) = re.findall(r"waveport verify .*", job)
        shutil.copytree(ROOT / "examples/demo", self.folder / "project")
        self.shell(f"cd project; {command}", RUNNER_TEMP=str(self.folder))
        self.assertIn('"verdict": "passed"', self.read("verify.sarif"))
