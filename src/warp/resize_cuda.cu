/* Resizing on the GPU. One kernel works out the weights. In the other, a block makes a tile of the
 * output and a warp one of its rows at a time: it filters down a strip of source columns into
 * shared memory, and then along that. Only pixels with very many taps need several strips. */
#include "warp/pixel.cuh"
#include "warp/resize.h"

static __global__ void fill_tables(const resize_job *__restrict__ jobs, uint32_t count) {
    const resize_job *job = find_job(jobs, count);
    resize_fill_entry(job->axes, (int)((blockIdx.x - job->first_task) * blockDim.x + threadIdx.x));
}

/* A pixel's floats, which one access moves. */
template <int Channels> struct alignas(4 * (Channels == 3 ? 4 : Channels)) sums {
    float values[Channels == 3 ? 4 : Channels];
};

constexpr int STRIP_BYTES = sizeof(sums<4>) * (RESIZE_STRIP + RESIZE_STRIP / 8);

/* A gap after every 128 bytes keeps a stride of a power of two off the same banks. */
template <int Channels> DEVICE_INLINE sums<Channels> *in_strip(unsigned column) {
    auto *strip = reinterpret_cast<sums<Channels> *>(pxi_dynamic_shared<char>() +
                                                     threadIdx.x / 32 * STRIP_BYTES);
    return strip + column + column / (unsigned)(128 / sizeof *strip);
}

/* Neighbouring columns that a thread filters together, so that it can read whole words. */
template <int SampleBytes, int Channels> struct group {
    using Pixels = pixels<SampleBytes, Channels>;
    static constexpr int size = Pixels::bytes <= 4 ? 4 : 1, words = (size * Pixels::bytes + 3) / 4;
    sums<Channels> totals[size] = {};

    /* Adds the pixel that begins at sample `first` of `from` to column `i`. */
    __device__ __forceinline__ void add(int i, float weight, const vi *from, int first,
                                        bool by_alpha) {
        float values[4];
        PXI_UNROLL
        for (int c = 0; c < Channels; c++)
            values[c] = by_alpha ? sample_value(SampleBytes, from, first + c)
                                 : scaled_sample(SampleBytes, from, first + c);
        if (by_alpha)
            multiply_by_alpha(values);
        else
            weight *= weight_scale(SampleBytes);
        PXI_UNROLL
        for (int c = 0; c < Channels; c++)
            totals[i].values[c] = fmaf(weight, values[c], totals[i].values[c]);
    }

    __device__ __forceinline__ void store(int column, bool by_alpha) {
        PXI_UNROLL
        for (int i = 0; i < size; i++) {
            PXI_UNROLL
            for (int c = 0; c < Channels; c++)
                totals[i].values[c] *= by_alpha ? 1 : sum_scale(SampleBytes);
            in_strip<Channels>(column)[i] = totals[i];
        }
    }

    /* How far from the sides load() stays within the rows; never, if it cannot be used. */
    DEVICE_INLINE int margin(const pxi_plane &from) {
        if (!from.data || (size == 1 && !Pixels::is_aligned(from)))
            return from.width;
        return size > 1 && ((uintptr_t)from.data | (uintptr_t)from.pitch) % 4 ? 4 : 0;
    }

    DEVICE_INLINE void load(const uint8_t *from, vi *loaded) {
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

    DEVICE_INLINE void filter_inside(const pxi_plane &from, int x, resize_taps taps, int count,
                                     int column, bool by_alpha) {
        const uint8_t *row = from.data + Pixels::place_of(from, x, taps.first);
        group g;
#pragma unroll 2
        for (int k = 0; k < count; k++, row += from.pitch) {
            vi loaded[4];
            load(row, loaded);
            PXI_UNROLL
            for (int i = 0; i < size; i++)
                g.add(i, __ldg(taps.weights + k), loaded, i * Channels, by_alpha);
        }
        g.store(column, by_alpha);
    }

    /* A column of fill is taken as it is, without filtering. */
    static __device__ __attribute__((noinline)) void
    filter_anywhere(const pxi_pair *shared_pair, int x, resize_taps taps, int count, int column) {
        const pxi_pair &pair = *in_global_memory(shared_pair);
        const pxi_plane from = pair.from;
        bool by_alpha = Channels == 4 && pair.weigh_by_alpha;
        int columns[size];
        group g;
        PXI_UNROLL
        for (int i = 0; i < size; i++)
            columns[i] = pxi_border_index(pair.border, x + i, from.width);
#pragma unroll 1
        for (int k = 0; k < count; k++) {
            int y = pxi_border_index(pair.border, taps.first + k, from.height);
            vi loaded[size][4];
            PXI_UNROLL
            for (int i = 0; i < size; i++)
                Pixels::load_or_fill(from, pair.fill, columns[i], y, loaded[i]);
            PXI_UNROLL
            for (int i = 0; i < size; i++)
                g.add(i, columns[i] < 0 ? (float)(k == 0) : __ldg(taps.weights + k), loaded[i], 0,
                      by_alpha);
        }
        g.store(column, by_alpha);
    }
};

/* Source columns, which may lie outside the source. */
struct strip {
    int left, width;
};

template <int SampleBytes, int Channels>
DEVICE_INLINE void filter_down(const resize_job *job, strip s, resize_taps taps) {
    using Group = group<SampleBytes, Channels>;
    const pxi_plane from = job->pair.from;
    int count = job->axes[DOWN].axis.taps;
    int margin =
        taps.first >= 0 && taps.first + count <= from.height ? Group::margin(from) : from.width;
#pragma unroll 1
    for (int column = (int)threadIdx.x % 32 * Group::size; column < s.width;
         column += 32 * Group::size) {
        int x = s.left + column;
        if (x < margin || x + Group::size + margin > from.width)
            Group::filter_anywhere(&job->pair, x, taps, count, column);
        else if (Channels == 4 && job->pair.weigh_by_alpha)
            Group::filter_inside(from, x, taps, count, column, true);
        else
            Group::filter_inside(from, x, taps, count, column, false);
    }
}

/* Adds those of a pixel's taps that lie in the strip. */
template <int Channels>
DEVICE_INLINE void filter_across(strip s, resize_taps taps, int count, float *totals) {
    int skipped = s.left - taps.first;
#pragma unroll 2
    for (int k = max(skipped, 0); k < min(skipped + s.width, count); k++) {
        const sums<Channels> column = *in_strip<Channels>(k - skipped);
        PXI_UNROLL
        for (int c = 0; c < Channels; c++)
            totals[c] = fmaf(__ldg(taps.weights + k), column.values[c], totals[c]);
    }
}

template <typename Pixels>
DEVICE_INLINE void finish_pixel(const pxi_plane &to, int x, int y, bool by_alpha, float *totals) {
    pixel_format format = Pixels::format();
    if (format.channels == 4 && by_alpha)
        divide_by_alpha(totals);
    PXI_UNROLL
    for (int c = 0; c < format.channels; c++)
        totals[c] = clamp_sample(format.sample_bytes, totals[c]);
    vi words[4];
    pack_pixel(format, totals, words);
    Pixels::store(to, x, y, words);
}

/* In shared memory. */
struct tile {
    int left, top, width, height;
    resize_taps across[RESIZE_TILE_WIDTH], down[RESIZE_TILE_HEIGHT];
};

DEVICE_INLINE void find_tile(const resize_job *job, tile *t) {
    const pxi_plane &to = job->pair.to;
    unsigned index = blockIdx.x - (unsigned)job->first_task, across = job->tiles_across;
    int left = (int)(index % across) * job->tile_width,
        top = (int)(index / across) * job->tile_height;
    int width = min(job->tile_width, to.width - left),
        height = min(job->tile_height, to.height - top);
    int x = (int)threadIdx.x, y = x - RESIZE_TILE_WIDTH;
    if (x < width)
        t->across[x] = resize_taps_of(&job->axes[ACROSS], left + x);
    if (y >= 0 && y < height)
        t->down[y] = resize_taps_of(&job->axes[DOWN], top + y);
    if (x == 0) {
        t->left = left;
        t->top = top;
        t->width = width;
        t->height = height;
    }
    __syncthreads();
}

/* With several strips a thread has one pixel, whose sums go on from each to the next. */
template <int SampleBytes, int Channels>
DEVICE_INLINE void resize_row(const resize_job *job, const tile &t, int y) {
    int count = job->axes[ACROSS].axis.taps, end = t.across[t.width - 1].first + count;
    float totals[4] = {};
#pragma unroll 1
    for (int left = t.across[0].first & -4; left < end; left += RESIZE_STRIP) {
        strip s = {left, min(end - left, (int)RESIZE_STRIP)};
        filter_down<SampleBytes, Channels>(job, s, t.down[y]);
        __syncwarp();
        const pxi_plane to = job->pair.to;
        bool by_alpha = job->pair.weigh_by_alpha;
#pragma unroll 1
        for (int x = (int)threadIdx.x % 32; x < t.width; x += 32) {
            filter_across<Channels>(s, t.across[x], count, totals);
            if (left + s.width < end)
                break;
            finish_pixel<pixels<SampleBytes, Channels>>(to, t.left + x, t.top + y, by_alpha,
                                                        totals);
            totals[0] = totals[1] = totals[2] = totals[3] = 0;
        }
        __syncwarp();
    }
}

template <int SampleBytes, int Channels>
DEVICE_INLINE void resize_rows(const resize_job *job, const tile &t) {
#pragma unroll 1
    for (int y = (int)threadIdx.x / 32; y < t.height; y += RESIZE_WARPS)
        resize_row<SampleBytes, Channels>(job, t, y);
}

static __global__ void __launch_bounds__(RESIZE_THREADS, 4)
    resize(const resize_job *__restrict__ jobs, uint32_t count) {
    __shared__ tile t;
    const resize_job *job = find_job(jobs, count);
    find_tile(job, &t);
#define RESIZE_FORMAT(bytes, channels)                                     \
    if (format_index(job->pair.format) == format_index({bytes, channels})) \
        return resize_rows<bytes, channels>(job, t);
    FOR_EACH_FORMAT(RESIZE_FORMAT)
}

pxk_status pxi_resize_launch(pxi_call *call, resize_stage stage, const resize_job *jobs,
                             uint32_t count, uint32_t tasks) {
    if (stage == RESIZE_TABLES)
        return pxi_launch(call, fill_tables, {tasks, RESIZE_THREADS, 0}, jobs, count);
    return pxi_launch(call, resize, {tasks, RESIZE_THREADS, RESIZE_WARPS * STRIP_BYTES}, jobs,
                      count);
}
