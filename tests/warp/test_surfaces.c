/* CUDA arrays as inputs and outputs, and stream-ordered calls. */
#include <cuda_runtime_api.h>
#include <sys/mman.h>

#include "support.h"

#define assert_cuda(call) assert_int_equal(call, cudaSuccess)

static pxk_image array_new(const pxk_image *shape, bool surface) {
    int bits = 8 * pxi_type_size(shape->type), channels = pxi_channel_count(shape->layout);
    struct cudaChannelFormatDesc format = cudaCreateChannelDesc(
        bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0, channels > 2 ? bits : 0,
        shape->type == PXK_TYPE_F32 ? cudaChannelFormatKindFloat : cudaChannelFormatKindUnsigned);
    cudaArray_t array;
    assert_cuda(cudaMallocArray(&array, &format, (size_t)shape->width, (size_t)shape->height,
                                surface ? cudaArraySurfaceLoadStore : 0));
    pxk_image image = with_size(shape, shape->width, shape->height);
    image.memory = PXK_MEMORY_CUDA_ARRAY;
    image.data[0] = array;
    return image;
}

/* These two use CUDA's own copies, not the library's. */
static pxk_image array_from(const pxk_image *host, bool surface) {
    pxk_image array = array_new(host, surface);
    size_t row_bytes = (size_t)host->pitch[0];
    assert_cuda(cudaMemcpy2DToArray(array.data[0], 0, 0, host->data[0], row_bytes, row_bytes,
                                    (size_t)host->height, cudaMemcpyHostToDevice));
    return array;
}

static double distance_to(const pxk_image *array, const pxk_image *host) {
    owned_image copy = image_new(host, PXK_MEMORY_HOST, NULL);
    size_t row_bytes = (size_t)copy.view.pitch[0];
    assert_cuda(cudaMemcpy2DFromArray(copy.view.data[0], row_bytes, array->data[0], 0, 0, row_bytes,
                                      (size_t)host->height, cudaMemcpyDeviceToHost));
    double distance = largest_difference(&copy.view, host);
    image_free(&copy);
    return distance;
}

static void free_arrays(const pxk_image *arrays, size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_cuda(cudaFreeArray(arrays[i].data[0]));
}

/* Of 1, 2 or 4 channels, and half of the time with rows of whole 16-byte chunks. */
static owned_image random_texels(rng *random, int round, int most, content kind) {
    static const pxk_layout layouts[] = {PXK_LAYOUT_GREY, PXK_LAYOUT_RG, PXK_LAYOUT_RGBA,
                                         PXK_LAYOUT_BGRA};
    pxk_image shape = random_shape(random, round, most);
    shape.layout = layouts[round % 4];
    if (rng_between(random, 0, 1))
        shape.width = PXI_ROUND_UP(shape.width, 16);
    return random_image(random, &shape, kind);
}

TEST(images_are_copied_into_between_and_out_of_arrays) {
    rng random = {1};
    for (int round = 0; round < test_rounds(96); round++) {
        owned_image images[3] = {random_texels(&random, round, 300, CONTENT_NOISE)};
        const pxk_image *original = &images[0].view;
        images[1] = image_clone(original, test_any_memory(&random), round % 5 ? NULL : &random);
        images[2] = image_new(original, test_any_memory(&random), round % 7 ? NULL : &random);
        pxk_image arrays[] = {array_new(original, round % 11), array_new(original, round % 13)};
        assert_ok(test_context, pxk_copy(test_context, &images[1].view, &arrays[0]));
        assert_true(distance_to(&arrays[0], original) == 0);
        assert_ok(test_context, pxk_copy(test_context, &arrays[0], &arrays[1]));
        assert_ok(test_context, pxk_copy(test_context, &arrays[1], &images[2].view));
        assert_true(image_equal(&images[2].view, original));
        assert_true(image_gaps_untouched(&images[2]));
        free_arrays(arrays, 2);
        free_images(images, 3);
    }
}

TEST(arrays_are_turned_and_resized_to_the_bytes_of_the_cpu) {
    rng random = {2};
    for (int round = 0; round < test_rounds(144); round++) {
        owned_image images[2] = {random_texels(&random, round, 250, CONTENT_NOISE),
                                 random_texels(&random, round, 150, CONTENT_FLAT)};
        pxk_filter filter = rng_between(&random, PXK_FILTER_NEAREST, PXK_FILTER_BICUBIC);
        pxk_border border = rng_between(&random, PXK_BORDER_CONSTANT, PXK_BORDER_MIRROR);
        pxk_rotate_options turn =
            PXK_ROTATE_OPTIONS(.angle = 7 * round, .filter = filter, .border = border);
        pxk_resize_options scale = PXK_RESIZE_OPTIONS(.filter = filter, .border = border);
        operation run = round % 5 ? run_rotate : run_resize;
        const void *options = round % 5 ? (const void *)&turn : &scale;
        pxk_image arrays[] = {array_from(&images[0].view, round % 7),
                              array_new(&images[1].view, round % 11)};
        assert_ok(test_reference,
                  run(test_reference, &images[0].view, 1, options, &images[1].view));
        assert_ok(test_context, run(test_context, &arrays[0], 1, options, &arrays[1]));
        assert_true(distance_to(&arrays[1], &images[1].view) == 0);
        free_arrays(arrays, 2);
        free_images(images, 2);
    }
}

TEST(the_texture_unit_comes_within_its_weights_precision) {
    test_needs(!test_simulated(), "a real texture unit");
    rng random = {3};
    for (int round = 0; round < test_rounds(96); round++) {
        owned_image images[2] = {random_texels(&random, round, 250, CONTENT_NOISE),
                                 random_texels(&random, round, 250, CONTENT_FLAT)};
        pxk_type type = images[0].view.type;
        pxk_rotate_options options =
            PXK_ROTATE_OPTIONS(.angle = 11 * round, .alpha = PXK_ALPHA_DATA,
                               .border = PXK_BORDER_CONSTANT + round / 12 % 4);
        random_fill(&random, type, options.fill);
        pxk_image arrays[] = {array_from(&images[0].view, round % 5),
                              array_new(&images[1].view, true)};
        assert_ok(test_reference,
                  pxk_rotate(test_reference, &images[0].view, &options, &images[1].view));
        options.texture_filter = true;
        assert_ok(test_context, pxk_rotate(test_context, &arrays[0], &options, &arrays[1]));
        double distance = distance_to(&arrays[1], &images[1].view);
        if (distance > 2 * peak_of(type) / 255)
            fail_msg("round %d is off by %g", round, distance);
        free_arrays(arrays, 2);
        free_images(images, 2);
    }
}

TEST(arrays_that_do_not_suit_are_refused) {
    pxk_image shape = shape_of(PXK_LAYOUT_RGBA, PXK_TYPE_U8, 16, 16);
    pxk_image arrays[] = {array_new(&shape, true), array_new(&shape, false)}, wider = arrays[0];
    pxk_rotate_options options = PXK_ROTATE_OPTIONS(.texture_filter = true);
    assert_fails(test_context, pxk_rotate(test_context, &arrays[1], &options, &arrays[0]),
                 PXK_ERROR_ARGUMENT, "PXK_ALPHA_DATA");
    options.alpha = PXK_ALPHA_DATA;
    assert_fails(test_context, pxk_rotate(test_context, &arrays[0], &options, &arrays[1]),
                 PXK_ERROR_ARGUMENT, "cudaArraySurfaceLoadStore");
    assert_fails(test_reference, pxk_rotate(test_reference, &arrays[1], &options, &arrays[0]),
                 PXK_ERROR_NO_DEVICE, "needs a GPU");
    assert_fails(test_context, pxk_rotate(test_context, &arrays[0], NULL, &arrays[0]),
                 PXK_ERROR_ARGUMENT, "overlaps");
    wider.width++;
    assert_fails(test_context, pxk_resize(test_context, &wider, NULL, &arrays[1]),
                 PXK_ERROR_ARGUMENT, "holds 17×16");
    free_arrays(arrays, 2);
}

typedef pxk_status (*encoder)(pxk_context *context, const pxk_image *image, pxk_buffer *file);

static void assert_encodes_arrays(encoder encode) {
    rng random = {4};
    for (int round = 0; round < 6; round++) {
        pxk_image shape = shape_of(round % 3 ? PXK_LAYOUT_RGBA : PXK_LAYOUT_GREY, PXK_TYPE_U8,
                                   30 + 17 * round, 41);
        owned_image host = random_image(&random, &shape, CONTENT_SCENE);
        pxk_image array = array_from(&host.view, round % 2);
        pxk_buffer wanted = {0}, got = {0};
        pxk_context *context = round == 5 ? test_reference : test_context;
        assert_ok(test_reference, encode(test_reference, &host.view, &wanted));
        assert_ok(context, encode(context, &array, &got));
        assert_int_equal(got.size, wanted.size);
        assert_memory_equal(got.data, wanted.data, wanted.size);
        pxk_buffer_free(&wanted);
        pxk_buffer_free(&got);
        free_arrays(&array, 1);
        image_free(&host);
    }
}

static pxk_status encode_texture(pxk_context *context, const pxk_image *image, pxk_buffer *file) {
    return pxk_texture_encode(context, image, &PXK_TEXTURE_OPTIONS(.format = PXK_BLOCK_BC3), file);
}

static pxk_status encode_jpeg(pxk_context *context, const pxk_image *image, pxk_buffer *file) {
    return pxk_jpeg_encode(context, image, NULL, file);
}

TEST(the_jpeg_encoder_takes_arrays) { assert_encodes_arrays(encode_jpeg); }
TEST(the_texture_encoder_takes_arrays) { assert_encodes_arrays(encode_texture); }

TEST(a_graph_replays_a_surface_write_a_turn_and_a_resize) {
    rng random = {5};
    pxk_image shape = shape_of(PXK_LAYOUT_RGBA, PXK_TYPE_U8, 144, 100),
              small = with_size(&shape, 50, 31);
    enum { HOST, TURNED, WANTED, INPUT, OUTPUT, COUNT };
    owned_image images[COUNT] = {
        image_new(&shape, PXK_MEMORY_HOST, NULL), image_new(&shape, PXK_MEMORY_HOST, NULL),
        image_new(&small, PXK_MEMORY_HOST, NULL), image_new(&shape, PXK_MEMORY_DEVICE, NULL),
        image_new(&small, PXK_MEMORY_DEVICE, NULL)};
    pxk_image arrays[] = {array_new(&shape, true), array_new(&shape, true)};
    pxk_rotate_options turn = PXK_ROTATE_OPTIONS(.angle = 25);
    pxk_context *context = test_new_context(1, 0);
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    assert_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    assert_ok(context, pxk_context_set_stream(context, stream));
    assert_ok(context, pxk_context_reserve(context, 16 * PXI_MIB));
    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    assert_ok(context, pxk_copy_async(context, &images[INPUT].view, 1, &arrays[0]));
    assert_ok(context, pxk_rotate_async(context, &arrays[0], 1, &turn, &arrays[1]));
    assert_ok(context, pxk_resize_async(context, &arrays[1], 1, NULL, &images[OUTPUT].view));
    assert_cuda(cudaStreamEndCapture(stream, &graph));
    assert_cuda(cudaGraphInstantiate(&replay, graph, 0));
    for (int round = 0; round < 2; round++) {
        image_fill(&images[HOST].view, CONTENT_NOISE, &random);
        assert_ok(context, pxk_copy(context, &images[HOST].view, &images[INPUT].view));
        assert_cuda(cudaGraphLaunch(replay, stream));
        assert_cuda(cudaStreamSynchronize(stream));
        assert_ok(test_reference,
                  pxk_rotate(test_reference, &images[HOST].view, &turn, &images[TURNED].view));
        assert_ok(test_reference,
                  pxk_resize(test_reference, &images[TURNED].view, NULL, &images[WANTED].view));
        assert_true(image_equal(&images[OUTPUT].view, &images[WANTED].view));
    }
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
    pxk_context_destroy(context);
    cudaStreamDestroy(stream);
    free_arrays(arrays, 2);
    free_images(images, COUNT);
}

TEST(queued_calls_keep_their_surfaces_until_they_have_run) {
    rng random = {6};
    pxk_image shape = shape_of(PXK_LAYOUT_GREY, PXK_TYPE_F32, test_simulated() ? 48 : 2048, 0);
    shape.height = shape.width;
    owned_image host = random_image(&random, &shape, CONTENT_NOISE);
    pxk_image arrays[] = {array_from(&host.view, true), array_new(&shape, true)};
    pxk_rotate_options turn = PXK_ROTATE_OPTIONS(.angle = 90);
    for (int i = 0; i < 100; i++)
        assert_ok(test_context,
                  pxk_rotate_async(test_context, &arrays[i % 2], 1, &turn, &arrays[1 - i % 2]));
    assert_true(distance_to(&arrays[0], &host.view) == 0);
    free_arrays(arrays, 2);
    image_free(&host);
}

/* The input is a terabyte of address space that nothing may read. */
TEST(running_out_of_device_memory_is_an_error) {
    pxk_image huge = shape_of(PXK_LAYOUT_GREY, PXK_TYPE_U8, 1 << 20, 1 << 20),
              small = with_size(&huge, 8, 8);
    size_t bytes = pxk_image_size(&huge);
    huge.data[0] = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    test_needs(huge.data[0] != MAP_FAILED, "a terabyte of address space");
    owned_image output = image_new(&small, PXK_MEMORY_HOST, NULL);
    assert_fails(test_context, pxk_resize(test_context, &huge, NULL, &output.view),
                 PXK_ERROR_MEMORY, "memory");
    munmap(huge.data[0], bytes);
    owned_image input = image_new(&small, PXK_MEMORY_DEVICE, NULL);
    assert_true(image_equal(&output.view, &input.view));
    assert_ok(test_context, pxk_rotate(test_context, &input.view, NULL, &output.view));
    image_free(&input);
    image_free(&output);
}

TEST_MAIN(cmocka_unit_test(images_are_copied_into_between_and_out_of_arrays),
          cmocka_unit_test(arrays_are_turned_and_resized_to_the_bytes_of_the_cpu),
          cmocka_unit_test(the_texture_unit_comes_within_its_weights_precision),
          cmocka_unit_test(arrays_that_do_not_suit_are_refused),
          cmocka_unit_test(the_jpeg_encoder_takes_arrays),
          cmocka_unit_test(the_texture_encoder_takes_arrays),
          cmocka_unit_test(a_graph_replays_a_surface_write_a_turn_and_a_resize),
          cmocka_unit_test(queued_calls_keep_their_surfaces_until_they_have_run),
          cmocka_unit_test(running_out_of_device_memory_is_an_error))
