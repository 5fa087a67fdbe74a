"""Timelines, in databases that the tests write with Nsight Systems' tables and columns."""

import sqlite3
from contextlib import closing

from support import ROOT, FolderTest, report, waveport

SCHEMA = """
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
CREATE TABLE TARGET_INFO_GPU (id, name, smCount, computeMajor, computeMinor);
INSERT INTO TARGET_INFO_GPU VALUES (0, 'NVIDIA H100', 132, 9, 0);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, streamId, demangledName, registersPerThread,
  gridX, gridY DEFAULT 1, gridZ DEFAULT 1, blockX, blockY DEFAULT 1, blockZ DEFAULT 1,
  deviceId DEFAULT 0, staticSharedMemory DEFAULT 0, dynamicSharedMemory DEFAULT 0);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, deviceId, streamId, srcKind, dstKind);
"""


class TimelineTest(FolderTest):
    def trace(self, kernels, copies=(), registers=64, threads=256):
        """Kernels are (name, start, end) and copies are (start, end), in microseconds."""
        path = self.folder / "trace.sqlite"
        path.unlink(missing_ok=True)
        names = sorted({name for name, *_ in kernels})
        with closing(sqlite3.connect(path)) as database, database:
            database.executescript(SCHEMA)
            database.executemany("INSERT INTO StringIds VALUES (?, ?)", enumerate(names))
            database.executemany(
                "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL (start, end, streamId, demangledName,"
                " registersPerThread, gridX, blockX) VALUES (?, ?, 7, ?, ?, 4096, ?)",
                [(a * 1000, b * 1000, names.index(n), registers, threads) for n, a, b in kernels],
            )
            database.executemany(
                "INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (?, ?, 0, 8, 0, 2)",
                [(start * 1000, end * 1000) for start, end in copies],
            )
        return path

    def test_launch_gaps(self):
        result = report("profile", self.trace([("step", 10 * i, 10 * i + 2) for i in range(100)]))
        self.assertEqual(result["next"], "tiny-launches")
        times = {row["activity"]: row["time_ms"] for row in result["timeline"]}
        self.assertAlmostEqual(times["kernels"], 0.2)
        self.assertAlmostEqual(times["launch gaps"], 0.792)
        self.assertEqual((result["kernels"][0]["launches"], result["arch"]), (100, "sm_90"))

    def test_copies_count_only_where_no_kernel_covers_them(self):
        copies = [(2000 * i, 2000 * i + 1000) for i in range(8)]
        serial = [("work", end, end + 1000) for _, end in copies]
        result = report("profile", self.trace(serial, copies))
        self.assertEqual(result["next"], "serial-copies")
        self.assertIn("50%", result["findings"][0]["message"])
        self.assertIn("pageable", result["findings"][0]["message"])
        overlapped = [("work", start, start + 2000) for start, _ in copies]
        self.assertIsNone(report("profile", self.trace(overlapped, copies))["next"])

    def test_waiting_for_the_host(self):
        result = report("profile", self.trace([("first", 0, 500), ("second", 9000, 9500)]))
        self.assertEqual(result["next"], "host-gaps")
        self.assertIn("8.5 ms, before second", result["findings"][0]["message"])

    def test_a_chain_of_light_kernels_could_be_fused(self):
        names = ["void ops::scale<float>(float *)", "add(float *)", "rectify(float *)"] * 4
        kernels = [(name, 101 * i, 101 * i + 100) for i, name in enumerate(names)]
        result = report("profile", self.trace(kernels, registers=16))
        self.assertEqual(result["next"], "unfused-chain")
        self.assertIn("scale, add, rectify run", result["findings"][0]["message"])
        self.assertIsNone(report("profile", self.trace(kernels, registers=64))["next"])

    def test_a_timeline_and_counters_are_joined(self):
        counters = ROOT / "tests" / "profile" / "fixtures" / "majority_vote.ncu-raw.csv"
        kernels = [("vote(const int *, int *)", 520 * i, 520 * i + 515) for i in range(5)]
        result = report("profile", self.trace(kernels), counters)
        self.assertEqual([row["launches"] for row in result["kernels"]], [5])
        self.assertEqual(result["next"], "local-array")

    def test_bad_databases_are_named(self):
        empty = waveport("profile", self.trace([]), status=2)
        self.assertIn("CUPTI_ACTIVITY_KIND_KERNEL", empty.stderr)
        cut = self.write("cut.sqlite", self.trace([("a", 0, 1)]).read_bytes()[:5000])
        self.assertIn("malformed", waveport("profile", cut, status=2).stderr)
