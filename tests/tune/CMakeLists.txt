pixkiln_test(tune SOURCES test_tune.c LIBRARIES jpeg_oracle)
pixkiln_test(tune_trellis ONCE SOURCES test_trellis.c)

# What scripts/tune/train.py loads.
set(trainer ${PROJECT_SOURCE_DIR}/scripts/tune)
add_library(tune_trainer MODULE EXCLUDE_FROM_ALL ${trainer}/encode.c ${trainer}/ssimulacra2.c)
set_source_files_properties(${trainer}/ssimulacra2.c PROPERTIES
                            COMPILE_OPTIONS "-O3;-march=native;-ffast-math")
target_include_directories(tune_trainer PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tune_trainer PRIVATE pixkiln_static)
set_target_properties(tune_trainer PROPERTIES C_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
