/* The passes of a mip chain on the GPU. A thread block takes a tile or a level. */
#include "core/launch.cuh"
#include "texture/mip_math.h"

/* A thread filters one column of the finer level; otherwise the threads lie in rows. */
enum { THREADS = PXI_MIP_SPAN, ROW_THREADS = 64, THREAD_ROWS = THREADS / ROW_THREADS };
enum { TILE_HEIGHT = PXI_MIP_GPU_TILE_HEIGHT };

/* Weights are slow to work out, so a few large levels get this many thread blocks between them. */
enum { SPREAD = 256 };

static __global__ void prepare(const __grid_constant__ pxi_mip_job job) {
    prepare_level(&job, &job.levels[blockIdx.x], blockIdx.y * THREADS + threadIdx.x,
                  gridDim.y * THREADS);
}

template <int TAPS> struct reduction {
    static constexpr int ROWS = 2 * (TILE_HEIGHT - 1) + TAPS;
    /* Even columns, then odd ones, so that a row of threads reads each tap from adjoining banks. */
    pxi_texel columns[TILE_HEIGHT][2][THREADS / 2 + 4];
    float from_byte[256], weights[TILE_HEIGHT][PXI_MIP_WEIGHT_ROW];
    int rows[ROWS];
};

template <int TAPS>
static __device__ __forceinline__ void load_tables(const pxi_mip_job *job, const mip_tile &tile,
                                                   reduction<TAPS> &shared) {
    static_assert(TILE_HEIGHT * PXI_MIP_WEIGHT_ROW == THREADS, "a weight for each thread");
    int thread = threadIdx.x, y = thread / PXI_MIP_WEIGHT_ROW, k = thread % PXI_MIP_WEIGHT_ROW;
    shared.weights[y][k] = weights_of(tile.level, 1, tile.y + min(y, tile.height - 1))[k];
    if (thread < shared.ROWS)
        shared.rows[thread] = pxi_border_index(
            job->settings.border_y, first_tap(TAPS, tile.y) + thread, finer_side(tile.level, 1));
    for (int byte = thread; !tile.level->finer && byte < 256; byte += THREADS)
        shared.from_byte[byte] = job->from_byte[byte];
}

/* Each row is loaded once and added to all the tile's rows that it reaches. */
template <int TAPS, typename Load>
static __device__ __forceinline__ void filter_down(reduction<TAPS> &shared, Load load) {
    pxi_texel sums[TILE_HEIGHT] = {};
    PXI_UNROLL
    for (int row = 0; row < shared.ROWS; row++) {
        pxi_texel texel = load(row);
        PXI_UNROLL
        for (int y = 0; y < TILE_HEIGHT; y++)
            if (row >= 2 * y && row < 2 * y + TAPS)
                sums[y] = add_scaled(sums[y], shared.weights[y][row - 2 * y], texel);
    }
    PXI_UNROLL
    for (int y = 0; y < TILE_HEIGHT; y++)
        shared.columns[y][threadIdx.x & 1][threadIdx.x / 2] = sums[y];
}

template <int TAPS>
static __device__ __forceinline__ void
filter_packed(const pxi_mip_job *job, const pxi_mip_chain *chain, int x, reduction<TAPS> &shared) {
    const pxi_bc_image image = chain->base;
    uint32_t words[reduction<TAPS>::ROWS];
    if (is_word_aligned(&image)) {
        PXI_UNROLL
        for (int row = 0; row < shared.ROWS; row++)
            words[row] = read_word(&image, true, x, shared.rows[row]);
    } else {
        PXI_UNROLL
        for (int row = 0; row < shared.ROWS; row++)
            words[row] = read_word(&image, false, x, shared.rows[row]);
    }
    bool weighted = chain->weighted;
    filter_down(shared, [&](int row) {
        return sum_from_word(shared.from_byte, weighted, order_word(job, &image, words[row]));
    });
}

template <int TAPS>
static __device__ __forceinline__ void filter_across(const mip_tile &tile,
                                                     const reduction<TAPS> &shared) {
    int x = threadIdx.x % ROW_THREADS;
    if (x >= tile.width)
        return;
    const pxi_texel *row = (const pxi_texel *)weights_of(tile.level, 0, tile.x + x);
    const pxi_texel weights[] = {row[0], row[1], row[2], row[3]};
    pxi_texel *sums = tile.level->sums + texel_index(tile.level, tile.x + x, tile.y);
    int width = tile.level->width;
    for (int y = threadIdx.x / ROW_THREADS; y < tile.height; y += THREAD_ROWS) {
        pxi_texel sum = {};
        PXI_UNROLL
        for (int k = 0; k < TAPS; k++)
            sum = add_scaled(sum, weights[k / 4].c[k % 4], shared.columns[y][k & 1][x + k / 2]);
        sums[y * width] = sum;
    }
}

template <int TAPS>
static __global__ void __launch_bounds__(THREADS) reduce(const __grid_constant__ pxi_mip_job job) {
    __shared__ reduction<TAPS> shared;
    mip_tile tile = find_tile(&job, blockIdx.x);
    load_tables(&job, tile, shared);
    __syncthreads();
    if ((int)threadIdx.x < 2 * (tile.width - 1) + TAPS) {
        const pxi_mip_chain *chain = tile.level->chain;
        const pxi_texel *finer = tile.level->finer;
        int width = finer_side(tile.level, 0);
        int x =
            pxi_border_index(job.settings.border_x, first_tap(TAPS, tile.x) + threadIdx.x, width);
        if (finer)
            filter_down(shared, [&](int row) { return finer[shared.rows[row] * width + x]; });
        else if (chain->packed)
            filter_packed(&job, chain, x, shared);
        else
            filter_down(shared,
                        [&](int row) { return load_any_sum(&job, chain, x, shared.rows[row]); });
    }
    __syncthreads();
    filter_across(tile, shared);
}

template <typename Visit>
static __device__ __forceinline__ void for_texels(const mip_tile &tile, Visit visit) {
    for (int y = threadIdx.x / ROW_THREADS; y < tile.height; y += THREAD_ROWS)
        for (int x = threadIdx.x % ROW_THREADS; x < tile.width; x += ROW_THREADS)
            visit(tile.x + x, tile.y + y);
}

static __device__ __forceinline__ void add_warp_total(uint64_t *total, uint32_t own) {
    for (int distance = 16; distance; distance /= 2)
        own += __shfl_xor_sync(0xFFFFFFFF, own, distance);
    if (threadIdx.x % 32 == 0 && own)
        atomicAdd((unsigned long long *)total, (unsigned long long)own);
}

static __global__ void count(const __grid_constant__ pxi_mip_job job) {
    mip_tile tile = find_tile(&job, blockIdx.x);
    pxi_coverage *coverage = tile.level->coverage;
    if (!coverage)
        return;
    alpha_tally tally = {0, 0};
    for_texels(tile, [&](int x, int y) {
        if (int key = tally_texel(&job, tile.level, x, y, &tally))
            atomicAdd(&coverage->keys[key], 1U);
    });
    add_warp_total(&coverage->passing, tally.passing);
    add_warp_total(&coverage->opaque, tally.opaque);
}

static __global__ void cut(const __grid_constant__ pxi_mip_job job) {
    choose_cut(&job, &job.levels[blockIdx.x]);
}

static __global__ void __launch_bounds__(THREADS) finish(const __grid_constant__ pxi_mip_job job) {
    mip_tile tile = find_tile(&job, blockIdx.x);
    if (tile.level->number)
        for_texels(tile, [&](int x, int y) { finish_mip_texel(&job, tile.level, x, y); });
    else if (tile.level->texels)
        for_texels(tile, [&](int x, int y) { finish_base_texel(&job, tile.level, x, y); });
}

pxk_status pxi_mips_gpu(pxi_call *call, const pxi_mip_job *job, pxi_mip_pass pass) {
    pxi_grid tiles = {job->tile_count, THREADS, 0};
    switch (pass) {
    case PXI_MIP_PREPARE:
        return pxi_launch(
            call, prepare,
            {dim3(job->level_count, PXI_CEIL_DIV(SPREAD, job->level_count)), THREADS, 0}, *job);
    case PXI_MIP_REDUCE:
        return pxi_launch(
            call, tap_count(job) == PXI_MIP_TAPS ? reduce<PXI_MIP_TAPS> : reduce<PXI_MIP_BOX_TAPS>,
            tiles, *job);
    case PXI_MIP_COUNT:
        return pxi_launch(call, count, tiles, *job);
    case PXI_MIP_CUT:
        return pxi_launch(call, cut, {job->level_count, 1, 0}, *job);
    default:
        return pxi_launch(call, finish, tiles, *job);
    }
}
