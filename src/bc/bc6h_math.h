/* The BC6H encoder's search, for one block in each lane. It minimises the squared error in the bits
 * of the half floats, which is nearly that of their logarithms. */
#ifndef PXI_BC_BC6H_MATH_H
#define PXI_BC_BC6H_MATH_H

#include "bc/bc6h_endpoints.h"
#include "bc/bptc_rank.h"
#include "bc/group.h"

/* The host makes it, once for a list of blocks. */
typedef struct bc6h_plan {
    int32_t partitions; /* how many to rank, from the first */
    int32_t tries;      /* how many of them to fit; at most BPTC_SHORTLIST */
    int32_t restarts;   /* of each fit, from new weights */
    int32_t placings;   /* of the levels, tried for each restart */
    int32_t passes;     /* of choosing mode, endpoints and indices, for each restart */
    int32_t is_signed;
    bptc_metric metric;
} bc6h_plan;

static inline bc6h_plan bc6h_make_plan(pxk_block_format format, const pxi_bc_settings *settings) {
    static const int32_t efforts[3][5] = {/* In the order of pxk_effort: default, fast and best. */
                                          {32, 4, 1, 6, 2},
                                          {32, 1, 1, 2, 1},
                                          {32, 8, 4, 8, 2}};
    const int32_t *effort = efforts[settings->effort];
    /* Alpha's weight may have been the largest. */
    float weights[4] = {0, 0, 0, 0}, largest = 1e-30F;
    for (int c = 0; c < 3; c++)
        largest = PXI_MAX(largest, settings->weights[c]);
    for (int c = 0; c < 3; c++)
        weights[c] = settings->weights[c] / largest;
    bc6h_plan plan = {effort[0],
                      effort[1],
                      effort[2],
                      effort[3],
                      effort[4],
                      format == PXK_BLOCK_BC6HS,
                      bptc_make_metric(weights)};
    return plan;
}

typedef struct bc6h_block {
    bptc_texels texels;
    bc6h_bounds bounds;
    vi inside;
} bc6h_block;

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
 * and on this scale that is a speck many times too bright. So endpoints keep within an eighth of a
 * stop of the block's own range. */
BPTC_STAGE void bc6h_set_channel(const vi halves[16], int c, bool is_signed, bc6h_block *block) {
    vf low = vf_splat(BPTC_HUGE), high = vf_splat(-BPTC_HUGE);
    BPTC_EACH_TEXEL(t) {
        vf value = block->texels.at[t][c] = bc6h_from_half(halves[t], is_signed);
        low = vf_min(low, value);
        high = vf_max(high, value);
    }
    float margin = is_signed ? 128 : 2 * 128;
    block->bounds.low[c] = vf_select(low < 0, low - margin, vf_max(low - margin, vf_splat(0)));
    block->bounds.high[c] = high + margin;
}

/* Turns a solution round if its anchor lies nearer to the second endpoint. */
PXI_BC_INLINE void bc6h_orient(const vf weights[16], vi anchors, bptc_solution *solution) {
    vf weight = vf_splat(0);
    BPTC_EACH_TEXEL(t) {
        if (0x8105 >> t & 1) /* the only anchors that the first 32 partitions have */
            weight += vf_select((anchors & 1 << t) != 0, weights[t], vf_splat(0));
    }
    vm turn = weight > 32;
    vf first = solution->first;
    solution->first = vf_select(turn, solution->second, first);
    solution->second = vf_select(turn, first, solution->second);
    BPTC_EACH(c, 3) {
        vf start = solution->ends[0][c];
        solution->ends[0][c] = vf_select(turn, solution->ends[1][c], start);
        solution->ends[1][c] = vf_select(turn, start, solution->ends[1][c]);
    }
}

/* Gives a subset its weights and solves for them. With `restart` below 0 they come from the
 * candidate's endpoints, whose indices and error are then added to it. */
BPTC_STAGE bptc_solution bc6h_fit_subset(const bc6h_block *block, const bc6h_plan *plan,
                                         int subsets, int subset, int restart,
                                         bc6h_candidate *candidate) {
    const bptc_texels *texels = &block->texels;
    vi members = bptc_subset(vi_gather(bptc_shapes(), candidate->shape), subset) & block->inside;
    vi anchors = vi_gather(bptc_anchors(), candidate->shape);
    bptc_line line;
    line.last = vf_splat(subsets == 1 ? 15 : 7);
    BPTC_EACH(c, 3) { line.on[c] = vf_splat(1); }
    vf axis[4], weights[16];
    if (restart >= 0) {
        bptc_begin_line(texels, members, 3, &line, axis);
        bptc_place_levels(texels, &line, axis, 3, restart, plan->placings, weights);
    } else {
        bptc_begin_line(texels, members, 3, &line, NULL);
        bc6h_grid grid = bc6h_make_grid(bc6h_precision(candidate->mode), plan->is_signed);
        vf ends[2][4];
        BPTC_EACH(i, 6) {
            int end = i / 3, c = i % 3;
            ends[end][c] =
                bc6h_value(&grid, subset ? candidate->codes[2 + end][c] : candidate->codes[end][c]);
        }
        bptc_assignment found =
            bptc_assign(texels, &plan->metric, &line, ends, 3, &anchors, weights);
        candidate->assignment.error += found.error;
        BPTC_EACH(i, 2) { candidate->assignment.indices[i] |= found.indices[i]; }
    }
    bptc_solution solution;
    memset(&solution, 0, sizeof solution);
    bptc_solve(texels, &plan->metric, &line, weights, 3, &solution);
    bc6h_orient(weights, anchors, &solution);
    return solution;
}

PXI_BC_INLINE void bc6h_keep_better(const bc6h_candidate *candidate, bc6h_candidate *best) {
    vm better = candidate->assignment.error < best->assignment.error;
    best->assignment.error = vf_min(candidate->assignment.error, best->assignment.error);
    best->mode = vi_select(better, candidate->mode, best->mode);
    best->shape = vi_select(better, candidate->shape, best->shape);
    BPTC_EACH(i, 2) {
        best->assignment.indices[i] =
            vi_select(better, candidate->assignment.indices[i], best->assignment.indices[i]);
    }
    BPTC_EACH(i, 12) {
        vf *code = &best->codes[i / 3][i % 3];
        *code = vf_select(better, candidate->codes[i / 3][i % 3], *code);
    }
}

PXI_BC_INLINE void bc6h_try(const bc6h_block *block, const bc6h_plan *plan, vi shape, int subsets,
                            int restart, bc6h_candidate *best) {
    bc6h_candidate candidate;
    bptc_solution solutions[2];
    memset(&candidate, 0, sizeof candidate);
    memset(solutions, 0, sizeof solutions);
    candidate.shape = shape;
    BPTC_LOOP
    for (int pass = 0; pass <= plan->passes; pass++) {
        if (pass)
            bc6h_choose_mode(solutions, subsets, &plan->metric, &block->bounds, plan->is_signed,
                             &candidate);
        memset(&candidate.assignment, 0, sizeof candidate.assignment);
        BPTC_LOOP
        for (int subset = subsets - 1; subset >= 0; subset--) {
            solutions[1] = solutions[0];
            solutions[0] =
                bc6h_fit_subset(block, plan, subsets, subset, pass ? -1 : restart, &candidate);
        }
        if (pass)
            bc6h_keep_better(&candidate, best);
    }
}

BPTC_STAGE void bc6h_rank(const bptc_texels *texels, int partitions, bptc_shortlist *list) {
    bptc_moments whole;
    bptc_gather(texels, 0xFFFF, 3, &whole);
    bptc_empty(list);
    BPTC_LOOP
    for (int partition = 0; partition < partitions; partition++) {
        bptc_spread spread = bptc_measure_shape(texels, &whole, partition, 3);
        vf guess = vf_fma(spread.along, vf_splat(1.0F / 64), spread.across);
        bptc_offer(list, BPTC_SHORTLIST, vi_splat(0) == 0, guess, vi_splat(partition));
    }
}

/* `block` has its channels set and `inside`. */
PXI_BC_INLINE void bc6h_encode(bc6h_block *block, const bc6h_plan *plan, vi words[4]) {
    bptc_centre(&block->texels, &plan->metric, 3);
    bptc_shortlist list;
    bc6h_rank(&block->texels, plan->partitions, &list);
    bc6h_candidate best;
    memset(&best, 0, sizeof best);
    best.assignment.error = vf_splat(BPTC_HUGE);
    BPTC_LOOP
    for (int attempt = 0; attempt <= plan->tries; attempt++) {
        if (!vm_any(best.assignment.error > 0))
            break;
        vi shape = attempt ? list.keys[attempt - 1] & BPTC_NAME_MASK : vi_splat(BPTC_WHOLE);
        BPTC_LOOP
        for (int restart = 0; restart < plan->restarts; restart++)
            bc6h_try(block, plan, shape, attempt ? 2 : 1, restart, &best);
    }
    bc6h_pack(&best, words);
}

PXI_BC_INLINE void bc6h_encode_group(const pxi_bc_group *group, const bc6h_plan *plan) {
    bc6h_block block;
    block.inside = pxi_bc_load_inside(group);
    BPTC_EACH(c, 3) {
        vi halves[16];
        pxi_bc_load_halves(group, c, halves);
        bc6h_set_channel(halves, c, plan->is_signed, &block);
    }
    vi words[4];
    bc6h_encode(&block, plan, words);
    pxi_bc_store_blocks(group, 4, words);
}

#endif
