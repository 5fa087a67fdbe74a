pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
waveport_module(report base PkgConfig::JANSSON)
target_compile_definitions(report PRIVATE WAVEPORT_VERSION="${PROJECT_VERSION}")
