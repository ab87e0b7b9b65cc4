/* Resizing on the GPU: the weights, then down the columns into floats, then along the rows. */
#include "warp/pixel.cuh"
#include "warp/resize.h"

static __global__ void fill_tables(const resize_job *__restrict__ jobs, uint32_t count) {
    const resize_job *job = find_job(jobs, count);
    resize_fill_entry(job->axes, (int)((blockIdx.x - job->first_task) * blockDim.x + threadIdx.x));
}

/* A thread has a column of this many pixels in its block's tile. */
constexpr int ROWS = RESIZE_TILE_WIDTH * RESIZE_TILE_HEIGHT / RESIZE_THREADS;

/* The first of them, in a band of `width`. */
DEVICE_INLINE int2 find_column(const resize_job *job, unsigned width) {
    unsigned tile = blockIdx.x - (unsigned)job->first_task,
             across = PXI_CEIL_DIV(width, RESIZE_TILE_WIDTH);
    return make_int2(
        (int)(tile % across * RESIZE_TILE_WIDTH + threadIdx.x % RESIZE_TILE_WIDTH),
        (int)(tile / across * RESIZE_TILE_HEIGHT + threadIdx.x / RESIZE_TILE_WIDTH * ROWS));
}

template <typename Pixels>
DEVICE_INLINE void unpack(const vi *words, bool by_alpha, float *values) {
    pixel_format format = Pixels::format();
    PXI_UNROLL
    for (int c = 0; c < format.channels; c++)
        values[c] = sample_value(format.sample_bytes, words, c);
    if (format.channels == 4 && by_alpha)
        multiply_by_alpha(values);
}

template <int Channels>
DEVICE_INLINE void accumulate(float weight, const float *values, float *totals) {
    PXI_UNROLL
    for (int c = 0; c < Channels; c++)
        totals[c] = fmaf(weight, values[c], totals[c]);
}

/* The floats are planar within each row, so that neighbouring threads use neighbouring words. */
template <int Channels> DEVICE_INLINE float *filtered_row(const resize_job *job, int y) {
    return in_global_memory(job->filtered) + (int64_t)y * Channels * job->pair.from.width;
}

template <int SampleBytes, int Channels> DEVICE_INLINE void filter_columns(const resize_job *job) {
    using Pixels = pixels<SampleBytes, Channels>;
    const pxi_pair pair = job->pair;
    const resize_axis down = job->axes[DOWN];
    int2 at = find_column(job, pair.from.width);
#pragma unroll 1
    for (int y = at.y; at.x < pair.from.width && y < min(at.y + ROWS, job->rows); y++) {
        resize_taps taps = resize_taps_of(&down, job->top + y);
        float totals[4] = {}, values[4];
        vi words[4];
        int k = 0;
        if (pair.from.data && Pixels::is_aligned(pair.from) && taps.first >= 0 &&
            taps.first + down.axis.taps <= pair.from.height) {
            const uint8_t *from =
                pair.from.data + taps.first * pair.from.pitch + at.x * Pixels::bytes;
#pragma unroll 4
            for (; k < down.axis.taps; k++, from += pair.from.pitch) {
                load_units<Pixels::bytes, Pixels::unit>(in_global_memory(from), words);
                unpack<Pixels>(words, pair.weigh_by_alpha, values);
                accumulate<Channels>(__ldg(taps.weights + k), values, totals);
            }
        }
#pragma unroll 1
        for (; k < down.axis.taps; k++) {
            Pixels::load_or_fill(
                pair, at.x, pxi_border_index(pair.border, taps.first + k, pair.from.height), words);
            unpack<Pixels>(words, pair.weigh_by_alpha, values);
            accumulate<Channels>(__ldg(taps.weights + k), values, totals);
        }
        PXI_UNROLL
        for (int c = 0; c < Channels; c++)
            filtered_row<Channels>(job, y)[c * pair.from.width + at.x] = totals[c];
    }
}

template <int SampleBytes, int Channels> DEVICE_INLINE void filter_rows(const resize_job *job) {
    using Pixels = pixels<SampleBytes, Channels>;
    const pxi_pair pair = job->pair;
    int2 at = find_column(job, pair.to.width);
    int rows = min(ROWS, job->rows - at.y), width = pair.from.width;
    if (at.x >= pair.to.width || rows <= 0)
        return;
    resize_taps taps = resize_taps_of(&job->axes[ACROSS], at.x);
    const float *first_row = filtered_row<Channels>(job, at.y);
    float totals[ROWS][4] = {}, fill[4], values[4];
    unpack<Pixels>(pair.fill, pair.weigh_by_alpha, fill);
#pragma unroll 1
    for (int k = 0; k < job->axes[ACROSS].axis.taps; k++) {
        int x = pxi_border_index(pair.border, taps.first + k, width);
        PXI_UNROLL
        for (int y = 0; y < ROWS; y++) {
            PXI_UNROLL
            for (int c = 0; c < Channels; c++)
                values[c] = x >= 0 && y < rows ? __ldg(first_row + (y * Channels + c) * width + x)
                                               : fill[c];
            accumulate<Channels>(__ldg(taps.weights + k), values, totals[y]);
        }
    }
    PXI_UNROLL
    for (int y = 0; y < ROWS; y++) {
        if (Channels == 4 && pair.weigh_by_alpha)
            divide_by_alpha(totals[y]);
        PXI_UNROLL
        for (int c = 0; c < Channels; c++)
            totals[y][c] = clamp_sample(SampleBytes, totals[y][c]);
        vi words[4];
        pack_pixel(Pixels::format(), totals[y], words);
        if (y < rows)
            Pixels::store(pair.to, at.x, job->top + at.y + y, words);
    }
}

template <resize_stage Stage>
static __global__ void __launch_bounds__(RESIZE_THREADS)
    filter(const resize_job *__restrict__ jobs, uint32_t count) {
    const resize_job *job = find_job(jobs, count);
#define FILTER_FORMAT(bytes, channels)                                        \
    if (format_index(job->pair.format) == format_index({bytes, channels}))    \
        return Stage == RESIZE_COLUMNS ? filter_columns<bytes, channels>(job) \
                                       : filter_rows<bytes, channels>(job);
    FOR_EACH_FORMAT(FILTER_FORMAT)
}

pxk_status pxi_resize_launch(pxi_call *call, resize_stage stage, const resize_job *jobs,
                             uint32_t count, uint32_t tasks) {
    auto kernel = stage == RESIZE_TABLES    ? fill_tables
                  : stage == RESIZE_COLUMNS ? filter<RESIZE_COLUMNS>
                                            : filter<RESIZE_ROWS>;
    return pxi_launch(call, kernel, {tasks, RESIZE_THREADS, 0}, jobs, count);
}
