cmake_minimum_required(VERSION 3.21)
project(waveport VERSION 0.1.0 LANGUAGES C)

option(WAVEPORT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(WAVEPORT_FUZZ "Build tests/fuzz for libFuzzer, with clang and WAVEPORT_SANITIZE" OFF)
option(WAVEPORT_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-fno-semantic-interposition -Wall -Wextra)
if(WAVEPORT_WERROR)
  add_compile_options(-Werror)
endif()
if(WAVEPORT_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(WAVEPORT_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
include_directories(src)

# The tarball keeps its libraries here. An old-style search path also serves those that they need.
set(CMAKE_BUILD_RPATH $ORIGIN/bundled $ORIGIN/../lib/waveport/bundled)
add_link_options(LINKER:--disable-new-dtags)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(cmake/Modules.cmake)

file(GLOB modules CONFIGURE_DEPENDS src/*/CMakeLists.txt)
foreach(module IN LISTS modules)
  get_filename_component(folder "${module}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
get_property(modules GLOBAL PROPERTY WAVEPORT_MODULES)
target_link_libraries(waveport PRIVATE ${modules})

include(cmake/Install.cmake)

enable_testing()
add_subdirectory(tests)
