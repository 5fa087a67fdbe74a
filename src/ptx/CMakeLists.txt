pkg_check_modules(PTX_GLIB REQUIRED IMPORTED_TARGET glib-2.0)
waveport_module(ptx PkgConfig::PTX_GLIB)
