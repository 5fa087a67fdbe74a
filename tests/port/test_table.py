"""Proves by compiling that every name which the table maps for an API exists under ROCm."""

import re

from support import ROOT, FolderTest, waveport
from support.rocm import hipcc, rocm_path

HEADERS = """cuda_runtime.h cuda.h nvrtc.h cublas_v2.h cublasLt.h cufft.h cufftXt.h curand_kernel.h
    curand_mtgp32_host.h cusparse.h cusolverDn.h nccl.h nvtx3/nvToolsExt.h cublasXt.h"""


def read_rows():
    rows = {}
    for path in sorted(ROOT.glob("data/names/*.tsv"), key=lambda p: not p.name.startswith("api_")):
        for line in path.read_text().splitlines():
            if line and not line.startswith("#"):
                name, _, kind, *_ = line.split("\t")
                rows[name] = (kind, path.stem)
    return rows


class Table(FolderTest):
    def test_every_target_exists(self):
        if not re.search(r"MAJOR=7\s+\w+MINOR=2", (rocm_path() / "share/hip/version").read_text()):
            self.skipTest("the table is derived from ROCm 7.2")
        names = [
            name
            for name, (kind, table) in read_rows().items()
            if kind != "none" and (table.startswith("api_") or table in ("runtime", "driver"))
        ]
        self.assertGreater(len(names), 4500)
        self.write("in/a.cu", "".join(f"#include <{h}>\n" for h in HEADERS.split()))
        self.write("in/names.h", "".join(f"@{name}\n" for name in names))
        waveport("port", self.folder / "in", "-o", self.folder / "out")
        spelled = re.findall(r"^@(\w+)", (self.folder / "out/names.h").read_text(), re.M)
        self.assertEqual(len(spelled), len(names))
        probes = "".join(f"#ifndef {name}\nusing ::{name};\n#endif\n" for name in spelled)
        source = self.folder / "out/a.cu"
        text = (
            f"{source.read_text()}#include <hip/hip_gl_interop.h>\nnamespace probe {{\n{probes}}}"
        )
        source.write_text(text)
        hipcc("-fsyntax-only", "--cuda-host-only", "-w", source)
