pixkiln_bench(bptc SOURCES bench_bptc.c)
