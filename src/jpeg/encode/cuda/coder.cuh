/* A thread's block from levels to Huffman codes or their counts. The levels are two to a word in
 * zigzag order, and words lie 32 apart. A mask has a bit for each of 32 levels that is not 0. */
#ifndef PXI_JPEG_ENCODE_CUDA_CODER_CUH
#define PXI_JPEG_ENCODE_CUDA_CODER_CUH

#include "core/cuda/warp.cuh"
#include "jpeg/encode/sink.h"

/* The level under bit `bit` of the mask of 32 that begin at `levels`, where lane 0's words are at
 * multiples of 128 bytes. */
DEVICE int level_at(const uint32_t *levels, int bit) {
#ifdef __CUDA_ARCH__
    /* Without the bits that choose a lane, i × 66 is i / 2 × 128 + i % 2 × 2. */
    constexpr uint32_t LANE = 0x7C;
    auto first = (uint32_t)__cvta_generic_to_shared(levels);
    uint32_t address = opaque((int)(first & ~LANE) + 31 * 66) - bit * 66;
    int value;
    asm("lop3.b32 %0, %0, %1, %2, 0xD8;" : "+r"(address) : "r"(first), "n"(LANE));
    asm volatile("ld.shared.s16 %0, [%1];" : "=r"(value) : "r"(address) : "memory");
    return value;
#else
    return reinterpret_cast<const int16_t *>(levels + (31 - bit) / 2 * 32)[(31 - bit) % 2];
#endif
}

/* The bits in a value's magnitude, from the value less one if it is negative. */
DEVICE int size_of(int sent) {
    int odd = 2 * sent + 1;
#ifdef __CUDA_ARCH__
    asm("bfind.s32 %0, %0;" : "+r"(odd));
    return odd;
#else
    return top_bit((uint32_t)(odd < 0 ? ~odd : odd));
#endif
}

/* Puts each code when the next is looked up, so that no step waits for the table. */
struct late_sink {
    sink to;
    uint32_t code, following;

    __device__ __forceinline__ void flush() { put_code(&to, code, following); }

    __device__ __forceinline__ void put(int symbol, uint32_t its_following) {
        if (to.counting)
            return put_symbol(&to, symbol, 0);
        uint32_t its_code = to.table[symbol];
        flush();
        code = its_code, following = its_following;
    }
};

/* A walk over the levels of one mask, which fetches each a step ahead. It also stops at every
 * sixteenth zero, where a size of 0 and a run of 15 make ZRL with no branch. */
struct level_walk {
    const uint32_t *levels;
    uint32_t mask;
    int before, bit, level; /* the bit of the last level coded, and the next one's */

    __device__ __forceinline__ void fetch() {
        bit = max(max(top_bit(mask), before - 16), 0), level = level_at(levels, bit);
    }

    /* Returns whether more follow. */
    __device__ __forceinline__ bool code_next(late_sink *to) {
        int sent = level + (level >> 31), size = size_of(sent), gap = opaque(before - bit);
        mask = low_bits(mask, bit), before = bit;
        fetch();
        to->put(size * 16 + gap - 1, low_bits((uint32_t)sent, size));
        return mask;
    }
};

/* Takes and returns the bit of the last level coded. Two steps a turn spare the moves between. */
DEVICE int code_levels(late_sink *to, const uint32_t *levels, uint32_t mask, int before) {
    if (!mask)
        return before;
    level_walk walk = {levels, mask, before, 0, 0};
    walk.fetch();
    while (walk.code_next(to) && walk.code_next(to))
        ;
    return walk.before;
}

DEVICE sink code_block(sink empty, int difference, const uint32_t *levels,
                       const uint32_t masks[2]) {
    late_sink out = {empty, 0, 0};
    int size = top_bit(abs(difference)) + 1;
    out.put(PXI_JPEG_DC + size, value_bits(difference, size));
    int before = code_levels(&out, levels, masks[0], 31) + 32;
    if (masks[1] && before >= 32 + 16) {
        out.put(PXI_JPEG_ZRL, 0);
        before -= 16;
    }
    if (code_levels(&out, levels + 16 * 32, masks[1], before))
        out.put(PXI_JPEG_EOB, 0);
    out.flush();
    return out.to;
}

#endif
