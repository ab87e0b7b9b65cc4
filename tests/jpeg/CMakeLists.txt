find_library(JPEG_LIBRARY jpeg REQUIRED)
add_library(jpeg_oracle STATIC oracle.c)
target_link_libraries(jpeg_oracle PUBLIC pixkiln_harness ${JPEG_LIBRARY})
pixkiln_test(jpeg_bytes SOURCES test_bytes.c LIBRARIES jpeg_oracle)
