#!/usr/bin/env python3
"""Regenerates data/names/api_*.tsv from NVIDIA's and AMD's headers.

    scripts/derive-names.py CUDA_INCLUDE ROCM_PATH

Every name that a library's CUDA headers declare gets a row. Its target is the first of these that
ROCm's headers declare, as proved by compiling: hipify-perl's choice, which knows the irregular
names, then the regular respelling. A name with neither gets a `none` row, or if it is a status
code, a number that HIP never returns.
"""

import itertools
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# Library, the pattern of its names, and its CUDA headers. Of two CUDA names that share a HIP name,
# the porter prefers the one from the earlier library.
LIBRARIES = [
    ("runtime", r"cuda[A-Z]|make_cuda|CUDA_[RC]_\d|libraryPropertyType|CUDART_CB",
     "cuda_runtime.h cuda_profiler_api.h library_types.h"),
    ("driver", r"cu[A-Z]|CU[a-z]|CU_|CUDA_|cuuint|CUG|CUDAContext", "cuda.h"),
    ("nvrtc", r"_?nvrtc|NVRTC_", "nvrtc.h"),
    ("cublas", r"cublas|CUBLAS", "cublas_v2.h cublasLt.h cublasXt.h"),
    ("cufft", r"cufft|CUFFT_", "cufft.h cufftXt.h"),
    ("curand", r"curand|CURAND_", "curand.h curand_kernel.h curand_mtgp32_host.h"),
    ("cusparse", r"cusparse|CUSPARSE_|(bsr|csr|prune)\w*Info(_t)?$", "cusparse.h"),
    ("cusolver", r"cusolver(?!_int)|CUSOLVER|\w+jInfo_t$",
     "cusolverDn.h cusolverSp.h cusolverRf.h"),
    ("nccl", r"nccl[A-Z]|NCCL_", "nccl.h"),
]  # fmt: skip
HIP_HEADERS = """hip/hip_runtime.h hip/hiprtc.h hip/hip_gl_interop.h
    hipblas/hipblas.h hipblaslt/hipblaslt.h
    hipfft/hipfft.h hipfft/hipfftXt.h hiprand/hiprand.h hiprand/hiprand_kernel.h
    hiprand/hiprand_mtgp32_host.h hipsparse/hipsparse.h hipsolver/hipsolver.h rccl/rccl.h"""
RESPELLINGS = [
    (r"^(make_)?cuda", r"\1hip"), (r"^cudaDevAttr", "hipDeviceAttribute"),
    (r"^CUDA_(?=[RC]_\d)", "HIP_"), (r"^nvrtc", "hiprtc"),
    (r"^NVRTC", "HIPRTC"), (r"^cu(?=blas|fft|rand|sparse|solver)", "hip"),
    (r"^CU(?=BLAS|FFT|RAND|SPARSE|SOLVER)", "HIP"), (r"^(?=nccl|NCCL)", ""),
]  # fmt: skip
MEMORY = re.compile(r"Malloc|Free|Mem[a-z_A-Z]|HostAlloc|HostRegister|HostUnregister|HostGet")
LAUNCH = re.compile(r"Launch(?!Host)|Occupancy")
STATUS = re.compile(r"^cudaError[A-Z]|_ERROR_|_STATUS_|^CUFFT_.*(FAILURE|DEPENDENCY)$")
NOT_API = re.compile(r"_H_*$|API$|_VERSION|_VER_|DEPRECATED|_INCLUDED|^CUDA_FORCE|^CUDA_ENABLE")


def includes(headers: str) -> str:
    return "".join(f"#include <{header}>\n" for header in headers.split())


def cuda_names(cuda: Path, headers: str) -> set[str]:
    argv = ["g++", "-xc++", "-E", "-P", "-dD", "-w", f"-I{cuda}", f"-I{cuda}/cccl", "-"]
    text = subprocess.run(
        argv, input=includes(headers), capture_output=True, text=True, check=True
    ).stdout
    return set(re.findall(r"\b[A-Za-z]\w+", re.sub(r'"[^"\n]*"', "", text)))


def hipify_names(rocm: Path) -> dict[str, str]:
    text = (rocm / "bin" / "hipify-perl").read_text()
    names: dict[str, str] = {}
    for routine in ("experimentalSubstitutions", "simpleSubstitutions"):
        body = text.split(f"sub {routine} {{")[1].split("\nsub ")[0]
        names.update(re.findall(r'subst\("(\w+)", "(\w+)"', body))
    return names


def declared_in_hip(rocm: Path, names: list[str]) -> set[str]:
    probes = "".join(
        f'#ifndef {name}\n#line 1 "@{name}"\nnamespace probe {{ using ::{name}; }}\n#endif\n'
        for name in names
    )
    argv = [str(rocm / "bin" / "hipcc"), "--offload-arch=gfx942", "--cuda-host-only", "-w"]
    argv += ["-fsyntax-only", "-ferror-limit=0", "-fno-spell-checking", "-xhip", "-"]
    result = subprocess.run(
        argv, input=includes(HIP_HEADERS) + probes, capture_output=True, text=True
    )
    if re.search(r"^[^@\n]*error:", result.stderr, re.M):
        sys.exit(f"ROCm's headers do not compile:\n{result.stderr[:2000]}")
    return set(names) - set(re.findall(r"^@(\w+):\d+:\d+: error", result.stderr, re.M))


def candidates(name: str, hipify: dict[str, str]) -> list[str]:
    regular = [re.sub(old, new, name) for old, new in RESPELLINGS if re.match(old, name)]
    found = [hipify[name], *regular] if name in hipify else regular
    return found + [target.replace("Multiprocessor", "MultiProcessor") for target in found]


def row(name: str, target: str | None, library: str, spare: Iterator[int]) -> str:
    category = library
    if library == "runtime" and MEMORY.search(name):
        category = "memory"
    elif library == "runtime" and LAUNCH.search(name):
        category = "launch"
    if target is None and STATUS.search(name):
        cast = "(hipError_t)" if library in ("runtime", "driver") else ""
        return f"{name}\t({cast}{next(spare)})\tunused\t{category}\n"
    kind = "none" if target is None else "same" if target == name else "api"
    return f"{name}\t{target or '-'}\t{kind}\t{category}\n"


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    cuda, rocm = map(Path, sys.argv[1:])
    hipify = hipify_names(rocm)
    by_library: dict[str, list[str]] = {}
    seen: set[str] = set()
    for library, pattern, headers in LIBRARIES:
        # hipify-perl also knows the names that older CUDA releases had.
        declared = {name for name in cuda_names(cuda, headers) if not NOT_API.search(name)}
        names = {name for name in declared | set(hipify) if re.match(pattern, name)}
        by_library[library] = sorted(names - seen)
        seen |= names
    exist = declared_in_hip(rocm, sorted({t for name in seen for t in candidates(name, hipify)}))

    folder = Path(__file__).resolve().parents[1] / "data" / "names"
    spare = itertools.count(1500)  # Past HIP's own codes, and within the range of hipError_t.
    for rank, (library, listed) in enumerate(by_library.items()):
        targets = [next((t for t in candidates(n, hipify) if t in exist), None) for n in listed]
        rows = [
            row(name, target, library, spare) for name, target in zip(listed, targets, strict=True)
        ]
        heading = (
            "# Written by scripts/derive-names.py. To change a row, add one to another file.\n"
        )
        (folder / f"api_{rank}_{library}.tsv").write_text(heading + "".join(rows))
        print(f"{library}: {len(rows)} names, {targets.count(None)} with no equivalent")


if __name__ == "__main__":
    main()
