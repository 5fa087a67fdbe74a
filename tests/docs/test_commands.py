"""Runs the commands that the manual and the help show, on stand-ins for the files that they name.

Those that compile take minutes together, so by default only their options are checked.
"""

import re
import shlex
import shutil
import sqlite3
import tempfile
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from fuzz.seeds import TIMELINE
from support import ROOT, FolderTest, slow, waveport
from support.rocm import hipcc

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("examples/**/*.md")]
SAMPLE = ROOT / "tests/docs/fixtures/sample.cu"
PROFILE = ROOT / "tests/profile/fixtures/heat_step.ncu-raw.csv"
QUICK = r"(audit|port|help|doctor|completion|--version|cutlass (layout|find)|profile)\b|.* --list"
# These need a GPU, a profiler, the network, or a real problem behind the made-up name.
ELSEWHERE = r"setup|profile.* -- |.*(--record|--launcher|ctest|\.tune\b)|tune sum"
OUTPUTS = ["-o", "--roofline", "--svg", "--keep"]


def commands_in(text):
    """The words of each command, up to a pipe, a redirection or a remark."""
    for line in re.findall(r"(?m)^\s*(?:\$ )?(?:build/)?waveport ((?:.*\\\n)*.*)", text):
        words = shlex.split(re.split(r"\s{2,}(?![\s-])", re.sub(r"\s*\\\n\s*", " ", line))[0], True)
        yield tuple(words[: next((i for i, word in enumerate(words) if word in ("|", ">")), None)])


def shown_commands():
    code = r"(?ms)^```(?:sh|console)\n.*?^```|^    (?-s:.*)$"
    texts = ["\n".join(re.findall(code, page.read_text())) for page in PAGES]
    for line in waveport("completion", "--", "").stdout.splitlines():
        texts.append(waveport("help", line.split()[0]).stdout.partition("Examples:")[2])
    return sorted({words for text in texts for words in commands_in(text)})


def make_project(path, ported):
    shutil.copytree(ROOT / "examples/demo", path, dirs_exist_ok=True)
    if ported:
        waveport("port", path, "--in-place")


def make_stand_in(path, command, is_first):
    if path.suffix in (".cu", ".expected", ".csv", ".sqlite"):
        path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".cu":
        shutil.copy(SAMPLE.with_name("gemm.cu") if "gemm" in path.name else SAMPLE, path)
        if command == "check":
            waveport("port", path, "--in-place")
    elif path.suffix == ".expected":
        path.write_text("sum 1536: PASS\n")
    elif path.suffix == ".csv":
        shutil.copy(PROFILE, path)
    elif path.suffix == ".sqlite":
        with closing(sqlite3.connect(path)) as database:
            database.executescript(TIMELINE)
    elif command in ("audit", "port", "check", "verify", "review") and is_first:
        make_project(path, ported=command == "check")


class Commands(FolderTest):
    def build_program(self):
        program = self.folder / "program"
        if not program.exists():
            waveport("port", SAMPLE, "-o", self.folder / "port")
            hipcc("-gline-tables-only", self.folder / "port/sample.cu", "-o", program)
        return program

    def perform(self, words):
        here = Path(tempfile.mkdtemp(dir=self.folder), "here")
        here.mkdir()
        named = [w for before, w in pairwise(words) if before not in OUTPUTS]
        paths = [w for before, w in pairwise(words) if before[0] != "-" != w[0]]
        if any(word.startswith("examples") for word in named):
            shutil.copytree(ROOT / "examples", here / "examples")
        for word in named:
            if words[0] == "run" and word.startswith("./"):
                shutil.copy(self.build_program(), here / word)
            elif word.endswith(".json"):
                counting = ["--profile", "--format=json", "-o", here / word]
                waveport("run", *counting, "--", self.build_program())
            elif not word.startswith(("examples", "-")):
                make_stand_in(here / word, words[0], word in (paths or named[-1:])[:1])
        few = ["--trials=2"] if words[0] == "tune" else []
        result = waveport(words[0], *few, *words[1:], cwd=here, status=None)
        self.assertIn(result.returncode, (0, 1), result.stderr)

    def is_quick(self, words):
        return re.match(QUICK, " ".join(words)) and not any(w.endswith(".json") for w in words)

    def can_run(self, words):
        return not re.match(ELSEWHERE, " ".join(words))

    def test_quick_commands_run_and_the_others_parse(self):
        commands = shown_commands()
        self.assertGreater(len(commands), 50)
        for words in commands:
            with self.subTest(shlex.join(words)):
                if self.is_quick(words) and self.can_run(words):
                    self.perform(words)
                else:
                    own = words[: words.index("--")] if "--" in words else words
                    self.assertIn("Usage:", waveport(*own, "--help").stdout)

    @slow
    def test_commands_that_compile_run(self):
        for words in shown_commands():
            if self.can_run(words) and not self.is_quick(words):
                with self.subTest(shlex.join(words)):
                    self.perform(words)
