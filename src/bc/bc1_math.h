/* Encoding BC1, BC2 and BC3, which share a colour block. */
#ifndef PXI_BC_BC1_MATH_H
#define PXI_BC_BC1_MATH_H

#include "bc/bc1_search.h"
#include "bc/bc4_math.h"

PXI_BC_INLINE vi bc1_pack_565(const vf colour[3]) {
    return bc_to_int(colour[0]) >> 3 << 11 | bc_to_int(colour[1]) >> 2 << 5 |
           bc_to_int(colour[2]) >> 3;
}

/* Each texel's nearest colour. Ties go to the lower index, so a block with three colours, or with
 * equal endpoints, never gets the transparent index 3. */
PXI_BC_INLINE vi bc1_choose_indices(const bc1_block *block, vf ends[2][3], vf three) {
    /* Squared distances count from colour 0's, plus a bias that keeps them positive. They then
     * order as integers do, and their last two bits are free to hold the index. */
    const float bias = 0x1p18F;
    vf axes[3][3], starts[3];
    PXI_UNROLL
    for (int k = 0; k < 3; k++) {
        starts[k] = vf_splat(bias);
        PXI_UNROLL
        for (int c = 0; c < 3; c++) {
            vf share = (k == 1 ? 2 + three : 4 - three) * (1.0F / 6);
            vf colour = k ? bc1_between(ends[0][c], ends[1][c], share) : ends[1][c];
            axes[k][c] = (ends[0][c] - colour) * (2 * block->weights[c]);
            vf middle =
                vf_fma(ends[0][c] + colour, vf_splat(0.5F), vf_splat(c == 2 ? BC1_PAIR : 0));
            starts[k] = vf_fma(-axes[k][c], middle, starts[k]);
        }
    }
    vi indices = vi_splat(0);
    PXI_UNROLL
    for (int t = 0; t < 16; t++) {
        vi nearest = vi_from_bits(vf_splat(bias));
        PXI_UNROLL
        for (int k = 0; k < 3; k++)
            nearest = vi_min(nearest,
                             (vi_from_bits(bc1_dot(block, t, axes[k], starts[k])) & ~3) | (k + 1));
        indices = pxi_bc_shift_down(indices, 2) | pxi_bc_shift_up(nearest, 30);
    }
    return indices;
}

/* Transparent texels get index 3, and padding that of the nearest texel inside. */
PXI_BC_INLINE vi bc1_fill_unused(vi indices, vi inside, vi used) {
    for (int t = 0; t < 16; t++) {
        vi left = pxi_bc_shift_up(indices, 2), above = pxi_bc_shift_up(indices, 8);
        vi filler = vi_select(bc_has_bit(inside, t), vi_splat(-1),
                              vi_select(bc_has_bit(inside, t % 4), above, left));
        vi field = vi_select(bc_has_bit(used, t), vi_splat(0), pxi_bc_shift_up(vi_splat(3), 2 * t));
        indices = (indices & ~field) | (filler & field);
    }
    return indices;
}

/* `used` marks the texels that are inside the image and not transparent. */
PXI_BC_INLINE void bc1_encode_colours(const vi texels[16], vi inside, vi used, bool always_four,
                                      const float weights[3], const bc1_plan *plan,
                                      const bc1_solid_table *table, vi words[2]) {
    bc1_block block;
    bc1_read_block(texels, used, weights, &block);
    bc1_modes modes = {vf_select(used == inside, vf_splat(0), vf_splat(1)),
                       vf_splat(always_four ? 0 : 1)};
    bc1_fit fit = bc1_search(&block, modes, plan, table);

    /* The endpoints' order tells a decoder the number of colours. */
    vi first = bc1_pack_565(fit.ends[0]), second = bc1_pack_565(fit.ends[1]);
    vm swap = (first > second) ^ (fit.three == 0);
    vf ends[2][3];
    PXI_UNROLL
    for (int c = 0; c < 3; c++) {
        ends[0][c] = vf_select(swap, fit.ends[1][c], fit.ends[0][c]);
        ends[1][c] = vf_select(swap, fit.ends[0][c], fit.ends[1][c]);
    }
    words[0] =
        vi_select(swap, second | pxi_bc_shift_up(first, 16), first | pxi_bc_shift_up(second, 16));
    words[1] = bc1_choose_indices(&block, ends, fit.three);
    if (vm_any(used != 0xFFFF))
        words[1] = bc1_fill_unused(words[1], inside, used);
}

PXI_BC_INLINE vi bc1_opaque_texels(const vi texels[16], int32_t cutoff) {
    vi opaque = vi_splat(0);
    PXI_UNROLL
    for (int t = 0; t < 16; t++)
        opaque |=
            vi_select(pxi_bc_shift_down(texels[t], 24) >= cutoff, vi_splat(1 << t), vi_splat(0));
    return opaque;
}

PXI_BC_INLINE void bc2_encode_alpha(const vi texels[16], vi words[2]) {
    PXI_UNROLL
    for (int t = 0; t < 16; t++) {
        vi nearest = (pxi_bc_shift_down(texels[t], 24) * 241 + 2048) >> 12; /* alpha / 17 */
        words[t / 8] |= pxi_bc_shift_up(nearest, t % 8 * 4);
    }
}

/* Fully transparent and fully opaque texels stay so. */
PXI_BC_INLINE void bc3_encode_alpha(const vi texels[16], vi inside, pxk_effort effort,
                                    vi words[2]) {
    bc4_block block;
    PXI_UNROLL
    for (int t = 0; t < 16; t++)
        block.values[t] = bc_byte(texels[t], 3);
    block.inside = inside;
    block.top = 255;
    block.rounded = inside != 0;
    block.keep_extremes = true;
    bc4_plan plan = bc4_plan_for(effort);
    bc4_encode_values(&block, &plan, words);
}

/* `effort` is the settings', given apart so that each can be compiled by itself. */
PXI_BC_INLINE void bc1_encode_group(const pxi_bc_group *group, pxk_block_format format,
                                    pxk_effort effort, const pxi_bc_settings *settings,
                                    const bc1_solid_table *table) {
    vi texels[16], words[4] = {vi_splat(0), vi_splat(0), vi_splat(0), vi_splat(0)};
    pxi_bc_load_rgba8(group, texels);
    vi inside = pxi_bc_load_inside(group), used = inside;
    if (format == PXK_BLOCK_BC1A)
        used &= bc1_opaque_texels(texels, settings->alpha_cutoff);
    else if (format == PXK_BLOCK_BC2)
        bc2_encode_alpha(texels, words);
    else if (format == PXK_BLOCK_BC3)
        bc3_encode_alpha(texels, inside, effort, words);
    bool has_alpha_block = format >= PXK_BLOCK_BC2;
    bc1_plan plan = bc1_plan_for(effort);
    bc1_encode_colours(texels, inside, used, has_alpha_block, settings->weights, &plan, table,
                       words + 2);
    if (has_alpha_block)
        pxi_bc_store_blocks(group, 4, words);
    else
        pxi_bc_store_blocks(group, 2, words + 2);
}

#endif
