"""The HTML page, SARIF, and the text format on and off a terminal."""

import json
import os
import pty
import subprocess
import unittest
from contextlib import suppress
from html.parser import HTMLParser
from pathlib import Path

from support import ROOT, WAVEPORT, FolderTest, waveport

SOURCE = """#include <cuda_runtime.h>
__global__ void fine(int *p) { *p = warpSize; }
// two above: <script>alert("x")</script> \x1b[2J
__global__ void nests(int *p) {
  fine<<<1, 1>>>(p); /* </pre><img src=x> \x1b[2J */
}
"""
PROFILE = ROOT / "tests/profile/fixtures/heat_step.ncu-raw.csv"


class Page(HTMLParser):
    """The text that follows each start tag, by the tag and its class."""

    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.ids, self.texts, self.key = set(), [], set(), {}, None
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        named = dict(attributes)
        self.tags.add(tag)
        self.ids.add(named.get("id"))
        self.links += [named[name] for name in ("href", "src") if name in named]
        if tag not in ("span", "wbr"):
            self.key = f"{tag}.{named['class']}" if named.get("class") else tag
            self.texts.setdefault(self.key, []).append("")

    def handle_data(self, data):
        if self.key:
            self.texts[self.key][-1] += data


def on_terminal(*argv, **env):
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **env}
    with subprocess.Popen([WAVEPORT, *argv], stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Reading ends so once the other side is closed.
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    return shown.decode()


class Formats(FolderTest):
    def setUp(self):
        super().setUp()
        self.tree = self.write('a "tree"/<b>é.cu', SOURCE).parent

    def page(self, *argv, status=1):
        page = Page(waveport(*argv, "--format", "html", status=status).stdout)
        self.assertFalse(page.tags & {"script", "img", "link", "iframe"})
        self.assertLessEqual(set(page.links), {f"#{name}" for name in page.ids})
        return page.texts

    def test_a_port_has_verdicts_findings_on_their_lines_a_diff_and_plots(self):
        page = self.page("port", self.tree, "-o", self.folder / "out")
        self.assertEqual(page["b.badge"], ["rewrite", "mechanical"])
        self.assertEqual(page["div.hit"], ["5" + SOURCE.splitlines()[4].replace("\x1b", "")])
        self.assertTrue(any(text.startswith("3// two above: <script>") for text in page["div"]))
        self.assertTrue(any("*p = warpSize" in text for text in page["del"]))
        self.assertTrue(any("*p = wp_warpSize" in text for text in page["ins"]))
        self.assertEqual(len(page["figure.chart"]), 2)

    def test_after_in_place_a_finding_shows_the_line_as_it_was(self):
        (line,) = self.page("port", self.tree, "--in-place")["div.hit"]
        self.assertTrue(line.startswith("5fine<<<1, 1>>>(p);"), line)

    def test_a_profile_has_its_roofline(self):
        self.assertIn("svg", self.page("profile", PROFILE, status=0))

    def logs(self):
        commands = [["audit", self.tree], ["port", self.tree, "--diff"], ["profile", PROFILE]]
        commands += [["doctor"], ["cutlass", "layout", "complement((2,2):(1,1), 8)"]]
        return [json.loads(waveport(*c, "--format=sarif", status=None).stdout) for c in commands]

    def test_sarif_has_what_code_scanning_needs(self):
        (run,) = self.logs()[1]["runs"]
        (result,) = run["results"]
        place = result["locations"][0]["physicalLocation"]
        self.assertEqual((result["ruleId"], result["level"]), ("dynamic-parallelism", "error"))
        self.assertEqual(place["artifactLocation"]["uri"], (self.tree / "<b>é.cu").as_uri())
        self.assertEqual(place["region"]["startLine"], 5)
        self.assertEqual(run["tool"]["driver"]["rules"], [{"id": "dynamic-parallelism"}])
        version = run["tool"]["driver"]["version"]
        self.assertEqual(waveport("--version").stdout, f"waveport {version}\n")

    @unittest.skipUnless(os.environ.get("SARIF_SCHEMA"), "set SARIF_SCHEMA to OASIS's schema file")
    def test_sarif_follows_its_schema(self):
        import jsonschema

        schema = json.loads(Path(os.environ["SARIF_SCHEMA"]).read_text())
        for log in self.logs():
            jsonschema.validate(log, schema, format_checker=jsonschema.FormatChecker())

    def test_colour_is_for_terminals_and_a_source_cannot_drive_one(self):
        words = ["audit", "--all", self.tree]
        self.assertIn("\x1b[1;31merror:", on_terminal(*words))
        self.assertNotIn("\x1b[2J", on_terminal(*words))
        self.assertNotIn("\x1b[1", on_terminal(*words, NO_COLOR="1"))
        self.assertNotIn("\x1b", on_terminal(*words, TERM="dumb"))
        self.assertNotIn("\x1b", waveport(*words, status=1).stdout)

    def test_a_terminal_sees_that_a_long_program_is_running(self):
        tool = self.write("bin/diff", "#!/bin/sh\nsleep 2\n")
        tool.chmod(0o755)
        path = f"{tool.parent}:{os.defpath}"
        shown = on_terminal("port", self.tree, "--diff", PATH=path)
        self.assertRegex(shown, r"running diff, \d+ s\r\x1b\[K")
        piped = waveport("port", self.tree, "--diff", env={"PATH": path}, status=1)
        self.assertNotIn("running", piped.stderr)
