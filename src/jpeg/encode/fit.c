/* The search for the best quality within a size. Its arithmetic is exactly rounded, so every
 * machine makes the same tries, also where a higher quality happens to give a smaller file. */
#include <inttypes.h>

#include "jpeg/encode/encoder.h"
#include "math/quant_table.h"

typedef struct attempt {
    int quality;
    double size;
} attempt;

/* Sizes rise about in step with this: libjpeg's scale for the tables, to the power -9/16. */
static double fineness(int quality) {
    double scale = 2 + pxi_quality_scale(quality);
    return 1 / sqrt(scale * sqrt(sqrt(sqrt(scale))));
}

/* The best quality from `low` to `high` that fits if sizes follow the line through two tries, or
 * else `low` - 1. */
static int predict(attempt last, attempt before, double size, int low, int high) {
    double x = fineness(last.quality), x_before = before.quality ? fineness(before.quality) : 0;
    double slope = (last.size - before.size) / (x - x_before);
    if (!(slope > 0))
        return (low + high) / 2;
    double most = x + (size - last.size) / slope;
    for (low--; low < high;) {
        int middle = (low + high + 1) / 2;
        if (fineness(middle) <= most)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static pxk_status try_quality(pxi_jpeg_encoder *encoder, uint32_t image, int quality, bool dry) {
    encoder->tried_quality = quality;
    encoder->delivery.dry = dry;
    encoder->delivery.files[image].size = 0;
    if (!encoder->raw)
        return pxi_jpeg_encode_images(encoder, &image, 1);
    pxi_jpeg_slice slice = pxi_jpeg_whole(encoder, &image, 1);
    return pxi_jpeg_run_slice(encoder, &slice);
}

/* The GPU codes 8-bit pixels in one pass as quickly as it would their stored DCT. */
static bool has_quick_tries(const pxi_jpeg_encoder *encoder, const pxk_image *image) {
    return encoder->call->gpu && image->memory == PXK_MEMORY_DEVICE && image->type == PXK_TYPE_U8 &&
           !encoder->recipe.optimize;
}

/* Keeps the image's DCT for all tries, if that pays and the workspace holds it beside them. */
static pxk_status analyze(pxi_jpeg_encoder *encoder, uint32_t image) {
    if (has_quick_tries(encoder, &encoder->images[image]))
        return PXK_OK;
    pxi_jpeg_frame frame = pxi_jpeg_make_frame(encoder->recipe.sampling, &encoder->images[image]);
    size_t blocks = (size_t)frame.mcus_across * frame.mcus_down * encoder->recipe.sampling.blocks;
    size_t raw_bytes = blocks * sizeof(int16_t[64]), bytes = raw_bytes + blocks * sizeof(uint32_t);
    pxi_jpeg_slice slice = pxi_jpeg_whole(encoder, &image, 1);
    if (bytes + pxi_jpeg_cost(encoder, &slice, image) > pxi_jpeg_budget(encoder))
        return PXK_OK;
    PXI_TRY(pxi_alloc(encoder->call, bytes, &encoder->raw));
    encoder->notes = (uint32_t *)((char *)encoder->raw + raw_bytes);
    slice.steps = PXI_JPEG_ANALYZE;
    return pxi_jpeg_run_slice(encoder, &slice);
}

/* Ends with a quality that fits and whose next does not. */
static pxk_status search(pxi_jpeg_encoder *encoder, uint32_t image, int *chosen) {
    enum { FIRST_TRY = 75, PREDICTED_TRIES = 6 };
    const pxk_buffer *file = &encoder->delivery.files[image];
    uint64_t most = encoder->options->max_size;
    int fits = 0, too_big = pxi_jpeg_quality_of(encoder->options, image, 100) + 1;
    attempt last = {0}, before = {0};
    for (int tries = 0; fits + 1 < too_big; tries++) {
        int quality = !tries ? PXI_MIN(FIRST_TRY, too_big - 1)
                      : tries < PREDICTED_TRIES
                          ? predict(last, before, (double)most, fits + 1, too_big - 1)
                          : (fits + too_big) / 2;
        /* Trying the next one first leaves the winner for last, and that try writes the file. */
        if (tries)
            quality = PXI_MIN(quality + 1, too_big - 1);
        PXI_TRY(try_quality(encoder, image, quality, quality + 1 < too_big));
        before = last;
        last = (attempt){quality, (double)file->size};
        if (file->size <= most)
            fits = quality;
        else
            too_big = quality;
    }
    *chosen = fits;
    if (!fits)
        return pxi_fail(encoder->call->context, PXK_ERROR_NO_FIT,
                        "no quality fits in %" PRIu64 " bytes (quality 1 takes %" PRIu64 ")", most,
                        file->size);
    return last.quality == fits ? PXK_OK : try_quality(encoder, image, fits, false);
}

pxk_status pxi_jpeg_encode_to_fit(pxi_jpeg_encoder *encoder, uint32_t image) {
    pxi_mark mark = pxi_get_mark(encoder->call);
    int quality;
    PXI_TRY(analyze(encoder, image));
    pxk_status status = search(encoder, image, &quality);
    if (status == PXK_OK && encoder->options->chosen_quality)
        encoder->options->chosen_quality[image] = quality;
    encoder->raw = NULL;
    encoder->tried_quality = 0;
    pxi_release(encoder->call, mark);
    return status;
}
