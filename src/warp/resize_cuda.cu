/* Resizing on the GPU. One kernel works out the weights. In the other, a block makes a tile of the
 * output: it filters down a strip of source columns into shared memory, and then along its rows. A
 * tile takes several strips only when a single pixel's taps are too many for one. */
#include "warp/pixel.cuh"
#include "warp/resize.h"

static __global__ void fill_tables(const resize_job *__restrict__ jobs, uint32_t count) {
    const resize_job *job = find_job(jobs, count);
    resize_fill_entry(job->axes, (int)((blockIdx.x - job->first_task) * blockDim.x + threadIdx.x));
}

/* A thread has up to this many pixels of one column of the tile. */
constexpr int ROWS = RESIZE_TILE_WIDTH * RESIZE_TILE_HEIGHT / RESIZE_THREADS;
constexpr int WARPS = RESIZE_THREADS / 32;

struct strip {
    int left, width; /* source columns, which may lie outside the source */
    int top, height; /* output rows */
    int pitch;       /* floats from one channel's row to the next's */

    /* A gap after every 32 columns keeps a stride of a power of two off the same banks. */
    __device__ float *at(int column, int row, int channels) const {
        return pxi_dynamic_shared<float>() + row * channels * pitch + column + (column >> 5);
    }
};

template <typename Pixels>
DEVICE_INLINE void unpack(const vi *words, bool by_alpha, float *values) {
    pixel_format format = Pixels::format();
    PXI_UNROLL
    for (int c = 0; c < format.channels; c++)
        values[c] = sample_value(format.sample_bytes, words, c);
    if (format.channels == 4 && by_alpha)
        multiply_by_alpha(values);
}

template <typename Pixels>
DEVICE_INLINE void accumulate(const float *weight, const vi *words, bool by_alpha, float *totals) {
    pixel_format format = Pixels::format();
    float values[4];
    unpack<Pixels>(words, by_alpha, values);
    PXI_UNROLL
    for (int c = 0; c < format.channels; c++)
        totals[c] = fmaf(__ldg(weight), values[c], totals[c]);
}

/* `x` comes from pxi_border_index(). */
template <typename Pixels>
DEVICE_INLINE void filter_column(const pxi_pair &pair, int x, resize_taps taps, int count,
                                 float *totals) {
    vi words[4];
    if (x < 0) {
        unpack<Pixels>(pair.fill, pair.weigh_by_alpha, totals);
    } else if (pair.from.data && Pixels::is_aligned(pair.from) && taps.first >= 0 &&
               taps.first + count <= pair.from.height) {
        const uint8_t *from = pair.from.data + taps.first * pair.from.pitch + x * Pixels::bytes;
#pragma unroll 2
        for (int k = 0; k < count; k++, from += pair.from.pitch) {
            load_units<Pixels::bytes, Pixels::unit>(in_global_memory(from), words);
            accumulate<Pixels>(taps.weights + k, words, pair.weigh_by_alpha, totals);
        }
    } else {
#pragma unroll 1
        for (int k = 0; k < count; k++) {
            Pixels::load_or_fill(
                pair, x, pxi_border_index(pair.border, taps.first + k, pair.from.height), words);
            accumulate<Pixels>(taps.weights + k, words, pair.weigh_by_alpha, totals);
        }
    }
}

/* A warp stays on one row, which it shares with others if the tile has few. */
template <typename Pixels>
DEVICE_INLINE void filter_columns(const resize_job *job, const strip &s) {
    const pxi_pair pair = job->pair;
    int channels = Pixels::format().channels, rows = min(job->tile_height, WARPS);
    int shift = __ffs(rows) - 1, warp = (int)threadIdx.x / 32, step = RESIZE_THREADS >> shift;
    int count = job->axes[DOWN].axis.taps;
#pragma unroll 1
    for (int row = warp & (rows - 1); row < s.height; row += rows) {
        resize_taps taps = resize_taps_of(&job->axes[DOWN], s.top + row);
#pragma unroll 1
        for (int column = (warp >> shift) * 32 + (int)threadIdx.x % 32; column < s.width;
             column += step) {
            float totals[4] = {};
            filter_column<Pixels>(pair,
                                  pxi_border_index(pair.border, s.left + column, pair.from.width),
                                  taps, count, totals);
            PXI_UNROLL
            for (int c = 0; c < channels; c++)
                s.at(column, row, channels)[c * s.pitch] = totals[c];
        }
    }
}

/* Adds the taps that lie in the strip, for the thread's pixels in rows `row` + n × `step`. */
template <int Channels>
DEVICE_INLINE void filter_rows(const strip &s, resize_taps taps, int count, int row, int step,
                               float (*totals)[4]) {
    int skipped = s.left - taps.first;
#pragma unroll 1
    for (int k = max(skipped, 0); k < min(skipped + s.width, count); k++) {
        float weight = __ldg(taps.weights + k);
        PXI_UNROLL
        for (int n = 0; n < ROWS; n++) {
            if (row + n * step >= s.height)
                break;
            const float *values = s.at(k - skipped, row + n * step, Channels);
            PXI_UNROLL
            for (int c = 0; c < Channels; c++)
                totals[n][c] = fmaf(weight, values[c * s.pitch], totals[n][c]);
        }
    }
}

template <typename Pixels>
DEVICE_INLINE void finish_pixel(const pxi_pair &pair, int x, int y, float *totals) {
    pixel_format format = Pixels::format();
    if (format.channels == 4 && pair.weigh_by_alpha)
        divide_by_alpha(totals);
    PXI_UNROLL
    for (int c = 0; c < format.channels; c++)
        totals[c] = clamp_sample(format.sample_bytes, totals[c]);
    vi words[4];
    pack_pixel(format, totals, words);
    Pixels::store(pair.to, x, y, words);
}

template <int SampleBytes, int Channels> DEVICE_INLINE void resize_tile(const resize_job *job) {
    using Pixels = pixels<SampleBytes, Channels>;
    const resize_axis *across = &job->axes[ACROSS];
    int width = job->tile_width, shift = __ffs(width) - 1, count = across->axis.taps;
    unsigned tile = blockIdx.x - (unsigned)job->first_task,
             tiles_across = (job->pair.to.width + width - 1) >> shift;
    int left = (int)(tile % tiles_across) * width, last = min(left + width, job->pair.to.width) - 1;
    int x = left + ((int)threadIdx.x & (width - 1)), row = (int)threadIdx.x >> shift,
        step = RESIZE_THREADS >> shift;
    int widest = resize_strip_width(job->tile_height, Channels),
        end = resize_taps_of(across, last).first + count;
    strip s = {resize_taps_of(across, left).first, 0, (int)(tile / tiles_across) * job->tile_height,
               0, widest + widest / 32};
    s.height = min(job->tile_height, job->pair.to.height - s.top);
    bool has_pixels = x <= last && row < s.height;
    resize_taps taps = resize_taps_of(across, min(x, last));
    float totals[ROWS][4] = {};
    for (; s.left < end; s.left += widest) {
        if (s.width)
            __syncthreads();
        s.width = min(widest, end - s.left);
        filter_columns<Pixels>(job, s);
        __syncthreads();
        if (has_pixels)
            filter_rows<Channels>(s, taps, count, row, step, totals);
    }
    const pxi_pair pair = job->pair;
    PXI_UNROLL
    for (int n = 0; n < ROWS; n++)
        if (has_pixels && row + n * step < s.height)
            finish_pixel<Pixels>(pair, x, s.top + row + n * step, totals[n]);
}

static __global__ void __launch_bounds__(RESIZE_THREADS, 4)
    resize(const resize_job *__restrict__ jobs, uint32_t count) {
    const resize_job *job = find_job(jobs, count);
#define RESIZE_FORMAT(bytes, channels)                                     \
    if (format_index(job->pair.format) == format_index({bytes, channels})) \
        return resize_tile<bytes, channels>(job);
    FOR_EACH_FORMAT(RESIZE_FORMAT)
}

pxk_status pxi_resize_launch(pxi_call *call, resize_stage stage, const resize_job *jobs,
                             uint32_t count, uint32_t tasks) {
    if (stage == RESIZE_TABLES)
        return pxi_launch(call, fill_tables, {tasks, RESIZE_THREADS, 0}, jobs, count);
    constexpr unsigned shared_bytes =
        sizeof(float) * (RESIZE_STRIP_FLOATS + RESIZE_STRIP_FLOATS / 32);
    return pxi_launch(call, resize, {tasks, RESIZE_THREADS, shared_bytes}, jobs, count);
}
