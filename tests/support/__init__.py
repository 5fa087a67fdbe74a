"""What the command-line tests share. To run one file by hand:

PYTHONPATH=tests python3 -m unittest tests/AREA/test_NAME.py
"""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WAVEPORT = Path(os.environ.get("WAVEPORT", ROOT / "build" / "waveport"))

needs_nvcc = unittest.skipUnless(shutil.which("nvcc"), "nvcc is not installed")
slow = unittest.skipUnless(os.environ.get("WAVEPORT_SLOW_TESTS"), "set WAVEPORT_SLOW_TESTS=1")


def run(*argv, status=0, env=None, **options):
    """Runs a program and returns its result. Any exit status but `status` fails the test."""
    result = subprocess.run(
        [str(word) for word in argv],
        capture_output=True,
        text=True,
        errors="replace",
        env={**os.environ, **(env or {})},
        **options,
    )
    if status is not None and result.returncode != status:
        raise AssertionError(
            f"{argv} exited with {result.returncode}, not {status}\n"
            f"{result.stdout[-4000:]}\n{result.stderr[-4000:]}"
        )
    return result


def waveport(*argv, **options):
    return run(WAVEPORT, *argv, **options)


def report(command, *argv, **options):
    """Runs a waveport command and returns its JSON report."""
    return json.loads(waveport(command, "--format", "json", *argv, **options).stdout)


def class_folder(case):
    """Returns an empty folder that lasts as long as the tests of a class."""
    scratch = tempfile.TemporaryDirectory()
    case.addClassCleanup(scratch.cleanup)
    return Path(scratch.name)


class FolderTest(unittest.TestCase):
    """Gives each test an empty folder, self.folder."""

    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path
