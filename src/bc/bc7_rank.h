/* Guessing which of BC7's modes, partitions and rotations suit a block. */
#ifndef PXI_BC_BC7_RANK_H
#define PXI_BC_BC7_RANK_H

#include "bc/bc7_block.h"
#include "bc/bc7_plan.h"
#include "bc/bptc_rank.h"

/* The share of the spread along a line that its levels leave as error. */
PXI_BC_INLINE float bc7_coarseness(int index_bits) {
    return index_bits == 2 ? .8F / 12 : index_bits == 3 ? .85F / 56 : 1.0F / 240;
}

PXI_BC_INLINE vf bc7_guess(const bc7_plan *plan, int mode, bptc_spread spread, int index_bits) {
    return vf_fma(spread.along, vf_splat(bc7_coarseness(index_bits)),
                  spread.across + plan->grain[mode]);
}

/* For each channel, half the sum of (x - lowest) (highest - x). It equals the channel's spread if
 * the values are evenly distributed, but is 0 if there are only two, as at the edge of a cut-out,
 * where any number of levels will do. */
PXI_BC_INLINE void bc7_measure_between(const bptc_texels *texels, const bptc_moments *whole,
                                       int channels, vf between[4]) {
    BPTC_EACH(c, channels) {
        vf low = texels->at[0][c], high = low;
        BPTC_EACH_TEXEL(t) {
            low = vf_min(low, texels->at[t][c]);
            high = vf_max(high, texels->at[t][c]);
        }
        vf sum = vf_fma(low + high, whole->sum[c], -whole->product[c][c]);
        between[c] = vf_max(vf_fma(low * -16, high, sum), vf_splat(0)) * 0.5F;
    }
}

/* The share of the spread along the axis that needs levels, in all channels but `without`. */
PXI_BC_INLINE vf bc7_share_between(vf scatter[4][4], const vf between[4], int channels,
                                   int without) {
    vf inner = vf_splat(0), all = vf_splat(1e-3F);
    BPTC_EACH(c, channels) {
        if (c != without) {
            inner += between[c];
            all += scatter[c][c];
        }
    }
    return vf_min(inner / all * 1, vf_splat(1));
}

/* Modes 4, 5 and 6. */
PXI_BC_INLINE void bc7_rank_whole(vf scatter[4][4], const vf between[4], const bc7_plan *plan,
                                  int channels, int length, bptc_shortlist *list) {
    vm all = vi_splat(0) == 0;
    bptc_spread spread = bptc_measure(scatter, channels, -1);
    spread.along *= bc7_share_between(scatter, between, channels, -1);
    bptc_offer(list, length, all, bc7_guess(plan, 6, spread, 4), vi_splat(6 * 64));
    BPTC_EACH(apart, 4) {
        spread = bptc_measure(scatter, channels, apart);
        spread.along *= bc7_share_between(scatter, between, channels, apart);
        vf own =
            apart < channels ? vf_min(between[apart] * 1, scatter[apart][apart] * 1) : vf_splat(0);
        BPTC_EACH(kind, 3) { /* mode 4 with either index selection, and mode 5 */
            int mode = kind < 2 ? 4 : 5;
            vf guess = vf_fma(own, vf_splat(bc7_coarseness(kind == 0 ? 3 : 2)),
                              bc7_guess(plan, mode, spread, kind == 1 ? 3 : 2));
            bptc_offer(list, length, all, guess,
                       vi_splat(64 * mode + 4 * (kind == 1) + (apart + 1) % 4));
        }
    }
}

/* Modes 1, 3 and 7 with two subsets, or modes 0 and 2 with three. */
PXI_BC_INLINE void bc7_rank_shapes(const bc7_block *block, const bptc_moments *whole, vf share,
                                   const bc7_plan *plan, const bc7_round *round, bool three,
                                   int channels, int length, bptc_shortlist *list) {
    int fine = three ? 0 : 1, coarse = fine + 2;
    vm visible = block->clear != 0xFFFF;
    BPTC_LOOP
    for (int partition = 0; partition < round->partitions; partition++) {
        bptc_spread spread = bptc_measure_shape(&block->texels, whole,
                                                three * BPTC_THREE_SUBSETS + partition, channels);
        spread.along *= share;
        if (round->modes >> fine & 1 && (!three || partition < 16))
            bptc_offer(list, length, visible,
                       bc7_guess(plan, fine, spread, 3) + block->opaque_error,
                       vi_splat(64 * fine + partition));
        if (round->modes >> coarse & 1) { /* mode 7 replaces mode 3 where alpha matters */
            vf guess = bc7_guess(plan, coarse, spread, 2) + block->opaque_error;
            vf with_alpha = bc7_guess(plan, 7, spread, 2);
            vm alpha = (vi_splat(three) == 0) & (vm_not(visible) | (with_alpha < guess));
            bptc_offer(list, length, visible | alpha, vf_select(alpha, with_alpha, guess),
                       vi_select(alpha, vi_splat(7), vi_splat(coarse)) * 64 + partition);
        }
    }
}

PXI_BC_INLINE void bc7_rank_channels(const bc7_block *block, const bc7_plan *plan,
                                     const bc7_round *round, int channels, int length,
                                     bptc_shortlist *list) {
    bptc_moments whole;
    bptc_gather(&block->texels, 0xFFFF, channels, &whole);
    vf scatter[4][4], between[4];
    bptc_scatter(&whole, vf_splat(1.0F / 16), channels, scatter);
    bc7_measure_between(&block->texels, &whole, channels, between);
    vf share = vf_min(bc7_share_between(scatter, between, channels, -1) * 1 + 0, vf_splat(1));
    bptc_empty(list);
    if (round->modes & 0x70)
        bc7_rank_whole(scatter, between, plan, channels, length, list);
    int kinds = length > 1 ? 2 : 1;
    BPTC_LOOP
    for (int three = 0; three < kinds; three++)
        if (round->modes & (three ? 0x05 : 0x8A))
            bc7_rank_shapes(block, &whole, share, plan, round, three, channels, length, list);
}

/* `length` is a constant: with 1, modes 0 and 2 are left out. */
PXI_BC_INLINE bptc_shortlist bc7_rank(const bc7_block *block, const bc7_plan *plan,
                                      const bc7_round *round, int length) {
    bptc_shortlist list;
    if (block->with_alpha)
        bc7_rank_channels(block, plan, round, 4, length, &list);
    else
        bc7_rank_channels(block, plan, round, 3, length, &list);
    return list;
}

BPTC_STAGE bptc_shortlist bc7_rank_many(const bc7_block *block, const bc7_plan *plan,
                                        const bc7_round *round) {
    return bc7_rank(block, plan, round, BPTC_SHORTLIST);
}

#endif
