"""AMD's exports. The tests write them with rocprofv3's headings and made-up figures."""

from support import FolderTest, report, waveport

AGENTS = """"Node_Id","Agent_Type","Cu_Count","Max_Engine_Clk_Fcompute","Name","Product_Name"
0,"CPU",96,0,"AMD EPYC","AMD EPYC"
1,"GPU",304,2000,"gfx942","AMD Instinct MI300X"
"""
COUNTERS = (
    '"Correlation_Id","Dispatch_Id","Agent_Id","Queue_Id","Process_Id","Grid_Size","Kernel_Name",'
    '"Workgroup_Size","LDS_Block_Size","Scratch_Size","VGPR_Count","Accum_VGPR_Count",'
    '"SGPR_Count","Counter_Name","Counter_Value","Start_Timestamp","End_Timestamp"\n'
)
TRACE = (
    '"Kind","Agent_Id","Queue_Id","Kernel_Name","Start_Timestamp","End_Timestamp",'
    '"Private_Segment_Size","Group_Segment_Size","Workgroup_Size_X","Workgroup_Size_Y",'
    '"Workgroup_Size_Z","Grid_Size_X","Grid_Size_Y","Grid_Size_Z"\n'
)
EPOCH = 1_790_000_000_000_000_000
UNIT_CYCLES = 304 * 2_000_000  # In a millisecond.


class RocprofTest(FolderTest):
    def counters(self, values, name="7", threads=256, lds=0, scratch=0, registers=32):
        """A launch of one millisecond."""
        self.write(f"{name}_agent_info.csv", AGENTS)
        launch = f'1,1,"Agent 1",1,7,16777216,"_Z4tilePf.kd",{threads},{lds},{scratch},{registers}'
        rows = [f'{launch},0,32,"{c}",{v},{EPOCH},{EPOCH + 10**6}\n' for c, v in values]
        return self.write(f"{name}_counter_collection.csv", COUNTERS + "".join(rows))

    def test_bank_conflicts_with_a_row_for_each_instance(self):
        halves = [("SQ_LDS_IDX_ACTIVE", 0.45 * UNIT_CYCLES)] * 2
        values = [*halves, ("SQ_LDS_BANK_CONFLICT", 0.72 * UNIT_CYCLES), ("VALUBusy", 9)]
        result = report("profile", self.counters(values, lds=16384))
        self.assertEqual((result["arch"], result["next"]), ("gfx942", "bank-conflict"))
        self.assertIn("tile loses 80%", result["findings"][0]["message"])
        kernel, resources = result["kernels"][0], result["resources"][0]
        self.assertEqual((kernel["launches"], kernel["bound"]), (1, "shared memory"))
        self.assertAlmostEqual(kernel["time_us"], 1000, places=2)
        self.assertEqual((resources["blocks"], resources["possible"]), (65536, 50))

    def test_passes_in_a_folder_are_joined(self):
        self.counters([("FETCH_SIZE", 2_000_000), ("VALUBusy", 5)], "pmc_1/7")
        self.counters(
            [("WRITE_SIZE", 2_000_000), ("TCC_HIT_sum", 1), ("TCC_MISS_sum", 3)], "pmc_2/8"
        )
        result = report("profile", self.folder)
        (kernel,) = result["kernels"]
        self.assertEqual((kernel["launches"], kernel["l2_hits"]), (1, 25))
        self.assertAlmostEqual(kernel["dram"], 100 * 4.096e12 / 5.3e12, places=2)
        self.assertEqual((kernel["bound"], result["next"]), ("DRAM bandwidth", None))

    def test_waves_scratch_and_mfma(self):
        idle = [("VALUBusy", 10), ("FETCH_SIZE", 100_000)]
        flops = [("SQ_INSTS_VALU_FMA_F32", 1e8), ("MfmaUtil", 0), ("VALUBusy", 80), idle[1]]
        strided = [("TCP_TOTAL_CACHE_ACCESSES_sum", 6400), ("TA_TOTAL_WAVEFRONTS_sum", 100)]
        for rule, values, launch in [
            ("block-size", idle, {"threads": 32}),
            ("local-array", idle, {"scratch": 256}),
            ("low-occupancy", idle, {"registers": 256}),
            ("uncoalesced-access", idle + strided, {}),
            ("use-mfma", flops, {"lds": 8192}),
            ("feed-mfma", [*idle, ("MfmaUtil", 20)], {}),
        ]:
            self.assertEqual(report("profile", self.counters(values, **launch))["next"], rule)

    def test_kernel_trace(self):
        starts = [EPOCH + 9000 * i for i in range(50)]
        rows = [
            f'"KERNEL_DISPATCH",1,1,"a(int)",{t},{t + 3001},0,0,16,16,1,64,64,1\n' for t in starts
        ]
        result = report("profile", self.write("kernel_trace.csv", TRACE + "".join(rows)))
        self.assertEqual(result["next"], "tiny-launches")
        self.assertAlmostEqual(result["kernels"][0]["time_us"], 3.001, places=3)
        self.assertEqual(result["resources"][0]["blocks"], 16)

    def test_statistics_and_one_row_for_each_launch(self):
        statistics = '"Name","Calls","TotalDurationNs","AverageNs"\n"a(int)",4,8000,2000.0\n'
        (kernel,) = report("profile", self.write("kernel_stats.csv", statistics))["kernels"]
        self.assertEqual((kernel["launches"], kernel["time_us"]), (4, 2))
        wide = "Kernel_Name,Grid_Size,Workgroup_Size,VALUUtilization,VALUBusy\na,65536,256,40,90\n"
        self.write("sysinfo.csv", "gpu_model,gpu_arch,cu_per_gpu\nMI200,gfx90a,104\n")
        result = report("profile", self.write("pmc_perf.csv", wide))
        self.assertEqual((result["arch"], result["next"]), ("gfx90a", "divergent-branch"))

    def test_a_bad_value_is_named(self):
        result = waveport("profile", self.counters([("VALUBusy", "high")]), status=2)
        self.assertIn("collection.csv:2: Counter_Value is 'high'", result.stderr)
