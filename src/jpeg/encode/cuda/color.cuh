/* Eight pixels from RGB, or from another YCbCr, to JPEG's. */
#ifndef PXI_JPEG_ENCODE_CUDA_COLOR_CUH
#define PXI_JPEG_ENCODE_CUDA_COLOR_CUH

#include "core/cuda/warp.cuh"
#include "jpeg/encode/source.h"

/* Eight pixels: their luma in two words, and for each its Cb and Cr as the halves of a word. */
struct octet {
    uint32_t luma[2], chroma[8];
};

/* From values whose third byte is the sample and whose fourth is 0. */
DEVICE octet pack_octet(const uint32_t y[8], const uint32_t cb[8], const uint32_t cr[8]) {
    octet out;
    PXI_UNROLL
    for (int i = 0; i < 8; i += 4)
        out.luma[i / 4] = __byte_perm(__byte_perm(y[i], y[i + 1], 0x62),
                                      __byte_perm(y[i + 2], y[i + 3], 0x62), 0x5410);
    PXI_UNROLL
    for (int i = 0; i < 8; i++)
        out.chroma[i] = __byte_perm(cb[i], cr[i], 0x7632);
    return out;
}

DEVICE uint32_t factor_pair(int first, int second) { return 65536U * second + (uint16_t)first; }

/* Two signed 16-bit factors times the low or high two bytes. */
DEVICE int32_t weigh(uint32_t factors, uint32_t bytes, bool high, int32_t sum) {
#ifdef __CUDA_ARCH__
    if (high)
        asm("dp2a.hi.s32.u32 %0, %1, %2, %3;" : "=r"(sum) : "r"(factors), "r"(bytes), "r"(sum));
    else
        asm("dp2a.lo.s32.u32 %0, %1, %2, %3;" : "=r"(sum) : "r"(factors), "r"(bytes), "r"(sum));
    return sum;
#else
    bytes >>= high ? 16 : 0;
    return sum + (int16_t)factors * (int32_t)(bytes & 0xFF) +
           (int16_t)(factors >> 16) * (int32_t)(bytes >> 8 & 0xFF);
#endif
}

/* The low or high two bytes of a word, and which of a pixel's channels each is: 0 to 2, or -1 or 3
 * if it is not that pixel's. */
struct byte_pair {
    uint32_t word;
    bool high;
    int first, second;
};

/* What R, G or B counts in Y, Cb or Cr. */
DEVICE int color_weight(int component, int channel) {
    const int weights[3][5] = {{0, PXI_Y_R, PXI_Y_G, PXI_Y_B, 0},
                               {0, PXI_CB_R, PXI_CB_G, PXI_CB_B, 0},
                               {0, PXI_CR_R, PXI_CR_G, PXI_CR_B, 0}};
    return weights[component][channel + 1];
}

DEVICE uint32_t add_pair(byte_pair bytes, int component, bool reversed, uint32_t sum) {
    auto weight = [&](int channel) { return color_weight(component, channel); };
    uint32_t factors = reversed ? factor_pair(weight(2 - bytes.first), weight(2 - bytes.second))
                                : factor_pair(weight(bytes.first), weight(bytes.second));
    if (component)
        return weigh(factors, bytes.word, bytes.high, (int32_t)sum);
    return bytes.high ? __dp2a_hi(factors, bytes.word, sum) : __dp2a_lo(factors, bytes.word, sum);
}

/* `find(pixel, 0)` and `find(pixel, 1)` hold a pixel's channels between them, and are weighed where
 * they lie. The chroma weights are negated, so the sums are the complements of Cb and Cr. */
template <typename Find> DEVICE octet from_rgb(bool reversed, Find find) {
    uint32_t sums[3][8];
    PXI_UNROLL
    for (int i = 0; i < 8; i++) {
        PXI_UNROLL
        for (int component = 0; component < 3; component++) {
            uint32_t sum = component ? 0xFFFFFF - PXI_CHROMA_OFFSET : PXI_Y_OFFSET;
            sum = add_pair(find(i, 0), component, reversed, sum);
            sums[component][i] = add_pair(find(i, 1), component, reversed, sum);
        }
    }
    return pack_octet(sums[0], sums[1], sums[2]);
}

/* From words of pixels that begin `Step` bytes apart. */
template <int Step, typename Words>
DEVICE octet from_interleaved(const Words &words, bool reversed) {
    return from_rgb(reversed, [&](int pixel, int part) {
        int pair = pixel * Step / 2 + part, channel = 2 * pair - pixel * Step;
        return byte_pair{words[pair / 2], pair % 2 != 0, channel, channel + 1};
    });
}

/* From words with the red and green of two pixels, and words with the blue of four. */
template <typename Words> DEVICE octet from_planar(const uint32_t red_green[4], const Words &blue) {
    return from_rgb(false, [&](int pixel, int part) {
        bool odd = pixel % 2;
        return part ? byte_pair{blue[pixel / 4], pixel % 4 > 1, odd ? -1 : 2, odd ? 2 : 3}
                    : byte_pair{red_green[pixel / 2], odd, 0, 1};
    });
}

DEVICE uint32_t saturate(int32_t fixed) { return (uint32_t)min(max(fixed, 0), 0xFFFFFF); }

/* Chroma comes out complemented, as from_rgb's. Pixels that share chroma share its arithmetic. */
template <int Shift>
DEVICE octet from_ycbcr(const pxi_jpeg_matrix &m, const uint32_t luma[2], const int32_t *cb_in,
                        const int32_t *cr_in) {
    uint32_t y[8], cb[8], cr[8];
    PXI_UNROLL
    for (int i = 0; i < 8; i++) {
        int32_t b = cb_in[i >> Shift], r = cr_in[i >> Shift];
        int32_t own = (int32_t)__byte_perm(luma[i / 4], 0, 0x4440 + i % 4);
        y[i] = saturate(m.y[3] + m.y[2] * r + m.y[1] * b + m.y[0] * own);
        cb[i] = saturate(0xFFFFFF - m.cb[2] - m.cb[1] * r - m.cb[0] * b);
        cr[i] = saturate(0xFFFFFF - m.cr[2] - m.cr[1] * r - m.cr[0] * b);
    }
    return pack_octet(y, cb, cr);
}

#endif
