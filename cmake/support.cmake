# Images and memory for tests and benchmarks alike.
find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)
add_library(pixkiln_support STATIC tests/support/images.c tests/support/corpus.c)
set_source_files_properties(tests/support/corpus.c PROPERTIES COMPILE_OPTIONS -O1) # stb_image
target_include_directories(pixkiln_support PUBLIC tests src)
target_include_directories(pixkiln_support SYSTEM PUBLIC ${STB_INCLUDE_DIR})
target_compile_definitions(pixkiln_support PUBLIC PXI_HAVE_CUDA=$<BOOL:${PIXKILN_HAVE_CUDA}>)
target_link_libraries(pixkiln_support PUBLIC pixkiln_static)
