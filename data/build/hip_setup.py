"""The AMD build of a ported PyTorch extension.

PyTorch for ROCm runs its own hipify on a CUDAExtension and compiles it with hipcc, passing on the
flags that were meant for nvcc. with_hip(CUDAExtension) and with_hip(load) translate those through
hip-launcher, and confine that hipify to PyTorch's own names. On NVIDIA it changes nothing.
"""

from __future__ import annotations

import importlib
import inspect
import subprocess
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any
from unittest import mock

LAUNCHER = Path(__file__).parent / "hip-launcher"


def translate(question: str, words: list[str]) -> list[str]:
    command = ["bash", str(LAUNCHER), question, *words]
    answer = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True)
    return answer.stdout.splitlines()


def hipify_only_pytorch() -> AbstractContextManager[Any]:
    """CUDA's names are ported already. A second pass would point includes away from the port's
    headers, put HIP's header before them, and give CUB's warps 64 lanes."""
    hipify = importlib.import_module("torch.utils.hipify.hipify_python")
    tables = vars(importlib.import_module("torch.utils.hipify.cuda_to_hip_mappings"))
    cuda_names = {
        name: name
        for title, table in tables.items()
        if title.startswith("CUDA_") and isinstance(table, dict)
        for name in table
    }
    return mock.patch.multiple(
        hipify,
        PYTORCH_MAP={**hipify.PYTORCH_MAP, **cuda_names},
        hip_header_magic=lambda text: text,
        processKernelLaunches=lambda text, _: text,
    )


def translate_flags(given: list[str]) -> list[str]:
    # PyTorch turns these off, and ported code relies on them as CUDA code does.
    half = ["-U__HIP_NO_HALF_OPERATORS__", "-U__HIP_NO_HALF_CONVERSIONS__"]
    flags = translate("--print-flags", [*given, *half])
    # PyTorch chooses the standard that its headers need, unless the project has.
    if any(flag.startswith(("-std", "--std")) for flag in given):
        return flags
    return [flag for flag in flags if not flag.startswith("-std=")]


def translate_extension(options: dict[str, Any]) -> None:
    flags = options.get("extra_compile_args") or []
    flags = dict(flags) if isinstance(flags, dict) else {"cxx": flags, "nvcc": flags}
    flags.setdefault("cxx", [])
    flags["nvcc"] = translate_flags(flags.get("nvcc", []))
    options["extra_compile_args"] = flags
    libraries = [f"-l{name}" for name in options.get("libraries", [])]
    options["libraries"] = [word[2:] for word in translate("--print-libraries", libraries)]
    options["extra_link_args"] = translate("--print-libraries", options.get("extra_link_args", []))


def translate_load(options: dict[str, Any]) -> None:
    options["extra_cuda_cflags"] = translate_flags(options.get("extra_cuda_cflags") or [])
    options["extra_ldflags"] = translate("--print-libraries", options.get("extra_ldflags") or [])


def with_hip(make_extension: Callable[..., Any]) -> Callable[..., Any]:
    if not importlib.import_module("torch").version.hip:
        return make_extension

    def make_hip_extension(*arguments: Any, **options: Any) -> Any:
        if make_extension.__name__ == "load":
            # It takes any of its arguments by position too.
            options = dict(inspect.signature(make_extension).bind(*arguments, **options).arguments)
            arguments = ()
            translate_load(options)
        else:
            translate_extension(options)
        with hipify_only_pytorch():
            return make_extension(*arguments, **options)

    return make_hip_extension
