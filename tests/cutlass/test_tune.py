"""The parameters that `tune` finds in a CUTLASS GEMM."""

from cutlass.checkout import CUTLASS, needs_cutlass
from support import ROOT, FolderTest, report

HOPPER = ROOT / "bench/cutlass_gemm.cu"


def parameters(path, *options):
    rows = report("tune", "--cutlass", CUTLASS, path, "--list", *options)["parameters"]
    return {row["name"]: (row["original"], row["values"]) for row in rows}


@needs_cutlass
class Parameters(FolderTest):
    def test_builder(self):
        found = parameters(HOPPER)
        self.assertEqual(found["TILE_K"], ("64", "32,64,128"))
        self.assertEqual(found["CLUSTER_M"], ("1", "1,2"))
        self.assertEqual(found["STAGES"], ("0", "0,3,4"))
        self.assertIn("Pingpong", found["SCHEDULE"][1])
        self.assertEqual(found["EPILOGUE"][0], "TmaWarpSpecializedCooperative")

    def test_only_named_parameters_vary(self):
        found = parameters(HOPPER, "-p", "TILE_N=128,192")
        varying = {name: values for name, (_, values) in found.items() if "," in values}
        self.assertEqual(varying, {"TILE_N": "128,192"})

    def test_device_operator(self):
        found = parameters(ROOT / "tests/cutlass/gemms/f16_relu.cu")
        originals = [found[name][0] for name in ("TILE_N", "WARP_M", "STAGES")]
        self.assertEqual(originals, ["256", "64", "3"])
