# Defines vgpu_machine: the decoder and the interpreter. The files in simd/ are compiled once for
# each host instruction set, and handlers.c chooses among them at run time.
set(folder "${CMAKE_CURRENT_LIST_DIR}")
file(GLOB machine_sources CONFIGURE_DEPENDS "${folder}/*.c" "${folder}/../isa/*.c")
file(GLOB simd_sources CONFIGURE_DEPENDS "${folder}/simd/*.c")

# Registers are read as many types, and each float operation must round by itself.
set(machine_options -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math
    -fvisibility=hidden)

add_library(vgpu_machine STATIC ${machine_sources})
target_compile_options(vgpu_machine PRIVATE ${machine_options})
target_link_libraries(vgpu_machine PUBLIC Threads::Threads m)
set_property(GLOBAL APPEND PROPERTY WAVEPORT_MODULES vgpu_machine)

# Sanitizers stop loops from vectorising, so they check the baseline build of these files alone.
set(wide_options -O3 -fno-sanitize=all -mavx2 -mfma -mf16c -mbmi -mbmi2)
set(baseline_options "")
set(avx2_options ${wide_options} -mtune=haswell)
set(avx512_options ${wide_options} -mavx512f -mavx512vl -mavx512dq -mavx512bw -mavx512cd
    -mtune=icelake-server -mprefer-vector-width=512)
foreach(variant baseline avx2 avx512)
  add_library(vgpu_simd_${variant} OBJECT ${simd_sources})
  target_compile_options(vgpu_simd_${variant} PRIVATE ${machine_options} ${${variant}_options})
  target_sources(vgpu_machine PRIVATE $<TARGET_OBJECTS:vgpu_simd_${variant}>)
endforeach()
