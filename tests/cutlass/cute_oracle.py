"""Makes seeded random layout expressions, and asks CuTe's own headers for their values.

Every integer is static, so a value is a type. The compiler's front end names it in the error for an
undefined template, and reports the expressions that CuTe refuses in the same run.
"""

import math
import random
import re
import shutil
from pathlib import Path

from cutlass.checkout import CUTLASS
from support import run

REFUSED = "refused"
UNARY = ["coalesce", "filter", "flatten", "complement", "right_inverse", "left_inverse", "cosize"]
TILING = ["composition"] + [
    f"{form}_{kind}"
    for form in ("logical", "zipped", "tiled", "flat")
    for kind in ("divide", "product")
]


class Maker:
    """Writes expressions in C++, which `cutlass layout` also reads."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def nest(self, rank):
        """Returns a format string for a shape or a stride, and how many leaves it has."""
        if rank == 1 and self.random.random() < 0.85:
            return "{}", 1
        modes = ["@<{},{}>" if self.random.random() < 0.2 else "{}" for _ in range(rank)]
        text = f"@<{','.join(modes)}>"
        return text, text.count("{}")

    def strides(self, sizes):
        if self.random.random() < 0.2:
            return self.random.choices([0, 1, 2, 3, 4, 6, 8, 16], k=len(sizes))
        strides, step = [0] * len(sizes), 1
        for i in self.random.sample(range(len(sizes)), len(sizes)):
            strides[i] = step * self.random.choice([1, 1, 1, 2])
            step = strides[i] * sizes[i]
        return strides

    def layout(self, rank=None, sizes=(1, 2, 2, 2, 3, 4, 4, 6, 8)):
        text, leaves = self.nest(rank or self.random.choice([1, 2, 2, 3]))
        shape = self.random.choices(sizes, k=leaves)
        while math.prod(shape) > 512:
            shape = self.random.choices(sizes, k=leaves)
        parts = [
            text.replace("@", name).format(*(f"Int<{n}>" for n in numbers))
            for name, numbers in (("Shape", shape), ("Stride", self.strides(shape)))
        ]
        return f"Layout<{','.join(parts)}>{{}}"

    def small(self, rank=None):
        return self.layout(rank or self.random.choice([1, 1, 2]), sizes=(1, 2, 2, 2, 3, 4))

    def number(self, *choices):
        return f"Int<{self.random.choice(choices)}>{{}}"

    def tiler(self, rank):
        if self.random.random() < 0.55:
            return self.small()
        modes = [
            self.small(1) if self.random.random() < 0.5 else self.number(1, 2, 3, 4)
            for _ in range(self.random.randint(1, rank))
        ]
        return f"make_tile({','.join(modes)})"

    def swizzled(self, rank):
        bits, base = self.random.randint(0, 2), self.random.randint(0, 2)
        shift = self.random.randint(max(bits, 1), 3) * self.random.choice([1, 1, -1])
        layout = self.layout(rank, sizes=(2, 4, 8))
        return f"composition(Swizzle<{bits},{base},{shift}>{{}},{layout})"

    def expression(self):
        pick, rank = self.random.choice, self.random.choice([1, 2, 2, 3])
        forms = [
            (5, lambda: f"{pick(UNARY)}({self.layout()})"),
            (2, lambda: f"composition({self.layout()},{self.small()})"),
            (6, lambda: f"{pick(TILING)}({self.layout(rank)},{self.tiler(rank)})"),
            (1, lambda: f"complement({self.layout()},{self.number(24, 64, 100, 1024)})"),
            (1, lambda: f"{pick(['blocked', 'raked'])}_product({self.small()},{self.small(2)})"),
            (1, lambda: f"{pick(TILING)}({self.swizzled(rank)},{self.tiler(rank)})"),
            (1, lambda: f"{self.swizzled(rank)}({self.number(*range(64))})"),
            (1, lambda: f"{pick(['right', 'left'])}_inverse({self.swizzled(rank)})"),
            (1, lambda: f"tile_to_shape({self.small()},Shape<_24,{pick(['_8', '_48'])}>{{}})"),
        ]
        weights, makers = zip(*forms, strict=True)
        return self.random.choices(makers, weights)[0]()


def notation(type_name):
    """Turns the compiler's name for a type into what cute::print gives."""
    words = iter(re.findall(r"-?\w+|>", re.sub(r"\b(cute::|const )", "", type_name)))

    def parse(name):
        if name[-1].isdigit():
            return name
        next_word, parts = next(words), []
        while next_word != ">":
            parts.append(parse(next_word))
            next_word = next(words)
        return {
            "C": f"_{parts[0]}",
            "tuple": f"({','.join(parts)})",
            "Layout": ":".join(parts),
            "Swizzle": f"Sw<{','.join(parts)}>",
            "ComposedLayout": " o ".join(parts),
        }[name]

    return parse(next(words))


def compile_errors(expressions, folder):
    lines = ["#include <cute/layout.hpp>", "#include <cute/swizzle_layout.hpp>"]
    lines += ["using namespace cute;", "template <class> struct Show;", '#line 1 "case"']
    lines += [f"Show<decltype({text})> case{i};" for i, text in enumerate(expressions)]
    source = folder / "cases.cpp"
    source.write_text("\n".join(lines) + "\n")
    cuda = Path(shutil.which("nvcc")).resolve().parents[1] / "include"
    flags = ["-std=c++17", "-fsyntax-only", "-w", "-ferror-limit=0", "-ftemplate-backtrace-limit=2"]
    includes = [f"-I{path}" for path in (CUTLASS / "include", cuda, cuda / "cccl")]
    return run("clang++-22", *flags, "-fno-caret-diagnostics", *includes, source, status=1).stderr


def values(errors, count):
    """Reads each expression's value, or REFUSED."""
    found = [None] * count
    for line, text in re.findall(r"^case:(\d+):\d+: (.*)", errors, re.MULTILINE):
        shown = re.search(r"undefined template 'Show<(.*)>'", text)
        index = int(line) - 1
        found[index] = found[index] or (notation(shown[1]) if shown else REFUSED)
    return found
