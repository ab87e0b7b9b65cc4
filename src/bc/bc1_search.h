/* Finding the endpoints of a BC1 colour block.
 *
 * A search is a row of trials. Each lays a line through the block, splits the texels by the colour
 * of that line they are nearest to, and fits endpoints to the split (bc1_fit.h). The first trials
 * stretch and shift the block's principal axis; the later ones shake the best endpoints so far.
 * Every block runs the same trials, so neither lanes nor GPU threads diverge. */
#ifndef PXI_BC_BC1_SEARCH_H
#define PXI_BC_BC1_SEARCH_H

#include "bc/bc1_fit.h"
#include "bc/bc1_solid.h"

typedef struct bc1_plan {
    int four_trials, three_trials; /* along the principal axis, with that many colours */
    int shakes;
    float stretch, reach; /* each end moves out by stretch ± reach, in lengths of the axis */
    float shake;          /* how far a shake moves an end, in lengths of the line */
    bool wide;            /* shakes also change the number of colours, and fits try more levels */
} bc1_plan;

PXI_BC_INLINE bc1_plan bc1_plan_for(pxk_effort effort) {
    const bc1_plan fast = {1, 0, 0, -0.075F, 0, 0, false};
    const bc1_plan usual = {15, 2, 7, 0, 0.3F, 0.13F, false};
    const bc1_plan best = {60, 20, 220, 0.1F, 0.45F, 0.3F, true};
    return effort == PXK_EFFORT_FAST ? fast : effort == PXK_EFFORT_BEST ? best : usual;
}

/* Which numbers of colours a lane may use: values of bc1_fit.three. */
typedef struct bc1_modes {
    vf least, most;
} bc1_modes;

PXI_BC_INLINE void bc1_read_block(const vi texels[16], vi used, const float weights[3],
                                  bc1_block *block) {
    block->totals[0] = block->totals[1] = vf_splat(0);
    PXI_UNROLL
    for (int t = 0; t < 16; t++) {
        vi texel = vi_select(bc_has_bit(used, t), (texels[t] & 0xFFFFFF) | 0x10000000, vi_splat(0));
        block->red[t] = bc_byte(texel, 0);
        block->green[t] = bc_byte(texel, 1);
        block->pairs[0][t] = vf_fma(block->green[t], vf_splat(BC1_PAIR), block->red[t]);
        block->pairs[1][t] = bc_to_float(texel >> 16);
        block->totals[0] += block->pairs[0][t];
        block->totals[1] += block->pairs[1][t];
    }
    bc1_unpair(block->totals[0], &block->sums[0], &block->sums[1]);
    bc1_unpair(block->totals[1], &block->sums[2], &block->count);
    block->per_texel = 1 / vf_max(block->count, vf_splat(1));
    /* A channel that costs nothing is still worth getting roughly right. */
    for (int channel = 0; channel < 3; channel++)
        block->weights[channel] = PXI_MAX(weights[channel], 0x1p-10F);
}

/* Times the square of the count, which makes it exact. */
PXI_BC_INLINE void bc1_covariance(const bc1_block *block, vf covariance[3][3]) {
    PXI_UNROLL
    for (int i = 0; i < 9; i++)
        covariance[i / 3][i % 3] = vf_splat(0);
    PXI_UNROLL
    for (int t = 0; t < 16; t++) {
        vf blue = vf_max(block->pairs[1][t] - BC1_PAIR, vf_splat(0));
        const vf colour[3] = {block->red[t], block->green[t], blue};
        PXI_UNROLL
        for (int i = 0; i < 9; i++)
            if (i / 3 <= i % 3)
                covariance[i / 3][i % 3] =
                    vf_fma(colour[i / 3], colour[i % 3], covariance[i / 3][i % 3]);
    }
    PXI_UNROLL
    for (int i = 0; i < 9; i++)
        if (i / 3 <= i % 3)
            covariance[i % 3][i / 3] = covariance[i / 3][i % 3] = vf_fma(
                covariance[i / 3][i % 3], block->count, -block->sums[i / 3] * block->sums[i % 3]);
}

/* Power iteration from the column of the channel that varies most. The length is arbitrary. */
PXI_BC_INLINE void bc1_principal_axis(const bc1_block *block, vf covariance[3][3], vf axis[3]) {
    const float *weights = block->weights;
    vf red = covariance[0][0] * weights[0], green = covariance[1][1] * weights[1];
    vf blue = covariance[2][2] * weights[2];
    vm by_red = red > vf_max(green, blue), by_green = green > blue;
    vf column[3];
    PXI_UNROLL
    for (int c = 0; c < 3; c++)
        column[c] = vf_select(by_red, covariance[0][c],
                              vf_select(by_green, covariance[1][c], covariance[2][c])) *
                    weights[c];
    PXI_UNROLL
    for (int c = 0; c < 3; c++)
        axis[c] = vf_fma(covariance[c][0], column[0],
                         vf_fma(covariance[c][1], column[1], covariance[c][2] * column[2]));
}

/* The stretch of the axis through the mean that the texels cover. */
PXI_BC_INLINE void bc1_cover(const bc1_block *block, const vf axis[3], vf ends[2][3]) {
    vf weighted[3], length = vf_splat(1e-20F), centre = vf_splat(0);
    PXI_UNROLL
    for (int c = 0; c < 3; c++) {
        weighted[c] = axis[c] * block->weights[c];
        length = vf_fma(weighted[c], axis[c], length);
        centre = vf_fma(weighted[c], block->sums[c] * block->per_texel, centre);
    }
    vf start = -vf_fma(weighted[2], vf_splat(BC1_PAIR), centre);
    vf low = vf_splat(0), high = low, inverse = 1 / length;
    PXI_UNROLL
    for (int t = 0; t < 16; t++) {
        vf along = vf_select(block->pairs[1][t] > 0, bc1_dot(block, t, weighted, start), low);
        low = vf_min(low, along);
        high = vf_max(high, along);
    }
    PXI_UNROLL
    for (int c = 0; c < 3; c++) {
        vf mean = block->sums[c] * block->per_texel;
        ends[0][c] = vf_fma(low * inverse, axis[c], mean);
        ends[1][c] = vf_fma(high * inverse, axis[c], mean);
    }
}

/* The best fit that gives every texel the same colour. */
PXI_BC_INLINE bc1_fit bc1_fit_mean(const bc1_block *block, vf three, const bc1_solid_table *table) {
    bc1_fit fit;
    fit.three = three;
    fit.error = vf_splat(0);
    PXI_UNROLL
    for (int c = 0; c < 3; c++) {
        vi mean = bc_to_int(vf_fma(three, vf_splat(512), block->sums[c] * block->per_texel));
        vi ends = vi_gather(table->ends, mean + (c == 1 ? 256 : 0));
        fit.ends[0][c] = bc_byte(ends, 0);
        fit.ends[1][c] = bc_byte(ends, 1);
        vf colour = bc1_between(fit.ends[0][c], fit.ends[1][c], (2 + three) * (1.0F / 6));
        vf error = bc1_add_error(vf_splat(0), colour, block->count * 0.5F, block->sums[c]);
        fit.error = vf_fma(error, vf_splat(block->weights[c]), fit.error);
    }
    return fit;
}

/* The line of a trial. */
typedef struct bc1_line {
    vf ends[2][3], three;
} bc1_line;

PXI_BC_INLINE bc1_fit bc1_fit_line(const bc1_block *block, const bc1_line *line, bool wide) {
    vf axis[3], length = vf_splat(0), start = vf_splat(0);
    PXI_UNROLL
    for (int c = 0; c < 3; c++) {
        vf span = line->ends[1][c] - line->ends[0][c];
        axis[c] = span * block->weights[c];
        length = vf_fma(axis[c], span, length);
        start = vf_fma(axis[c], line->ends[0][c] + (c == 2 ? BC1_PAIR : 0), start);
    }
    vf outer = vf_fma(line->three, vf_splat(1.0F / 12), vf_splat(1.0F / 6));
    const vf cuts[3] = {vf_fma(length, outer, start), vf_fma(length, vf_splat(0.5F), start),
                        vf_fma(length, 1 - outer, start)};
    bc1_clusters clusters;
    bc1_split(block, axis, cuts, &clusters);
    return bc1_fit_clusters(block, &clusters, line->three, wide);
}

PXI_BC_INLINE void bc1_stretch(vf ends[2][3], float back, float forward, bc1_line *line) {
    PXI_UNROLL
    for (int c = 0; c < 3; c++) {
        vf span = ends[1][c] - ends[0][c];
        line->ends[0][c] = vf_fma(span, vf_splat(-back), ends[0][c]);
        line->ends[1][c] = vf_fma(span, vf_splat(forward), ends[1][c]);
    }
}

PXI_BC_INLINE void bc1_shake(vf ends[2][3], float shake, int index, bc1_line *line) {
    vf length = vf_splat(0);
    PXI_UNROLL
    for (int c = 0; c < 3; c++)
        length = vf_max(length, vf_abs(ends[1][c] - ends[0][c]));
    /* Even a short line must be able to reach other 5:6:5 levels. */
    vf size = vf_fma(length, vf_splat(shake), vf_splat(2.5F));
    bc1_stretch(ends, shake * bc_scatter(index, 6), shake * bc_scatter(index, 7), line);
    PXI_UNROLL
    for (int i = 0; i < 6; i++)
        line->ends[i % 2][i / 2] =
            vf_fma(size, vf_splat(bc_scatter(index, i)), line->ends[i % 2][i / 2]);
}

/* A wide search shakes the best line and the axis in turn, and lets each result settle by giving
 * it a trial of its own. */
PXI_BC_INLINE void bc1_roam(vf cover[2][3], bc1_fit *best, bc1_fit *latest, bc1_modes modes,
                            float shake, int index, bc1_line *line) {
    if (index % 2) {
        bc1_stretch(latest->ends, 0, 0, line);
        line->three = latest->three;
        return;
    }
    if (index % 4)
        bc1_shake(cover, shake, index / 2, line);
    else
        bc1_shake(best->ends, shake, index / 2, line);
    line->three = index % 3 ? best->three : modes.least + modes.most - best->three;
}

PXI_BC_INLINE bc1_fit bc1_search(const bc1_block *block, bc1_modes modes, const bc1_plan *plan,
                                 const bc1_solid_table *table) {
    bc1_fit best = bc1_fit_mean(block, modes.least, table);
    bc1_fit latest = bc1_fit_mean(block, modes.most, table);
    bc1_keep_better(&best, &latest);
    vf covariance[3][3], axis[3], cover[2][3];
    bc1_covariance(block, covariance);
    vm solid = covariance[0][0] + covariance[1][1] + covariance[2][2] == 0;
    if (vm_all(solid))
        return best;
    best.error = vf_select(solid, vf_splat(-BC_HUGE), best.error);
    bc1_principal_axis(block, covariance, axis);
    bc1_cover(block, axis, cover);
    int along_axis = plan->four_trials + plan->three_trials;
    bc_spiral spiral = {1, 0};
    for (int trial = 0; trial < along_axis + plan->shakes; trial++) {
        bc1_line line;
        if (trial < along_axis) {
            bool four = trial < plan->four_trials;
            float stretch[2];
            bc_spiral_next(&spiral, four ? trial : trial - plan->four_trials,
                           four ? plan->four_trials : plan->three_trials, plan->stretch,
                           plan->reach, stretch);
            bc1_stretch(cover, stretch[0], stretch[1], &line);
            line.three = four ? modes.least : modes.most;
        } else if (plan->wide) {
            bc1_roam(cover, &best, &latest, modes, plan->shake, trial - along_axis, &line);
        } else {
            bc1_shake(best.ends, plan->shake, trial - along_axis, &line);
            line.three = best.three;
        }
        latest = bc1_fit_line(block, &line, plan->wide);
        bc1_keep_better(&best, &latest);
    }
    return best;
}

#endif
