"""Turns each section of fixtures/forms.txt into a CUDA program that runs its instruction forms.

To record a section's results again, on an NVIDIA GPU of compute capability 9.0:

    python3 tests/asm/forms.py SECTION > forms.cu
    nvcc -arch=sm_90 -Itests/asm/fixtures forms.cu && ./a.out > tests/asm/fixtures/SECTION.expected
"""

import re
import sys
from pathlib import Path

FIXTURES = Path(__file__).parent / "fixtures"
BATCH = 16
TYPE = re.compile(r"pred|(?:[busf]|bf|tf)\d+(?:x2)?|e\dm\d(?:x2)?")
# The bits and exponent bits of a real, and how many share a register. 0 marks tf32.
REALS = {
    "f16": (16, 5, 1),
    "f16x2": (16, 5, 2),
    "bf16": (16, 8, 1),
    "bf16x2": (16, 8, 2),
    "tf32": (32, 8, 0),
    "f32": (32, 8, 1),
    "f64": (64, 11, 1),
    "e4m3": (8, 4, 4),
    "e5m2": (8, 5, 4),
}
OTHERS = {
    "pred": ("p", 32, 0, 1),
    "amount": ("a", 32, 0, 1),
    "lane": ("l", 32, 0, 1),
    "bytes": ("b", 32, 0, 1),
    "places": ("s", 4, 0, 8),
    "e4m3x2": ("i", 16, 0, 1),
    "e5m2x2": ("i", 16, 0, 1),
}
REGISTERS = {"h": "uint16_t", "r": "unsigned", "l": "Word", "f": "float", "d": "double"}


def expand(line):
    if not (braces := re.search(r"\{(.*?)\}", line)):
        return [line]
    before, after = line[: braces.start()], line[braces.end() :]
    return [form for choice in braces[1].split(",") for form in expand(before + choice + after)]


def sections():
    text = re.sub(r"(?m)^#.*", "", (FIXTURES / "forms.txt").read_text())
    parts = re.split(r"(?m)^\[(\w+)\]$", text)[1:]
    return {
        name: [form for line in body.splitlines() if line for form in expand(line)]
        for name, body in zip(parts[::2], parts[1::2], strict=True)
    }


def pool(kind):
    """The harness's Pool for an operand."""
    name = kind.rstrip("~^")
    if name in REALS:
        return ({"~": "e", "^": "m"}.get(kind[-1], "f"), *REALS[name])
    return OTHERS.get(name) or ("i", int(name[1:].removesuffix("x2")), 0, 1 + name.endswith("x2"))


def width(kind):
    _, bits, _, count = pool(kind)
    return bits * max(count, 1)


def constraint(kind):
    letter = {"f32": "f", "f64": "d"}.get(kind.rstrip("~^"))
    return letter or {8: "h", 16: "h", 32: "r", 64: "l"}[width(kind)]


def tidied(kind, value):
    _, bits, exponent, _ = pool(kind)
    return f"tidy<{bits}, {exponent}>({value})" if exponent else value


class Form:
    """One asm statement, with the code that feeds it and collects its results."""

    def __init__(self, form, pools):
        self.pools = pools
        self.outputs, self.inputs, self.results = [], [], []
        self.setup, self.before, self.after = [], [], []
        self.is_approximate = form.startswith("~")
        self.body = [self.instruction(*part.split()) for part in form.lstrip("~").split(";")]

    def instruction(self, opcode, *operands):
        types = [word for word in opcode.split(".") if TYPE.fullmatch(word)]
        self.spaces = re.findall("shared|global", opcode) or ["global"]
        if ".nc" in opcode:
            self.spaces = ["constant"]
        named = [re.sub(r"\$(\d)", lambda n: types[int(n[1]) - 1], word) for word in operands]
        return f"{opcode} {', '.join(map(self.operand, named))};"

    def operand(self, word):
        if word[0] == "#":
            return word[1:]
        if word[0] == "[":
            return self.address(word[1:-1])
        sign, kinds, count, suffix = re.fullmatch(r"([-!=]?)(.*?)(?:\*(\d))?(:.*)?", word).groups()
        make = self.output if sign == "=" else self.input
        if count:
            return "{" + ", ".join(make(kinds) for _ in range(int(count))) + "}"
        registers = "|".join(map(make, kinds.split("|")))
        return sign.strip("=") + registers + (suffix or "").replace(":", ".")

    def source(self, kind):
        return f"{self.pools.setdefault(pool(kind), len(self.pools))}, {len(self.inputs)}"

    def input(self, kind):
        letter, name = constraint(kind), f"<in{len(self.inputs)}>"
        self.inputs.append(f'"{letter}"(as<{REGISTERS[letter]}>(t.in({self.source(kind)})))')
        if kind != "pred":
            return name
        predicate = f"p{len(self.inputs)}"
        self.before.append(f".reg .pred {predicate}; setp.ne.u32 {predicate}, {name}, 0;")
        return predicate

    def output(self, kind):
        letter, index = constraint(kind), len(self.outputs)
        self.setup.append(f"{REGISTERS[letter]} d{index};")
        self.outputs.append(f'"={letter}"(d{index})')
        self.results.append(tidied(kind, f"as<Word>(d{index})"))
        if kind != "pred":
            return f"%{index}"
        self.before.append(f".reg .pred q{index};")
        self.after.append(f"selp.u32 %{index}, 1, 0, q{index};")
        return f"q{index}"

    def address(self, kind):
        cell, name = "t." + self.spaces.pop(0), f"[<in{len(self.inputs)}>]"
        if cell == "t.constant":
            self.inputs.append(f'"l"({cell}({self.source(kind)}))')
            return name
        self.setup.append(f"t.fill({cell}, {self.source(kind)}, {width(kind)});")
        offset = f'"r"(unsigned(__cvta_generic_to_shared({cell})))'
        self.inputs.append(offset if cell == "t.shared" else f'"l"({cell})')
        self.results += [tidied(kind, f"((volatile Word *){cell})[{half}]") for half in (0, 1)]
        return name

    def code(self, index):
        text = " ".join(self.before + self.body + self.after)
        text = re.sub(r"<in(\d+)>", lambda n: f"%{len(self.outputs) + int(n[1])}", text)
        digest = self.results[0]
        for result in [] if self.is_approximate else self.results[1:]:
            digest = f"fold({digest}, {result})"
        outputs, inputs = ", ".join(self.outputs), ", ".join(self.inputs)
        return (
            f"  {{\n    {' '.join(self.setup)}\n"
            f'    asm volatile("{{ {text} }}" : {outputs} : {inputs} : "memory");\n'
            f"    __syncwarp();\n    t.results[{index} * threads] = {digest};\n"
            "    __syncwarp();\n  }\n"
        )


def program(forms):
    pools = {}
    text, starts = '#include "harness.h"\n', range(0, len(forms), BATCH)
    for start in starts:
        batch = enumerate(forms[start : start + BATCH])
        text += f"KERNEL(k{start}) {{\n{''.join(Form(f, pools).code(i) for i, f in batch)}}}\n"
    pool_list = ", ".join("{{'{}', {}, {}, {}}}".format(*entry) for entry in pools)
    names = "".join(f'    "{form}",\n' for form in forms)
    return (
        f"{text}int main(int, char **argv) {{\n"
        f"  const Pool pools[] = {{{pool_list}}};\n"
        f"  const char *const forms[] = {{\n{names}  }};\n"
        f"  const Kernel kernels[] = {{{', '.join(f'k{start}' for start in starts)}}};\n"
        "  return run(pools, forms, kernels, argv[1]);\n}\n"
    )


if __name__ == "__main__":
    print(program(sections()[sys.argv[1]]), end="")
