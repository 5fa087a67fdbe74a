"""Installed copies work away from the checkout. Run as root, they are tried as `nobody`."""

import os
import shutil
import unittest

from support import ROOT, WAVEPORT, FolderTest, run, slow
from support.rocm import rocm_path

BUILD = WAVEPORT.parent
NOBODY = 65534
needs_dpkg = unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "dpkg-dev is not installed")


class Installed(FolderTest):
    def as_user(self, *argv, **env):
        """Runs in a home folder of its own, where the set-up's SDK is the only ROCm."""
        home = self.folder / "home"
        if not home.exists():
            shutil.copytree(ROOT / "examples/demo", home / "demo")
            (home / ".cache/waveport").mkdir(parents=True)
            # The user may be unable to reach the SDK where it is.
            run("sh", "-c", 'cp -al "$0" "$1" || cp -a "$0" "$1"', rocm_path(), home / "rocm")
            (home / ".cache/waveport/rocm").symlink_to(home / "rocm")
            self.folder.chmod(0o755)
            home.chmod(0o777)
        who = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        words = [f"{name}={value}" for name, value in env.items()]
        return run(
            "env", "-i", f"HOME={home}", "PATH=/usr/bin:/bin", *words, *argv, cwd=home, **who
        )

    def check_copy(self, prefix):
        for path in [
            "share/man/man1/waveport.1*",
            "share/bash-completion/completions/waveport",
            "share/zsh/*/_waveport",
            "share/waveport/skills/port-cuda/SKILL.md",
            "share/doc/waveport/docs/install.md",
        ]:
            self.assertTrue(list(prefix.glob(path)), path)
        program = prefix / "bin/waveport"
        self.assertIn(str(prefix / "lib/waveport"), self.as_user(program, "doctor").stdout)
        self.as_user(program, "port", "demo", "-o", "demo-hip")
        self.assertIn("demo-hip: passed", self.as_user(program, "verify", "demo-hip").stdout)

    def test_an_install_that_was_moved(self):
        run("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        self.check_copy((self.folder / "first").rename(self.folder / "moved here"))

    def package(self, kind):
        return run(ROOT / "scripts/package", kind, BUILD, self.folder).stdout.strip()

    @slow
    @needs_dpkg
    def test_the_deb(self):
        deb = self.package("deb")
        self.assertIn("libglib2.0", run("dpkg-deb", "--field", deb, "Depends").stdout)
        run("dpkg-deb", "--extract", deb, self.folder / "root")
        self.check_copy(self.folder / "root/usr")

    @slow
    def test_the_tarball_needs_only_the_c_and_cxx_runtimes(self):
        run("tar", "-xf", self.package("tarball"), "-C", self.folder)
        (prefix,) = self.folder.glob("waveport-*/")
        loaded = run("ldd", prefix / "bin/waveport", *prefix.glob("lib/waveport/*.so")).stdout
        for line in loaded.splitlines():
            if "=>" in line and str(prefix) not in line:
                self.assertRegex(line, r"lib(c|m|stdc\+\+|gcc_s)\.so")
        self.check_copy(prefix)
