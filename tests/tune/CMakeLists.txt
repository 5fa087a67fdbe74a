# The virtual GPU under another name, which tune takes for hardware and so times.
add_library(renamed_gpu SHARED EXCLUDE_FROM_ALL renamed_gpu.c)
target_link_libraries(renamed_gpu PRIVATE -Wl,--no-as-needed amdhip64)
set_target_properties(renamed_gpu PROPERTIES OUTPUT_NAME amdhip64)
add_dependencies(unit-tests renamed_gpu)

# The probe is compiled when a program is tuned. This holds it to the project's warnings too.
add_library(tune_probe OBJECT EXCLUDE_FROM_ALL "${PROJECT_SOURCE_DIR}/data/tune/probe.c")
target_compile_definitions(tune_probe PRIVATE PREFIX=hip FLUSH_BYTES=1048576)
add_dependencies(unit-tests tune_probe)
