waveport_module(verify base report arch codeobj source toolchain)
