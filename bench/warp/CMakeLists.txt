pixkiln_find_cuda_peer(nppig nppi_geometry_transforms.h)
if(TARGET peer::nppig)
  pixkiln_bench(warp SOURCES bench_warp.c LIBRARIES peer::nppig)
endif()
