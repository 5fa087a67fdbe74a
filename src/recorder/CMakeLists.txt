# `waveport verify` preloads this into a CUDA program, to log what it copies to the host.
add_library(waveport-recorder MODULE recorder.c ../base/transfer_log.c)
target_link_libraries(waveport-recorder PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(waveport-recorder PROPERTIES
  C_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
