# Libraries that take the place of ROCm's under `waveport run`, and do their work on the CPU. Each
# has ROCm 7's soname, and a link under ROCm 6's where that differs.
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)

function(stand_in name version old_version)
  add_library(${name} SHARED ${ARGN})
  target_link_libraries(${name} PRIVATE amdhip64 Threads::Threads m)
  set_target_properties(${name} PROPERTIES
    SOVERSION ${version}
    BUILD_RPATH_USE_ORIGIN ON
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
  if(NOT version EQUAL old_version)
    add_custom_command(TARGET ${name} POST_BUILD
      COMMAND "${CMAKE_COMMAND}" -E create_symlink lib${name}.so.${version}
              "${PROJECT_BINARY_DIR}/lib/lib${name}.so.${old_version}")
  endif()
endfunction()

stand_in(hipblas 3 2 blas.c blas_gemm.c blas_matrix.c blas_real.c numbers.c)
target_link_libraries(hipblas PRIVATE PkgConfig::OPENBLAS)
stand_in(hipblaslt 1 0 blas_lt.c blas_matrix.c numbers.c)
target_link_libraries(hipblaslt PRIVATE PkgConfig::OPENBLAS)
stand_in(hiprand 1 1 rand.c numbers.c)
stand_in(rccl 1 1 collectives.c numbers.c)
stand_in(hiprtc 7 6 rtc.c)
target_link_libraries(hiprtc PRIVATE codeobj)
target_link_options(hiprtc PRIVATE LINKER:--exclude-libs,ALL)
