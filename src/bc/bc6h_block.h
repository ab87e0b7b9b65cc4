/* A BC6H block's texels, from any image to the format's 16-bit scale. */
#ifndef PXI_BC_BC6H_BLOCK_H
#define PXI_BC_BC6H_BLOCK_H

#include "bc/bc6h_endpoints.h"
#include "bc/group.h"

typedef struct bc6h_block {
    bptc_texels texels;
    bc6h_bounds bounds;
    vi inside;
} bc6h_block;

/* pxi_half_from_float() in lanes. */
PXI_BC_INLINE vi bc6h_half_from_bits(vi bits) {
    vi size = bits & INT32_MAX, limited = vi_min(size, vi_splat(0x47800000));
    vi subnormal = vi_from_bits(vf_from_bits(limited) + 0.5F) & 0x7FF;
    vi normal = (limited - (112 << 23) + 0xFFF + (limited >> 13 & 1)) >> 13;
    vi half = vi_select(size < 0x38800000, subnormal, normal);
    return vi_select(size > 0x7F800000, vi_splat(0x7E00), half) | (bits >> 16 & 0x8000);
}

/* One channel of whole blocks in an interleaved image with samples of `size` bytes, a constant. */
PXI_BC_INLINE void bc6h_load_interleaved(pxi_bc_place place, int c, int size, vi halves[16]) {
    const uint8_t *first = pxi_bc_sample_address(place.image, place.x, place.y, c);
    int64_t pitch = place.image->pitches[0];
    int step = pxi_bc_channels(place.image) * size;
    BPTC_EACH_TEXEL(t) {
        const uint8_t *from = first + t / 4 * pitch + t % 4 * step;
        int32_t lanes[LANES];
        for (int lane = 0; lane < LANES; lane++, from += 4 * step)
            lanes[lane] = size == 2 ? *(const uint16_t *)from : *(const int32_t *)from;
        halves[t] = size == 2 ? vi_load(lanes) : bc6h_half_from_bits(vi_load(lanes));
    }
}

PXI_BC_INLINE void bc6h_load_halves(const pxi_bc_group *group, int c, vi halves[16]) {
    const pxi_bc_image *image = group->places[0].image;
    bool direct =
        group->straight && image->layout != PXK_LAYOUT_RGB_PLANAR && pxi_bc_channels(image) >= 3;
    if (direct && image->type == PXK_TYPE_F16)
        bc6h_load_interleaved(group->places[0], c, 2, halves);
    else if (direct && image->type == PXK_TYPE_F32)
        bc6h_load_interleaved(group->places[0], c, 4, halves);
    else
        pxi_bc_load_halves(group, c, halves);
}

/* The middle of the values that decode to a half float. NaN becomes 0, infinity the largest finite
 * value, and in the unsigned format whatever is negative becomes 0. */
PXI_BC_INLINE vf bc6h_from_half(vi half, bool is_signed) {
    vi size = half & 0x7FFF;
    vm negative = half != size;
    vm zero = (size == 0) | (size > 0x7C00) | (negative & (vi_splat(is_signed) == 0));
    float stretch = (is_signed ? 32.0F : 64.0F) / 31;
    vf value =
        bptc_round(bptc_mad(bptc_from_int(vi_min(size, vi_splat(0x7BFF))), stretch, stretch / 2));
    return vf_select(zero, vf_splat(0), vf_select(negative, -value, value));
}

/* Least squares can put an endpoint far beyond every texel when a channel does not follow the line,
 * and on this scale that is a speck many times too bright. So endpoints keep within a quarter of a
 * stop of the block's own range. */
BPTC_STAGE void bc6h_load_channel(const pxi_bc_group *group, int c, bool is_signed,
                                  bc6h_block *block) {
    vi halves[16];
    bc6h_load_halves(group, c, halves);
    vf low = vf_splat(BPTC_HUGE), high = vf_splat(-BPTC_HUGE);
    BPTC_EACH_TEXEL(t) {
        vf value = block->texels.at[t][c] = bc6h_from_half(halves[t], is_signed);
        low = vf_min(low, value);
        high = vf_max(high, value);
    }
    float margin = is_signed ? 256 : 512;
    block->bounds.low[c] = vf_select(low < 0, low - margin, vf_max(low - margin, vf_splat(0)));
    block->bounds.high[c] = high + margin;
}

#endif
