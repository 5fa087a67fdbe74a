"""Files that are not what they should be, odd trees, and ports that are stopped part-way."""

import os
import resource
import signal
import subprocess
import time

from support import ROOT, WAVEPORT, FolderTest, report, run, waveport

CUDA = "#include <cuda_runtime.h>\nvoid wait() { cudaDeviceSynchronize(); }\n"
READERS = [["audit"], ["port", "--diff"], ["check"], ["verify"], ["review"], ["tune", "--list"]]


def contents(tree):
    files = [path for path in tree.rglob("*") if path.is_file()]
    return {str(path.relative_to(tree)): path.read_bytes() for path in files}


def wait_for(condition, child):
    while not condition():
        assert child.poll() is None, "it ended too soon"
        time.sleep(0.001)


class Files(FolderTest):
    def test_every_command_names_the_cause(self):
        self.write("binary.cu", b"\x7fELF\0\0")
        self.write("wide.cu", CUDA.encode("utf-16"))
        os.mkfifo(self.folder / "pipe.cu")
        (self.folder / "loop.cu").symlink_to("loop.cu")
        (self.folder / "endless.cu").symlink_to("/dev/zero")
        causes = {
            "binary.cu": "NUL bytes",
            "wide.cu": "UTF-16",
            "pipe.cu": "not a plain file",
            "endless.cu": "not a plain file",
            "loop.cu": "symbolic links",
            "missing.cu": "No such file",
        }
        for name, cause in causes.items():
            for command in [*READERS, ["profile"]]:
                with self.subTest(name, command=command[0]):
                    result = waveport(*command, name, status=2, cwd=self.folder, timeout=120)
                    self.assertIn(name, result.stderr)
                    if command != ["profile"] or name not in ("binary.cu", "wide.cu"):
                        self.assertIn(cause, result.stderr)

    def test_a_file_that_is_cut_short_keeps_its_text(self):
        whole = (ROOT / "examples/demo/main.cu").read_bytes()
        for end in range(1, len(whole), 41):
            self.write(f"in/{end}.cu", whole[:end] + b"\n// the end")
        waveport("port", self.folder / "in", "-o", self.folder / "out", status=None)
        for path in (self.folder / "in").iterdir():
            ported = (self.folder / "out" / path.name).read_bytes()
            self.assertTrue(ported.endswith(b"// the end"), path.name)
            self.assertGreaterEqual(ported.count(b"\n"), path.read_bytes().count(b"\n"))

    def test_a_file_that_is_cut_short_fails_at_its_line(self):
        source = self.write("cut.hip", "int whole;\nint main() {\n  return 1 +")
        found = report("check", source, status=1)["findings"]
        self.assertEqual({finding["line"] for finding in found}, {3})


class Trees(FolderTest):
    def setUp(self):
        super().setUp()
        self.tree = self.write("tree/a.cu", CUDA).parent

    def test_links_in_a_circle_and_pipes_do_not_stop_a_port(self):
        (self.tree / "again").symlink_to(".")
        (self.tree / "x.h").symlink_to("y.h")
        (self.tree / "y.h").symlink_to("x.h")
        os.mkfifo(self.tree / "pipe.cu")
        self.write("tree/b.cu", '#include "b.cu"\n#include "x.h"\n#include "again/again/a.cu"\n')
        waveport("port", self.tree, "-o", self.folder / "out", timeout=120)
        self.assertIn("hipDeviceSynchronize", (self.folder / "out/again/a.cu").read_text())

    def test_in_place_writes_nothing_outside_the_tree(self):
        outside = self.write("outside/shared.cu", CUDA).parent
        (self.tree / "folder").symlink_to(outside)
        (self.tree / "file.cu").symlink_to(outside / "shared.cu")
        waveport("port", self.tree, "--in-place")
        self.assertEqual(contents(outside), {"shared.cu": CUDA.encode()})
        (saved,) = self.tree.glob(".waveport-backup/*/file.cu")
        self.assertEqual(saved.readlink(), outside / "shared.cu")

    def test_an_output_inside_the_input_is_refused_through_a_link_too(self):
        (self.folder / "alias").symlink_to(self.tree)
        result = waveport("port", self.tree, "-o", self.folder / "alias/new/out", status=2)
        self.assertIn("inside the input", result.stderr)
        self.assertEqual(os.listdir(self.tree), ["a.cu"])


class Interruptions(FolderTest):
    def setUp(self):
        super().setUp()
        self.tree = self.folder / "tree"
        for number in range(300):
            self.write(f"tree/{number:03}.cu", CUDA + f"// {number}\n")

    def check_that_nothing_is_lost(self, before):
        """Each file is the old or the new, the old is saved, and a second run finishes the job."""
        for name, text in before.items():
            self.write(f"clean/{name}", text)
        waveport("port", self.folder / "clean", "-o", self.folder / "ported")
        ported = contents(self.folder / "ported")
        for name, text in before.items():
            if (self.tree / name).read_bytes() != text:
                self.assertEqual((self.tree / name).read_bytes(), ported[name])
                (saved,) = self.tree.glob(f".waveport-backup/*/{name}")
                self.assertEqual(saved.read_bytes(), text)
        waveport("port", self.tree, "--in-place")
        self.assertEqual({name: (self.tree / name).read_bytes() for name in ported}, ported)

    def test_a_kill_during_in_place(self):
        before = contents(self.tree)
        with subprocess.Popen([WAVEPORT, "port", self.tree, "--in-place"]) as child:
            while (self.tree / "000.cu").read_bytes() == before["000.cu"] and child.poll() is None:
                time.sleep(0.0005)
            child.kill()
        self.check_that_nothing_is_lost(before)

    def test_a_disk_that_fills_during_in_place(self):
        """A limit on the size of a file fails a write part-way, as a full disk does."""
        self.write("tree/150.cu", CUDA + "// padding\n" * 100_000)
        before = contents(self.tree)

        def limit():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (len(before["150.cu"]),) * 2)

        result = waveport("port", self.tree, "--in-place", status=2, preexec_fn=limit)
        self.assertRegex(result.stderr, r"150\.cu.*File too large")
        self.assertEqual(list(self.tree.glob("150.cu?*")), [])
        self.check_that_nothing_is_lost(before)

    def test_a_report_that_cannot_be_written(self):
        for words in ['audit "$1" --format json', 'port "$1" --diff', "--version"]:
            result = run("sh", "-c", f'"$0" {words} >/dev/full', WAVEPORT, self.tree, status=2)
            self.assertIn("cannot write", result.stderr)

    def test_scratch_folders_go_when_a_signal_ends_the_work(self):
        scratch = self.folder / "scratch"
        scratch.mkdir()
        tools = self.write("bin/diff", '#!/bin/sh\ntouch "$TMPDIR/../started"\nexec sleep 2\n')
        tools.chmod(0o755)
        env = {**os.environ, "TMPDIR": str(scratch), "PATH": f"{tools.parent}:{os.defpath}"}
        with subprocess.Popen([WAVEPORT, "port", self.tree, "--diff"], env=env) as child:
            wait_for((self.folder / "started").exists, child)
            child.terminate()
        self.assertEqual(child.returncode, -signal.SIGTERM)
        for _ in range(600):
            if os.listdir(scratch):
                time.sleep(0.1)
        self.assertEqual(os.listdir(scratch), [])
