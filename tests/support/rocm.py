"""Builds HIP programs with the SDK that `make sdk` lays out, and runs them on the virtual GPU."""

import functools
from pathlib import Path

from support import ROOT, run, waveport


@functools.cache
def rocm_path():
    return Path(run(ROOT / "scripts/setup", "rocm").stdout.strip())


def hipcc(*argv, arch="gfx942", **options):
    return run(rocm_path() / "bin/hipcc", f"--offload-arch={arch}", *argv, **options)


def run_on_vgpu(program, *argv, timeout=300, **options):
    return waveport("run", "--", program, *argv, timeout=timeout, **options)
