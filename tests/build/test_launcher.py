"""hip-launcher's translation of commands, seen through compilers that only record them."""

import os
import sys

from support import ROOT, FolderTest, run

RECORDER = '#!/bin/sh\nprintf "%s\\t" "${0##*/}" "$@"\necho\n'


class LauncherTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.write("rocm/include/hip/hip_runtime.h", "")
        for name in ("hipcc", "c++", "g++", "ccache"):
            self.write(f"rocm/bin/{name}", RECORDER).chmod(0o755)
        self.environment = {
            "ROCM_PATH": str(self.folder / "rocm"),
            "PATH": f"{self.folder}/rocm/bin:{os.environ['PATH']}",
            "HIP_ARCH": "",
        }

    def launch(self, *words, status=0):
        """Returns each command that ran, as its words with a space around each."""
        launcher = ROOT / "data/build/hip-launcher"
        result = run("bash", launcher, *words, env=self.environment, cwd=self.folder, status=status)
        return [" " + line.replace("\t", " ") for line in result.stdout.splitlines()]

    def translate(self, flags):
        (command,) = self.launch("nvcc", "-c", "a.cu", *flags.split())
        return command

    def test_flags(self):
        for flags, expected in {
            "": "--offload-arch=gfx942 -std=gnu++17 -O3 -Xarch_host -O0",
            "-std=c++11": "-std=c++17",
            "--std c++20": "-std=c++20",
            "-O2": "-Xarch_host -O2",
            "-Xcompiler -fPIC,-march=native": "-fPIC -Xarch_host -march=native",
            "-Xcompiler=-ffast-math": "-Xarch_host -ffast-math",
            "-D A=1 -DB=c=d -I x,y -isystem=z": "-DA=1 -DB=c=d -Ix -Iy -isystem z",
            "--fmad=false": "-Xarch_device -ffp-contract=off",
            "-rdc true": "-fgpu-rdc",
            "--default-stream per-thread": "-fgpu-default-stream=per-thread",
            "--use_fast_math": "-fno-hip-fp32-correctly-rounded-divide-sqrt",
            "-MD -MT a.o -MF a.d": "-MD -MT a.o -MF a.d",
            "-O -Werror -Wshadow": "-Xarch_host -O -Wshadow",
        }.items():
            with self.subTest(flags):
                self.assertIn(f" {expected} ", self.translate(flags))

    def test_flags_for_nvidia_alone_are_dropped(self):
        flags = """-arch=sm_90 -arch sm_80 -gencode arch=compute_70,code=sm_70 -t0 --threads 4
            --generate-code=arch=compute_80,code=[sm_80] -Xptxas -O1 --ptxas-options=-v
            -maxrregcount 32 --expt-extended-lambda -Werror all-warnings -diag-suppress 177"""
        self.assertEqual(self.translate(flags), self.translate(""))

    def test_a_projects_own_thrust_is_searched_after_rocms(self):
        self.write("third/thrust/device_vector.h", "")
        self.assertIn(" -idirafter third -Iother ", self.translate("-Ithird -Iother"))

    def test_fast_math_keeps_infinities_and_can_be_narrowed(self):
        command = self.translate("--use_fast_math --prec-div=true --ftz=false")
        for flag in ("-ffast-math", "divide-sqrt", "denormals"):
            self.assertNotIn(flag, command)

    def test_architectures(self):
        (command,) = self.launch("--arch=gfx90a;gfx1100", "nvcc", "-c", "a.cu")
        self.assertIn(" --offload-arch=gfx90a --offload-arch=gfx1100 ", command)

    def test_sources_go_to_the_compiler_that_nvcc_would_use(self):
        c, cxx, link = self.launch("nvcc", "a.cu", "b.c", "c.cpp", "d.o", "-lcublas_static")
        self.assertRegex(c, r"^ c\+\+ (?!.*-std).* -x c b.c $")
        self.assertRegex(cxx, r"^ c\+\+ .* -x c\+\+ c.cpp $")
        self.assertIn(" -x hip a.cu -x none d.o -lhipblas ", link)
        self.assertIn(" -x hip b.cpp ", self.launch("nvcc", "-c", "b.cpp", "-x", "cu")[0])

    def test_other_gpu_compilers(self):
        self.assertIn(" -x hip b.cpp ", self.launch("hipcc", "-arch=sm_80", "-c", "b.cpp")[0])
        (command,) = self.launch("clang++-19", "--cuda-gpu-arch=sm_80", "-c", "a.cu")
        self.assertEqual(command, self.translate(""))

    def test_host_compiler_gets_rocm_for_cuda(self):
        self.write("cuda/include/crt/host_config.h", "")
        self.write("cuda/lib64/libcudart.so", "")
        words = "g++ a.cpp -I cuda/include -Lcuda/lib64 -Imine -lcufft cuda/lib64/libcudart.so"
        (command,) = self.launch(*words.split())
        self.assertIn(" g++ a.cpp -Imine -lhipfft -lamdhip64 -D__HIP_PLATFORM_AMD__ ", command)

    def test_objects_with_openmp_link_one_runtime(self):
        self.write("a.o", "__kmpc_fork_call")
        (command,) = self.launch("g++", "a.o", "-lgomp")
        self.assertRegex(command, "^ hipcc .* -fopenmp ")
        self.assertNotIn("-lgomp", command)

    def test_options_file_and_spaces(self):
        self.write("flags", '-I"my headers" -arch=sm_80\n')
        self.assertIn(" -Imy headers ", self.translate("--options-file flags"))

    def test_other_commands(self):
        self.assertEqual(self.launch("echo", "-lcudart"), [" -lcudart"])
        self.assertRegex(self.launch("ccache", "nvcc", "-c", "a.cu")[0], r"^ ccache \S+/hipcc ")
        self.assertRegex(self.launch("nvcc", "--version")[0], r"release \d+\.\d")
        self.launch("nvcc", "-c", status=2)

    def test_pytorch_extension_flags(self):
        self.write("torch/__init__.py", "class version: hip = '7.2'")
        self.write("torch/utils/hipify/cuda_to_hip_mappings.py", "CUDA_NAME_MAP = {'cub::': 0}")
        self.write(
            "torch/utils/hipify/hipify_python.py",
            "PYTORCH_MAP = {'cub::': 'hipcub::', 'c10::cuda': 'c10::hip'}\n"
            "hip_header_magic = processKernelLaunches = None\n",
        )
        script = f"""
import runpy
with_hip = runpy.run_path({str(ROOT / "data/build/hip_setup.py")!r})["with_hip"]
from torch.utils.hipify import hipify_python
def extension(**options):
    assert list(hipify_python.PYTORCH_MAP.values()) == ["cub::", "c10::hip"]
    return options
make = with_hip(extension)
made = make(extra_compile_args={{"nvcc": ["-arch=sm_80", "-DX"]}}, libraries=["cublas"])
print(made["libraries"], *made["extra_compile_args"]["nvcc"])
def load(name, sources, extra_cflags=None, extra_cuda_cflags=None, extra_ldflags=None):
    print(name, *extra_cuda_cflags)
with_hip(load)("loaded", [], None, ["--use_fast_math"])"""
        output = run(sys.executable, "-c", script, cwd=self.folder, env=self.environment).stdout
        self.assertRegex(output, r"^\['hipblas'\] .* -DX ")
        self.assertRegex(output, "loaded .*-fgpu-approx-transcendentals")
        self.assertNotRegex(output, "sm_80|-std=")
