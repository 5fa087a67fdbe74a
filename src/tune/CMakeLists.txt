waveport_module(tune base report arch codeobj ptx source toolchain port ${CMAKE_DL_LIBS})
