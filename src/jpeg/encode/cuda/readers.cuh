/* Eight pixels of a row, from any source to YCbCr. */
#ifndef PXI_JPEG_ENCODE_CUDA_READERS_CUH
#define PXI_JPEG_ENCODE_CUDA_READERS_CUH

#include "jpeg/encode/cuda/color.cuh"
#include "jpeg/encode/sink.h"

/* A run of bytes as it comes from memory: in aligned words, with one more unless it is aligned. */
template <int Words, bool Aligned> struct run {
    uint32_t words[Words + !Aligned], shift;

    __device__ __forceinline__ void load(const uint8_t *from) {
        shift = 8 * (uint32_t)((uintptr_t)from % 4);
        if constexpr (Aligned && Words > 1) {
            PXI_UNROLL
            for (int i = 0; i < Words; i += 2) {
                uint2 pair = __ldcs(reinterpret_cast<const uint2 *>(from) + i / 2);
                words[i] = pair.x, words[i + 1] = pair.y;
            }
        } else {
            PXI_UNROLL
            for (int i = 0; i < Words + !Aligned; i++)
                words[i] = __ldcs(reinterpret_cast<const uint32_t *>((uintptr_t)from / 4 * 4) + i);
        }
    }

    __device__ __forceinline__ uint32_t operator[](int i) const {
        return Aligned ? words[i] : __funnelshift_r(words[i], words[i + !Aligned], shift);
    }

    __device__ __forceinline__ int32_t byte(int i) const {
        return (int32_t)__byte_perm((*this)[i / 4], 0, 0x4440 + i % 4);
    }
};

/* The readers: each loads eight pixels of a row, and later converts them. Their loads are streaming
 * ones, so that the cache keeps the coded bits for the splice. */

template <int Step, bool Aligned> struct interleaved_reader {
    run<2 * Step, Aligned> bytes;

    __device__ __forceinline__ void load(const pxi_jpeg_source &source, int x, int y) {
        bytes.load(source.data[1] - (Step > 1) + x * Step + (uint32_t)y * source.pitch[1]);
    }

    __device__ __forceinline__ octet convert(const pxi_jpeg_source &source) const {
        if constexpr (Step == 1)
            return {{bytes[0], bytes[1]}, {}};
        else
            return from_interleaved<Step>(bytes, source.reversed);
    }
};

template <int Packing, bool Aligned> struct planar_reader {
    static constexpr int WORDS = Packing == PXI_JPEG_HALF_PLANES ? 1 : 2;
    run<2, Aligned> first;
    run<WORDS, Aligned> second, third;

    __device__ __forceinline__ void load(const pxi_jpeg_source &source, int x, int y) {
        first.load(pxi_jpeg_row(&source, 0, y) + x);
        second.load(pxi_jpeg_row(&source, 1, y) + x / 2 * WORDS);
        if (Packing != PXI_JPEG_CHROMA_PAIRS)
            third.load(pxi_jpeg_row(&source, 2, y) + x / 2 * WORDS);
    }

    __device__ __forceinline__ octet convert(const pxi_jpeg_source &source) const {
        if constexpr (Packing == PXI_JPEG_PLANES) {
            uint32_t red_green[4];
            PXI_UNROLL
            for (int i = 0; i < 4; i++)
                red_green[i] = __byte_perm(first[i / 2], second[i / 2], i % 2 ? 0x7362 : 0x5140);
            return from_planar(red_green, third);
        } else {
            uint32_t luma[2] = {first[0], first[1]};
            int32_t cb[4], cr[4];
            PXI_UNROLL
            for (int i = 0; i < 4; i++) {
                cb[i] = second.byte(i * WORDS);
                cr[i] = WORDS == 2 ? second.byte(2 * i + 1) : third.byte(i);
            }
            return from_ycbcr<1>(source.matrix, luma, cb, cr);
        }
    }
};

/* Four samples, scaled to 0-255, as pxi_jpeg_round_sample() rounds them. */
DEVICE uint32_t round_to_bytes(float4 samples) {
#ifdef __CUDA_ARCH__
    uint32_t bytes;
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;"
        : "=r"(bytes)
        : "r"(__float2int_rn(samples.w)), "r"(__float2int_rn(samples.z)));
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;"
        : "+r"(bytes)
        : "r"(__float2int_rn(samples.y)), "r"(__float2int_rn(samples.x)));
    return bytes;
#else
    return pxi_jpeg_round_sample(samples.x) | pxi_jpeg_round_sample(samples.y) << 8 |
           pxi_jpeg_round_sample(samples.z) << 16 | pxi_jpeg_round_sample(samples.w) << 24;
#endif
}

/* `FromZero` if the range of values begins at 0, as most do. */
template <int Type, bool FromZero> struct float_reader {
    static constexpr int SIZE = Type == PXK_TYPE_F32 ? 4 : 2;
    uint32_t words[3][2 * SIZE];

    DEVICE const uint8_t *address(const pxi_jpeg_source &source, int channel, int x, int y) {
        return source.data[channel] + (uint32_t)y * source.pitch[channel] + x * SIZE;
    }

    __device__ __forceinline__ void load(const pxi_jpeg_source &source, int x, int y) {
        PXI_UNROLL
        for (int channel = 0; channel < 3; channel++) {
            PXI_UNROLL
            for (int i = 0; i < SIZE / 2; i++) {
                uint4 four =
                    __ldcs(reinterpret_cast<const uint4 *>(address(source, channel, x, y)) + i);
                uint32_t *to = words[channel] + 4 * i;
                to[0] = four.x, to[1] = four.y, to[2] = four.z, to[3] = four.w;
            }
        }
    }

    __device__ __forceinline__ float sample(int channel, int i) const {
        uint32_t word = words[channel][i * SIZE / 4];
        auto half = (uint16_t)(word >> i % 2 * 16);
        return Type == PXK_TYPE_F32   ? pxi_float_from_bits(word)
               : Type == PXK_TYPE_F16 ? pxi_float_from_half(half)
                                      : pxi_float_from_bfloat(half);
    }

    __device__ __forceinline__ octet convert(const pxi_jpeg_source &source) const {
        auto scaled = [&](int channel, int i) {
            return (sample(channel, i) - (FromZero ? 0 : source.low)) * source.scale;
        };
        uint32_t red_green[4], blue[2];
        PXI_UNROLL
        for (int i = 0; i < 8; i += 2)
            red_green[i / 2] =
                round_to_bytes({scaled(0, i), scaled(1, i), scaled(0, i + 1), scaled(1, i + 1)});
        PXI_UNROLL
        for (int i = 0; i < 8; i += 4)
            blue[i / 4] = round_to_bytes(
                {scaled(2, i), scaled(2, i + 1), scaled(2, i + 2), scaled(2, i + 3)});
        return from_planar(red_green, blue);
    }
};

template <int Type>
DEVICE void read_pixels(const pxi_jpeg_source &source, int x, int y, int last, uint32_t pixels[8]) {
    PXI_UNROLL
    for (int i = 0; i < 8; i++)
        pixels[i] = pxi_jpeg_source_pixel(&source, Type, min(x + i, last), y);
}

/* Any source, and the edges of all. */
DEVICE octet read_anything(const pxi_jpeg_source &source, int x, int y, int width) {
    uint32_t pixels[8];
    switch (source.type) {
    case PXK_TYPE_U8:
        read_pixels<PXK_TYPE_U8>(source, x, y, width - 1, pixels);
        break;
    case PXK_TYPE_U16:
        read_pixels<PXK_TYPE_U16>(source, x, y, width - 1, pixels);
        break;
    case PXK_TYPE_F16:
        read_pixels<PXK_TYPE_F16>(source, x, y, width - 1, pixels);
        break;
    case PXK_TYPE_BF16:
        read_pixels<PXK_TYPE_BF16>(source, x, y, width - 1, pixels);
        break;
    default:
        read_pixels<PXK_TYPE_F32>(source, x, y, width - 1, pixels);
    }
    if (!source.ycbcr)
        return from_interleaved<4>(pixels, false);
    uint32_t luma[2] = {};
    int32_t cb[8], cr[8];
    PXI_UNROLL
    for (int i = 0; i < 8; i++) {
        luma[i / 4] |= (pixels[i] & 0xFF) << i % 4 * 8;
        cb[i] = pixels[i] >> 8 & 0xFF, cr[i] = pixels[i] >> 16;
    }
    return from_ycbcr<0>(source.matrix, luma, cb, cr);
}

#endif
