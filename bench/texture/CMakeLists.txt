pixkiln_bench(texture SOURCES bench_texture.c)
