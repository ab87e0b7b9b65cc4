/* From a tile's pixels to 8-bit samples in shared memory, for each block where its thread reads.
 *
 * A thread takes patches of 8×2 pixels down one column of the tile. Prefetching the later ones
 * costs more than it saves. */
#ifndef PXI_JPEG_ENCODE_CUDA_SAMPLES_CUH
#define PXI_JPEG_ENCODE_CUDA_SAMPLES_CUH

#include "jpeg/encode/cuda/readers.cuh"

/* Each thread has `each` words of shared memory, and its samples in the first of them. They lie 32
 * apart, so no two lanes meet in a bank. */
constexpr int SAMPLE_WORDS = 16;

struct tile_words {
    uint32_t *first;
    int each;

    __device__ __forceinline__ uint32_t *of(int warp, int lane = 0) const {
        return first + warp * each * 32 + lane;
    }
};

/* A column of patches: where it is in the image, and which MCU and column of blocks it feeds. */
struct column {
    pxi_jpeg_sampling sampling;
    int x, y, height;
    tile_words words; /* from the MCU's lane on */
    int block_x;

    __device__ __forceinline__ int pixel_row(int patch, int row) const {
        return pxi_jpeg_chroma_row(height, sampling.v, y + 2 * patch + row);
    }
};

/* Averages a row's chroma, or with `V` = 2 the sums of two rows, and stores it. */
template <int H, int V>
DEVICE void store_chroma(const column &at, int row, const uint32_t *chroma) {
    uint32_t means[8 / H];
    PXI_UNROLL
    for (int i = 0; i < 8 / H; i++) {
        uint32_t sum = (255 * H * V + pxi_jpeg_chroma_bias(H, V, i)) * 0x10001U;
        PXI_UNROLL
        for (int j = 0; j < H; j++)
            sum -= chroma[i * H + j];
        means[i] = sum >> (H / 2 + V / 2);
    }
    uint32_t *cb = at.words.of(H * V) + (2 * row + (at.block_x * 2 >> H / 2)) * 32;
    uint32_t *cr = cb + at.words.each * 32;
    uint32_t low = __byte_perm(means[0], means[1], 0x6240);
    if constexpr (H == 4) {
        reinterpret_cast<uint16_t *>(cb)[at.block_x % 2] = (uint16_t)low;
        reinterpret_cast<uint16_t *>(cr)[at.block_x % 2] = (uint16_t)(low >> 16);
    } else {
        PXI_UNROLL
        for (int i = 0; i < 8 / H; i += 4) {
            low = __byte_perm(means[i], means[i + 1], 0x6240);
            uint32_t high = __byte_perm(means[i + 2], means[i + 3], 0x6240);
            cb[8 * i] = __byte_perm(low, high, 0x5410), cr[8 * i] = __byte_perm(low, high, 0x7632);
        }
    }
}

template <int H>
DEVICE void store_chroma_rows(const column &at, int patch, const octet &top, const octet &bottom) {
    if (at.sampling.v == 1) {
        store_chroma<H, 1>(at, 2 * patch, top.chroma);
        store_chroma<H, 1>(at, 2 * patch + 1, bottom.chroma);
        return;
    }
    uint32_t sums[8];
    PXI_UNROLL
    for (int i = 0; i < 8; i++)
        sums[i] = top.chroma[i] + bottom.chroma[i];
    store_chroma<H, 2>(at, patch, sums);
}

DEVICE void store_patch(const column &at, int patch, const octet &top, const octet &bottom) {
    uint32_t *luma = at.words.of((patch >> 2) * at.sampling.h + at.block_x) + (patch & 3) * 128;
    bool below = at.y + 2 * patch >= at.height;
    PXI_UNROLL
    for (int i = 0; i < 2; i++) {
        luma[32 * i] = below ? bottom.luma[i] : top.luma[i];
        luma[64 + 32 * i] = bottom.luma[i];
    }
    if (at.sampling.h == 2)
        store_chroma_rows<2>(at, patch, top, bottom);
    else if (at.sampling.h == 4)
        store_chroma_rows<4>(at, patch, top, bottom);
    else if (at.sampling.blocks > 1)
        store_chroma_rows<1>(at, patch, top, bottom);
}

template <typename Reader>
DEVICE void read_column(const pxi_jpeg_source &in_memory, const column &at, int patch, int step) {
    const pxi_jpeg_source source = in_memory;
    PXI_JPEG_ROLLED
    for (; patch < 4 * at.sampling.v; patch += step) {
        Reader top, bottom;
        top.load(source, at.x, at.pixel_row(patch, 0));
        bottom.load(source, at.x, at.pixel_row(patch, 1));
        store_patch(at, patch, top.convert(source), bottom.convert(source));
    }
}

template <bool Aligned>
DEVICE void read_packed(const pxi_jpeg_source &source, const column &at, int patch, int step) {
    switch (source.packing) {
    case PXI_JPEG_TRIPLES:
        return read_column<interleaved_reader<3, Aligned>>(source, at, patch, step);
    case PXI_JPEG_QUADS:
        return read_column<interleaved_reader<4, Aligned>>(source, at, patch, step);
    case PXI_JPEG_GREY:
        return read_column<interleaved_reader<1, Aligned>>(source, at, patch, step);
    case PXI_JPEG_PLANES:
        return read_column<planar_reader<PXI_JPEG_PLANES, Aligned>>(source, at, patch, step);
    case PXI_JPEG_HALF_PLANES:
        return read_column<planar_reader<PXI_JPEG_HALF_PLANES, Aligned>>(source, at, patch, step);
    default:
        return read_column<planar_reader<PXI_JPEG_CHROMA_PAIRS, Aligned>>(source, at, patch, step);
    }
}

template <bool FromZero>
DEVICE void read_floats(const pxi_jpeg_source &source, const column &at, int patch, int step) {
    if (source.type == PXK_TYPE_F32)
        read_column<float_reader<PXK_TYPE_F32, FromZero>>(source, at, patch, step);
    else if (source.type == PXK_TYPE_F16)
        read_column<float_reader<PXK_TYPE_F16, FromZero>>(source, at, patch, step);
    else
        read_column<float_reader<PXK_TYPE_BF16, FromZero>>(source, at, patch, step);
}

/* Lane i of each warp gets a block of MCU `first` + i, or of the nearest from `low` to `high`. */
DEVICE void load_mcus(const pxi_jpeg_source &source, const pxi_jpeg_frame &frame,
                      pxi_jpeg_sampling sampling, int first, int low, int high, tile_words shared) {
    int shift = sampling.h / 2, step = sampling.blocks >> shift;
    int patch = warp_index() >> shift, lane = (int)((threadIdx.x >> shift) % 32);
    if (patch >= step)
        return;
    pxi_jpeg_point mcu = pxi_jpeg_locate(frame, min(max(first + lane, low), high));
    int block_x = (int)threadIdx.x & (sampling.h - 1), width = frame.width;
    column at = {sampling,     8 * ((mcu.x << shift) + block_x),  mcu.y * 8 * sampling.v,
                 frame.height, {shared.of(0, lane), shared.each}, block_x};
    /* Unaligned runs read up to four bytes beyond themselves, which must be the row's own. */
    bool fast = (source.packing != PXI_JPEG_OTHER) & (!source.ycbcr | (source.shift_x != 0));
    if (fast & source.aligned & (at.x + 8 <= width)) {
        if (source.packing != PXI_JPEG_FLOAT_PLANES)
            return read_packed<true>(source, at, patch, step);
        return source.low == 0 ? read_floats<true>(source, at, patch, step)
                               : read_floats<false>(source, at, patch, step);
    }
    if (fast && !source.aligned && at.x && at.x + 16 <= width)
        return read_packed<false>(source, at, patch, step);
    PXI_JPEG_ROLLED
    for (; patch < 4 * sampling.v; patch += step) {
        octet top, bottom = {};
        PXI_JPEG_ROLLED
        for (int row = 0; row < 2; row++) {
            top = bottom;
            bottom = read_anything(source, at.x, at.pixel_row(patch, row), width);
        }
        store_patch(at, patch, top, bottom);
    }
}

#endif
