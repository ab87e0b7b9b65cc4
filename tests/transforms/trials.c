#include "transforms/trials.h"

#include <math.h>

#if PXI_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

int channels_of(const pxk_image *image) {
    return pxi_plane_count(image->layout) * pxi_channel_count(image->layout);
}

static void *address_of(const pxk_image *image, int64_t x, int64_t y, int c) {
    int channels = pxi_channel_count(image->layout);
    return pxi_row(image, c / channels, y) +
           (x * channels + c % channels) * pxi_type_size(image->type);
}

#define FOR_EACH_TYPE(CASE)      \
    CASE(PXK_TYPE_U8, uint8_t)   \
    CASE(PXK_TYPE_U16, uint16_t) \
    CASE(PXK_TYPE_I16, int16_t)  \
    CASE(PXK_TYPE_I32, int32_t)  \
    CASE(PXK_TYPE_F32, float)

double sample_at(const pxk_image *image, int64_t x, int64_t y, int c) {
    const void *sample = address_of(image, x, y, c);
#define READ(name, stored)     \
    if (image->type == (name)) \
        return *(const stored *)sample;
    FOR_EACH_TYPE(READ)
    return *(const double *)sample;
}

void set_sample(const pxk_image *image, int64_t x, int64_t y, int c, double value) {
    void *sample = address_of(image, x, y, c);
#define WRITE(name, stored)    \
    if (image->type == (name)) \
        *(stored *)sample = (stored)value;
    FOR_EACH_TYPE(WRITE)
    WRITE(PXK_TYPE_F64, double)
}

owned_image host_image(pxk_layout layout, pxk_type type, int64_t width, int64_t height) {
    pxk_image shape = {.layout = layout, .type = type, .width = width, .height = height};
    return image_new(&shape, PXK_MEMORY_HOST, NULL);
}

pxk_layout any_layout(rng *random) {
    static const pxk_layout others[] = {PXK_LAYOUT_RG, PXK_LAYOUT_RGB, PXK_LAYOUT_BGRA,
                                        PXK_LAYOUT_RGB_PLANAR};
    return rng_next(random) % 2 ? PXK_LAYOUT_GREY : others[rng_next(random) % 4];
}

pxk_image array_image(void *values, pxk_type type, int64_t width, int64_t height) {
    pxk_image image =
        pxi_bytes_image(values, width * pxi_type_size(type), height, 0, PXK_MEMORY_HOST);
    image.type = type;
    image.width = width;
    return image;
}

void check_near(double value, double wanted, double tolerance, const char *file, int line) {
    if (!(fabs(value - wanted) <= tolerance))
        fail_msg("%s:%d: %.17g is not within %g of %.17g", file, line, value, tolerance, wanted);
}

static void call(pxk_context *context, const trial *batch, bool async) {
    pxk_image inputs[PXI_COUNT(batch->inputs)], outputs[PXI_COUNT(batch->inputs)];
    for (size_t i = 0; i < PXI_COUNT(inputs); i++) {
        inputs[i] = batch->inputs[i].view;
        outputs[i] = batch->outputs[i].view;
    }
    assert_ok(context, batch->function(context, inputs, batch->count, outputs, async, batch->job));
}

/* Without `random`, in device memory. */
static void relocate(const trial *batch, rng *random, trial *moved) {
    *moved = *batch;
    for (size_t i = 0; i < batch->count; i++) {
        moved->inputs[i] = image_clone(
            &batch->inputs[i].view, random ? test_any_memory(random) : PXK_MEMORY_DEVICE, random);
        moved->outputs[i] = image_new(&batch->outputs[i].view,
                                      random ? test_any_memory(random) : PXK_MEMORY_DEVICE, random);
    }
}

static void compare_with_reference(trial *batch, trial *moved) {
    call(test_reference, batch, false);
    for (size_t i = 0; i < batch->count; i++) {
        const pxk_image *input = &batch->inputs[i].view, *output = &batch->outputs[i].view;
        if (!image_equal(output, &moved->outputs[i].view))
            fail_msg("item %zu differs: %s %s %dx%d to %s", i, pxi_layout_name(input->layout),
                     pxi_type_name(input->type), (int)input->width, (int)input->height,
                     pxi_type_name(output->type));
        assert_true(image_gaps_untouched(&moved->outputs[i]));
        assert_true(image_equal(input, &moved->inputs[i].view));
    }
    trial_free(moved);
}

void trial_run(trial *batch, rng *random) {
    trial moved;
    relocate(batch, random, &moved);
    call(test_context, &moved, false);
    compare_with_reference(batch, &moved);
}

void trial_run_in_graph(trial *batch, size_t workspace) {
    trial moved;
    relocate(batch, NULL, &moved);
#if PXI_HAVE_CUDA
    pxk_context *context = test_new_context(1, 0);
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    assert_int_equal(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    assert_ok(context, pxk_context_set_stream(context, stream));
    assert_ok(context, pxk_context_reserve(context, workspace));
    assert_int_equal(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    call(context, &moved, true);
    assert_int_equal(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    assert_int_equal(cudaGraphInstantiate(&replay, graph, 0), cudaSuccess);
    assert_int_equal(cudaGraphLaunch(replay, stream), cudaSuccess);
    assert_int_equal(cudaStreamSynchronize(stream), cudaSuccess);
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
    pxk_context_destroy(context);
    cudaStreamDestroy(stream);
#else
    (void)workspace;
#endif
    compare_with_reference(batch, &moved);
}

void trial_free(trial *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        image_free(&batch->inputs[i]);
        image_free(&batch->outputs[i]);
    }
    batch->count = 0;
}
