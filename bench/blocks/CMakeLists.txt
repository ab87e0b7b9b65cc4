find_library(SQUISH_LIBRARY squish)
if(NOT SQUISH_LIBRARY)
  message(STATUS "pixkiln: no libsquish, so the BC1-BC5 benchmark is left out")
  return()
endif()
enable_language(CXX)
set(shared ${PROJECT_SOURCE_DIR}/tests/blocks)
pixkiln_bench(blocks SOURCES bench_blocks.c squish.cpp ${shared}/coding.c ${shared}/optimum.c
              LIBRARIES ${SQUISH_LIBRARY})
