"""arch_occupancy() against NVIDIA's calculator and clang's own figure."""

import re
import shutil
from pathlib import Path

from support import ROOT, FolderTest, needs_nvcc, run
from support.rocm import hipcc

# The devices' limits are those of the CUDA C++ Programming Guide's table of compute capabilities.
SWEEP = r"""
#include <cstdio>
#include <cuda_occupancy.h>
extern "C" {
#include "arch/arch.h"
}
int main() {
  const struct { const char *name; int major, minor, threads, kib; } devices[] = {
      {"sm_80", 8, 0, 2048, 164},   {"sm_86", 8, 6, 1536, 100},   {"sm_89", 8, 9, 1536, 100},
      {"sm_90", 9, 0, 2048, 228},   {"sm_100", 10, 0, 2048, 228}, {"sm_103", 10, 3, 2048, 228},
      {"sm_120", 12, 0, 1536, 100}};
  long cases = 0;
  for (const auto &device : devices) {
    cudaOccDeviceProp p;
    p.computeMajor = device.major, p.computeMinor = device.minor, p.warpSize = 32, p.numSms = 1;
    p.maxThreadsPerBlock = 1024, p.maxThreadsPerMultiprocessor = device.threads;
    p.regsPerBlock = p.regsPerMultiprocessor = 65536;
    p.sharedMemPerBlock = 48 * 1024, p.sharedMemPerMultiprocessor = device.kib * 1024;
    p.sharedMemPerBlockOptin = (device.kib - 1) * 1024, p.reservedSharedMemPerBlock = 1024;
    for (unsigned threads = 1; threads <= 1024; threads += threads < 32 ? 31 : 16)
      for (unsigned registers = 8; registers <= 255; registers += 3)
        for (unsigned shared = 0; shared < 240000; shared += 1 + shared / 3) {
          cudaOccFuncAttributes f;
          f.maxThreadsPerBlock = 1024, f.numRegs = registers, f.numBlockBarriers = 1;
          f.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
          f.maxDynamicSharedSizeBytes = p.sharedMemPerBlockOptin;
          cudaOccDeviceState state;
          cudaOccResult theirs = {};
          cudaOccMaxActiveBlocksPerMultiprocessor(&theirs, &p, &f, &state, threads, shared);
          int ours = arch_occupancy(arch_find(device.name), {threads, registers, 0, shared}).blocks;
          if (cases++, ours != theirs.activeBlocksPerMultiprocessor)
            return printf("%s %u %u %u: %d, not %d\n", device.name, threads, registers, shared,
                          ours, theirs.activeBlocksPerMultiprocessor);
        }
  }
  printf("%ld agree\n", cases);
}
"""

ASK = r"""
#include "arch/arch.h"
#include <stdio.h>
int main(void) {
  char name[16];
  for (KernelResources k; scanf("%15s %u %u %u %u", name, &k.threads, &k.registers,
                                &k.scalar_registers, &k.shared_bytes) == 5;)
    printf("%u\n", arch_occupancy(arch_find(name), k).warps_per_simd);
}
"""

KERNEL = """
__attribute__((global, amdgpu_flat_work_group_size({threads}, {threads}))) void k{n}(int *out) {{
  __attribute__((shared)) volatile int lds[{words}];
  lds[*out] = 1;
  asm volatile("" ::: "v{vgpr}", "s{sgpr}");
}}
"""


class OccupancyTest(FolderTest):
    def build(self, name, text, *flags):
        program, source = self.folder / "program", self.write(name, text)
        arch = ["-x", "c", ROOT / "src/arch/arch.c"]
        run("gcc", "-O1", f"-I{ROOT / 'src'}", *flags, source, *arch, "-o", program)
        return program

    @needs_nvcc
    def test_nvidia(self):
        headers = Path(shutil.which("nvcc")).resolve().parents[1] / "include"
        program = self.build("sweep.cpp", SWEEP, f"-I{headers}", "-fno-exceptions")
        result = run(program)
        self.assertRegex(result.stdout, r"^\d{7} agree")

    def test_amd(self):
        shapes = [
            {"threads": threads, "words": words, "vgpr": vgpr, "sgpr": sgpr}
            for threads in (64, 256, 1024)
            for words in (1, 1500, 5000, 16000)
            for vgpr, sgpr in ((20, 20), (70, 20), (100, 98), (127, 20), (40, 98))
        ]
        text = "".join(KERNEL.format(n=n, **shape) for n, shape in enumerate(shapes))
        source, program = self.write("k.hip", text), self.build("ask.c", ASK)
        for arch in ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"):
            flags = ["-S", "--cuda-device-only", "-nogpuinc", "-nogpulib", "-O1", "-o", "-"]
            assembly = hipcc(*flags, source, arch=arch).stdout

            def figures(name, assembly=assembly):
                return re.findall(rf"; {name}: (\d+)", assembly)

            rows = zip(
                shapes,
                figures("NumVGPRsForWavesPerEU"),
                figures("TotalNumSgprs"),
                figures("LDSByteSize"),
                strict=True,
            )
            asked = [f"{arch} {s['threads']} {v} {g} {lds}" for s, v, g, lds in rows]
            ours = run(program, input="\n".join(asked)).stdout.split()
            both = zip(asked, ours, figures("Occupancy"), strict=True)
            self.assertEqual([row for row in both if row[1] != row[2]], [])
