/* Turning vectors of consecutive words into vectors with an item in each lane, and back. */
#ifndef PXI_WARP_PIXEL_CPU_H
#define PXI_WARP_PIXEL_CPU_H

#include "warp/pixel_math.h"

/* Each round rotates the bits of a word's position right by one. `count` is 1, 2, 4, 8 or 16. */
PXI_INLINE void unshuffle(vi *vectors, int count, int rounds) {
    if (count == 1 || LANES == 1)
        return;
    PXI_UNROLL
    for (int round = 0; round < rounds; round++) {
        vi dealt[16];
        PXI_UNROLL
        for (int i = 0; i < count / 2; i++) {
            dealt[i] = vi_even(vectors[2 * i], vectors[2 * i + 1]);
            dealt[count / 2 + i] = vi_odd(vectors[2 * i], vectors[2 * i + 1]);
        }
        PXI_UNROLL
        for (int i = 0; i < count; i++)
            vectors[i] = dealt[i];
    }
}

/* From LANES items of `count` words each to a vector for each word. */
PXI_INLINE void deinterleave(vi *vectors, int count) {
    unshuffle(vectors, count, __builtin_ctz((unsigned)count));
}

PXI_INLINE void interleave(vi *vectors, int count) {
    unshuffle(vectors, count, __builtin_ctz(LANES));
}

/* Stores the low `bytes` of each lane: 1, 2 or 4. */
PXI_INLINE void store_narrowed(int bytes, void *to, vi value) {
    if (bytes == 1)
        vi_store_u8(to, value);
    else if (bytes == 2)
        vi_store_16(to, value);
    else
        vi_store(to, value);
}

#endif
