waveport_module(review base report arch codeobj ptx source toolchain vgpu_machine)
