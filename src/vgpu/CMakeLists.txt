# The virtual GPU is lib/libamdhip64.so in the build folder: the HIP runtime over the machine.
include(machine/machine.cmake)

file(STRINGS runtime/exports.txt rows REGEX "^hip_")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS runtime/exports.txt)
set(versions)
set(stand_ins "#include \"vgpu/runtime/unimplemented.h\"\n")
foreach(row IN LISTS rows)
  separate_arguments(row)
  list(POP_FRONT row version)
  list(APPEND versions ${version})
  foreach(name IN LISTS row)
    string(APPEND names_${version} "  ${name};\n")
    string(APPEND stand_ins "UNIMPLEMENTED(${name})\n")
  endforeach()
endforeach()
list(REMOVE_DUPLICATES versions)
set(script "waveport { global: waveport_stand_in_*; };\n")
foreach(version IN LISTS versions)
  string(APPEND script "${version} {\nglobal:\n${names_${version}}local: *;\n};\n")
endforeach()
file(CONFIGURE OUTPUT exports.map CONTENT "${script}")
file(CONFIGURE OUTPUT unimplemented.c CONTENT "${stand_ins}")

file(GLOB sources CONFIGURE_DEPENDS runtime/*.c check/*.c)
add_library(amdhip64 SHARED ${sources} ../base/transfer_log.c
            "${CMAKE_CURRENT_BINARY_DIR}/unimplemented.c")
target_link_libraries(amdhip64 PRIVATE vgpu_machine codeobj arch Threads::Threads m)
target_link_options(amdhip64 PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map"
  LINKER:-Bsymbolic LINKER:-z,defs LINKER:-z,nodelete)
set_target_properties(amdhip64 PROPERTIES
  SOVERSION 7
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
  LINK_DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/exports.map")
add_custom_command(TARGET amdhip64 POST_BUILD
  COMMAND "${CMAKE_COMMAND}" -E create_symlink libamdhip64.so.7
          "${PROJECT_BINARY_DIR}/lib/libamdhip64.so.6")
