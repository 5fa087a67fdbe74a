waveport_module(verify base report arch codeobj port source toolchain)
