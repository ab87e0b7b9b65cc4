/* Guessing the error of a mode and a partition without fitting them, and keeping the best few. */
#ifndef PXI_BC_BPTC_RANK_H
#define PXI_BC_BPTC_RANK_H

#include "bc/bptc_line.h"

enum { BPTC_SHORTLIST = 8, BPTC_NAME_MASK = 511, BPTC_NOBODY = 0x7F800000 /* infinity */ };

/* Candidates in rising order. A key is the bits of an error with a name in place of the lowest. */
typedef struct bptc_shortlist {
    vi keys[BPTC_SHORTLIST];
} bptc_shortlist;

PXI_BC_INLINE void bptc_empty(bptc_shortlist *list) {
    BPTC_EACH(i, BPTC_SHORTLIST) { list->keys[i] = vi_splat(BPTC_NOBODY); }
}

/* Only the first `length` places, a constant, are kept. */
PXI_BC_INLINE void bptc_offer(bptc_shortlist *list, int length, vm valid, vf error, vi name) {
    vi key = (vi_from_bits(error) & (INT32_MAX - BPTC_NAME_MASK)) | name;
    key = vi_select(valid, key, vi_splat(BPTC_NOBODY));
    BPTC_EACH(i, length) {
        vi larger = vi_max(list->keys[i], key);
        list->keys[i] = vi_min(list->keys[i], key);
        key = larger;
    }
}

PXI_BC_INLINE vf bptc_key_error(vi key) { return vf_from_bits(key & ~BPTC_NAME_MASK); }

/* The sums of squared distances along the principal axis and away from it. */
typedef struct bptc_spread {
    vf along, across;
} bptc_spread;

/* The largest eigenvalue follows from the trace and the Frobenius norm: exactly if the texels lie
 * in a plane, and closely if they lie near a line. Channel `without`, a constant, is left out. */
PXI_BC_INLINE bptc_spread bptc_measure(vf scatter[4][4], int channels, int without) {
    vf trace = vf_splat(0), diagonal = vf_splat(0), rest = vf_splat(0);
    BPTC_EACH(a, channels) {
        if (a == without)
            continue;
        trace += scatter[a][a];
        diagonal = vf_fma(scatter[a][a], scatter[a][a], diagonal);
        BPTC_EACH(b, a) {
            if (b != without)
                rest = vf_fma(scatter[a][b], scatter[a][b], rest);
        }
    }
    vf norm = vf_fma(rest, vf_splat(2), diagonal);
    vf gap = vf_sqrt(vf_max(vf_fma(-trace, trace, norm + norm), vf_splat(1e-6F)));
    bptc_spread spread = {(trace + gap) * 0.5F, (trace - gap) * 0.5F};
    return spread;
}

/* The moments of the same texels in every lane. Returns how many they are. */
PXI_BC_INLINE int bptc_gather(const bptc_texels *texels, int32_t members, int channels,
                              bptc_moments *moments) {
    bptc_clear(moments, channels);
#ifdef __CUDA_ARCH__
    BPTC_EACH_TEXEL(t) {
        if (members >> t & 1)
            bptc_add(moments, texels->at[t], 1, channels);
    }
    return __popc(members);
#else
    int count = 0;
    for (unsigned rest = (unsigned)members; rest; rest &= rest - 1, count++)
        bptc_add(moments, texels->at[__builtin_ctz(rest)], vf_splat(1), channels);
    return count;
#endif
}

/* Endpoints can be put on two of a subset's texels, so the levels' spacing costs less the fewer
 * texels there are. */
PXI_BC_INLINE void bptc_add_spread(const bptc_moments *moments, int count, int channels,
                                   bptc_spread *total) {
    static const float inverses[17] = {0,         1.0F,      1.0F / 2,  1.0F / 3,  1.0F / 4,
                                       1.0F / 5,  1.0F / 6,  1.0F / 7,  1.0F / 8,  1.0F / 9,
                                       1.0F / 10, 1.0F / 11, 1.0F / 12, 1.0F / 13, 1.0F / 14,
                                       1.0F / 15, 1.0F / 16};
    vf scatter[4][4];
    bptc_scatter(moments, vf_splat(inverses[count]), channels, scatter);
    bptc_spread spread = bptc_measure(scatter, channels, -1);
    total->along = vf_fma(spread.along, vf_splat(1 - 2 * inverses[count]), total->along);
    total->across += spread.across;
}

/* The spread of all subsets of a shape together. `whole` are the moments of the block. */
PXI_BC_INLINE bptc_spread bptc_measure_shape(const bptc_texels *texels, const bptc_moments *whole,
                                             int shape, int channels) {
    bptc_spread total = {vf_splat(0), vf_splat(0)};
    bptc_moments rest = *whole, part;
    int left = 16;
    for (uint32_t subsets = (uint32_t)bptc_shapes()[shape]; subsets; subsets >>= 16) {
        int count = bptc_gather(texels, (int32_t)(subsets & 0xFFFF), channels, &part);
        bptc_add_spread(&part, count, channels, &total);
        left -= count;
        BPTC_EACH(a, channels) {
            rest.sum[a] -= part.sum[a];
            BPTC_EACH(b, a + 1) { rest.product[a][b] -= part.product[a][b]; }
        }
    }
    bptc_add_spread(&rest, left, channels, &total);
    return total;
}

#endif
