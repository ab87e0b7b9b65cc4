/* Halving 8-bit samples by the box or the bilinear filter. Their weights are halves and eighths, so
 * the float sums are exact, and 16-bit integers give the same bytes. The loops are the compiler's
 * to vectorise: they work out a result at every source pixel, and every other one is kept. */
#include <string.h>

#include "warp/resize.h"

enum { CHUNK = 768, MARGIN = 32 }; /* source samples: whole pairs of pixels in any format */
enum { PREFETCH_DISTANCE = 2 * CHUNK };

PXI_INLINE uint16_t add_taps(int taps, uint16_t before, uint16_t a, uint16_t b, uint16_t after) {
    return (uint16_t)(taps == 2 ? a + b : before + 3 * (a + b) + after);
}

PXI_INLINE void sum_down(int taps, const uint8_t *const *rows, int64_t first, int count,
                         uint16_t *restrict sums) {
    const uint8_t *above = rows[0] + first, *upper = rows[1] + first;
    const uint8_t *lower = rows[2] + first, *below = rows[3] + first;
    for (int i = 0; i < count; i++)
        sums[i] = add_taps(taps, above[i], upper[i], lower[i], below[i]);
}

/* Ties round to even. */
PXI_INLINE void sum_across(int taps, int channels, const uint16_t *sums, uint8_t *restrict means) {
    int bits = taps == 2 ? 2 : 6;
    for (int i = 0; i < CHUNK; i++) {
        uint16_t sum =
            add_taps(taps, sums[i - channels], sums[i], sums[i + channels], sums[i + 2 * channels]);
        means[i] = (uint8_t)((uint16_t)(sum + (1 << (bits - 1)) - 1 + (sum >> bits & 1)) >> bits);
    }
}

/* May write MARGIN bytes too many. */
PXI_INLINE void keep_even_pixels(int channels, const uint8_t *means, uint8_t *restrict kept) {
    if (channels != 3) {
        for (int i = 0; i < CHUNK / 2; i += channels)
            memcpy(kept + i, means + 2 * i, (size_t)channels);
        return;
    }
#pragma GCC unroll 8
    for (int i = 0; i < CHUNK / 2; i += 3)
        memcpy(kept + i, means + 2 * i, 4);
}

typedef struct chunk_buffers {
    _Alignas(64) uint16_t padded_sums[MARGIN + CHUNK + MARGIN];
    _Alignas(64) uint8_t means[CHUNK + MARGIN], kept[CHUNK / 2 + MARGIN];
} chunk_buffers;

PXI_INLINE void halve_row(int taps, int channels, const uint8_t *const *rows, int64_t length,
                          ptrdiff_t next_rows, chunk_buffers *own, uint8_t *to) {
    uint16_t *sums = own->padded_sums + MARGIN;
    for (int64_t at = 0; at < length; at += CHUNK) {
        int count = (int)PXI_MIN(CHUNK, length - at);
        int64_t ahead = at + PREFETCH_DISTANCE;
        for (int row = taps / 2; row < taps / 2 + 2; row++) /* the two that are new */
            pxi_prefetch(rows[row], ahead < length ? ahead : ahead - length + next_rows, CHUNK);
        if (count == CHUNK)
            sum_down(taps, rows, at, CHUNK, sums);
        else
            sum_down(taps, rows, at, count, sums);
        if (taps > 2) {
            sum_down(taps, rows, at ? at - channels : 0, channels, sums - channels);
            sum_down(taps, rows, PXI_MIN(at + count, length - channels), channels, sums + count);
        }
        sum_across(taps, channels, sums, own->means);
        bool has_room = at + CHUNK + 2 * MARGIN <= length;
        keep_even_pixels(channels, own->means, has_room ? to + at / 2 : own->kept);
        if (!has_room)
            memcpy(to + at / 2, own->kept, (size_t)count / 2);
    }
}

PXI_INLINE void halve_rows(int channels, const resize_job *job, int32_t top, int count) {
    const pxi_plane from = job->pair.from, to = job->pair.to;
    chunk_buffers own = {0};
    for (int64_t y = top; y < top + count; y++) {
        const uint8_t *rows[4];
        for (int k = 0; k < 4; k++)
            rows[k] = from.data + PXI_MIN(PXI_MAX(2 * y - 1 + k, 0), from.height - 1) * from.pitch;
        uint8_t *row = to.data + y * to.pitch;
        if (job->axes[DOWN].axis.filter == PXK_FILTER_BOX)
            halve_row(2, channels, rows, from.width * channels, 2 * from.pitch, &own, row);
        else
            halve_row(4, channels, rows, from.width * channels, 2 * from.pitch, &own, row);
    }
}

bool PXI_ISA_NAME(pxi_halve_rows)(const resize_job *job, int32_t top, int count) {
    const pxi_pair *pair = &job->pair;
    pxk_filter filter = job->axes[DOWN].axis.filter;
    if (pair->from.width != 2 * pair->to.width || pair->from.height != 2 * pair->to.height ||
        pair->format.sample_bytes != 1 || pair->weigh_by_alpha ||
        !(filter == PXK_FILTER_BOX ||
          (filter == PXK_FILTER_BILINEAR && pair->border == PXK_BORDER_CLAMP)))
        return false;
    if (pair->format.channels == 1)
        halve_rows(1, job, top, count);
    else if (pair->format.channels == 2)
        halve_rows(2, job, top, count);
    else if (pair->format.channels == 3)
        halve_rows(3, job, top, count);
    else
        halve_rows(4, job, top, count);
    return true;
}
