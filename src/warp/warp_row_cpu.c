/* Making a row of output pixels from their taps. Slots are loaded whole and shuffles deal them out
 * to the lanes, which suits any pixel size. */
#include "warp/pixel_cpu.h"
#include "warp/warp_cpu.h"
#include "warp/warp_math.h"

PXI_INLINE void copy_nearest(int bytes, const warp_row *row, uint8_t *to) {
    const uint8_t *source = row->source;
    int64_t i = 0, width = row->width;
    for (; bytes % 4 == 0 && bytes % 3 && i + LANES <= width; i += LANES) {
        PXI_UNROLL
        for (int w = 0; w < bytes / 4; w++)
            store_narrowed(4, to + i * bytes + w * sizeof(vi),
                           gather_slots(words_for(bytes), source, row->offsets + i, w));
    }
#pragma GCC unroll 4
    for (; i < width; i++)
        memcpy(to + i * bytes, source + row->offsets[i], (size_t)bytes);
}

/* Leaves pixels of one or two bytes side by side, and larger ones in slots. */
PXI_INLINE void blend_lanes(pixel_format format, int taps, const warp_row *row, int i,
                            uint8_t *to) {
    int bytes = pixel_bytes(format);
    int run_words = slot_words(taps * bytes), words = slot_words(bytes);
    patch source;
    PXI_UNROLL
    for (int k = 0; k < taps; k++) {
        PXI_UNROLL
        for (int w = 0; w < run_words; w++)
            source.rows[k][w] =
                gather_slots(run_words, row->source + k * row->pitch, row->offsets + i, w);
        deinterleave(source.rows[k], run_words);
    }
    vi pixel[4] = {0};
    blend(format, taps, row->weigh_by_alpha, &source, vf_load(row->x_fraction + i),
          vf_load(row->y_fraction + i), pixel);
    interleave(pixel, words);
    PXI_UNROLL
    for (int w = 0; w < words; w++)
        store_narrowed(bytes < 3 ? bytes : 4, to + w * sizeof(vi), pixel[w]);
}

PXI_INLINE void blend_row(pixel_format format, int taps, const warp_row *row, uint8_t *to) {
    int bytes = pixel_bytes(format), width = row->width;
    int slot = bytes < 3 ? bytes : 4 * slot_words(bytes);
    _Alignas(64) uint8_t slots[16 * WARP_CELL];
    uint8_t *made = slot == bytes && width % LANES == 0 ? to : slots;
    for (int i = 0; i < width; i += LANES)
        blend_lanes(format, taps, row, i, made + i * slot);
    if (slot == bytes) {
        if (made != to)
            memcpy(to, slots, (size_t)width * (size_t)bytes);
        return;
    }
    /* Each slot's padding is overwritten by the next pixel. */
#pragma GCC unroll 4
    for (int i = 0; i < width - 1; i++)
        memcpy(to + i * bytes, slots + i * slot, (size_t)slot);
    memcpy(to + (width - 1) * bytes, slots + (width - 1) * slot, (size_t)bytes);
}

#define DEFINE_ROW(bytes, channels, taps)                                             \
    static void row_##bytes##_##channels##_##taps(const warp_row *row, uint8_t *to) { \
        if ((taps) == 1)                                                              \
            copy_nearest((bytes) * (channels), row, to);                              \
        else                                                                          \
            blend_row((pixel_format){bytes, channels}, taps, row, to);                \
    }
#define DEFINE_ROWS(bytes, channels) \
    DEFINE_ROW(bytes, channels, 1) DEFINE_ROW(bytes, channels, 2) DEFINE_ROW(bytes, channels, 4)
#define LIST_ROWS(bytes, channels) \
    {row_##bytes##_##channels##_1, row_##bytes##_##channels##_2, row_##bytes##_##channels##_4},

FOR_EACH_FORMAT(DEFINE_ROWS)

row_function *PXI_ISA_NAME(pxi_warp_row_function)(pixel_format format, int taps) {
    static row_function *const functions[][3] = {FOR_EACH_FORMAT(LIST_ROWS)};
    return functions[format_index(format)][taps / 2];
}
