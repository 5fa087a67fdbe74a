pkg_check_modules(GIO REQUIRED IMPORTED_TARGET GLOBAL gio-2.0>=2.72 gio-unix-2.0)
waveport_module(base PkgConfig::GIO m)

file(GLOB_RECURSE files RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS
     "${PROJECT_SOURCE_DIR}/data/*" "${PROJECT_SOURCE_DIR}/include/waveport/*")
waveport_embed(base ${files} scripts/setup scripts/hip-sdk)
