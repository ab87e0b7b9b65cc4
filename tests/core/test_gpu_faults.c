/* A GPU that fails must not fail `auto`, calls leave the thread's CUDA context as it was, and
 * contexts do not disturb each other. The linker sends three of the runtime's functions through
 * this file. */
#include <dlfcn.h>
#include <pthread.h>

#include "core/cuda/runtime.h"
#include "support/harness.h"

static cudaError_t count_error, allocation_error, launch_error;
static void (*before_large_launch)(void); /* once, at a launch with over 48 KB of shared memory */

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
__typeof__(cudaGetDeviceCount) __real_cudaGetDeviceCount, __wrap_cudaGetDeviceCount;
__typeof__(cudaMalloc) __real_cudaMalloc, __wrap_cudaMalloc;

cudaError_t __wrap_cudaGetDeviceCount(int *count) {
    return count_error ? count_error : __real_cudaGetDeviceCount(count);
}

cudaError_t __wrap_cudaMalloc(void **memory, size_t bytes) {
    return allocation_error ? allocation_error : __real_cudaMalloc(memory, bytes);
}

#ifndef PXI_SIMULATED
__typeof__(cudaLaunchKernelExC) __real_cudaLaunchKernelExC, __wrap_cudaLaunchKernelExC;

cudaError_t __wrap_cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel,
                                       void **arguments) {
    void (*interlude)(void) = before_large_launch;
    if (interlude && config->dynamicSmemBytes > 48 * 1024) {
        before_large_launch = NULL;
        interlude();
    }
    return launch_error ? launch_error : __real_cudaLaunchKernelExC(config, kernel, arguments);
}
#endif
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)

/* With CUDA started and one thread, a small image is quicker on the GPU. */
static pxk_context *started_auto_context(void) {
    pxk_context *context;
    pxk_buffer pinned = {0};
    assert_int_equal(pxk_context_create(&PXK_CONTEXT_OPTIONS(.threads = 1), &context), PXK_OK);
    assert_ok(context, pxk_buffer_pin(context, 1, &pinned));
    pxk_buffer_free(&pinned);
    return context;
}

/* Checks the file, and returns whether the GPU made it. */
static bool encodes_on_gpu(pxk_context *context) {
    pxk_image shape = {.layout = PXK_LAYOUT_GREY, .width = 300, .height = 300};
    owned_image image = image_new(&shape, PXK_MEMORY_HOST, NULL);
    image_fill(&image.view, CONTENT_SCENE, &(rng){1});
    pxk_jpeg_options options = PXK_JPEG_OPTIONS(.progressive = true);
    pxk_buffer got = {0}, wanted = {0};
    assert_ok(context, pxk_jpeg_encode(context, &image.view, &options, &got));
    assert_ok(test_reference, pxk_jpeg_encode(test_reference, &image.view, &options, &wanted));
    assert_int_equal(got.size, wanted.size);
    assert_memory_equal(got.data, wanted.data, wanted.size);
    pxk_buffer_free(&got), pxk_buffer_free(&wanted), image_free(&image);
    return context->last_device != PXK_DEVICE_CPU;
}

TEST(auto_waits_out_a_full_gpu) {
    pxk_context *context = started_auto_context();
    allocation_error = cudaErrorMemoryAllocation;
    assert_false(encodes_on_gpu(context));
    allocation_error = cudaSuccess;
    assert_true(encodes_on_gpu(context));
    pxk_context_destroy(context);
}

TEST(auto_gives_up_a_gpu_without_kernels) {
    test_needs(!test_simulated(), "a real GPU");
    const cudaError_t errors[] = {cudaErrorNoKernelImageForDevice, cudaErrorUnsupportedPtxVersion};
    for (size_t i = 0; i < PXI_COUNT(errors); i++) {
        pxk_context *context = started_auto_context();
        assert_true(encodes_on_gpu(context));
        launch_error = errors[i];
        assert_false(encodes_on_gpu(context));
        launch_error = cudaSuccess;
        assert_false(encodes_on_gpu(context));
        pxk_context_destroy(context);
    }
}

TEST(auto_needs_no_driver) {
    pxk_context *context;
    assert_int_equal(pxk_context_create(NULL, &context), PXK_OK);
    pxi_call call;
    count_error = cudaErrorInsufficientDriver;
    assert_ok(context, pxi_call_begin(&call, context, &(pxi_work){.cpu_seconds = 1000}));
    count_error = cudaSuccess;
    assert_false(call.gpu);
    assert_true(context->cuda_failed);
    assert_ok(context, pxi_call_end(&call, PXK_OK));
    pxk_context_destroy(context);
}

/* Makes, uses and destroys a context, and returns the thread's CUcontext after that. */
static void *use_the_gpu(void *driver) {
    pxk_context *context = test_new_context(1, 0);
    assert_true(encodes_on_gpu(context));
    void *between = pxi_current_context(driver);
    pxk_context_destroy(context);
    assert_ptr_equal(pxi_current_context(driver), between);
    return between;
}

/* To put back "no context" by choosing a GPU would make one there. */
TEST(a_thread_without_a_cuda_context_gets_none) {
    test_needs(!test_simulated(), "a real GPU");
    pxi_driver driver = pxi_find_driver();
    pthread_t thread;
    void *after = &driver;
    assert_non_null(driver.get_context);
    assert_int_equal(pthread_create(&thread, NULL, use_the_gpu, &driver), 0);
    assert_int_equal(pthread_join(thread, &after), 0);
    assert_null(after);
}

TEST(the_callers_own_cuda_context_stays_current) {
    test_needs(!test_simulated(), "a real GPU");
    int (*create)(void **context, unsigned flags, int device), (*destroy)(void *context);
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    assert_non_null(library);
    create = dlsym(library, "cuCtxCreate_v2"), destroy = dlsym(library, "cuCtxDestroy_v2");
    pxi_driver driver = pxi_find_driver();
    void *own;
    assert_int_equal(create(&own, 0, 0), 0);
    assert_ptr_equal(use_the_gpu(&driver), own);
    assert_int_equal(destroy(own), 0);
    dlclose(library);
}

/* Each warp of a thread block takes 54 KB of shared memory. */
static void encode_astc(int64_t blocks_across, int64_t blocks_down) {
    pxk_context *context = test_new_context(1, 0);
    pxk_image shape = {
        .layout = PXK_LAYOUT_RGB, .width = 12 * blocks_across, .height = 12 * blocks_down};
    owned_image image = image_new(&shape, PXK_MEMORY_HOST, NULL);
    image_fill(&image.view, CONTENT_SCENE, &(rng){1});
    pxk_blocks blocks = {
        .format = PXK_BLOCK_ASTC_12X12, .width = shape.width, .height = shape.height};
    blocks.data = memory_new(pxk_blocks_size(&blocks), PXK_MEMORY_HOST);
    assert_ok(context, pxk_blocks_encode(context, &image.view, NULL, &blocks));
    memory_free(blocks.data, PXK_MEMORY_HOST), image_free(&image);
    pxk_context_destroy(context);
}

static void encode_one_block(void) { encode_astc(1, 1); }

/* A kernel's limit of shared memory is the whole process's. */
TEST(another_contexts_smaller_launch_may_come_between) {
    test_needs(!test_simulated(), "a real GPU");
    pxk_cuda_info gpu = PXK_CUDA_INFO();
    assert_int_equal(pxk_cuda_get_info(0, &gpu), PXK_OK);
    before_large_launch = encode_one_block;
    encode_astc(64, gpu.multiprocessors);
    assert_null(before_large_launch);
}

TEST_MAIN(cmocka_unit_test(auto_waits_out_a_full_gpu),
          cmocka_unit_test(auto_gives_up_a_gpu_without_kernels),
          cmocka_unit_test(auto_needs_no_driver),
          cmocka_unit_test(a_thread_without_a_cuda_context_gets_none),
          cmocka_unit_test(the_callers_own_cuda_context_stays_current),
          cmocka_unit_test(another_contexts_smaller_launch_may_come_between))
