"""Parameters, values and constraints, as `tune --list` shows them."""

from support import ROOT, FolderTest, report, waveport

SOURCE = """
#define WARP_SIZE 32
#define N 4096
#define TILE_K 16
#define UNUSED_TILE 8
#ifndef STAGES
#define STAGES 2
#endif
constexpr int kVecWidth = 1, THREADS = TILE_K * TILE_K, DEPTH = 4;
__global__ void work(float *x) {
#pragma unroll DEPTH
  for (int i = 0; i < N; i += kVecWidth) x[i % WARP_SIZE] += STAGES * TILE_K + ORDER;
}
int main() {
  int width = 128;
  work<<<N / width, width>>>(0);
  work<<<1, THREADS>>>(0);
  dim3 block(32, 8), grid((N + 31) / 32, N);
  work<<<grid, block>>>(0);
}
"""


class ParametersTest(FolderTest):
    def listed(self, *options, source=SOURCE):
        result = report("tune", self.write("app.cu", source), "--list", *options)
        rows = {row["name"]: (row["original"], row["values"]) for row in result["parameters"]}
        return rows, int(result["summary"][0].split()[0])

    def test_choices_are_proposed_and_sizes_are_not(self):
        for source in SOURCE, "\ufeff" + SOURCE.replace("\n", "\r\n"):
            self.assertEqual(
                self.listed(source=source)[0],
                {
                    "TILE_K": ("16", "4,8,16,32,64"),
                    "STAGES": ("2", "1,2,3,4"),
                    "kVecWidth": ("1", "1,2,4"),
                    "DEPTH": ("4", "1,2,4,8,16"),
                    "width": ("128", "32,64,128,256,512"),
                    "TUNED_WORK_19_BLOCK_X": ("32", "8,16,32,64,128,256"),
                },
            )

    def test_ranges_and_constraints_over_derived_constants(self):
        options = ["-p", "TILE_K=8..64*2", "-p", "STAGES=3..7+2", "-p", "ORDER=rows,columns"]
        rows, count = self.listed(*options, "-D", "STAGES=4")
        self.assertEqual(rows["STAGES"], ("4", "3,4,5,7"))
        self.assertEqual((rows["ORDER"], count), (("rows", "rows,columns"), 32))
        conditions = ["-w", "THREADS <= N / 4", "-w", "ORDER == rows || STAGES == 3"]
        self.assertEqual(self.listed(*options, *conditions)[1], 3 * (4 + 1))

    def test_the_original_is_read_back_from_a_tuned_header(self):
        header = "#define TUNED_TILE 64\n// The original values.\n#define TUNED_TILE 16\n"
        self.write("app.tuned.h", header)
        source = '#include "app.tuned.h"\nconstexpr int TILE = TUNED_TILE;\nint x[TILE];\n'
        self.assertEqual(self.listed(source=source)[0], {"TILE": ("16", "4,8,16,32,64")})

    def test_a_vast_space_is_sampled(self):
        options = [f"--param={name}=1..1000" for name in ("TILE_K", "STAGES", "DEPTH", "ORDER")]
        count = self.listed(*options, "-w", "DEPTH % 2")[1]
        self.assertAlmostEqual(count / 5e11, 1, delta=0.05)

    def test_mistakes_are_named(self):
        source = self.write("app.cu", SOURCE + "#define LOOP (LOOP + LOOP)\n")
        spec = self.write("bad.tune", "source app.cu\n\nparams A=1\n")
        for options, message in [
            (["-p", "TILE=1,2"], "TILE appears nowhere"),
            (["-p", "TILE_K"], "NAME=VALUES"),
            (["-p", "TILE_K=8..2"], "not a range"),
            (["-p", "TILE_K=1..99999"], "too many"),
            (["-p", "TILE_K=1", "-p", "TILE_K=2"], "twice"),
            (["-w", "TILE_J > 2"], "TILE_J is not a parameter"),
            (["-w", "LOOP"], "LOOP is not a parameter"),
            (["-w", "TILE_K >"], "not an integer expression"),
            (["--budget", "soon"], "takes a number"),
            (["-k", "work"], "needs --grid"),
            (["-p", "TILE_K=8", "--build", "make {defines} {output}"], "under #ifndef"),
            ([spec], "bad.tune:3: unknown setting 'params'"),
        ]:
            self.assertIn(message, waveport("tune", source, "--list", *options, status=2).stderr)

    def test_examples_have_their_documented_sizes(self):
        for name, count in ("gemm", 762), ("stencil", 583), ("reduction", 840):
            result = waveport("tune", ROOT / "examples" / "tune" / f"{name}.tune", "--list")
            self.assertIn(f"{count} candidates", result.stdout)
