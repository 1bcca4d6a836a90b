# Each NAME.c is a libFuzzer target; tests/long/fuzz.sh builds and runs them. Other builds only
# compile them, which keeps them in step with the code and under the linter.
option(PMUSKEW_FUZZ "Link the fuzz targets: needs clang and PMUSKEW_SANITIZE" OFF)

file(GLOB targets CONFIGURE_DEPENDS *.c)
if(NOT PMUSKEW_FUZZ)
  add_library(fuzzers OBJECT ${targets})
  target_link_libraries(fuzzers PRIVATE harness)
  return()
endif()

add_custom_target(fuzzers DEPENDS configs)
foreach(source IN LISTS targets)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(fuzz-${name} "${source}" ../support/lies.c)
  target_link_libraries(fuzz-${name} PRIVATE harness guest)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  # Where pmuskew would be, so that they find its configs.
  set_target_properties(fuzz-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PMUSKEW_OUTPUT}")
  add_dependencies(fuzzers fuzz-${name})
endforeach()
