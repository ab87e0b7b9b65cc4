/* The best BC1 endpoints for one split of a block's texels among its colours.
 *
 * Once the texels are split, the channels are independent, and a channel's error follows from each
 * cluster's count and sum. So least squares gives real endpoints, and their neighbours on the 5:6:5
 * grid are compared by their true decoded error without another look at the texels. */
#ifndef PXI_BC_BC1_FIT_H
#define PXI_BC_BC1_FIT_H

#include "bc/search.h"

/* Two sums of 16 bytes fit in one float, exactly. */
#define BC1_PAIR 4096.0F

/* A texel that is padding or transparent is all zero. */
typedef struct bc1_block {
    vf red[16], green[16];
    vf pairs[2][16]; /* red + 4096 green, and blue + 4096 */
    vf totals[2];    /* of the pairs */
    vf sums[3], count, per_texel;
    float weights[3];
} bc1_block;

typedef struct bc1_fit {
    vf ends[2][3]; /* 8-bit values */
    vf three;      /* 1 if the block has three colours, and 0 if four */
    vf error;      /* less the sum of the texels' squares, which no fit changes */
} bc1_fit;

/* In order from the first endpoint to the second. With three colours, the middle two share one. */
typedef struct bc1_clusters {
    vf counts[4], sums[3][4];
} bc1_clusters;

PXI_BC_INLINE vf bc1_dot(const bc1_block *block, int t, const vf axis[3], vf start) {
    vf blue = vf_fma(block->pairs[1][t], axis[2], start);
    return vf_fma(block->red[t], axis[0], vf_fma(block->green[t], axis[1], blue));
}

PXI_BC_INLINE void bc1_unpair(vf pair, vf *low, vf *high) {
    *high = bc_round_product(pair - 2040, 1 / BC1_PAIR);
    *low = vf_fma(*high, vf_splat(-BC1_PAIR), pair);
}

/* Cuts the texels along `axis` at three rising values of bc1_dot(). */
PXI_BC_INLINE void bc1_split(const bc1_block *block, const vf axis[3], const vf cuts[3],
                             bc1_clusters *clusters) {
    const vf zero = vf_splat(0);
    vf above[2][5] = {{block->totals[0], zero, zero, zero, zero},
                      {block->totals[1], zero, zero, zero, zero}};
    PXI_UNROLL
    for (int t = 0; t < 16; t++) {
        vf along = bc1_dot(block, t, axis, zero);
        PXI_UNROLL
        for (int k = 0; k < 3; k++) {
            vf is_above = vf_select(along > cuts[k], vf_splat(1), zero);
            above[0][k + 1] = vf_fma(is_above, block->pairs[0][t], above[0][k + 1]);
            above[1][k + 1] = vf_fma(is_above, block->pairs[1][t], above[1][k + 1]);
        }
    }
    PXI_UNROLL
    for (int k = 0; k < 4; k++) {
        bc1_unpair(above[0][k] - above[0][k + 1], &clusters->sums[0][k], &clusters->sums[1][k]);
        bc1_unpair(above[1][k] - above[1][k + 1], &clusters->sums[2][k], &clusters->counts[k]);
    }
}

PXI_BC_INLINE float bc1_top_level(int channel) { return channel == 1 ? 63 : 31; }

/* The lowest of `count` consecutive levels around an 8-bit value. */
PXI_BC_INLINE vf bc1_first_level(vf value, int channel, int count) {
    float top = bc1_top_level(channel), below = 0.5F * (float)(count - 1);
    vf level = vf_fma(value, vf_splat(top / 255), vf_splat(-below)) + BC_ROUNDER;
    return vf_clamp(level, BC_ROUNDER, BC_ROUNDER + top + 1 - (float)count) - BC_ROUNDER;
}

/* Repeating a level's high bits is multiplying by 8.25 or 4.0625 and rounding down. */
PXI_BC_INLINE vf bc1_expand(vf level, int step, int channel) {
    float factor = channel == 1 ? 4.0625F : 8.25F;
    return bc_round_product(level + ((float)step - 0.46875F / factor), factor);
}

/* The colour `share` (1/3, 1/2 or 2/3) of the way, rounded down as the decoder does. */
PXI_BC_INLINE vf bc1_between(vf first, vf second, vf share) {
    return vf_fma(second - (first + 0.6F), share, first + BC_ROUNDER) - BC_ROUNDER;
}

/* Half of count × value² - 2 × sum × value, added to `error`. */
PXI_BC_INLINE vf bc1_add_error(vf error, vf value, vf half_count, vf sum) {
    return vf_fma(vf_fma(half_count, value, -sum), value, error);
}

/* What least squares needs of a split, whatever the channel. Positions count in sixths of the way
 * between the endpoints, which keeps the sums whole. */
typedef struct bc1_system {
    vf positions[2], shares[2]; /* of the middle clusters */
    vf half_counts[4];
    vf position_sum, inverse;
    vf give; /* how far the second endpoint's best value falls when the first rises by 1 */
} bc1_system;

PXI_BC_INLINE bc1_system bc1_set_up(const bc1_block *block, const vf counts[4], vf three) {
    bc1_system system;
    vf sum = counts[3] * 6, squares = counts[3] * 36;
    PXI_UNROLL
    for (int k = 0; k < 2; k++) {
        vf position = system.positions[k] = k ? 4 - three : 2 + three;
        system.shares[k] = position * (1.0F / 6);
        sum = vf_fma(counts[k + 1], position, sum);
        squares = vf_fma(counts[k + 1], position * position, squares);
    }
    PXI_UNROLL
    for (int k = 0; k < 4; k++)
        system.half_counts[k] = counts[k] * 0.5F;
    system.position_sum = sum;
    /* With every texel in one cluster, both endpoints come out as the mean. */
    system.inverse = 1 / vf_max(vf_fma(block->count, squares, -sum * sum), vf_splat(1));
    system.give = (6 * sum - squares) / vf_max(squares, vf_splat(1));
    return system;
}

/* Tries 2×2 levels around the real endpoints. `wide` tries 4 for the first endpoint, and 2 around
 * what suits each of those for the second. Returns half the channel's error. */
PXI_BC_INLINE vf bc1_fit_channel(const bc1_block *block, const bc1_system *system, const vf sums[4],
                                 int channel, bool wide, bc1_fit *fit) {
    vf moment =
        vf_fma(sums[1], system->positions[0], vf_fma(sums[2], system->positions[1], sums[3] * 6));
    vf slope = vf_fma(block->count, moment, -system->position_sum * block->sums[channel]) *
               system->inverse;
    vf real_first = vf_fma(-slope, system->position_sum, block->sums[channel]) * block->per_texel;
    vf real_second = vf_fma(slope, vf_splat(6), real_first);
    int firsts = wide ? 4 : 2;
    vf first_level = bc1_first_level(real_first, channel, firsts), least = vf_splat(BC_HUGE);
    PXI_UNROLL
    for (int i = 0; i < firsts; i++) {
        vf first = bc1_expand(first_level, i, channel);
        vf wanted = wide ? vf_fma(real_first - first, system->give, real_second) : real_second;
        vf second_level = bc1_first_level(wanted, channel, 2);
        vf first_error = vf_fma(system->half_counts[0], first, -sums[0]) * first;
        PXI_UNROLL
        for (int j = 0; j < 2; j++) {
            vf second = bc1_expand(second_level, j, channel);
            vf error = bc1_add_error(first_error, second, system->half_counts[3], sums[3]);
            PXI_UNROLL
            for (int k = 0; k < 2; k++)
                error = bc1_add_error(error, bc1_between(first, second, system->shares[k]),
                                      system->half_counts[k + 1], sums[k + 1]);
            vm better = error < least;
            fit->ends[0][channel] = i ? vf_select(better, first, fit->ends[0][channel]) : first;
            fit->ends[1][channel] =
                i || j ? vf_select(better, second, fit->ends[1][channel]) : second;
            least = i || j ? vf_min(error, least) : error;
        }
    }
    return least;
}

PXI_BC_INLINE bc1_fit bc1_fit_clusters(const bc1_block *block, const bc1_clusters *clusters,
                                       vf three, bool wide) {
    bc1_system system = bc1_set_up(block, clusters->counts, three);
    bc1_fit fit;
    fit.three = three;
    fit.error = vf_splat(0);
    PXI_UNROLL
    for (int channel = 0; channel < 3; channel++) {
        vf error = bc1_fit_channel(block, &system, clusters->sums[channel], channel, wide, &fit);
        fit.error = vf_fma(error, vf_splat(block->weights[channel]), fit.error);
    }
    return fit;
}

PXI_BC_INLINE void bc1_keep_better(bc1_fit *best, const bc1_fit *fit) {
    vm better = fit->error < best->error;
    best->error = vf_min(fit->error, best->error);
    best->three = vf_select(better, fit->three, best->three);
    PXI_UNROLL
    for (int channel = 0; channel < 3; channel++) {
        best->ends[0][channel] = vf_select(better, fit->ends[0][channel], best->ends[0][channel]);
        best->ends[1][channel] = vf_select(better, fit->ends[1][channel], best->ends[1][channel]);
    }
}

#endif
