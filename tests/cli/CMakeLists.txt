# The command itself is tested with pytest.
if(PIXKILN_CLI)
  set(sources frame/record.c frame/task.c io/bmp.c io/bmp_write.c io/exif.c io/metadata.c
              io/picture.c)
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/cli/)
  if(NOT PIXKILN_FUZZ)
    set(sources "")
  endif()
  pixkiln_fuzzer(bmp SOURCES fuzz_bmp.c ${sources} SEEDS ${PIXKILN_CORPUS}/bmpsuite)
  target_include_directories(fuzz_bmp PRIVATE ${PROJECT_SOURCE_DIR}/cli)
endif()
