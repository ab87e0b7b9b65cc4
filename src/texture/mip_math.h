/* The arithmetic of mip chains, shared by both back ends. Filtering goes down the columns and then
 * along the rows, adding taps in rising order to a sum that starts at 0. */
#ifndef PXI_TEXTURE_MIP_MATH_H
#define PXI_TEXTURE_MIP_MATH_H

#include "filter/axis.h"
#include "texture/container.h"
#include "texture/mip_coverage.h"

/* Negative lobes can leave a texel almost no alpha, and dividing by that gives a wild colour. So
 * below this share of its surroundings' alpha, which counts as at least FAINT_ALPHA, a texel's
 * colour fades into theirs. */
#define TRUSTED_SHARE 0.25F
#define FAINT_ALPHA 0x1p-7F

/* Opaque texels' weights sum to 1 within this. Not dividing by them gives opaque RGBA the mips that
 * RGB gets. */
#define OPAQUE_TOLERANCE 0x1p-16F

/* The weight of a texel's parent among its surroundings, where an opaque 3×3 weighs 1. */
#define PARENT_WEIGHT 0x1p-13F

typedef struct mip_tile {
    const pxi_mip_level *level;
    int x, y, width, height;
} mip_tile;

PXI_BC_INLINE mip_tile find_tile(const pxi_mip_job *job, uint32_t index) {
    const pxi_mip_level *level = job->levels;
    index += job->first_tile;
    for (uint32_t count = job->level_count; count > 1; count -= count / 2)
        level += level[count / 2].first_tile <= index ? count / 2 : 0;
    index -= level->first_tile;
    uint32_t across = (uint32_t)PXI_CEIL_DIV(level->width, level->tile_width);
    int x = (int)(index % across) * level->tile_width;
    int y = (int)(index / across) * level->tile_height;
    mip_tile tile = {level, x, y, PXI_MIN(level->tile_width, level->width - x),
                     PXI_MIN(level->tile_height, level->height - y)};
    return tile;
}

PXI_INLINE int tap_count(const pxi_mip_job *job) {
    return job->settings.filter == PXK_FILTER_BOX ? PXI_MIP_BOX_TAPS : PXI_MIP_TAPS;
}

PXI_INLINE int first_tap(int taps, int texel) { return 2 * texel - taps / 2 + 1; }

/* Axis 0 runs across and axis 1 down. */
PXI_BC_INLINE int finer_side(const pxi_mip_level *level, int axis) {
    const pxi_bc_image *base = &level->chain->base;
    return pxi_level_side(axis ? base->height : base->width, level->number - 1);
}

PXI_BC_INLINE float *weights_of(const pxi_mip_level *level, int axis, int texel) {
    return level->weights[axis] + (finer_side(level, axis) & 1 ? texel * PXI_MIP_WEIGHT_ROW : 0);
}

/* The taps hold the whole kernel unless the finer size is odd and below 13; then its last, faint
 * lobe is cut short. */
PXI_BC_INLINE void fill_weights(const pxi_mip_job *job, const pxi_mip_level *level, int axis,
                                int texel) {
    pxi_axis filter = pxi_axis_make(job->settings.filter, finer_side(level, axis),
                                    axis ? level->height : level->width);
    float *weights = weights_of(level, axis, texel);
    int taps = tap_count(job), first = first_tap(taps, texel);
    double sum = 0;
    for (int k = 0; k < PXI_MIP_WEIGHT_ROW; k++)
        sum += weights[k] = k < taps ? (float)pxi_axis_raw_weight(&filter, texel, first + k) : 0;
    double scale = 1 / sum;
    for (int k = 0; k < taps; k++)
        weights[k] = (float)(weights[k] * scale);
}

/* One of `workers` shares of a level's weights and of its cleared counts. */
PXI_BC_INLINE void prepare_level(const pxi_mip_job *job, const pxi_mip_level *level, int worker,
                                 int workers) {
    if (level->number) {
        int across = pxi_mip_weight_rows(finer_side(level, 0));
        int both = across + pxi_mip_weight_rows(finer_side(level, 1));
        for (int row = worker; row < both; row += workers)
            fill_weights(job, level, row >= across, row >= across ? row - across : row);
    }
    if (!level->coverage)
        return;
    for (int key = worker; key < PXI_ALPHA_KEYS; key += workers)
        level->coverage->keys[key] = 0;
    if (!worker)
        level->coverage->passing = level->coverage->opaque = 0;
}

PXI_BC_INLINE pxi_texel divide_by_weight(pxi_texel sum) {
    float inverse = sum.c[3] > 0 ? 1 / sum.c[3] : 0;
    FOR_CHANNELS(4) sum.c[i] *= inverse;
    return sum;
}

/* An image with nothing visible has no colour to spread, and keeps its own. */
PXI_BC_INLINE bool bleeds(const pxi_mip_chain *chain) {
    return chain->bleeds && fabsf(chain->mean->c[3]) >= VISIBLE_WEIGHT;
}

PXI_BC_INLINE pxi_texel load_parent(const pxi_mip_job *job, const pxi_mip_level *level, int x,
                                    int y) {
    int width = pxi_level_side(level->width, 1), height = pxi_level_side(level->height, 1);
    size_t index =
        (size_t)PXI_MIN(y / 2, height - 1) * (size_t)width + (size_t)PXI_MIN(x / 2, width - 1);
    pxi_texel parent =
        level->chain->wide
            ? linear_from_coded(job, level->chain, ((const pxi_texel *)level->parents)[index])
            : linear_from_word(job->from_byte, ((const uint32_t *)level->parents)[index]);
    parent.c[3] = 1;
    return parent;
}

/* The weighted sum of what is visible in the 3×3 around a texel, and a trace of its parent. */
PXI_BC_OUTLINE pxi_texel surroundings(const pxi_mip_job *job, const pxi_mip_level *level, int x,
                                      int y) {
    const pxi_mip_chain *chain = level->chain;
    bool words = !level->number && chain->packed;
    int columns[3];
    FOR_CHANNELS(3) columns[i] = pxi_border_index(job->settings.border_x, x + i - 1, level->width);
    pxi_texel sum = {{0, 0, 0, 0}};
    for (int down = -1; down <= 1; down++) {
        int row = pxi_border_index(job->settings.border_y, y + down, level->height);
        FOR_CHANNELS(3) {
            /* Most of a transparent pixel's neighbours are too, which one byte tells. */
            if (words &&
                !(chain->base.planes[0] + row * chain->base.pitches[0])[4 * columns[i] + 3])
                continue;
            pxi_texel near = load_sum(job, level, columns[i], row);
            if (near.c[3] >= VISIBLE_WEIGHT)
                sum = add_scaled(sum, (down ? 0.25F : 0.5F) * (i == 1 ? 0.5F : 0.25F), near);
        }
    }
    return level->parents ? add_scaled(sum, PARENT_WEIGHT, load_parent(job, level, x, y)) : sum;
}

PXI_BC_INLINE pxi_texel straight_colour(const pxi_mip_job *job, const pxi_mip_level *level,
                                        pxi_texel sum, int x, int y) {
    float alpha = sum.c[3], share = job->settings.filter == PXK_FILTER_BOX ? 0 : TRUSTED_SHARE;
    if (fabsf(alpha - 1) < OPAQUE_TOLERANCE)
        return sum;
    bool visible = alpha >= VISIBLE_WEIGHT;
    if (visible ? alpha >= share : alpha > 0 && !bleeds(level->chain))
        return divide_by_weight(sum);
    pxi_texel around = surroundings(job, level, x, y);
    float lacking = share * PXI_MAX(around.c[3], FAINT_ALPHA) - alpha;
    around = divide_by_weight(around);
    return visible ? divide_by_weight(add_scaled(sum, PXI_MAX(lacking, 0), around)) : around;
}

/* Vectors that cancel give the flat normal. */
PXI_BC_INLINE pxi_texel renormalise(pxi_texel texel) {
    float x = texel.c[0] - 0.5F, y = texel.c[1] - 0.5F, z = texel.c[2] - 0.5F;
    float length = sqrtf(fmaf(x, x, fmaf(y, y, z * z)));
    float scale = length > 0x1p-12F ? 0.5F / length : 0;
    pxi_texel unit = {{fmaf(x, scale, 0.5F), fmaf(y, scale, 0.5F),
                       scale > 0 ? fmaf(z, scale, 0.5F) : 1, texel.c[3]}};
    return unit;
}

PXI_BC_OUTLINE pxi_texel premultiplied(const pxi_mip_job *job, const pxi_mip_chain *chain,
                                       pxi_texel linear) {
    float alpha = clamp_unit(linear.c[3]);
    if (!job->settings.premultiply_coded)
        FOR_CHANNELS(3) linear.c[i] = clamp_unit(linear.c[i]) * alpha;
    pxi_texel coded = coded_from_linear(job, chain, linear);
    if (job->settings.premultiply_coded)
        FOR_CHANNELS(3) coded.c[i] = fmaf(coded.c[i] - chain->unit.zero, alpha, chain->unit.zero);
    return coded;
}

/* A mip's texel in linear light, with its colour no longer weighted. */
PXI_BC_INLINE pxi_texel resolve_sum(const pxi_mip_job *job, const pxi_mip_level *level, int x,
                                    int y) {
    pxi_texel texel = level->sums[texel_index(level, x, y)];
    float alpha = texel.c[3];
    if (level->chain->weighted)
        texel = straight_colour(job, level, texel, x, y);
    else if (job->settings.role == PXK_ROLE_NORMAL)
        texel = renormalise(texel);
    int cut = level->coverage ? level->coverage->cut : 0;
    texel.c[3] = cut ? remap_alpha(job, cut, alpha, x, y) : alpha;
    return texel;
}

PXI_BC_INLINE bool premultiplies(const pxi_mip_job *job, const pxi_mip_chain *chain) {
    return job->settings.premultiply && chain->weighted;
}

PXI_BC_INLINE void finish_mip_texel(const pxi_mip_job *job, const pxi_mip_level *level, int x,
                                    int y) {
    const pxi_mip_chain *chain = level->chain;
    pxi_texel texel = resolve_sum(job, level, x, y);
    store_coded(level, x, y,
                premultiplies(job, chain) ? premultiplied(job, chain, texel)
                                          : coded_from_linear(job, chain, texel));
}

PXI_BC_OUTLINE void finish_any_base_texel(const pxi_mip_job *job, const pxi_mip_level *level, int x,
                                          int y) {
    const pxi_mip_chain *chain = level->chain;
    pxi_texel coded;
    if (chain->packed && !chain->wide) {
        uint32_t word = load_word(job, &chain->base, x, y);
        FOR_CHANNELS(4) coded.c[i] = (float)(word >> 8 * i & 0xFF);
    } else {
        coded = load_coded(job, chain, x, y);
    }
    float alpha = coded.c[3];
    if (alpha <= chain->unit.low && bleeds(chain))
        coded = coded_from_linear(job, chain, divide_by_weight(surroundings(job, level, x, y)));
    else if (alpha < chain->unit.high && job->settings.premultiply)
        coded = premultiplied(job, chain, linear_from_coded(job, chain, coded));
    coded.c[3] = alpha;
    store_coded(level, x, y, coded);
}

/* Whether a pixel of a packed image goes into level 0 unchanged. */
PXI_BC_INLINE bool stays(const pxi_mip_job *job, uint32_t word) {
    return word >> 24 >= (job->settings.premultiply ? 255U : 1U);
}

PXI_BC_INLINE void finish_base_texel(const pxi_mip_job *job, const pxi_mip_level *level, int x,
                                     int y) {
    const pxi_mip_chain *chain = level->chain;
    uint32_t word = chain->packed && !chain->wide ? load_word(job, &chain->base, x, y) : 0;
    if (stays(job, word))
        ((uint32_t *)level->texels)[texel_index(level, x, y)] = word;
    else
        finish_any_base_texel(job, level, x, y);
}

#endif
