/* BC7 and BC6H on the GPU, from device memory to device memory. bench_ispc.py has the CPU. */
#include <math.h>
#include <stdio.h>

#include "core/float16.h"
#include "support/bench.h"

enum { WIDTH = 4608, HEIGHT = 2048, TILE_WIDTH = 768, TILE_HEIGHT = 512 };

static const struct {
    const char *name;
    pxk_effort effort;
    double bc7_decibels, bc7_rate, bc6h_rate; /* targets */
} efforts[] = {{"fast", PXK_EFFORT_FAST, 44.2, 20, 0},
               {"default", PXK_EFFORT_DEFAULT, 45.65, 2, 2},
               {"best", PXK_EFFORT_BEST, 46.05, 0.2, 0}};

typedef struct job {
    pxk_context *context;
    owned_image source, decoded;
    pxk_blocks blocks;
    pxk_effort effort;
} job;

static void encode(void *opaque) {
    job *work = opaque;
    pxk_blocks_options options = PXK_BLOCKS_OPTIONS(.effort = work->effort);
    bench_check(work->context,
                pxk_blocks_encode(work->context, &work->source.view, &options, &work->blocks));
}

static void decode(void *opaque) {
    job *work = opaque;
    bench_check(work->context,
                pxk_blocks_decode(work->context, &work->blocks, NULL, &work->decoded.view));
}

/* The mean over the mosaic's tiles, each of which is one photograph. */
static double kodak_psnr(const pxk_image *original, const pxk_image *on_device) {
    owned_image decoded = image_clone(on_device, PXK_MEMORY_HOST, NULL);
    double squares[KODAK_COUNT] = {0}, sum = 0;
    for (int y = 0; y < HEIGHT; y++) {
        const uint8_t *a = pxi_row(original, 0, y), *b = pxi_row(&decoded.view, 0, y);
        for (int i = 0; i < 4 * WIDTH; i++)
            squares[y / TILE_HEIGHT * (WIDTH / TILE_WIDTH) + i / 4 / TILE_WIDTH] +=
                (a[i] - b[i]) * (a[i] - b[i]);
    }
    for (int tile = 0; tile < KODAK_COUNT; tile++)
        sum += 10 * log10(255.0 * 255 * 3 * TILE_WIDTH * TILE_HEIGHT / squares[tile]);
    image_free(&decoded);
    return sum / KODAK_COUNT;
}

/* A picture repeated to the mosaic's size, with floats turned into half floats. */
static owned_image tiled(owned_image tile) {
    pxk_image shape = {.layout = tile.view.layout, .width = WIDTH, .height = HEIGHT};
    shape.type = tile.view.type == PXK_TYPE_F32 ? PXK_TYPE_F16 : PXK_TYPE_U8;
    owned_image image = image_new(&shape, PXK_MEMORY_HOST, NULL);
    int64_t channels = pxi_channel_count(shape.layout);
    for (int y = 0; y < HEIGHT; y++) {
        const void *from = pxi_row(&tile.view, 0, y % tile.view.height);
        void *to = pxi_row(&image.view, 0, y);
        for (int64_t i = 0; i < WIDTH * channels; i++) {
            int64_t j = i % (tile.view.width * channels);
            if (shape.type == PXK_TYPE_U8)
                ((uint8_t *)to)[i] = ((const uint8_t *)from)[j];
            else
                ((uint16_t *)to)[i] = pxi_half_from_float(((const float *)from)[j]);
        }
    }
    image_free(&tile);
    return image;
}

static owned_image kodak(void) { return corpus_mosaic(WIDTH, HEIGHT, PXK_LAYOUT_RGBA); }
static owned_image with_alpha(void) {
    return tiled(corpus_image("textures/decal.png", PXK_LAYOUT_RGBA));
}
static owned_image pier(void) { return tiled(corpus_hdr("textures/pier.hdr")); }

static void report_rate(const char *name, void (*run)(void *), job *work, double target) {
    bench_report_figure(name, 1e-6 * WIDTH * HEIGHT / bench_ms(run, work), "Gpixel/s", target);
}

static void run_case(pxk_context *context, const char *title, pxk_block_format format,
                     owned_image (*load)(void)) {
    if (!bench_wanted(title))
        return;
    owned_image original = load();
    job work = {context,
                image_clone(&original.view, PXK_MEMORY_DEVICE, NULL),
                image_new(&original.view, PXK_MEMORY_DEVICE, NULL),
                {.format = format, .memory = PXK_MEMORY_DEVICE, .width = WIDTH, .height = HEIGHT},
                PXK_EFFORT_DEFAULT};
    work.blocks.data = memory_new(pxk_blocks_size(&work.blocks), PXK_MEMORY_DEVICE);
    char name[64];
    for (size_t i = 0; i < PXI_COUNT(efforts); i++) {
        snprintf(name, sizeof name, "%s %s", title, efforts[i].name);
        work.effort = efforts[i].effort;
        report_rate(name, encode, &work,
                    load == kodak  ? efforts[i].bc7_rate
                    : load == pier ? efforts[i].bc6h_rate
                                   : 0);
        if (load == kodak) {
            decode(&work);
            bench_report_figure(name, kodak_psnr(&original.view, &work.decoded.view), "dB",
                                efforts[i].bc7_decibels);
        }
    }
    snprintf(name, sizeof name, "%s decode", title);
    report_rate(name, decode, &work, 0);
    memory_free(work.blocks.data, PXK_MEMORY_DEVICE);
    image_free(&work.source);
    image_free(&work.decoded);
    image_free(&original);
}

int main(int argc, char **argv) {
    bench_begin(argc, argv, "BC7 and BC6H on the GPU, 4608x2048");
    if (pxk_cuda_count() == 0) {
        printf("skipped: no GPU\n");
        return 0;
    }
    pxk_context *context = bench_context(PXK_DEVICE_CUDA, 0, NULL);
    run_case(context, "bc7 Kodak", PXK_BLOCK_BC7, kodak);
    run_case(context, "bc7 with alpha", PXK_BLOCK_BC7, with_alpha);
    run_case(context, "bc6h", PXK_BLOCK_BC6H, pier);
    run_case(context, "bc6hs", PXK_BLOCK_BC6HS, pier);
    pxk_context_destroy(context);
    return 0;
}
