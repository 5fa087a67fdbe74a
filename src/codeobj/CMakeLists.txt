pkg_check_modules(CODEOBJ REQUIRED IMPORTED_TARGET libelf libdw libzstd zlib msgpack)
waveport_module(codeobj PkgConfig::CODEOBJ ${CMAKE_DL_LIBS})
