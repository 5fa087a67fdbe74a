"""Help, the man page, completion, and doctor."""

import re
import shutil
import unittest

from support import WAVEPORT, FolderTest, report, run, waveport


def candidates(*words):
    lines = waveport("completion", "--", *words).stdout.splitlines()
    return [line.split("\t")[0] for line in lines]


class Help(FolderTest):
    def test_help_the_man_page_and_completion_agree(self):
        commands = re.findall(r"(?m)^  (?!waveport)(\w+) ", waveport("--help").stdout)
        self.assertEqual(commands[:2], ["audit", "port"])
        self.assertEqual(candidates(""), commands)
        manual = waveport("help", "--man").stdout.replace("\\&", "").replace("\\-", "-")
        for command, entry in zip(commands, manual.split(".SS waveport ")[1:], strict=True):
            with self.subTest(command):
                text = waveport(command, "--help").stdout
                self.assertEqual(text, waveport("help", command).stdout)
                self.assertIn(f"Examples:\n  waveport {command}", text)
                options = set(re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", text))
                self.assertEqual(set(candidates(command, "--")), options)
                self.assertEqual(set(re.findall(r"fB(--[\w-]+)\\fR", entry)), options - {"--help"})

    @unittest.skipUnless(shutil.which("groff"), "groff is not installed")
    def test_the_man_page_has_no_warning(self):
        result = run("groff", "-man", "-ww", "-z", input=waveport("help", "--man").stdout)
        self.assertEqual(result.stderr, "")

    def test_mistakes_get_a_pointer(self):
        for typed, meant in [("prot", "port"), ("verfy", "verify"), ("doc", "doctor")]:
            self.assertIn(f"Did you mean '{meant}'?", waveport(typed, status=2).stderr)
        self.assertIn("waveport --help", waveport("hipify", status=2).stderr)
        self.assertIn("waveport port --help", waveport("port", "--fast", status=2).stderr)

    def test_values_complete(self):
        self.assertEqual(candidates("port", "--names", ""), ["hip", "cuda"])
        self.assertEqual(candidates("port", "--format=s"), ["--format=sarif"])
        self.assertEqual(candidates("check", "--arch", "gfx942,gfx95"), ["gfx942,gfx950"])
        self.assertEqual(candidates("cutlass", "l"), ["layout"])
        for words in [["port", "-o", ""], ["port", ""], ["run", "--", "--"]]:
            self.assertEqual(candidates(*words), [])

    def test_bash_completes(self):
        script = """source <("$0" completion bash)
            COMP_WORDS=("$0" "$@") COMP_CWORD=$#; _waveport "$0"; echo "${COMPREPLY[@]}" """
        self.assertEqual(run("bash", "-c", script, WAVEPORT, "port", "--in").stdout, "--in-place\n")
        split = run("bash", "-c", script, WAVEPORT, "port", "--names", "=")
        self.assertEqual(split.stdout, "hip cuda\n")

    @unittest.skipUnless(shutil.which("fish"), "fish is not installed")
    def test_fish_completes(self):
        script = '$argv[1] completion fish | source; complete -C "$argv[1] port --format=ma"'
        result = run("fish", "--no-config", "-c", script, WAVEPORT, cwd=self.folder)
        self.assertEqual(result.stdout.split(), ["--format=markdown"])


class Doctor(FolderTest):
    def test_it_finds_the_sdk_and_a_gpu(self):
        tool = self.write("bin/nvidia-smi", "#!/bin/sh\necho '9.0, H100'; echo '9.0, H100'\n")
        tool.chmod(0o755)
        result = report("doctor", env={"PATH": f"{tool.parent}:/usr/bin:/bin"})
        found = {row["name"]: row["where"] for row in result["found"]}
        self.assertEqual(found["NVIDIA GPU"], "2 x H100 (sm_90)")
        self.assertRegex(found["ROCm"], r" \d+\.\d+$")
        self.assertTrue(result["can_verify"])

    def test_it_says_how_to_get_what_is_missing(self):
        result = report("doctor", env={"PATH": "/usr/bin:/bin", "ROCM_PATH": str(self.folder)})
        missing = {row["name"]: row["what_to_do"] for row in result["missing"]}
        self.assertIn("waveport setup", missing["ROCm"])
        self.assertIn(f"ROCM_PATH is {self.folder}", result["findings"][0]["message"])
        self.assertFalse(result["can_verify"])
