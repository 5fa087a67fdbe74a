"""src/ keeps to the layers of docs/architecture.md, and the manual's links lead somewhere."""

import re
import unittest

from support import ROOT, slow


class Structure(unittest.TestCase):
    def test_includes_go_down_the_layers(self):
        table = (ROOT / "docs/architecture.md").read_text().split("## Layers")[1].split("## ")[0]
        rows = re.findall(r"(?m)^\| (`.*?) \|", table)
        depth = {name: i for i, row in enumerate(rows) for name in re.findall(r"`(\w+)`", row)}
        self.assertEqual(set(depth), {path.name for path in (ROOT / "src").iterdir()})
        upward = []
        for path in (ROOT / "src").rglob("*.[ch]"):
            own = path.relative_to(ROOT / "src").parts[0]
            for used in re.findall(r'(?m)^#include "(\w+)/', path.read_text()):
                if used != own and depth[used] <= depth[own]:
                    upward.append(f"{path} includes {used}/")
        self.assertEqual(upward, [])

    @slow
    def test_links(self):
        broken = [
            f"{page.name}: {target}"
            for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
            for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]*)?\)", page.read_text())
            if not (page.parent / target).exists()
        ]
        self.assertEqual(broken, [])
