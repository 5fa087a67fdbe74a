# Each cmd_NAME.c defines the Command cmd_NAME, and commands.c includes the list of them.
file(GLOB sources CONFIGURE_DEPENDS *.c)
file(GLOB commands RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS cmd_*.c)
list(TRANSFORM commands REPLACE "(.+)\\.c" "COMMAND(\\1)\n")
list(JOIN commands "" commands)
file(CONFIGURE OUTPUT commands.inc CONTENT "${commands}")

add_executable(waveport ${sources})
set_target_properties(waveport PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_include_directories(waveport PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_definitions(waveport PRIVATE WAVEPORT_VERSION="${PROJECT_VERSION}")
