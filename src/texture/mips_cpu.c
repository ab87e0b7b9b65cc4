/* The passes of a mip chain on the CPU. A task is a tile or a level. */
#include "lane/lane.h"
#include "texture/mip_math.h"

/* Rows of the finer level that are kept while a tile is filtered: a power of 2 above the taps. */
enum { RING_ROWS = 16 };

static void fill_from_byte(const pxi_mip_settings *settings, float *table) {
    for (int byte = 0; byte < 256; byte++) {
        float unit = (float)byte * (1 / 255.0F);
        table[byte] = settings->role == PXK_ROLE_COLOR ? linear_from_srgb(unit) : unit;
    }
}

static void prepare(void *task, size_t index, int worker) {
    (void)worker;
    const pxi_mip_job *job = task;
    prepare_level(job, &job->levels[index], 0, 1);
}

static void load_row(const pxi_mip_job *job, const pxi_mip_level *level, const int *columns,
                     int count, int y, pxi_texel *restrict row) {
    const pxi_mip_chain *chain = level->chain;
    if (level->finer) {
        const pxi_texel *finer = level->finer + (size_t)y * (size_t)finer_side(level, 0);
        for (int i = 0; i < count; i++)
            row[i] = finer[columns[i]];
    } else if (chain->packed) {
        uint32_t words[PXI_MIP_SPAN];
        for (int i = 0; i < count; i++)
            words[i] = load_word(job, &chain->base, columns[i], y);
        for (int i = 0; i < count; i++)
            row[i] = sum_from_word(job->from_byte, chain->weighted, words[i]);
    } else {
        for (int i = 0; i < count; i++)
            row[i] = load_any_sum(job, chain, columns[i], y);
    }
}

PXI_INLINE void filter_down(pxi_texel (*ring)[PXI_MIP_SPAN], int first_row, int taps,
                            const float *weights, int count, pxi_texel *restrict row) {
    for (int i = 0; i < 4 * count; i += LANES) {
        vf sum = vf_splat(0);
        PXI_UNROLL
        for (int k = 0; k < taps; k++) {
            const float *values = (const float *)ring[(first_row + k) % RING_ROWS];
            sum = vf_fma(vf_splat(weights[k]), vf_load(values + i), sum);
        }
        vf_store((float *)row + i, sum);
    }
}

PXI_INLINE void filter_across(const mip_tile *tile, int taps, const pxi_texel *row,
                              pxi_texel *restrict sums) {
    const float *weights = weights_of(tile->level, 0, tile->x);
    ptrdiff_t step = weights_of(tile->level, 0, tile->x + 1) - weights;
    for (int x = 0; x < tile->width; x++, weights += step) {
        pxi_texel sum = {{0, 0, 0, 0}};
        PXI_UNROLL
        for (int k = 0; k < taps; k++)
            sum = add_scaled(sum, weights[k], row[2 * x + k]);
        sums[x] = sum;
    }
}

PXI_INLINE void reduce_tile(const pxi_mip_job *job, const mip_tile *tile, int taps) {
    _Alignas(64) pxi_texel ring[RING_ROWS][PXI_MIP_SPAN], row[PXI_MIP_SPAN];
    const pxi_mip_level *level = tile->level;
    int columns[PXI_MIP_SPAN], count = PXI_ROUND_UP(2 * (tile->width - 1) + taps, 4);
    for (int i = 0; i < count; i++)
        columns[i] = pxi_border_index(job->settings.border_x, first_tap(taps, tile->x) + i,
                                      finer_side(level, 0));
    for (int y = 0, loaded = 0; y < tile->height; y++) {
        for (; loaded < 2 * y + taps; loaded++) {
            int source = pxi_border_index(job->settings.border_y, first_tap(taps, tile->y) + loaded,
                                          finer_side(level, 1));
            load_row(job, level, columns, count, source, ring[loaded % RING_ROWS]);
        }
        filter_down(ring, 2 * y, taps, weights_of(level, 1, tile->y + y), count, row);
        filter_across(tile, taps, row, level->sums + texel_index(level, tile->x, tile->y + y));
    }
}

static void reduce(void *job, size_t index, int worker) {
    (void)worker;
    mip_tile tile = find_tile(job, (uint32_t)index);
    if (tap_count(job) == PXI_MIP_TAPS)
        reduce_tile(job, &tile, PXI_MIP_TAPS);
    else
        reduce_tile(job, &tile, PXI_MIP_BOX_TAPS);
}

static void count(void *job, size_t index, int worker) {
    (void)worker;
    mip_tile tile = find_tile(job, (uint32_t)index);
    pxi_coverage *coverage = tile.level->coverage;
    if (!coverage)
        return;
    alpha_tally tally = {0, 0};
    for (int y = tile.y; y < tile.y + tile.height; y++)
        for (int x = tile.x; x < tile.x + tile.width; x++) {
            int key = tally_texel(job, tile.level, x, y, &tally);
            if (key)
                __atomic_fetch_add(&coverage->keys[key], 1, __ATOMIC_RELAXED);
        }
    __atomic_fetch_add(&coverage->passing, tally.passing, __ATOMIC_RELAXED);
    __atomic_fetch_add(&coverage->opaque, tally.opaque, __ATOMIC_RELAXED);
}

static void cut(void *task, size_t index, int worker) {
    (void)worker;
    const pxi_mip_job *job = task;
    choose_cut(job, &job->levels[index]);
}

static void finish(void *job, size_t index, int worker) {
    (void)worker;
    mip_tile tile = find_tile(job, (uint32_t)index);
    for (int y = tile.y; tile.level->texels && y < tile.y + tile.height; y++)
        for (int x = tile.x; x < tile.x + tile.width; x++)
            if (tile.level->number)
                finish_mip_texel(job, tile.level, x, y);
            else
                finish_base_texel(job, tile.level, x, y);
}

const pxi_mip_cpu PXI_ISA_NAME(pxi_mips_cpu) = {{prepare, reduce, count, cut, finish},
                                                fill_from_byte};
