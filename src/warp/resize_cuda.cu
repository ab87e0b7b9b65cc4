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

/* A filtered pixel in shared memory, which one access moves. */
template <int Channels> struct alignas(4 * (Channels == 3 ? 4 : Channels)) filtered {
    float values[Channels == 3 ? 4 : Channels];
};

struct strip {
    int left, width; /* source columns, which may lie outside the source */
    int top, height; /* output rows */
    int pitch;

    /* A gap after every 128 bytes keeps a stride of a power of two off the same banks. */
    template <int Channels> __device__ filtered<Channels> *at(unsigned column, int row) const {
        return pxi_dynamic_shared<filtered<Channels>>() + row * pitch + column +
               column / (128 / sizeof(filtered<Channels>));
    }
};

/* Small pixels go down the columns four at a time, as whole words. */
template <typename Pixels> struct group {
    static constexpr int size = Pixels::bytes <= 4 ? 4 : 1, words = (size * Pixels::bytes + 3) / 4;
    float totals[size][4] = {};

    /* Adds the pixel that begins at sample `first` of `from`. */
    __device__ __forceinline__ void add(int i, float weight, const vi *from, int first,
                                        bool by_alpha) {
        pixel_format format = Pixels::format();
        float values[4];
        PXI_UNROLL
        for (int c = 0; c < format.channels; c++)
            values[c] = by_alpha ? sample_value(format.sample_bytes, from, first + c)
                                 : scaled_sample(format.sample_bytes, from, first + c);
        if (by_alpha)
            multiply_by_alpha(values);
        else
            weight *= weight_scale(format.sample_bytes);
        PXI_UNROLL
        for (int c = 0; c < format.channels; c++)
            totals[i][c] = fmaf(weight, values[c], totals[i][c]);
    }

    /* Whether aligned words can be read for all the taps without leaving the source's rows. */
    DEVICE_INLINE bool is_inside(const pxi_plane &from, int x, int top, int count) {
        bool aligned = size == 1 ? Pixels::is_aligned(from)
                                 : ((uintptr_t)from.data | (uintptr_t)from.pitch) % 4 == 0;
        int margin = aligned ? 0 : 4;
        return from.data && (aligned || size > 1) && x >= margin &&
               x + size + margin <= from.width && top >= 0 && top + count <= from.height;
    }

    DEVICE_INLINE void load_inside(const uint8_t *from, vi *loaded) {
        if constexpr (size == 1) {
            load_units<Pixels::bytes, Pixels::unit>(in_global_memory(from), loaded);
        } else {
            unsigned skew = (uintptr_t)from % 4;
            const vu *aligned = reinterpret_cast<const vu *>(in_global_memory(from - skew));
            vu next = skew ? aligned[words] : 0;
            PXI_UNROLL
            for (int i = 0; i < words; i++)
                loaded[i] = (vi)__funnelshift_r(aligned[i], i + 1 < words ? aligned[i + 1] : next,
                                                8 * skew);
        }
    }

    __device__ __forceinline__ void filter_inside(const pxi_plane &from, int x, resize_taps taps,
                                                  int count, bool by_alpha) {
        const uint8_t *row = from.data + Pixels::place_of(from, x, taps.first);
#pragma unroll 2
        for (int k = 0; k < count; k++, row += from.pitch) {
            vi loaded[4];
            load_inside(row, loaded);
            PXI_UNROLL
            for (int i = 0; i < size; i++)
                add(i, __ldg(taps.weights + k), loaded, i * Pixels::format().channels, by_alpha);
        }
    }

    /* A column of fill is taken as it is, without filtering. */
    __device__ __forceinline__ void filter_anywhere(const pxi_pair &pair, int x, resize_taps taps,
                                                    int count, bool by_alpha) {
        int columns[size];
        PXI_UNROLL
        for (int i = 0; i < size; i++)
            columns[i] = pxi_border_index(pair.border, x + i, pair.from.width);
#pragma unroll 1
        for (int k = 0; k < count; k++) {
            int y = pxi_border_index(pair.border, taps.first + k, pair.from.height);
            vi loaded[size][4];
            PXI_UNROLL
            for (int i = 0; i < size; i++)
                Pixels::load_or_fill(pair, columns[i], y, loaded[i]);
            PXI_UNROLL
            for (int i = 0; i < size; i++)
                add(i, columns[i] < 0 ? (float)(k == 0) : __ldg(taps.weights + k), loaded[i], 0,
                    by_alpha);
        }
    }
};

template <typename Pixels, int Channels>
DEVICE_INLINE void filter_columns(const resize_job *job, const strip &s,
                                  const resize_taps *row_taps) {
    using Group = group<Pixels>;
    const pxi_pair &pair = job->pair;
    bool by_alpha = Channels == 4 && pair.weigh_by_alpha;
    float scale = by_alpha ? 1 : sum_scale(Pixels::format().sample_bytes);
    int count = job->axes[DOWN].axis.taps, groups = PXI_CEIL_DIV(s.width, Group::size);
    float per_group = 1 / (float)groups;
#pragma unroll 1
    for (int i = (int)threadIdx.x; i < groups * s.height; i += RESIZE_THREADS) {
        int row = (int)(((float)i + 0.5F) * per_group), column = (i - row * groups) * Group::size;
        resize_taps taps = row_taps[row];
        Group sums;
        if (!Group::is_inside(pair.from, s.left + column, taps.first, count))
            sums.filter_anywhere(pair, s.left + column, taps, count, by_alpha);
        else if (by_alpha)
            sums.filter_inside(pair.from, s.left + column, taps, count, true);
        else
            sums.filter_inside(pair.from, s.left + column, taps, count, false);
        PXI_UNROLL
        for (int n = 0; n < Group::size; n++) {
            filtered<Channels> pixel = {};
            PXI_UNROLL
            for (int c = 0; c < Channels; c++)
                pixel.values[c] = sums.totals[n][c] * scale;
            s.at<Channels>(column, row)[n] = pixel;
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
        const filtered<Channels> *top = s.at<Channels>(k - skipped, row);
        PXI_UNROLL
        for (int n = 0; n < ROWS; n++) {
            if (row + n * step >= s.height)
                break;
            const filtered<Channels> pixel = top[n * step * s.pitch];
            PXI_UNROLL
            for (int c = 0; c < Channels; c++)
                totals[n][c] = fmaf(weight, pixel.values[c], totals[n][c]);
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

template <int SampleBytes, int Channels>
DEVICE_INLINE void resize_tile(const resize_job *job, resize_taps *row_taps) {
    using Pixels = pixels<SampleBytes, Channels>;
    const resize_axis *across = &job->axes[ACROSS];
    int width = job->tile_width, shift = __ffs(width) - 1, count = across->axis.taps,
        thread = (int)threadIdx.x;
    unsigned tile = blockIdx.x - (unsigned)job->first_task;
    unsigned tiles_across = (job->pair.to.width + width - 1) >> shift;
    int left = (int)(tile % tiles_across) * width, last = min(left + width, job->pair.to.width) - 1;
    int x = left + (thread & (width - 1)), row = thread >> shift, step = RESIZE_THREADS >> shift;
    int widest = resize_strip_width(job->tile_height, Channels);
    int end = resize_taps_of(across, last).first + count;
    strip s = {resize_taps_of(across, left).first & -4, 0,
               (int)(tile / tiles_across) * job->tile_height, 0,
               widest + widest / (int)(128 / sizeof(filtered<Channels>))};
    s.height = min(job->tile_height, job->pair.to.height - s.top);
    if (thread < s.height)
        row_taps[thread] = resize_taps_of(&job->axes[DOWN], s.top + thread);
    bool has_pixels = x <= last && row < s.height;
    resize_taps taps = resize_taps_of(across, min(x, last));
    float totals[ROWS][4] = {};
    for (; s.left < end; s.left += widest) {
        s.width = min(widest, end - s.left);
        __syncthreads();
        filter_columns<Pixels, Channels>(job, s, row_taps);
        __syncthreads();
        if (has_pixels)
            filter_rows<Channels>(s, taps, count, row, step, totals);
    }
    const pxi_pair &pair = job->pair;
    PXI_UNROLL
    for (int n = 0; n < ROWS; n++)
        if (has_pixels && row + n * step < s.height)
            finish_pixel<Pixels>(pair, x, s.top + row + n * step, totals[n]);
}

static __global__ void __launch_bounds__(RESIZE_THREADS, 4)
    resize(const resize_job *__restrict__ jobs, uint32_t count) {
    const resize_job *job = find_job(jobs, count);
    __shared__ resize_taps row_taps[RESIZE_TILE_HEIGHT];
#define RESIZE_FORMAT(bytes, channels)                                     \
    if (format_index(job->pair.format) == format_index({bytes, channels})) \
        return resize_tile<bytes, channels>(job, row_taps);
    FOR_EACH_FORMAT(RESIZE_FORMAT)
}

pxk_status pxi_resize_launch(pxi_call *call, resize_stage stage, const resize_job *jobs,
                             uint32_t count, uint32_t tasks) {
    if (stage == RESIZE_TABLES)
        return pxi_launch(call, fill_tables, {tasks, RESIZE_THREADS, 0}, jobs, count);
    constexpr unsigned shared_bytes =
        sizeof(float) * (RESIZE_STRIP_FLOATS + RESIZE_STRIP_FLOATS / 8);
    return pxi_launch(call, resize, {tasks, RESIZE_THREADS, shared_bytes}, jobs, count);
}
