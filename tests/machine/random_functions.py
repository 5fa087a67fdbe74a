"""Writes a HIP program of seeded random functions, each an expression tree over many types.

In a template, {0} is the result's type, and each @ is a subexpression: of the result's type, or of
the type that follows it (@:u32), or of any integer (@:int) or real (@:real) type.
"""

import random
import re

INTEGERS = ["u8", "i8", "u16", "i16", "u32", "i32", "u32", "i32", "u64", "i64"]
REALS = ["f16", "f32", "f32", "f64"]
VECTORS = ["u16x2", "i16x2", "f16x2", "f32x2"]
COMPARISONS = ["<", "<=", "==", "!=", ">", ">="]

ANY_SCALAR = [
    *[f"@ {operator} @" for operator in "++--**"],
    "{0}(@ * @) + @",
    "-@",
    "@:bool ? @ : @",
    "@:bool ? @ : @",
    "least(@, @)",
    "most(@, @)",
    "@:int",
    "identity(@)",
    "recurse(@, @, @:u8 % 4)",
    "shuffle_locally(@, @, @, @:u32)",
]
INTEGER = [
    *ANY_SCALAR,
    *[f"@ {operator} @" for operator in "&|^&|^"],
    "@:int",
    "@:int",
    "@:bool",
    "@ + @:bool",
    "~@",
    "@ & ~@",
    "@ / divisor(@)",
    "@ % divisor(@)",
    "@ / 10",
    "Unsigned<{0}>(@) << @:u8 % WIDTH<{0}>",
    "@ >> @:u8 % WIDTH<{0}>",
    "(Unsigned<{0}>(@) << 3) + @",
    "(@:u32 >> 8 & 0xff) + (@:u32 >> 16)",
    "(@:u32 & 0xff00ff) | (@:u32 << 8 & 0xff00ff00)",
    "(@:u32 & 0xffffff) * (@:u32 >> 8)",
    "i64(@:i32 >> 8) * (@:i32 >> 9) >> 20",
    "i64(@:i32) * @:i32 + @:i64",
    "most(least<{0}>(@, 100), {0}(3))",
    "least(least(@, @), @)",
    "add_saturating(@, @)",
    "multiply_high(@, @)",
    "rotate(@, @:u8)",
    "__builtin_popcountg(Unsigned<{0}>(@))",
    "__builtin_clzg(Unsigned<{0}>(@), 77)",
    "__builtin_ctzg(Unsigned<{0}>(@), -1)",
    "__builtin_bitreverse32(@:u32)",
    "__builtin_bswap64(@:u64)",
    "to_integer<{0}>(@:real)",
    "result_bits(@:real)",
    "(@:u16x2).y",
    "bits_as<u32>(@:i16x2)",
]
REAL = [
    *ANY_SCALAR,
    "@ / @",
    "@:real",
    "@:real",
    "@ * {0}(0.5)",
    *[f"__builtin_elementwise_{f}(@)" for f in "abs floor ceil trunc roundeven round sqrt".split()],
    "__builtin_elementwise_copysign(@, no_nan(@))",
    # Adding 0 hides which zero the host's fmin gives.
    "__builtin_elementwise_minnum(@, @) + {0}(0)",
    "__builtin_elementwise_maxnum(@, __builtin_elementwise_minnum(@, @)) + {0}(0)",
]
WIDE_REAL = ["__builtin_elementwise_fma(@, @, -@)", "__builtin_elementwise_fma(@, @, @)"]
VECTOR = ["@ + @", "@ - @", "@ * @", "{0}(@ * @) + @", "-@", "(@).yx", "(@).yy"]
INTEGER_VECTOR = [
    *VECTOR,
    "@ >> (@ & 15)",
    "@ << (@ & 15)",
    *[f"__builtin_elementwise_{f}(@, @)" for f in ["min", "max", "add_sat", "sub_sat"]],
]
TEMPLATES = {
    **dict.fromkeys(INTEGERS, INTEGER),
    "f16": [*REAL, "(@:f16x2).y", "f32(@) * @:f32 + f32(@)"],
    "f32": [*REAL, *WIDE_REAL, "(@:f32x2).y", "__builtin_ldexpf(@, @:i8 * 2)"],
    "f64": [*REAL, *WIDE_REAL, "__builtin_ldexp(@, @:i16 / 16)"],
    "u16x2": INTEGER_VECTOR,
    "i16x2": INTEGER_VECTOR,
    "f16x2": VECTOR,
    "f32x2": [*VECTOR, *WIDE_REAL],
    "bool": [
        *[f"@:{t} {operator} @:{t}" for t in INTEGERS + REALS for operator in COMPARISONS],
        *[f"__builtin_{f}(@:real)" for f in ["isnan", "isinf", "isnormal", "issubnormal"]] * 2,
        *["@ && @", "@ || !@", "@ != @"] * 6,
    ],
}


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.uniform_odds = 0.0

    def leaf(self, kind):
        pick = self.random.choice
        if kind in VECTORS:
            return f"{kind}{{{self.leaf(kind[:-2])}, {self.leaf(kind[:-2])}}}"
        if kind == "bool":
            return f"bool({self.leaf('u32')} & 4)"
        if self.random.random() < 0.15:
            reals, integers = [0.5, -1.0, 4.0, 3.25, 100.0], [1, -1, 5, 64, -17, 1000, 0x12345678]
            return f"{kind}({pick(reals if kind in REALS else integers)})"
        side = "s" if self.random.random() < self.uniform_odds else "v"
        return f"{kind}({side}.{kind + 's' if kind in REALS else 'integer'}[{pick(range(4))}])"

    def expression(self, kind, depth):
        kind = self.random.choice({"int": INTEGERS, "real": REALS}.get(kind, [kind]))
        if depth == 0 or self.random.random() < 0.1:
            return self.leaf(kind)
        if kind in VECTORS and self.random.random() < 0.2:
            halves = (self.expression(kind[:-2], depth - 1) for _ in range(2))
            return f"{kind}{{{', '.join(halves)}}}"
        template = self.random.choice(TEMPLATES[kind]).replace("{0}", kind)
        body = re.sub(r"@(?::(\w+))?", lambda m: self.expression(m[1] or kind, depth - 1), template)
        return f"{kind}({body})"

    def function_body(self):
        self.uniform_odds = self.random.choice([0, 0.25, 0.25, 1])
        kind = self.random.choice(INTEGERS + REALS * 2 + VECTORS)
        return self.expression(kind, self.random.randint(1, 4))


def program(seed, count):
    generator = Generator(seed)
    bodies = [generator.function_body() for _ in range(count)]
    signature = "(const Inputs &v, const Inputs &s)"
    return "\n".join(
        [
            '#include "random_functions.h"',
            *(
                f"template <> BOTH u64 function<{n}>{signature} {{ return result_bits({body}); }}"
                for n, body in enumerate(bodies)
            ),
            "int main() {",
            *(
                f'  compare("{body}", evaluate<{n}>, function<{n}>);'
                for n, body in enumerate(bodies)
            ),
            "  return tally.status();",
            "}",
        ]
    )
