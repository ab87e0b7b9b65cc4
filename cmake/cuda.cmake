# Sets PIXKILN_HAVE_CUDA, and the architectures unless CMAKE_CUDA_ARCHITECTURES names them.
set(PIXKILN_HAVE_CUDA OFF)
# Takes a target's sources. nvcc needs nothing done; the simulator replaces this function.
function(pixkiln_cuda_sources)
endfunction()

if(PIXKILN_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
if(NOT PIXKILN_CUDA OR NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "pixkiln: building without CUDA")
  return()
endif()

set(PIXKILN_HAVE_CUDA ON)
if(PIXKILN_SIMULATOR)
  include(cmake/simulator.cmake)
  return()
endif()

if(NOT CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 90)
endif()
if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
enable_language(CUDA)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
# The host flags keep libstdc++ out of the library.
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;-lineinfo>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-ffp-contract=off,-fno-exceptions,-fno-threadsafe-statics>")
set(PIXKILN_CUDA_RUNTIME CUDA::cudart_static)
