pixkiln_test(simulator GPU_ONLY SOURCES test_simulator.c probes_cuda.cu)
