/* A thread's block from samples to levels: forward_dct()'s exact results in fewer instructions. */
#ifndef PXI_JPEG_ENCODE_CUDA_TRANSFORM_CUH
#define PXI_JPEG_ENCODE_CUDA_TRANSFORM_CUH

#include "jpeg/encode/cuda/samples.cuh"
#include "jpeg/format/frame.h"
#include "math/integer_dct_math.h"

/* What each output of a row's pass weighs its first four samples by. Even outputs weigh the others
 * alike in mirrored order, and odd ones by the opposite. */
DEVICE int row_factor(int output, int sample) {
    constexpr int A = F1_175 - F1_961, B = F1_175 - F0_390, C = F0_541 + F0_765,
                  D = F0_541 - F1_847;
    const int factors[8][4] = {{4, 4, 4, 4},
                               {B + F1_501 - F0_899, F1_175, B, F1_175 - F0_899},
                               {C, F0_541, -F0_541, -C},
                               {F1_175, A + F3_072 - F2_562, F1_175 - F2_562, A},
                               {4, -4, -4, 4},
                               {B, F1_175 - F2_562, B + F2_053 - F2_562, F1_175},
                               {F0_541, D, -D, -F0_541},
                               {F1_175 - F0_899, A, F1_175, A + F0_298 - F0_899}};
    return sample < 4 ? factors[output][sample]
                      : (output % 2 ? -1 : 1) * factors[output][7 - sample];
}

/* Four signed 8-bit factors times four bytes. */
DEVICE int32_t weigh_four(uint32_t factors, uint32_t bytes, int32_t sum) {
#ifdef __CUDA_ARCH__
    asm("dp4a.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(factors), "r"(bytes));
#else
    for (int i = 0; i < 32; i += 8)
        sum += (int8_t)(factors >> i) * (uint8_t)(bytes >> i);
#endif
    return sum;
}

/* One output of a row's pass. Dot products take the bytes as they are, which saves more than
 * butterflies would. */
DEVICE int32_t transform_row(const uint32_t bytes[2], int output) {
    if (output % 4 == 0) {
        uint32_t factors = output ? 0x04FCFC04 : 0x04040404;
        return weigh_four(factors, bytes[1], weigh_four(factors, bytes[0], 0));
    }
    int32_t sum = 1 << (ROW_SHIFT - 1);
    PXI_UNROLL
    for (int x = 0; x < 8; x += 2)
        sum = weigh(factor_pair(row_factor(output, x), row_factor(output, x + 1)), bytes[x / 4],
                    x % 4 != 0, sum);
    return sum >> ROW_SHIFT;
}

struct block_samples {
    uint32_t rows[8][2];
};

DEVICE block_samples own_samples(const uint32_t *own) {
    block_samples block;
    PXI_UNROLL
    for (int i = 0; i < SAMPLE_WORDS; i++)
        block.rows[i / 2][i % 2] = own[32 * i];
    return block;
}

/* One column of coefficients, so that few are in registers at a time. Factors are doubled, which
 * leaves each in the high half of its word. */
DEVICE void transform_column(const block_samples &block, int column, uint32_t x[8]) {
    static_assert(COLUMN_SHIFT + 1 == 16);
    constexpr uint32_t half = 1 << 15, quarter = 1 << 14, level_shift = 64 * 128 << 16;
    PXI_UNROLL
    for (int row = 0; row < 8; row++)
        x[row] = transform_row(block.rows[row], column);
    uint32_t sum[4], gap[4];
    PXI_UNROLL
    for (int i = 0; i < 4; i++)
        sum[i] = x[i] + x[7 - i], gap[i] = x[i] - x[7 - i];
    uint32_t outer = (sum[0] + sum[3]) * quarter + half, inner = sum[1] + sum[2];
    x[0] = outer + inner * quarter - (column ? 0 : level_shift);
    x[4] = outer - inner * quarter;
    outer = sum[0] - sum[3], inner = sum[1] - sum[2];
    uint32_t even = (outer + inner) * (2 * F0_541) + half;
    x[2] = even + outer * (2 * F0_765);
    x[6] = even - inner * (2 * F1_847);

    uint32_t a = gap[3] + gap[1], b = gap[2] + gap[0], both = (a + b) * (2 * F1_175) + half;
    a = both - a * (2 * F1_961), b = both - b * (2 * F0_390);
    x[1] = b + gap[0] * (2 * (F1_501 - F0_899)) - gap[3] * (2 * F0_899);
    x[3] = a + gap[1] * (2 * (F3_072 - F2_562)) - gap[2] * (2 * F2_562);
    x[5] = b - gap[2] * (2 * (F2_562 - F2_053)) - gap[1] * (2 * F2_562);
    x[7] = a - gap[3] * (2 * (F0_899 - F0_298)) - gap[0] * (2 * F0_899);
}

/* quantize() of a word's high half, which the conversion picks out by itself. */
DEVICE uint32_t quantize_high(uint32_t word, float reciprocal) {
#ifdef __CUDA_ARCH__
    float x;
    asm("{.reg .s16 low, high; mov.b32 {low, high}, %1; cvt.rn.f32.s16 %0, high;}"
        : "=f"(x)
        : "r"(word));
    return __float_as_uint(fmaf(x, reciprocal, 0x1.8p23F));
#else
    return quantize((int32_t)word >> 16, reciprocal);
#endif
}

/* Each level is in the low half of its word. */
DEVICE void quantize_column(uint32_t x[8], const float *reciprocals) {
    PXI_UNROLL
    for (int k = 0; k < 8; k += 4) {
        float4 four = *reinterpret_cast<const float4 *>(reciprocals + k);
        const float by[4] = {four.x, four.y, four.z, four.w};
        PXI_UNROLL
        for (int i = 0; i < 4; i++)
            x[k + i] = quantize_high(x[k + i], by[i]);
    }
}

#endif
