waveport_module(tune base report arch codeobj ptx source toolchain ${CMAKE_DL_LIBS})
