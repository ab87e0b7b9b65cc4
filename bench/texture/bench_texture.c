/* Whole textures: an RGBA image to a DDS file with a full mip chain, in the back end's memory. */
#include <stdio.h>
#include <string.h>

#include "support/bench.h"

typedef struct workload {
    const char *name;
    int64_t side;
    size_t count;
    pxk_texture_options options;
    bool cut_out;     /* half the pixels are transparent */
    double target_ms; /* on the GPU */
} workload;

#define BC1 .format = PXK_BLOCK_BC1
#define BC3_FAST .format = PXK_BLOCK_BC3, .effort = PXK_EFFORT_FAST

static const workload workloads[] = {
    {"bc1 1024", 1024, 1, {BC1}, false, 0},
    {"bc1 4096", 4096, 1, {BC1}, false, 2},
    {"bc1 cut-out 4096", 4096, 1, {BC1}, true, 2},
    {"bc1 4095", 4095, 1, {BC1}, false, 0},
    {"bc1 8192", 8192, 1, {BC1}, false, 0},
    {"bc1 16384", 16384, 1, {BC1}, false, 0},
    {"bc1 256 of 256", 256, 256, {BC1}, false, 0},
    {"bc1 fast 4096", 4096, 1, {BC1, .effort = PXK_EFFORT_FAST}, false, 0},
    {"bc3 fast cut-out 4096", 4096, 1, {BC3_FAST}, true, 0},
    {"bc3 fast alpha test 4096", 4096, 1, {BC3_FAST, .alpha_test = 0.5F}, true, 0},
    {"bc5 normal 4096", 4096, 1, {.role = PXK_ROLE_NORMAL}, false, 0},
    {"bc6h 4096", 4096, 1, {.format = PXK_BLOCK_BC6H}, false, 0},
    {"bc7 4096", 4096, 1, {.format = PXK_BLOCK_BC7}, false, 0},
};

enum { MOST_IMAGES = 256, CPU_SIDE = 1024, TARGET_SIDE = 4096 };

typedef struct job {
    pxk_context *context;
    size_t count;
    pxk_texture_options options;
    pxk_image images[MOST_IMAGES];
    pxk_buffer files[MOST_IMAGES];
} job;

static void encode(void *opaque) {
    job *work = opaque;
    bench_check(work->context, pxk_texture_encode_batch(work->context, work->images, work->count,
                                                        &work->options, work->files));
}

/* Spreads the bytes over 16 stops of light. */
static owned_image as_hdr(owned_image bytes) {
    pxk_image shape = bytes.view;
    shape.type = PXK_TYPE_F16;
    owned_image halves = image_new(&shape, PXK_MEMORY_HOST, NULL);
    for (size_t i = 0, count = pxk_image_size(&bytes.view); i < count; i++)
        ((uint16_t *)halves.view.data[0])[i] = 0x1C00 + 64 * ((uint8_t *)bytes.view.data[0])[i];
    image_free(&bytes);
    return halves;
}

/* In a cut-out the dark pixels are transparent, which gives ragged edges and holes of every size.
 */
static owned_image make_image(const workload *work, int64_t side, pxk_memory memory) {
    owned_image mosaic = corpus_mosaic(side, side, PXK_LAYOUT_RGBA);
    uint8_t *pixel = mosaic.view.data[0];
    for (int64_t i = 0; work->cut_out && i < side * side; i++, pixel += 4)
        pixel[3] = (uint8_t)PXI_MIN(PXI_MAX(16 * (pixel[1] - 100), 0), 255);
    if (work->options.format == PXK_BLOCK_BC6H)
        mosaic = as_hdr(mosaic);
    owned_image image = image_clone(&mosaic.view, memory, NULL);
    image_free(&mosaic);
    return image;
}

static void measure(pxk_context *context, bool gpu, const workload *work, int64_t side) {
    char name[64];
    snprintf(name, sizeof name, "texture %s %s%s", gpu ? "cuda" : "cpu", work->name,
             side == work->side ? "" : " at 1024");
    if (!bench_wanted(name))
        return;
    pxk_memory memory = gpu ? PXK_MEMORY_DEVICE : PXK_MEMORY_HOST;
    owned_image image = make_image(work, side, memory);
    job run = {.context = context, .count = work->count, .options = work->options};
    run.options.size = sizeof run.options;
    pxk_texture_info info = PXK_TEXTURE_INFO();
    bench_check(context, pxk_texture_describe(context, &image.view, &run.options, &info));
    char *files = memory_new(info.file_size * work->count, memory);
    for (size_t i = 0; i < work->count; i++) {
        run.images[i] = image.view;
        run.files[i] = (pxk_buffer){files + i * info.file_size, info.file_size, .memory = memory};
    }
    double ms = bench_ms(encode, &run);
    run.options.levels = 1;
    run.options.no_bleed = true;
    bench_report(name, ms, "level 0's blocks alone", bench_ms(encode, &run), 0);
    if (gpu && work->target_ms)
        bench_report(name, ms, "the target", work->target_ms, 1);
    memory_free(files, memory);
    image_free(&image);
}

int main(int argc, char **argv) {
    bench_begin(argc, argv, "Textures with mips");
    if (!corpus_present()) {
        puts("skipped: needs the data in PIXKILN_CORPUS");
        return 0;
    }
    pxk_context *cpu = bench_context(PXK_DEVICE_CPU, 1, NULL), *gpu = NULL;
    /* A workspace that holds the largest chain, so that no timed call allocates. */
    pxk_context_options roomy =
        PXK_CONTEXT_OPTIONS(.device = PXK_DEVICE_CUDA, .workspace_limit = 4096 * PXI_MIB);
    if (pxk_cuda_count())
        bench_check(cpu, pxk_context_create(&roomy, &gpu));
    for (const workload *work = workloads; work < workloads + PXI_COUNT(workloads); work++) {
        if (gpu)
            measure(gpu, true, work, work->side);
        if (work->side == TARGET_SIDE)
            measure(cpu, false, work, CPU_SIDE);
    }
    pxk_context_destroy(cpu);
    pxk_context_destroy(gpu);
    return 0;
}
