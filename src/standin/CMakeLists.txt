# Libraries that take the place of ROCm's under `waveport run`, and do their work on the CPU. Each
# has ROCm 7's soname, and a link under ROCm 6's where that differs.
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)

# Complex products need not rescue infinities, for which C calls a slow function.
add_compile_options(-fcx-fortran-rules)

add_library(stand_in_common STATIC
  factor.c fortran.c matrix.c numbers.c routine.c sparse_entries.c stand_in.c)

# Every function in `table` that starts with `prefix` gets a definition that says it is missing.
function(list_missing name table prefix)
  set(table "${PROJECT_SOURCE_DIR}/data/names/${table}.tsv")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${table}")
  file(STRINGS "${table}" names REGEX "^[^\t]+\t${prefix}")
  list(TRANSFORM names REPLACE "^[^\t]+\t([^\t]+)\t.*" "MISSING(\\1)\n")
  list(FILTER names EXCLUDE REGEX "_t\\)")
  list(REMOVE_DUPLICATES names)
  list(JOIN names "" text)
  file(CONFIGURE OUTPUT ${name}_missing.c CONTENT "#include \"standin/missing.h\"\n${text}")
  set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/${name}_missing.c" PROPERTIES
    COMPILE_OPTIONS -O0)
  target_sources(${name} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${name}_missing.c")
endfunction()

function(stand_in name version old_version table prefix)
  add_library(${name} SHARED ${ARGN})
  list_missing(${name} ${table} "${prefix}")
  target_link_libraries(${name} PRIVATE stand_in_common amdhip64 Threads::Threads m)
  target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL)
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

stand_in(hipblas 3 2 api_3_cublas "hipblas[A-KM-Z]"
  blas.c blas_factors.c blas_matrices.c blas_vectors.c)
stand_in(hipblaslt 1 0 api_3_cublas hipblasLt blas_lt.c)
stand_in(hipfft 0 0 api_4_cufft hipfft fft.c fourier.c)
stand_in(hiprand 1 1 api_5_curand "hiprand[A-Z]" rand.c sobol.c)
stand_in(hipsparse 4 1 api_6_cusparse hipsparse
  sparse.c sparse_algebra.c sparse_generic.c sparse_legacy.c)
stand_in(hipsolver 1 0 api_7_cusolver hipsolver solver.c solver_sparse.c solver_spectra.c)
stand_in(rccl 1 1 api_8_nccl nccl collectives.c)
stand_in(hiprtc 7 6 api_2_nvrtc hiprtc rtc.c)
target_link_libraries(hiprtc PRIVATE codeobj)
foreach(name IN ITEMS hipblas hipblaslt hipsolver hipsparse)
  target_link_libraries(${name} PRIVATE PkgConfig::OPENBLAS)
endforeach()
