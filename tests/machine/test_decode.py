"""The decoder against llvm-mc, on seeded random encodings of every opcode number.

Each encoding that LLVM disassembles must give the same mnemonic, size, operands and modifiers, and
the machine must be able to translate all but a known few.
"""

import json
import random
import re
import struct
import unittest

from support import WAVEPORT, run

DESCRIBE = WAVEPORT.parent / "tests/machine/describe_instructions"
SGPR, VGPR, CONSTANT = 1, 2, 3
PARTS = ["DWORD", "BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1"]
HALF1 = PARTS.index("WORD_1")
SCALARS = {"vcc": (106, 2), "exec": (126, 2), "vcc_lo": (106, 1), "exec_lo": (126, 1)}
FLOATS = {2: "e", 4: "f", 8: "d"}
# What docs/virtual-gpu.md lists as not implemented.
UNSUPPORTED = re.compile(
    r"t?buffer_\w+_format|ds_gws|ds_append|ds_consume|s_scratch|s_cbranch_(._fork|join)|s_rfe|"
    r"s_setvskip|s_setkill|s_sendmsghalt|v_screen_partition|v_mqsad_u32"
)


class Fields:
    """Random field values. Most are often 0, because LLVM rejects stray bits in unused fields."""

    def __init__(self):
        self.random = random.Random(942)

    def some(self, bits, at, odds=0.3):
        return self.random.getrandbits(bits) << at if self.random.random() < odds else 0

    def register(self, at, odds=1.0, step=4):
        return self.random.randrange(0, 96, step) << at if self.random.random() < odds else 0

    def scalar(self, at, literal=True):
        choices = [self.register(0), 106, 126, self.random.randint(128, 208)]
        return self.random.choice([*choices, self.random.randint(240, 247), *[255] * literal]) << at

    def vector(self, at):
        return (256 + self.register(0, step=2)) << at

    def source(self, at, literal=False, odds=1.0):
        if self.random.random() >= odds:
            return 0
        return self.vector(at) if self.random.random() < 0.7 else self.scalar(at, literal)

    def word(self):
        """A literal, which is a harmless s_nop where the instruction takes none."""
        return (0xBF800000 | self.random.getrandbits(14)) << 32

    def short_source(self, compares=False):
        """The first source of a one-word vector encoding, and the word that may follow."""
        kind = self.random.randrange(3)
        if kind == 0:
            return self.source(0, literal=True) | self.word()
        if kind == 1:
            sdwa = 249 | self.register(32) | self.random.randrange(7) << 48 | self.some(3, 51)
            if self.random.random() < 0.7:
                sdwa |= self.random.randrange(7) << 56 | self.some(3, 59) | self.some(1, 63)
            if compares:
                return sdwa | self.random.choice([0, self.register(40) | 1 << 47])
            sdwa |= self.random.randrange(7) << 40 | self.random.randrange(3) << 43
            return sdwa | self.some(3, 45) | self.some(1, 55)
        rows = self.random.choice([0x100, 0x110, 0x120, 0x150]) + self.random.randint(1, 15)
        waves = self.random.choice([0x130, 0x134, 0x138, 0x13C, 0x140, 0x141, 0x142, 0x143])
        control = self.random.choice([self.random.getrandbits(8), rows, waves])
        return 250 | self.register(32) | control << 40 | self.some(5, 51) | self.some(8, 56, 1)

    def long_sources(self):
        sources = self.source(32) | self.source(41, odds=0.8) | self.source(50, odds=0.6)
        return sources | self.register(0, step=2)


def encodings():
    f = Fields()
    formats = [  # leading bits, the opcode's place, the opcodes, the other fields
        (0x80000000, 23, 96, lambda: f.register(16) | f.scalar(8) | f.scalar(0) | f.word()),
        (0xB0000000, 23, 29, lambda: f.register(16, 0.7) | f.some(16, 0, 1) | f.word()),
        (0xBE800000, 8, 64, lambda: f.register(16, 0.7) | f.scalar(0) | f.word()),
        (0xBF000000, 16, 32, lambda: f.scalar(8) | f.scalar(0) | f.word()),
        (0xBF800000, 16, 32, lambda: f.some(16, 0, 0.5)),
        (0x00000000, 25, 62, lambda: f.register(17) | f.register(9) | f.short_source()),
        (0x7E000000, 9, 84, lambda: f.register(17) | f.short_source()),
        # The FP8 conversions have no SDWA field but the source's part.
        (0x7E000000 | 84 << 9, 9, 4, lambda: f.register(17) | f.random.choice(
            [f.source(0) | f.word(), 249 | 6 << 40 | f.random.randrange(6) << 48])),
        (0x7C000000, 17, 256, lambda: f.register(9) | f.short_source(compares=True)),
        (0xD0000000, 16, 704, lambda: f.long_sources() | f.some(3, 8) | f.some(4, 11)
            | f.some(1, 15) | f.some(2, 59, 0.2) | f.some(3, 61)),
        (0xD3800000, 16, 62, lambda: f.long_sources() | f.some(3, 8) | f.some(3, 11)
            | f.some(1, 14, 0.8) | f.some(1, 15) | f.some(2, 59, 0.8) | f.some(3, 61)),
        (0xD3800000 + (62 << 16), 16, 66, lambda: f.register(0) | f.vector(32) | f.vector(41)
            | f.random.choice([f.vector(50), 128 << 50, 242 << 50]) | f.some(8, 8) | f.some(5, 59)),
        (0xD3D84000, 16, 2, lambda: f.register(0) | f.source(32) | 3 << 59),
        (0xC0000000, 18, 192, lambda: f.register(6, 0.8, 16) | f.register(0) >> 1 | f.some(1, 14)
            | f.some(2, 16, 0.8) | f.register(32) | f.register(57) | f.some(14, 39)),
        (0xD8000000, 17, 256, lambda: f.some(16, 0, 0.7) | f.some(1, 25) | f.register(32, 0.8)
            | f.register(40, 0.6) | f.register(48, 0.4) | f.register(56, 0.6)),
        *[(0xDC000000 | segment << 14, 18, 112, lambda: f.some(12, 0) | f.some(2, 12)
            | f.some(2, 16) | f.some(1, 25) | f.register(32) | f.register(40, 0.4) | f.some(1, 55)
            | f.register(56, 0.5) | f.random.choice([0, 0, f.register(48), 0x7F << 48]))
            for segment in range(3)],
        (0xD2890000, 16, 2, lambda: f.register(0) | f.source(32) | f.scalar(41, literal=False)),
        (0xE0000000, 18, 112, lambda: f.some(12, 0) | f.some(2, 12) | f.some(2, 14) | f.some(1, 16)
            | f.register(32) | f.register(40) | f.register(46) | f.some(1, 55)
            | f.scalar(56, literal=False)),
        (0xE8000000, 15, 16, lambda: f.register(40) | f.register(46)),
    ]  # fmt: skip
    for prefix, at, opcodes, fields in formats:
        for opcode in range(opcodes):
            yield prefix + (opcode << at)
            yield from (prefix + (opcode << at) | fields() for _ in range(48))


def first_lines(words, *options):
    """The line that llvm-mc prints for the instruction that each word starts with, or ""."""
    marker = "[0x55,0x55,0x80,0xbf]\n"
    text = "".join(f"{list(struct.pack('<Q', word))}\n{marker}" for word in words)
    argv = ["llvm-mc-22", "-triple=amdgcn", "-mcpu=gfx942", "--disassemble", *options]
    listings = re.split(r"\s*s_nop 0x5555.*\n", run(*argv, input=text, status=None).stdout)[:-1]
    return zip(words, (listing.strip().split("\n")[0] for listing in listings), strict=True)


def is_well_formed(text):
    """LLVM also prints operands that the manual rules out. Rare registers are left out too."""
    name, _, operands = text.partition(" ")
    offset = re.match(r"flat_.* offset:(\d+)", text)
    return not (
        name in ("", "v_pk_fmac_f16_sdwa")
        or re.search(r"/\*|ttmp|xnack|flat_scratch|m0|null|_hi\b(?!:)", operands)
        or re.match(r"v_(cndmask|addc|subb)\w+ .*, v\[\d+:\d+\]", text)
        or (offset and int(offset[1]) > 4095)
    )


def disassemble(words):
    """The words that LLVM would itself assemble, each with its text and size."""
    # Asked to encode a malformed instruction, llvm-mc can crash.
    words = [word for word, text in first_lines(words) if is_well_formed(text)]
    for word, line in first_lines(words, "--show-encoding"):
        text, encoding = re.match(r"(.*?)\s*; encoding: \[(.*)\]", line).groups()
        encoding = bytes(int(byte, 16) for byte in encoding.split(","))
        if struct.pack("<Q", word).startswith(encoding):
            yield word, text, len(encoding)


def parse_operand(text, ours):
    """The fields that LLVM's text gives an operand. `ours` says how wide a constant is."""
    fields = {}
    for name, pattern in [
        ("neg", r"neg\((.*)\)|-([|a-z].*)"),
        ("abs", r"\|(.*)\|"),
        ("sext", r"sext\((.*)\)"),
    ]:
        if match := re.fullmatch(pattern, text):
            fields[name], text = 1, match[match.lastindex]
    if text in SCALARS:
        return fields | {"file": SGPR, "index": SCALARS[text][0], "count": SCALARS[text][1]}
    if match := re.fullmatch(r"([sva])\[?(\d+):?(\d*)\]?", text):
        first, last = int(match[2]), int(match[3] or match[2])
        file, index = SGPR if match[1] == "s" else VGPR, first + 256 * (match[1] == "a")
        return fields | {"file": file, "index": index, "count": last - first + 1}
    size, value = ours["bytes"], ours["value"]
    if "." in text:
        # LLVM's text does not say whether a 32-bit operand is one float or two halves.
        patterns = [int.from_bytes(struct.pack(c, float(text)), "little") for c in FLOATS.values()]
        same = value == patterns[2] if size == 8 else value in patterns[:2]
    else:
        number = int(text, 0)
        same = (value - number) % 2 ** min(8 * size, 32) == 0 or value == number << 32
    return fields | {"file": CONSTANT, "value": value if same else text}


def in_assembly_order(ours):
    name, dst, src = ours["name"], ours["dst"], ours["src"]
    address, data, data2, base, offset = src
    if name.startswith("ds_"):
        order = [dst, address, *([data2, data] if "cmpst" in name else [data, data2])]
    elif re.match(r"(flat|global|scratch|buffer|s_buffer|s_load|s_store|s_atomic)_", name):
        data = data | {"count": data["count"] + data2["count"]}
        if name.startswith(("buffer_", "s_")):
            order = [data if data["file"] else dst, address, base, offset]
        else:
            order = [dst, address, data, base]
    elif name == "v_pk_mov_b32":
        pairs = [s | {"index": s["index"] & ~1, "count": 2} for s in src[:2]]
        order = [dst, *(pair if pair["file"] != CONSTANT else None for pair in pairs)]
    elif re.match(r"v_(pk_)?f?mac|v_dot\dc|v_cvt_pkaccum|s_set_gpr_idx_on", name):
        order = [dst, *src[:2]]
    elif re.match(r"v_swap|s_cmov|s_bitset|s_addk|s_mulk", name):
        order = [dst, src[0]]
    else:
        order = [dst, ours["mask_dst"], *src[:3]]
    return [operand for operand in order if operand is None or operand["file"]]


def dpp_sources(modifiers):
    """Each lane's source, from the words that LLVM prints for a DPP control."""
    moves = {
        "quad_perm": lambda i, n: i & ~3 | n[i % 4],
        "row_shl": lambda i, n: i + n if i % 16 + n < 16 else -1,
        "row_shr": lambda i, n: i - n if i % 16 >= n else -1,
        "row_ror": lambda i, n: i & ~15 | (i - n) % 16,
        "row_newbcast": lambda i, n: i & ~15 | n,
        "wave_shl": lambda i, n: i + n if i < 63 else -1,
        "wave_shr": lambda i, n: i - n,
        "wave_rol": lambda i, n: (i + n) % 64,
        "wave_ror": lambda i, n: (i - n) % 64,
        "row_mirror": lambda i, _: i & ~15 | 15 - i % 16,
        "row_half_mirror": lambda i, _: i & ~7 | 7 - i % 8,
        "row_bcast": lambda i, n: (i & ~n) - 1,
    }
    return [moves[key](i, modifiers[key]) for key in moves.keys() & modifiers for i in range(64)]


def split(text):
    mnemonic, _, rest = text.partition(" ")
    rest = re.sub(r"(hwreg|sendmsg|gpr_idx|offset:swizzle)\(.*?\)|format:\S*", r"\1", rest)
    operands, modifiers = [], {}
    for word in rest.replace(", ", " ").split():
        if match := re.fullmatch(r"([a-z_0-9]+):(.*)", word):
            value = match[2]
            is_number = re.fullmatch(r"-?(0x\w+|\d+)", value)
            modifiers[match[1]] = (
                json.loads(value) if value[0] == "[" else int(value, 0) if is_number else value
            )
        elif re.fullmatch(r"clamp|sc[01]|nt|glc|lds|gds|idxen|offen|row_\w*mirror", word):
            modifiers[word] = 1
        elif word not in ("off", "hwreg", "sendmsg", "gpr_idx"):
            operands.append(word)
    return mnemonic, operands, modifiers


def operand_modifiers(name, modifiers, count):
    """The fields that LLVM prints after the operands, for the destination and for each source."""
    dst, sources = {}, [{} for _ in range(count)]
    if "dst_sel" in modifiers and modifiers["dst_sel"] != "DWORD":
        dst["part"] = PARTS.index(modifiers["dst_sel"])
    packed = name.startswith("v_pk_") and name not in ("v_pk_mov_b32", "v_pk_fmac_f16")
    for i, source in enumerate(sources[:3]):

        def bit(key, default=0, i=i):
            return modifiers.get(key, [default] * 3)[i]

        if f"src{i}_sel" in modifiers:
            source["part"] = PARTS.index(modifiers[f"src{i}_sel"])
        if packed:
            source["part"] = HALF1 - 1 + bit("op_sel")
            source["part_high"] = HALF1 - 1 + bit("op_sel_hi", 1)
        elif "_mix" in name:
            source["bytes"] = 2 if bit("op_sel_hi") else 4
        if "neg_lo" in modifiers or "neg_hi" in modifiers:
            source["neg"], source["neg_high"] = bit("neg_lo"), bit("neg_hi")
    return dst, sources


def instruction_fields(name, modifiers):
    fields = {key: modifiers.get(key, 0) for key in ["clamp", "idxen", "offen", "cbsz", "abid"]}
    fields["omod"] = 3 if "div" in modifiers else modifiers.get("mul", 0) // 2
    fields["dpp_sources"] = dpp_sources(modifiers)
    fields |= {k: modifiers[k] for k in ["row_mask", "bank_mask", "blgp", "lds"] if k in modifiers}
    fields["bound_ctrl"] = modifiers.get("bound_ctrl", 0)
    if modifiers.get("dst_sel", "DWORD") != "DWORD":
        fields["rest"] = ["PAD", "SEXT", "PRESERVE"].index(modifiers["dst_unused"][7:])
    if match := re.match(r"ds_\w+?2(st64)?_(rtn_)?b(32|64)$", name.replace("condxchg32", "")):
        unit = int(match[3]) // 8 * (64 if match[1] else 1)
        fields["offset"], fields["offset2"] = (
            unit * modifiers.get(f"offset{i}", 0) for i in (0, 1)
        )
    elif isinstance(modifiers.get("offset"), int):
        fields["offset"] = modifiers["offset"]
    if re.match(r"(flat|global|scratch|buffer)_(?!atomic)", name):
        fields["scope"] = modifiers.get("sc0", 0) + 2 * modifiers.get("sc1", 0)
    return fields


def differences(text, size, ours):
    mnemonic, operands, modifiers = split(text)
    name = re.sub(r"_(e32|e64|sdwa|dpp)$", "", mnemonic)
    if ours is None:
        return ["not decoded"]
    checks = [(ours, {"name": name})]
    if not ours["translates"] and not UNSUPPORTED.match(name) and not ours["clamp"]:
        return ["not translated"]
    if ours["has_operands"]:
        checks.append((ours, {"size": size}))
        if re.match(r"s_\w+k(_..)?_i32", name):
            operands[1] = str((int(operands[1], 0) ^ 0x8000) - 0x8000)
        order = in_assembly_order(ours)
        if len(operands) == len(order) + 1 and name.startswith("s_"):
            checks.append(
                ({"offset": ours["offset"] % 2**16}, {"offset": int(operands.pop(), 0) % 2**16})
            )
        if len(operands) != len(order):
            return [f"has {len(order)} operands"]
        pairs = [(o, t) for o, t in zip(order, operands, strict=True) if o]
        checks += [(operand, parse_operand(word, operand)) for operand, word in pairs]
        dst, sources = operand_modifiers(name, modifiers, sum(s["file"] > 0 for s in ours["src"]))
        checks += [(ours["dst"], dst), *zip(ours["src"], sources, strict=False)]
        for i, high in enumerate(modifiers.get("op_sel", [])):
            operand = ours["dst"] if not ours["src"][i]["file"] else ours["src"][i]
            if operand["bytes"] == 2 and not name.startswith(("v_pk_", "v_cvt_pk_")):
                checks.append(({"high": operand["part"] == HALF1}, {"high": bool(high)}))
        checks.append((ours, instruction_fields(name, modifiers)))
    return [
        f"{key} is {actual[key]}, not {value}"
        for actual, expected in checks
        for key, value in expected.items()
        if actual[key] != value
    ]


class DecodeTest(unittest.TestCase):
    def describe(self, words):
        output = run(DESCRIBE, input="".join(f"{word:x}\n" for word in words)).stdout
        return [json.loads(line) for line in output.splitlines()]

    def test_agrees_with_llvm(self):
        known = list(disassemble(list(encodings())))
        described = self.describe(word for word, _, _ in known)
        wrong = {}
        for (word, text, size), ours in zip(known, described, strict=True):
            if found := differences(text, size, ours):
                wrong.setdefault(text.split()[0], f"{word:016x} {text}: {found}")
        self.assertFalse(wrong, "\n" + "\n".join(wrong.values()))
        self.assertGreater(len(known), 20000)
        self.assertGreater(len({ours["name"] for ours in described if ours}), 1140)

    def test_survives_any_bits(self):
        generator = random.Random(1)
        described = self.describe(generator.getrandbits(64) for _ in range(30000))
        self.assertEqual(len(described), 30000)
        self.assertIn(None, described)
