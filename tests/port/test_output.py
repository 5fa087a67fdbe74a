"""Where a port goes, and what it must never lose."""

import os

from support import FolderTest, report, run, waveport

CUDA = "#include <cuda_runtime.h>\nint main() { return cudaDeviceSynchronize(); }\n"


class Output(FolderTest):
    def setUp(self):
        super().setUp()
        self.tree, self.out = self.folder / "my tree", self.folder / "out"
        self.source = self.write("my tree/src dir/a.cu", CUDA)

    def saved(self, root):
        return [path.read_text() for path in root.glob(".waveport-backup/*/src dir/a.cu")]

    def test_other_files_are_copied_with_their_modes(self):
        self.write("my tree/run.sh", b"\0\xff").chmod(0o751)
        (self.tree / "empty").mkdir()
        (self.tree / "loop").symlink_to("loop")
        (self.tree / "outside").symlink_to("../data")
        self.write("data", "x")
        waveport("port", self.tree, "-o", self.out)
        self.assertEqual((self.out / "run.sh").read_bytes(), b"\0\xff")
        self.assertEqual((self.out / "run.sh").stat().st_mode & 0o777, 0o751)
        self.assertTrue((self.out / "empty").is_dir())
        self.assertEqual(os.readlink(self.out / "loop"), "loop")
        self.assertEqual((self.out / "outside").read_text(), "x")
        self.assertEqual(self.source.read_text(), CUDA)

    def test_in_place_keeps_the_originals(self):
        waveport("port", self.tree, "--in-place")
        self.assertIn('"../waveport/cuda_runtime.h"', self.source.read_text())
        waveport("port", self.tree, "--in-place")
        self.assertEqual(self.saved(self.tree), [CUDA])

    def test_edits_in_an_existing_output_are_saved(self):
        waveport("port", self.tree, "-o", self.out)
        self.write("out/src dir/a.cu", "my work")
        self.write("out/notes", "mine")
        self.assertIn("backup", report("port", self.tree, "-o", self.out))
        self.assertEqual(self.saved(self.out), ["my work"])
        self.assertEqual((self.out / "notes").read_text(), "mine")

    def test_the_patch_gives_the_same_tree(self):
        waveport("port", self.tree, "-o", self.out)
        run("patch", "-p1", input=waveport("port", self.tree, "--diff").stdout, cwd=self.tree)
        run("diff", "-r", self.tree, self.out)

    def test_a_single_file_brings_its_headers(self):
        self.write("my tree/src dir/a.cu", '#include "util/b.h"\n#include "../c.h"\n')
        self.write("my tree/src dir/util/b.h", "auto f = cudaFree;\n")
        self.write("my tree/c.h", "")
        found = report("port", self.source, "-o", self.out)
        self.assertIn("hipFree", (self.out / "util/b.h").read_text())
        self.assertEqual([(f["rule"], f["line"]) for f in found["findings"]], [("outside-tree", 2)])

    def test_bad_files_are_named_and_do_not_stop_the_tree(self):
        bad = {"wide.cu": CUDA.encode("utf-16"), "binary.h": b"a\0b", "deep.cu": b"(" * 5000}
        for name, content in bad.items():
            self.write(f"my tree/{name}", content)
        found = report("port", self.tree, "-o", self.out, status=1)
        messages = " ".join(f["message"] for f in found["findings"])
        for cause in ["UTF-16", "NUL bytes", "nested more than 1024"]:
            self.assertIn(cause, messages)
        self.assertIn("hipDeviceSynchronize", (self.out / "src dir/a.cu").read_text())
        self.assertEqual({name: (self.out / name).read_bytes() for name in bad}, bad)

    def test_bad_usage_exits_2(self):
        for words, cause in [
            ([self.tree], "one of -o"),
            ([self.tree, "-o", self.tree / "hip"], "inside the input"),
            ([self.tree, "-o", self.tree], "--in-place"),
            ([self.tree, "-o", self.source], "must be a folder"),
            ([self.tree / "none", "--diff"], "No such file"),
            ([self.tree, "--diff", "--names", "sycl"], "hip or cuda"),
            ([self.tree, "--diff", "--arch", "gfx9"], "unknown architecture"),
        ]:
            self.assertIn(cause, waveport("port", *words, status=2).stderr)

    def test_reports_keep_users_text_as_text(self):
        self.write("my tree/<b>|x.cu", "auto f = cudaFuncGetName;\n")
        page = waveport("audit", self.tree, "--format", "html", status=1).stdout
        self.assertIn("&lt;b&gt;|x.cu", page)
        self.assertNotIn("<b>|", page)
        markdown = waveport("audit", self.tree, "--format", "markdown", status=1).stdout
        self.assertIn(r"\<b\>\|x.cu", markdown)
        sarif = waveport("audit", self.tree, "--format", "sarif", status=1).stdout
        self.assertIn("my%20tree/%3Cb%3E%7Cx.cu", sarif)
