pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3)
find_library(CSV_LIBRARY csv REQUIRED)
waveport_module(profile base report arch codeobj source review PkgConfig::SQLITE "${CSV_LIBRARY}")
