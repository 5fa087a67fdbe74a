waveport_module(toolchain base report)
