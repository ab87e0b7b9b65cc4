# The command itself is tested with pytest.
if(PIXKILN_CLI)
  set(sources frame/record.c frame/task.c io/bmp.c io/bmp_write.c io/exif.c io/metadata.c
              io/picture.c frame/input.c frame/output.c io/array.c io/fields.c io/npy.c io/signal.c)
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/cli/)
  if(NOT PIXKILN_FUZZ)
    set(sources "")
  endif()
  pixkiln_fuzzer(bmp SOURCES fuzz_bmp.c ${sources} SEEDS ${PIXKILN_CORPUS}/bmpsuite)
  target_include_directories(fuzz_bmp PRIVATE ${PROJECT_SOURCE_DIR}/cli)
  pixkiln_fuzzer(array SOURCES fuzz_array.c ${sources})
  target_include_directories(fuzz_array PRIVATE ${PROJECT_SOURCE_DIR}/cli)
endif()
