pixkiln_bench(transforms SOURCES bench_transforms.c)
