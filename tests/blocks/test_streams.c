/* Blocks on the GPU: graphs, CUDA arrays, and images larger than the workspace. */
#include <cuda_runtime_api.h>

#include "blocks/coding.h"
#include "support/harness.h"

#define assert_cuda(call) assert_int_equal(call, cudaSuccess)

static owned_image scene(rng *random, pxk_type type, int64_t width, int64_t height) {
    pxk_image shape = {.layout = PXK_LAYOUT_RGBA, .type = type, .width = width, .height = height};
    owned_image image = image_new(&shape, PXK_MEMORY_HOST, NULL);
    image_fill(&image.view, CONTENT_SCENE, random);
    return image;
}

static void assert_coded_as_on_the_cpu(const pxk_image *source, const owned_blocks *blocks,
                                       const pxk_image *decoded, pxk_blocks_options options) {
    pxk_context *cpu;
    assert_int_equal(pxk_context_create(&PXK_CONTEXT_OPTIONS(.device = PXK_DEVICE_CPU), &cpu), 0);
    owned_blocks wanted = blocks_encoded(cpu, source, blocks->view.format, options);
    owned_image pixels = blocks_decoded(cpu, &wanted.view, decoded->layout, decoded->type);
    assert_true(image_equal(&blocks->bytes.view, &wanted.bytes.view));
    assert_true(image_equal(decoded, &pixels.view));
    image_free(&wanted.bytes);
    image_free(&pixels);
    pxk_context_destroy(cpu);
}

TEST(a_graph_codes_the_pixels_it_finds_at_each_launch) {
    enum { COUNT = 3 };
    rng random = {1};
    owned_image inputs[COUNT], outputs[COUNT];
    owned_blocks middles[COUNT];
    pxk_image from[COUNT], to[COUNT];
    pxk_blocks blocks[COUNT];
    for (int i = 0; i < COUNT; i++) {
        pxk_image shape = {.layout = PXK_LAYOUT_RGBA, .width = 37 + 30 * i, .height = 18};
        pxk_memory memory = i == 1 ? PXK_MEMORY_PINNED : PXK_MEMORY_DEVICE;
        inputs[i] = image_new(&shape, memory, NULL);
        outputs[i] = image_new(&shape, memory, NULL);
        middles[i] = blocks_new(i ? PXK_BLOCK_BC3 : PXK_BLOCK_BC5, &shape, memory, NULL);
        from[i] = inputs[i].view;
        to[i] = outputs[i].view;
        blocks[i] = middles[i].view;
    }
    pxk_context *context = test_new_context(1, 0);
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    assert_cuda(cudaStreamCreate(&stream));
    assert_ok(context, pxk_context_set_stream(context, stream));
    assert_ok(context, pxk_context_reserve(context, 16 * PXI_MIB));
    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    assert_ok(context, pxk_blocks_encode_async(context, from, COUNT, NULL, blocks));
    assert_ok(context, pxk_blocks_decode_async(context, blocks, COUNT, NULL, to));
    assert_cuda(cudaStreamEndCapture(stream, &graph));
    assert_cuda(cudaGraphInstantiate(&replay, graph, 0));
    for (int launch = 0; launch < 2; launch++) {
        owned_image sources[COUNT];
        for (int i = 0; i < COUNT; i++) {
            sources[i] = scene(&random, PXK_TYPE_U8, from[i].width, from[i].height);
            memory_copy(from[i].data[0], from[i].memory, sources[i].view.data[0], PXK_MEMORY_HOST,
                        sources[i].sizes[0]);
        }
        assert_cuda(cudaGraphLaunch(replay, stream));
        assert_cuda(cudaStreamSynchronize(stream));
        for (int i = 0; i < COUNT; i++) {
            assert_coded_as_on_the_cpu(&sources[i].view, &middles[i], &to[i], PXK_BLOCKS_OPTIONS());
            image_free(&sources[i]);
        }
    }
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
    pxk_context_destroy(context);
    cudaStreamDestroy(stream);
    for (int i = 0; i < COUNT; i++) {
        image_free(&inputs[i]);
        image_free(&outputs[i]);
        image_free(&middles[i].bytes);
    }
}

static cudaArray_t array_new(int bits, int channels, int64_t width, int64_t height) {
    struct cudaChannelFormatDesc format =
        cudaCreateChannelDesc(bits, bits, channels > 2 ? bits : 0, channels > 2 ? bits : 0,
                              cudaChannelFormatKindUnsigned);
    cudaArray_t array;
    assert_cuda(cudaMallocArray(&array, &format, (size_t)width, (size_t)height, 0));
    return array;
}

static void fetch_array(cudaArray_t array, const pxk_image *host) {
    size_t row_bytes = (size_t)host->pitch[0];
    assert_cuda(cudaMemcpy2DFromArray(host->data[0], row_bytes, array, 0, 0, row_bytes,
                                      (size_t)host->height, cudaMemcpyDeviceToHost));
}

TEST(a_render_target_becomes_an_array_of_blocks_and_back) {
    enum { WIDTH = 70, HEIGHT = 21 };
    rng random = {2};
    for (int words = 2; words <= 4; words += 2) {
        owned_image source = scene(&random, PXK_TYPE_U8, WIDTH, HEIGHT);
        owned_image decoded = image_new(&source.view, PXK_MEMORY_HOST, NULL);
        owned_blocks fetched = blocks_new(words == 2 ? PXK_BLOCK_BC1 : PXK_BLOCK_BC3, &source.view,
                                          PXK_MEMORY_HOST, NULL);
        pxk_image target = {PXK_LAYOUT_RGBA, .memory = PXK_MEMORY_CUDA_ARRAY, .width = WIDTH,
                            .height = HEIGHT, .data = {array_new(8, 4, WIDTH, HEIGHT)}};
        pxk_blocks blocks = {fetched.view.format, PXK_MEMORY_CUDA_ARRAY, WIDTH, HEIGHT,
                             .data = array_new(32, words, (WIDTH + 3) / 4, (HEIGHT + 3) / 4)};
        size_t row_bytes = (size_t)source.view.pitch[0];
        assert_cuda(cudaMemcpy2DToArray(target.data[0], 0, 0, source.view.data[0], row_bytes,
                                        row_bytes, HEIGHT, cudaMemcpyHostToDevice));
        assert_ok(test_context, pxk_blocks_encode(test_context, &target, NULL, &blocks));
        assert_ok(test_context, pxk_blocks_decode(test_context, &blocks, NULL, &target));
        fetch_array(blocks.data, &fetched.bytes.view);
        fetch_array(target.data[0], &decoded.view);
        assert_coded_as_on_the_cpu(&source.view, &fetched, &decoded.view, PXK_BLOCKS_OPTIONS());
        blocks.format = words == 2 ? PXK_BLOCK_BC3 : PXK_BLOCK_BC1;
        assert_fails(test_context, pxk_blocks_encode(test_context, &target, NULL, &blocks),
                     PXK_ERROR_ARGUMENT, "array");
        cudaFreeArray(target.data[0]);
        cudaFreeArray(blocks.data);
        image_free(&source);
        image_free(&decoded);
        image_free(&fetched.bytes);
    }
}

TEST(a_host_image_crosses_a_small_workspace_in_bands) {
    rng random = {3};
    pxk_context *context = test_new_context(2, 16 * PXI_MIB);
    pxk_blocks_options options = PXK_BLOCKS_OPTIONS(.effort = PXK_EFFORT_FAST);
    owned_image source = scene(&random, PXK_TYPE_F32, 1001, test_simulated() ? 270 : 2222);
    owned_blocks blocks = blocks_encoded(context, &source.view, PXK_BLOCK_BC1, options);
    owned_image decoded = blocks_decoded(context, &blocks.view, PXK_LAYOUT_RGBA, PXK_TYPE_F32);
    assert_coded_as_on_the_cpu(&source.view, &blocks, &decoded.view, options);
    pxk_context_info info = PXK_CONTEXT_INFO();
    assert_ok(context, pxk_context_get_info(context, &info));
    assert_true(info.device_workspace <= 16 * PXI_MIB);
    image_free(&source);
    image_free(&decoded);
    image_free(&blocks.bytes);
    pxk_context_destroy(context);
}

TEST_MAIN(cmocka_unit_test(a_graph_codes_the_pixels_it_finds_at_each_launch),
          cmocka_unit_test(a_render_target_becomes_an_array_of_blocks_and_back),
          cmocka_unit_test(a_host_image_crosses_a_small_workspace_in_bands))
