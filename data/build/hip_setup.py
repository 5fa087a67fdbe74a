"""The AMD build of a ported PyTorch extension.

PyTorch for ROCm compiles a CUDAExtension with hipcc, but passes on the flags that were meant for
nvcc. with_hip(CUDAExtension) translates them through hip-launcher. On NVIDIA it changes nothing.
"""

from __future__ import annotations

import importlib
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

LAUNCHER = Path(__file__).parent / "hip-launcher"


def translate(question: str, words: list[str]) -> list[str]:
    command = ["bash", str(LAUNCHER), question, *words]
    answer = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True)
    return answer.stdout.splitlines()


def with_hip(make_extension: Callable[..., Any]) -> Callable[..., Any]:
    if not importlib.import_module("torch").version.hip:
        return make_extension

    def make_hip_extension(*arguments: Any, **options: Any) -> Any:
        flags = options.get("extra_compile_args") or []
        flags = dict(flags) if isinstance(flags, dict) else {"cxx": flags, "nvcc": flags}
        flags.setdefault("cxx", [])
        # PyTorch turns these off, and ported code relies on them as CUDA code does.
        half = ["-U__HIP_NO_HALF_OPERATORS__", "-U__HIP_NO_HALF_CONVERSIONS__"]
        flags["nvcc"] = translate("--print-flags", [*flags.get("nvcc", []), *half])
        options["extra_compile_args"] = flags
        libraries = [f"-l{name}" for name in options.get("libraries", [])]
        options["libraries"] = [word[2:] for word in translate("--print-libraries", libraries)]
        links = options.get("extra_link_args", [])
        options["extra_link_args"] = translate("--print-libraries", links)
        return make_extension(*arguments, **options)

    return make_hip_extension
