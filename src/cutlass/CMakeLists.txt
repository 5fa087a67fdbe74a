waveport_module(cutlass base report arch codeobj ptx source toolchain port)
