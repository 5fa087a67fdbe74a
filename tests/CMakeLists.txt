# Every tests/AREA/test_NAME.c and test_NAME.py is the test AREA/NAME. An area that needs more
# than that has a CMakeLists.txt of its own.
add_custom_target(unit-tests)

function(register_test source)
  string(REGEX REPLACE "test_(.*)\\.[a-z]+$" "\\1" name "${source}")
  add_test(NAME "${name}" COMMAND ${ARGN} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties("${name}" PROPERTIES TIMEOUT 1200 ENVIRONMENT
    "WAVEPORT=$<TARGET_FILE:waveport>;PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR};PYTHONDONTWRITEBYTECODE=1")
endfunction()

file(GLOB units RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS */test_*.c)
foreach(source IN LISTS units)
  string(MAKE_C_IDENTIFIER "${source}" program)
  add_executable(${program} EXCLUDE_FROM_ALL "${source}")
  target_link_libraries(${program} PRIVATE ${modules})
  add_dependencies(unit-tests ${program})
  register_test("${source}" ${program})
endforeach()

file(GLOB scripts RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS */test_*.py)
foreach(source IN LISTS scripts)
  register_test("${source}" python3 -m unittest -v "tests/${source}")
endforeach()

# Rough seconds. The longest start first, so that no core idles at the end.
set_tests_properties(port/cases PROPERTIES COST 280)
set_tests_properties(examples/examples PROPERTIES COST 60)

file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(area IN LISTS areas)
  get_filename_component(folder "${area}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
