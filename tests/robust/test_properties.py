"""Properties of the porter on seeded programs. tests/fuzz has the lexer's, and the build files'."""

import random
import re

from support import ROOT, FolderTest, report, run, waveport

SOURCES = sorted((ROOT / "tests/cases").glob("*/*.cu"))
GAPS = [" ", "\t", "  ", " /* cudaFree */ ", "\n", " \\\n"]


def respell(text, chance):
    """The same program with other spacing and comments, sometimes inside a conditional."""
    lines = []
    for line in text.splitlines():
        if not re.search(r"""["'#\\]|//""", line) and not (lines and lines[-1].endswith("\\")):
            line = re.sub(
                " ", lambda _: chance.choice(GAPS) if chance.random() < 0.2 else " ", line
            )
        lines.append(line)
    if chance.random() < 0.3:
        lines = ["#ifndef LEFT_OUT", *lines, "#endif"]
    return "\n".join(lines) + chance.choice(["", "\n"])


class Properties(FolderTest):
    def setUp(self):
        super().setUp()
        chance = random.Random(11)
        self.texts = {
            f"{i}.cu": respell(path.read_text(), chance) for i, path in enumerate(SOURCES * 3)
        }

    def port(self, name, encode=str.encode, style="hip"):
        for file, text in self.texts.items():
            self.write(f"{name}/{file}", encode(text))
        out = self.folder / f"{name}-port"
        found = report("port", self.folder / name, "-o", out, "--names", style, status=1)[
            "findings"
        ]
        return out, [(f["file"].rsplit("/", 1)[1], f["line"], f["rule"]) for f in found]

    def test_porting_twice_equals_porting_once(self):
        for style in ["hip", "cuda"]:
            once, _ = self.port(style, style=style)
            self.assertEqual(
                waveport("port", once, "--names", style, "--diff", status=1).stdout, ""
            )

    def test_the_patch_equals_the_port(self):
        out, _ = self.port("tree")
        patch = waveport("port", self.folder / "tree", "--diff", status=1).stdout
        run("patch", "-p1", input=patch, cwd=self.folder / "tree")
        run("diff", "-r", self.folder / "tree", out)

    def test_line_ends_and_encodings_change_nothing_else(self):
        self.texts = {file: "// caf\xe9\n" + text for file, text in self.texts.items()}
        plain, findings = self.port("plain")
        for name, encode in {
            "crlf": lambda text: text.replace("\n", "\r\n").encode(),
            "bom": lambda text: text.encode("utf-8-sig"),
            "latin-1": lambda text: text.encode("latin-1"),
        }.items():
            out, found = self.port(name, encode)
            self.assertEqual(found, findings)
            for file in self.texts:
                self.assertEqual((out / file).read_bytes(), encode((plain / file).read_text()))
