/* What every .cu file includes. Kernels are launched only through pxi_launch. */
#ifndef PXI_CORE_CUDA_LAUNCH_CUH
#define PXI_CORE_CUDA_LAUNCH_CUH

#include "core/cuda/runtime.h"

/* For __launch_bounds__: `wanted` blocks on a multiprocessor, or as many as it has threads for. */
constexpr int pxi_resident_blocks(int threads, int wanted) {
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
    return PXI_MIN(wanted, 2048 / threads);
#elif __CUDA_ARCH__ > 800
    return PXI_MIN(wanted, 1536 / threads);
#else
    return PXI_MIN(wanted, 1024 / threads);
#endif
}

#ifdef __CUDACC__ /* otherwise the simulator has supplied these */

/* The anchor by which modules_gpu.c finds this file's kernels. */
static __global__ void pxi_module_anchor() {}
static const void *const pxi_module __attribute__((section("pxi_modules"), used)) =
    (const void *)pxi_module_anchor;

template <typename T> static __device__ __forceinline__ T *pxi_dynamic_shared() {
    extern __shared__ __align__(128) uint4 pxi_shared_bytes[];
    return reinterpret_cast<T *>(pxi_shared_bytes);
}

/* Code compiled for an older GPU lacks the instruction to wait with, whatever it runs on. */
static inline bool pxi_can_start_early(const pxi_call *call, const void *kernel) {
    cudaFuncAttributes facts;
    int *version = &call->context->cuda->ptx_version;
    if (!*version && !call->capturing && cudaFuncGetAttributes(&facts, kernel) == cudaSuccess)
        *version = facts.ptxVersion;
    return !call->capturing && *version >= 90;
}

/* A kernel has one limit for the whole process. So it is raised to all that the GPU has: a limit of
 * `bytes` could take effect just before another thread's larger launch. */
static inline pxk_status pxi_allow_shared(pxi_call *call, const void *kernel, unsigned bytes) {
    pxk_context *context = call->context;
    cudaFuncAttributes facts;
    PXI_CUDA_TRY(context, cudaFuncGetAttributes(&facts, kernel));
    if ((int)bytes <= facts.maxDynamicSharedSizeBytes)
        return PXK_OK;
    int most;
    PXI_CUDA_TRY(context, cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                                 context->cuda->index));
    PXI_CUDA_TRY(context, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                               most - (int)facts.sharedSizeBytes));
    return PXK_OK;
}

template <typename T> struct pxi_exactly { using type = T; };

template <typename... Parameters>
static pxk_status pxi_launch(pxi_call *call, void (*kernel)(Parameters...), pxi_grid grid,
                             const typename pxi_exactly<Parameters>::type &...arguments) {
    const void *pointers[] = {&arguments...};
    if (grid.shared_bytes > 48 * 1024)
        PXI_TRY(pxi_allow_shared(call, (const void *)kernel, grid.shared_bytes));
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {grid.blocks, grid.threads, grid.shared_bytes, call->stream,
                                 &early};
    config.numAttrs = grid.early && pxi_can_start_early(call, (const void *)kernel);
    PXI_CUDA_TRY(call->context,
                 cudaLaunchKernelExC(&config, (const void *)kernel, (void **)pointers));
    return PXK_OK;
}

#endif

/* For a pointer that came from an item: the compiler cannot see what memory it points to. */
template <typename T> static __device__ __forceinline__ T *as_global(T *pointer) {
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(pointer));
#endif
    return pointer;
}

/* Lets an `early` kernel start once every block of this one has called this or ended. */
static __device__ __forceinline__ void pxi_admit_next_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

static __device__ __forceinline__ void pxi_await_previous_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

#endif
