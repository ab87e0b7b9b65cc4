/* Stream order and graphs. */
#include <cuda_runtime_api.h>

#include "core/context.h"
#include "jpeg/oracle.h"
#ifdef PXI_SIMULATED
#include "simulator/simulator.h"
#endif

#define assert_cuda(call) assert_int_equal(call, cudaSuccess)

enum { COUNT = 3, WIDTH = 150, HEIGHT = 260, CAPACITY = 100000 };

/* A batch on the device, and a stream that does not wait for the default one. */
typedef struct scene {
    pxk_context *context;
    cudaStream_t stream;
    owned_image pinned[COUNT], device[COUNT];
    pxk_image views[COUNT];
    pxk_buffer files[COUNT];
    pxk_result *results;
} scene;

static scene open_scene(uint64_t reserved) {
    scene s = {.context = test_new_context(1, 0)};
    assert_cuda(cudaStreamCreateWithFlags(&s.stream, cudaStreamNonBlocking));
    assert_ok(s.context, pxk_context_set_stream(s.context, s.stream));
    if (reserved)
        assert_ok(s.context, pxk_context_reserve(s.context, reserved));
    for (int i = 0; i < COUNT; i++) {
        pxk_image shape = {.layout = i == 1 ? PXK_LAYOUT_GREY : PXK_LAYOUT_RGB,
                           .width = WIDTH,
                           .height = HEIGHT >> i};
        s.pinned[i] = image_new(&shape, PXK_MEMORY_PINNED, NULL);
        s.device[i] = image_new(&shape, PXK_MEMORY_DEVICE, NULL);
        s.views[i] = i == 2 ? s.pinned[i].view : s.device[i].view;
        s.files[i] = own_buffer(CAPACITY, i ? PXK_MEMORY_DEVICE : PXK_MEMORY_PINNED);
    }
    s.results = memory_new(COUNT * sizeof *s.results, PXK_MEMORY_DEVICE);
    return s;
}

static void close_scene(scene *s) {
    pxk_context_destroy(s->context);
    for (int i = 0; i < COUNT; i++) {
        image_free(&s->pinned[i]), image_free(&s->device[i]);
        memory_free(s->files[i].data, s->files[i].memory);
    }
    memory_free(s->results, PXK_MEMORY_DEVICE);
    assert_cuda(cudaStreamDestroy(s->stream));
}

/* Queues new pixels behind enough other work that they arrive well after this returns. */
static void queue_pixels(scene *s, rng *random) {
    for (int i = 0; i < COUNT; i++)
        image_fill(&s->pinned[i].view, CONTENT_SCENE, random);
    for (int i = 0; i < 200; i++)
        assert_cuda(
            cudaMemsetAsync(s->device[0].view.data[0], i, s->device[0].sizes[0], s->stream));
    for (int i = 0; i < COUNT; i++)
        assert_cuda(cudaMemcpyAsync(s->device[i].view.data[0], s->pinned[i].view.data[0],
                                    s->device[i].sizes[0], cudaMemcpyDefault, s->stream));
}

static void check_results(scene *s, const pxk_jpeg_options *options) {
    pxk_result results[COUNT];
    assert_cuda(cudaStreamSynchronize(s->stream));
    memory_copy(results, PXK_MEMORY_HOST, s->results, PXK_MEMORY_DEVICE, sizeof results);
    for (int i = 0; i < COUNT; i++) {
        bool fits = results[i].size <= s->files[i].capacity;
        assert_int_equal(results[i].status, fits ? PXK_OK : PXK_ERROR_BUFFER_TOO_SMALL);
        assert_int_equal(fits, s->files[i].capacity == CAPACITY);
        s->files[i].size = results[i].size;
        if (fits)
            assert_libjpeg_bytes(&s->files[i], &s->pinned[i].view, options);
    }
}

TEST(calls_wait_for_the_callers_work) {
    rng random = {1};
    scene s = open_scene(0);
    pxk_jpeg_options options = PXK_JPEG_OPTIONS();
    queue_pixels(&s, &random);
    assert_ok(s.context, pxk_jpeg_encode(s.context, s.views, NULL, s.files));
    assert_libjpeg_bytes(s.files, &s.pinned[0].view, &options);
    s.files[1].capacity = 400;
    queue_pixels(&s, &random);
    assert_ok(s.context,
              pxk_jpeg_encode_async(s.context, s.views, COUNT, NULL, s.files, s.results));
    check_results(&s, &options);
    close_scene(&s);
}

/* The small workspace puts the first image in bands. */
TEST(graphs_encode_new_pixels) {
    rng random = {2};
    for (int kind = 0; kind < 6; kind++) {
        scene s = open_scene(16 * PXI_MIB);
        if (kind >= 3)
            s.context->gpu.limit = 200000;
        pxk_jpeg_options options =
            PXK_JPEG_OPTIONS(.optimize = kind % 3 == 1, .progressive = kind % 3 == 2);
        cudaGraph_t graph;
        cudaGraphExec_t instance;
        assert_cuda(cudaStreamBeginCapture(s.stream, cudaStreamCaptureModeGlobal));
        assert_ok(s.context,
                  pxk_jpeg_encode_async(s.context, s.views, COUNT, &options, s.files, s.results));
        assert_cuda(cudaStreamEndCapture(s.stream, &graph));
        assert_cuda(cudaGraphInstantiate(&instance, graph, 0));
        for (int launch = 0; launch < 2; launch++) {
            queue_pixels(&s, &random);
            assert_cuda(cudaGraphLaunch(instance, s.stream));
            check_results(&s, &options);
            /* Another call leaves other descriptors in the workspace. */
            assert_ok(s.context, pxk_jpeg_encode(s.context, &s.views[2], NULL, s.files));
        }
        assert_cuda(cudaGraphExecDestroy(instance));
        assert_cuda(cudaGraphDestroy(graph));
        close_scene(&s);
    }
}

TEST(what_a_stream_cannot_do) {
    scene s = open_scene(0);
    pxk_buffer on_host = {0};
    assert_fails(s.context, pxk_jpeg_encode_async(s.context, s.views, 1, NULL, &on_host, s.results),
                 PXK_ERROR_ARGUMENT, "device or pinned");
    assert_fails(s.context,
                 pxk_jpeg_encode_async(s.context, s.views, 1, NULL, s.files, &(pxk_result){0}),
                 PXK_ERROR_ARGUMENT, "ordinary host memory");
    assert_fails(s.context,
                 pxk_jpeg_encode_async(s.context, s.views, 1, &PXK_JPEG_OPTIONS(.max_size = 9000),
                                       s.files, s.results),
                 PXK_ERROR_UNSUPPORTED, "blocking");
    close_scene(&s);
}

TEST(the_cpu_serves_device_memory) {
    rng random = {3};
    for (int i = 0; i < 12; i++) {
        owned_image image = random_image(&random, 100);
        pxk_jpeg_options options = random_options(&random);
        check_encoding(test_reference, &image.view, &options, &random);
        image_free(&image);
    }
}

TEST(turing_lacks_only_410) {
    test_needs(test_simulated(), "the simulator");
#ifdef PXI_SIMULATED
    uint8_t pixels[16][32][3] = {0};
    pxk_image image = {.layout = PXK_LAYOUT_RGB, .width = 32, .height = 16, .data = {pixels}};
    pxk_buffer file = {0};
    unsigned before = sim_max_shared;
    sim_max_shared = 64 * 1024;
    for (pxk_subsampling kind = PXK_SUBSAMPLING_444; kind <= PXK_SUBSAMPLING_GREY; kind++)
        for (pxk_tune tune = PXK_TUNE_NONE; tune <= PXK_TUNE_PERCEPTUAL; tune++) {
            pxk_jpeg_options options =
                PXK_JPEG_OPTIONS(.subsampling = kind, .tune = tune, .baseline = true);
            pxk_status status = pxk_jpeg_encode(test_context, &image, &options, &file);
            if (kind == PXK_SUBSAMPLING_410)
                assert_fails(test_context, status, PXK_ERROR_UNSUPPORTED, "use the CPU");
            else
                assert_ok(test_context, status);
        }
    sim_max_shared = before;
    pxk_buffer_free(&file);
#endif
}

TEST_MAIN(cmocka_unit_test(turing_lacks_only_410),
          cmocka_unit_test(calls_wait_for_the_callers_work),
          cmocka_unit_test(graphs_encode_new_pixels), cmocka_unit_test(what_a_stream_cannot_do),
          cmocka_unit_test(the_cpu_serves_device_memory))
