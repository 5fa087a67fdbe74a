# waveport_module(NAME LIBRARY...) builds every C file below the current folder as the static
# library NAME, which the command line and the unit tests link.
function(waveport_module name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
  set_property(GLOBAL APPEND PROPERTY WAVEPORT_MODULES ${name})
endfunction()

# waveport_embed(TARGET FILE...) compiles files, named from the top of the tree, into TARGET, where
# base/embedded.h reads them.
function(waveport_embed target)
  pkg_get_variable(compiler gio-2.0 glib_compile_resources)
  list(TRANSFORM ARGN REPLACE "(.+)" "<file>\\1</file>" OUTPUT_VARIABLE entries)
  list(TRANSFORM ARGN PREPEND "${PROJECT_SOURCE_DIR}/" OUTPUT_VARIABLE inputs)
  list(JOIN entries "" entries)
  file(CONFIGURE OUTPUT embedded.xml
       CONTENT "<gresources><gresource prefix=\"/waveport\">${entries}</gresource></gresources>")
  add_custom_command(
    OUTPUT embedded_files.c
    COMMAND "${compiler}" --generate-source --c-name embedded_files
            "--sourcedir=${PROJECT_SOURCE_DIR}" --target=embedded_files.c embedded.xml
    DEPENDS ${inputs} "${CMAKE_CURRENT_BINARY_DIR}/embedded.xml"
    VERBATIM)
  target_sources(${target} PRIVATE embedded_files.c)
endfunction()
