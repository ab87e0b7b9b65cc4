/* Between the CPU's walk over a cell and its loops over a row, which know the pixel format. */
#ifndef PXI_WARP_WARP_CPU_H
#define PXI_WARP_WARP_CPU_H

#include "warp/warp.h"

/* `each(bytes)` for every size of a pixel. */
#define FOR_EACH_PIXEL_SIZE(each) each(1) each(2) each(3) each(4) each(6) each(8) each(12) each(16)

/* Each row of a pixel's taps is read as one slot of a power of two of words, which may reach up to
 * SLOT_PADDING bytes past them. */
enum { SLOT_PADDING = 16 };

PXI_INLINE int slot_words(int bytes) {
    return bytes <= 4 ? 1 : bytes <= 8 ? 2 : bytes <= 16 ? 4 : bytes <= 32 ? 8 : 16;
}

/* A row of a cell. The lanes past its width repeat its last pixel. */
typedef struct warp_row {
    _Alignas(64) int32_t offsets[WARP_CELL]; /* from `source` to each pixel's first tap */
    float x_fraction[WARP_CELL], y_fraction[WARP_CELL];
    const uint8_t *source;
    int64_t pitch;
    int width;
    bool weigh_by_alpha;
} warp_row;

typedef void row_function(const warp_row *row, uint8_t *to);

row_function *PXI_ISA_NAME(pxi_warp_row_function)(pixel_format format, int taps);

#endif
