/* What every .cu file includes. Kernels are launched only through pxi_launch. */
#ifndef PXI_CORE_LAUNCH_CUH
#define PXI_CORE_LAUNCH_CUH

#include "core/runtime.h"

struct pxi_grid {
    dim3 blocks, threads;
    unsigned shared_bytes; /* dynamic shared memory */
};

#ifdef __CUDACC__

/* The anchor by which modules_gpu.c finds this file's kernels. */
static __global__ void pxi_module_anchor() {}
static const void *const pxi_module __attribute__((section("pxi_modules"), used)) =
    (const void *)pxi_module_anchor;

template <typename T> static __device__ __forceinline__ T *pxi_dynamic_shared() {
    extern __shared__ uint4 pxi_shared_bytes[];
    return reinterpret_cast<T *>(pxi_shared_bytes);
}

template <typename T> struct pxi_exactly { using type = T; };

template <typename... Parameters>
static pxk_status pxi_launch(pxi_call *call, void (*kernel)(Parameters...), pxi_grid grid,
                             const typename pxi_exactly<Parameters>::type &...arguments) {
    const void *pointers[] = {&arguments...};
    if (grid.shared_bytes > 48 * 1024)
        PXI_CUDA_TRY(call->context,
                     cudaFuncSetAttribute((const void *)kernel,
                                          cudaFuncAttributeMaxDynamicSharedMemorySize,
                                          (int)grid.shared_bytes));
    PXI_CUDA_TRY(call->context,
                 cudaLaunchKernel((const void *)kernel, grid.blocks, grid.threads,
                                  (void **)pointers, grid.shared_bytes, call->stream));
    return PXK_OK;
}

#else
#include "simulator/launch.h" /* tests run the kernels on the CPU */
#endif

#endif
