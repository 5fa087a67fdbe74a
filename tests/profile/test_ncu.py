"""Nsight Compute's exports. The fixtures were recorded on an H100; the raw ones keep only the
columns that are read."""

import csv
import io
import re
import xml.etree.ElementTree as ET

from support import ROOT, FolderTest, needs_nvcc, report, waveport

FIXTURES = ROOT / "tests" / "profile" / "fixtures"
RAW = FIXTURES / "similarity.ncu-raw.csv"
DETAILS = FIXTURES / "similarity.ncu-details.csv"
ELAPSED = ".avg.pct_of_peak_sustained_elapsed"

FAULTS = {
    "channel_major": "uncoalesced-access",
    "count_above": None,
    "crossfade": "block-size",
    "fir_filter": "global-accumulation",
    "frame_energy": "slow-reduction",
    "heat_step": "uncoalesced-access",
    "l1_distance": "contended-atomic",
    "majority_vote": "local-array",
    "matrix_products": "uncoalesced-access",
    "mixture_density": "double-precision",
    "negative": "narrow-access",
    "residual_block": "unfused-chain",
    "row_affine": None,
    "similarity": "bank-conflict",
    "symmetrize": None,
}


def rows_of(path):
    return list(csv.reader(io.StringIO(path.read_text())))


def rules(result):
    return [finding["rule"] for finding in result["findings"]]


class NcuTest(FolderTest):
    def table(self, rows, name="profile.csv", **dialect):
        text = io.StringIO()
        csv.writer(text, **dialect).writerows(rows)
        return self.write(name, text.getvalue())

    def edited(self, changes, name="profile.csv"):
        """The raw export, with some metrics set to a value or to (unit, value)."""
        names, units, values = rows_of(RAW)
        for metric, change in changes.items():
            if metric not in names:
                names, units, values = [*names, metric], [*units, ""], [*values, ""]
            column = names.index(metric)
            if isinstance(change, tuple):
                units[column], change = change
            values[column] = change
        return self.table([names, units, values], name)

    def test_names_the_fault_of_each_recording(self):
        for path in sorted(FIXTURES.glob("*.csv")):
            with self.subTest(path.name):
                self.assertEqual(report("profile", path)["next"], FAULTS[path.name.split(".")[0]])

    def test_hopper_features_are_told_apart(self):
        result = report("profile", FIXTURES / "matrix_products.ncu-raw.csv")
        features = {row["kernel"][:7]: row["features"] for row in result["resources"]}
        self.assertEqual(features["nvjet_s"], "no cp.async, TMA, wgmma, clusters")
        self.assertEqual(features["cutlass"], "cp.async, no TMA, no wgmma, no clusters")
        about = {(finding["kernel"][:7], finding["rule"]) for finding in result["findings"]}
        self.assertIn(("wmma_ge", "use-wgmma"), about)
        self.assertNotIn(("cutlass", "bank-conflict"), about)
        self.assertNotIn("nvjet_s", {kernel for kernel, _ in about})

    def test_both_pages_give_the_same_figures(self):
        for path in RAW, DETAILS:
            result = report("profile", path)
            kernel, resources = result["kernels"][0], result["resources"][0]
            self.assertEqual(result["arch"], "sm_90")
            self.assertAlmostEqual(kernel["time_us"], 2393, delta=5)
            self.assertAlmostEqual(kernel["l2_hits"], 98.04, delta=0.01)
            self.assertEqual(kernel["bound"], "shared memory")
            self.assertEqual(kernel["top_stall"], "mio_throttle")
            self.assertEqual((resources["threads"], resources["registers"]), (1024, 43))
            self.assertEqual((resources["possible"], resources["limited_by"]), (50, "registers"))
            self.assertAlmostEqual(resources["shared_bytes"], 8192, delta=5)

    def test_other_ways_of_saving_read_the_same(self):
        for path in RAW, DETAILS:
            text, rows = path.read_text(), rows_of(path)
            swap = str.maketrans(".,", ",.")
            german = [
                [c.translate(swap) if re.fullmatch(r"[\d.,]+", c) else c for c in row]
                for row in rows
            ]
            banner = '==PROF== Connected to process 1\nthe program said "hi, there\n\n'
            variants = [
                self.write("banner.csv", banner + text + '==PROF== Disconnected from "1\n'),
                self.write("windows.csv", "\ufeff" + text.replace("\n", "\r\n")),
                self.write("wide.csv", text.encode("utf-16")),
                self.table(rows, "tabs.tsv", delimiter="\t"),
                self.table(german, "german.csv", delimiter=";"),
            ]
            expected = report("profile", path)
            for variant in variants:
                with self.subTest(page=path.name, variant=variant.name):
                    result = report("profile", variant)
                    for key in "kernels", "resources", "next", "arch":
                        self.assertEqual(result[key], expected[key])

    def test_units_are_scaled(self):
        for duration in ("ns", "1,500,000"), ("usecond", "1,500"), ("second", "0.0015"):
            result = report("profile", self.edited({"gpu__time_duration.sum": duration}))
            self.assertAlmostEqual(result["kernels"][0]["time_us"], 1500)

    def test_unreadable_input_is_named(self):
        cases = [
            (self.edited({"gpu__time_duration.sum": ("week", "2")}, "a.csv"), "unit 'week'"),
            (
                self.edited({"launch__registers_per_thread": "many"}, "b.csv"),
                "b.csv:3: launch__reg",
            ),
            (self.write("c.csv", RAW.read_text()[:-300]), "cut off"),
            (self.write("d.csv", "name,age,town\nAda,36,London\n"), "no kernels' profile"),
            (self.write("e.csv", ""), "no kernels' profile"),
            (self.table(rows_of(RAW)[:2], "f.csv"), "no kernel launch"),
            (self.table(rows_of(RAW)[::2], "g.csv"), "unknown unit ''"),
            (self.write("h.ncu-rep", b"NVR\0"), "ncu --import"),
            (self.folder / "absent.csv", "absent.csv"),
        ]
        for path, message in cases:
            self.assertIn(message, waveport("profile", path, status=2).stderr)

    def test_missing_metrics_are_named(self):
        names, *_ = rows = rows_of(RAW)
        kept = [i for i, name in enumerate(names) if i < 11 or name == "gpu__time_duration.sum"]
        result = report("profile", self.table([[row[i] for i in kept] for row in rows]))
        self.assertEqual(rules(result), ["missing-metrics"])
        self.assertIn("sm__throughput", result["findings"][0]["message"])
        self.assertIsNone(result["kernels"][0]["bound"])
        report("profile", self.table([row[:11] for row in rows]), status=1)

    def test_advice_fits_the_architecture(self):
        matrix = {
            "sm__pipe_tensor_cycles_active" + ELAPSED: "40",
            "smsp__sass_inst_executed_op_utcmma.sum": "0",
        }
        hopper, blackwell = {"use-wgmma", "use-tma"}, {"use-tcgen05", "use-tma"}
        for capability, expected in {
            "8.9": {"use-async-copy"},
            "9.0": hopper | {"use-clusters"},
            "10.0": blackwell | {"use-clusters"},
            "10.3": blackwell | {"use-clusters"},
            "12.0": {"use-async-copy"},
            "7.5": set(),
        }.items():
            result = report("profile", self.edited({"CC": capability, **matrix}))
            self.assertEqual(set(rules(result)) - {"bank-conflict"}, expected, capability)
            mentions_tma = any("TMA" in finding["fix"] for finding in result["findings"])
            self.assertEqual(mentions_tma, float(capability) >= 9)

    @needs_nvcc
    def test_a_fault_is_put_on_its_line(self):
        source = self.write(
            "scores.cu",
            """__global__ void scores(const float *q, const float *k, float *out) {
              __shared__ float tile[32][32];
              tile[threadIdx.y][threadIdx.x] = k[threadIdx.y * 32 + threadIdx.x];
              __syncthreads();
              float sum = 0;
              for (int d = 0; d < 32; d++) sum += q[d] * tile[threadIdx.x][d];
              out[threadIdx.y * 32 + threadIdx.x] = sum;
            }
            void launch(float *x) { scores<<<4096, dim3(32, 32)>>>(x, x, x); }""",
        )
        result = report("profile", RAW, "--source", source)
        lines = {finding["rule"]: finding["line"] for finding in result["findings"]}
        self.assertEqual((lines["bank-conflict"], lines["use-tma"]), (6, 1))
        self.assertIn("scores.cu:6", result["summary"][-1])

    def test_two_profiles_are_compared(self):
        fixed = self.edited(
            {"gpu__time_duration.sum": ("us", "478.6"), "memory_l1_wavefronts_shared": "104857600"}
        )
        for arguments in (RAW, fixed), ("--baseline", RAW, fixed):
            result = report("profile", *arguments)
            self.assertAlmostEqual(result["comparison"][0]["speedup"], 5, delta=0.01)
            changes = {change["metric"]: change["after"] for change in result["changes"]}
            self.assertEqual(changes["bank conflicts %"], 0)
            self.assertNotIn("bank-conflict", rules(result))

    def test_roofline_has_the_devices_roofs_and_escapes_names(self):
        path = self.edited({"device__attribute_display_name": "<b>&GPU"})
        svg = self.folder / "roofline.svg"
        page = waveport("profile", path, "--roofline", svg, "--format", "html").stdout
        labels = [element.text for element in ET.parse(svg).iter() if element.text]
        for label in "Roofline of <b>&GPU", "DRAM 3.35 TB/s", "FP32 67.4 TFLOP/s", "scores":
            self.assertIn(label, labels)
        self.assertIn("<svg", page)
        self.assertNotIn("<b>&GPU", page)

    def test_runs_the_profiler_on_a_program(self):
        script = f'#!/bin/sh\nwhile [ "$1" != --log-file ]; do shift; done\n/bin/cp "{RAW}" "$2"\n'
        self.write("bin/ncu", script + 'shift 2\nexec "$@"\n').chmod(0o755)
        tools = {"PATH": str(self.folder / "bin")}
        result = waveport("profile", "--", "/bin/echo", "a b", env=tools)
        self.assertIn("[bank-conflict]", result.stdout)
        self.assertIn("a b\n", result.stderr)
        failed = waveport("profile", "--", "/bin/false", env=tools, status=2)
        self.assertIn("ncu ended with status 1", failed.stderr)
        bare = waveport("profile", "--", "/bin/true", env={"PATH": "/nowhere"}, status=2)
        self.assertIn("no profiler", bare.stderr)
