# Other programs' decoders check the files through the command, in tests/cli.
pixkiln_test(mips SOURCES test_mips.c chain.c)
pixkiln_test(texture SOURCES test_texture.c)
pixkiln_test(containers ONCE SOURCES test_containers.c)
pixkiln_fuzzer(dds SOURCES fuzz_container.c SEEDS ${PIXKILN_CORPUS}/dds)
pixkiln_fuzzer(ktx2 SOURCES fuzz_container.c SEEDS ${PIXKILN_CORPUS}/ktx2)
target_compile_definitions(fuzz_dds PRIVATE CONTAINER=PXK_CONTAINER_DDS)
target_compile_definitions(fuzz_ktx2 PRIVATE CONTAINER=PXK_CONTAINER_KTX2)
