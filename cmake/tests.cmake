find_library(CMOCKA_LIBRARY cmocka REQUIRED)
add_library(pixkiln_harness STATIC tests/support/harness.c)
target_link_libraries(pixkiln_harness PUBLIC pixkiln_support ${CMOCKA_LIBRARY})

set(PIXKILN_CORPUS ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH "Test and benchmark data")
if(DEFINED ENV{PIXKILN_CORPUS})
  set(PIXKILN_CORPUS $ENV{PIXKILN_CORPUS})
endif()

# pixkiln_test(name [ONCE | GPU_ONLY] SOURCES ... [LIBRARIES ...])
# Builds tests/bin/test_<name> and runs it on every back end; ONCE is for tests that use none.
function(pixkiln_test name)
  cmake_parse_arguments(arg "ONCE;GPU_ONLY" "" "SOURCES;LIBRARIES" ${ARGN})
  set(backends ${PIXKILN_ISAS} cuda)
  if(arg_ONCE)
    set(backends cpu)
  elseif(arg_GPU_ONLY)
    if(NOT PIXKILN_HAVE_CUDA)
      return()
    endif()
    set(backends cuda)
  endif()
  add_executable(test_${name} ${arg_SOURCES})
  pixkiln_cuda_sources(${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE pixkiln_harness ${arg_LIBRARIES})
  set_target_properties(test_${name} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  foreach(backend ${backends})
    add_test(NAME ${name}.${backend} COMMAND test_${name} ${backend})
    set_tests_properties(${name}.${backend} PROPERTIES SKIP_RETURN_CODE 77 LABELS ${backend}
                         ENVIRONMENT PIXKILN_CORPUS=${PIXKILN_CORPUS})
  endforeach()
endfunction()

# pixkiln_fuzzer(name SOURCES ... [LIBRARIES ...] [SEEDS folder ...])
# With PIXKILN_FUZZ, builds the libFuzzer program tests/bin/fuzz_<name> and runs it briefly. Other
# builds only compile it.
add_custom_target(fuzzers)
function(pixkiln_fuzzer name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES;SEEDS" ${ARGN})
  if(PIXKILN_FUZZ)
    add_executable(fuzz_${name} ${arg_SOURCES})
    add_dependencies(fuzzers fuzz_${name})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    add_test(NAME fuzz.${name}
             COMMAND bash ${PROJECT_SOURCE_DIR}/scripts/fuzz.sh $<TARGET_FILE:fuzz_${name}> ${arg_SEEDS})
    set_tests_properties(fuzz.${name} PROPERTIES LABELS fuzz)
  else()
    add_library(fuzz_${name} OBJECT ${arg_SOURCES})
  endif()
  target_link_libraries(fuzz_${name} PRIVATE pixkiln_support ${arg_LIBRARIES})
  set_target_properties(fuzz_${name} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endfunction()
