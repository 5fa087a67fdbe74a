"""`cutlass layout`: the algebra against CuTe's own headers, drawings, banks and bad input."""

import shutil
import unittest
from xml.etree import ElementTree

from cutlass.checkout import needs_cutlass
from support import FolderTest, needs_nvcc, report, slow, waveport

from cutlass import cute_oracle


def layout(*argv, **options):
    return report("cutlass", "layout", *argv, **options)


@needs_nvcc
@needs_cutlass
@unittest.skipUnless(shutil.which("clang++-22"), "clang++-22 is not installed")
class AgainstCute(FolderTest):
    def ask_cute(self, texts):
        return cute_oracle.values(cute_oracle.compile_errors(texts, self.folder), len(texts))

    def compare(self, seed, count):
        maker = cute_oracle.Maker(seed)
        texts = [maker.expression() for _ in range(count)]
        expected = self.ask_cute(texts)
        got = [value or cute_oracle.REFUSED for value in layout(*texts, status=1)["results"]]
        for text, ours, theirs in zip(texts, got, expected, strict=True):
            # The compiler reports a static_assert once, so a second case that trips it may slip by.
            if ours != theirs:
                self.assertEqual([ours], self.ask_cute([text]), text)
        self.assertLess(expected.count(cute_oracle.REFUSED), count / 3)

    def test_random_expressions(self):
        self.compare(0, 150)

    @slow
    def test_thousands_of_random_expressions(self):
        for seed in range(1, 6):
            with self.subTest(seed=seed):
                self.compare(seed, 500)


class Notation(FolderTest):
    def test_values(self):
        for text, value in {
            "composition((6,2):(8,2), (4,3):(3,1))": "((2,2),3):((24,2),8)",
            "(6,2):(8,2) o (4,3):(3,1)": "((2,2),3):((24,2),8)",
            "coalesce((_2,(_1,_6)):(_1,(_6,_2)))": "_12:_1",
            "coalesce((2,(1,6)):(1,(6,2)), (1,1))": "(2,6):(1,2)",
            "complement(4:2, 24)": "(2,3):(1,8)",
            "zipped_divide((8,8):(8,1), <2:1, 4>)": "((2,4),(4,2)):((8,1),(16,4))",
            "make_layout(make_shape(2, 3), LayoutRight{})": "(2,3):(3,1)",
            "make_ordered_layout((2,3,4), (2,0,1))": "(2,3,4):(12,1,3)",
            "group<0,2>((2,3,4):(1,2,6))": "((2,3),4):((1,2),6)",
            "select<2,0>((2,3,4):(1,2,6))": "(4,2):(6,1)",
            "size<1>((2,(3,4)):(1,(2,6)))": "12",
            "(4,8):(8,1)(2,3)": "19",
            "(4,8):(8,1)(_,3)": "(4):(8)",
            "(Sw<3,3,3> o 0 o (8,64):(64,1))(1,0)": "72",
            "(Sw<3,4,3> o smem_ptr[16b](unset) o (8,64):(64,1))(1,0)": "72",
        }.items():
            with self.subTest(text):
                self.assertEqual(layout(text)["results"], [value])

    def test_refusal_names_the_condition(self):
        (finding,) = layout("composition((6,2):(8,2), 4:2)", status=1)["findings"]
        self.assertIn("Shape Divisibility", finding["message"])

    def test_malformed_text(self):
        for text, cause in {
            "(2,3):(1)": "nest alike",
            "(2,3": "expected ',' or ')' at the end",
            "frob(2:1)": "'frob' is not a function",
            "coalesce()": "too few",
            "complement((2,3))": "must be a layout",
            "0:1": "1 or more",
            "(9999999999,9999999999):(1,1)": "past the limit",
            "(" * 5000: "less nesting",
            "2:1 \xff": "expected the end",
        }.items():
            with self.subTest(text[:40]):
                self.assertIn(cause, waveport("cutlass", "layout", text, status=2).stderr)


class Drawing(FolderTest):
    def test_offsets(self):
        self.assertIn("   1 |  3 |  4 |  5 |", waveport("cutlass", "layout", "(2,3):(3,1)").stdout)

    def test_partition_as_text_and_svg(self):
        path = self.folder / "tv.svg"
        argv = ["(4,2):(1,4)", "--tv", "(4,2):(2,1)", "--svg", path]
        self.assertIn("   1 | T0V1 | T2V1 |", waveport("cutlass", "layout", *argv).stdout)
        self.assertIn("T3V1", [node.text for node in ElementTree.parse(path).iter()])

    def test_partition_outside_the_tile(self):
        result = waveport("cutlass", "layout", "(2,2):(1,2)", "--tv", "(4,2):(2,1)", status=2)
        self.assertIn("outside the tile", result.stderr)


class Banks(FolderTest):
    def worst(self, *argv):
        return {(r["lanes_go"], r["arch"]): r["worst_way"] for r in layout(*argv)["banks"]}

    def test_padding_removes_conflicts_on_both_vendors(self):
        plain = self.worst("(64,32):(32,1)")
        for arch in ("sm_90", "gfx942"):
            self.assertEqual((plain["down columns", arch], plain["along rows", arch]), (32, 1))
        self.assertEqual(set(self.worst("(64,32):(33,1)").values()), {1})

    def test_swizzle_frees_vector_reads(self):
        for text, way in (("(64,64):(64,1)", 8), ("Sw<3,3,3> o (64,64):(64,1)", 1)):
            found = self.worst(text, "--bytes", 2, "--vector", 8)
            self.assertEqual(found["down columns", "sm_90"], way)

    def test_partition_takes_the_widest_vector(self):
        rows = layout("(32,4):(4,1)", "--tv", "(32,4):(1,32)")["banks"]
        self.assertEqual((rows[0]["bytes"], rows[0]["passes"], rows[0]["conflicts"]), (16, 4, 0))
