/* The kernels for one type of `haar_value`, whose pxk_type is HAAR_TYPE. Memory bounds their speed.
 *
 * A warp takes a tile of 1024 samples, so no level waits for another warp. It first fetches all it
 * needs into shared memory, with every load in flight at once. At each level the lanes then take
 * neighbouring groups, which keeps every access to a band contiguous.
 *
 * With interleaved channels a thread block has a warp for each channel, and takes the tiles of one
 * place together. Neighbouring threads then serve different channels, so that accesses are still
 * contiguous, and a tile's 32 lanes are spread over the warps.
 *
 * The Full form of a function is for a tile of the usual shape that lies inside its plane. It is
 * the same code, unrolled, with the bounds, channels and offsets known to the compiler. */
#ifndef PXI_HAAR_KERNELS_CUH
#define PXI_HAAR_KERNELS_CUH

#include "core/cuda/items.cuh"
#include "haar/tile.h"

#define HAAR_DEVICE static __device__ __forceinline__

constexpr int AREA = 1 << HAAR_GPU_LOG_AREA;
using pair = packet<haar_value, 2>;

namespace { /* each type of value has its own */

/* A tile's shared memory. At level n the rows of every band are 2^(log_width - n) values apart. */
template <int Dimensions> struct alignas(16) scratch {
    haar_value input[AREA]; /* the samples, or the details from the coarsest level up */
    haar_value odd[AREA >> Dimensions], even[AREA >> 2 * Dimensions];
    uint32_t skew[12]; /* puts the next channel's values in other banks */

    __device__ haar_value *approximation(int level) {
        return level == 0 ? input : level % 2 ? odd : even;
    }
    __device__ haar_value *details(int level, int band) {
        return input + band * (AREA >> level * Dimensions);
    }
};

} // namespace

/* A tile's part of each band at one level. */
struct extent {
    int width, height, log_width;
    __device__ int index(int x, int y) const { return (y << log_width) + x; }
};

HAAR_DEVICE extent extent_at(const haar_tile &tile, int level) {
    return {haar_width_at(&tile, level), haar_height_at(&tile, level), tile.log_width - level};
}

HAAR_DEVICE int lane_in(const haar_tile &tile) {
    return tile.channels == 1 ? lane_index() : (int)(threadIdx.x / (unsigned)tile.channels);
}

HAAR_DEVICE void sync_lanes(const haar_tile &tile) {
    if (tile.channels == 1)
        __syncwarp();
    else
        __syncthreads();
}

/* Deals the places of an extent out to the lanes, row by row. */
template <bool Full, typename Visit>
HAAR_DEVICE void for_each_place(const haar_tile &tile, extent of, Visit visit) {
    int lane = lane_in(tile), mask = (1 << of.log_width) - 1;
    int left = lane & mask, top = lane >> of.log_width;
    if constexpr (Full) {
        PXI_UNROLL
        for (int first = 0; first < of.width * of.height; first += WARP)
            if (of.width * of.height >= WARP || lane < of.width * of.height)
                visit((first & mask) + left, (first >> of.log_width) + top);
    } else {
        KEEP_LOOP
        for (int y = top; y < of.height; y += PXI_MAX(WARP >> of.log_width, 1)) {
            KEEP_LOOP
            for (int x = left; x < of.width; x += WARP)
                visit(x, y);
        }
    }
}

template <int Dimensions, bool Full, bool CoarsestFirst, typename Visit>
HAAR_DEVICE void for_each_level(int levels, Visit visit) {
    if constexpr (Full) {
        constexpr int most =
            Dimensions == 1 ? HAAR_GPU_LOG_AREA : HAAR_GPU_LOG_AREA - HAAR_GPU_LOG_WIDTH_2D;
        PXI_UNROLL
        for (int i = 0; i < most; i++)
            if (int level = CoarsestFirst ? most - i : i + 1; level <= levels)
                visit(level);
    } else {
        KEEP_LOOP
        for (int i = 0; i < levels; i++)
            visit(CoarsestFirst ? levels - i : i + 1);
    }
}

/* Starts a copy that holds no register, where the GPU can. */
template <typename T> HAAR_DEVICE void start_copy(void *shared, const void *global) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    unsigned to = (unsigned)__cvta_generic_to_shared(shared);
    if (sizeof(T) == 16)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(global));
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(to), "l"(global),
                     "n"(sizeof(T)));
#else
    *(T *)shared = *(const T *)global;
#endif
}

HAAR_DEVICE void finish_copies(const haar_tile &tile) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    sync_lanes(tile);
}

HAAR_DEVICE bool is_aligned(const haar_tile &tile, haar_window window, int bytes) {
    uintptr_t pitch = tile.height > 1 ? window.pitch : 0;
    return tile.channels == 1 && ((uintptr_t)window.data | pitch) % bytes == 0;
}

template <bool Full>
HAAR_DEVICE void fetch(const haar_tile &tile, haar_window from, extent of, haar_value *to) {
    constexpr int log_count = sizeof(haar_value) == 4 ? 2 : 1, count = 1 << log_count;
    if (of.width * of.height > WARP && of.width % count == 0 && is_aligned(tile, from, 16))
        for_each_place<Full>(
            tile, {of.width / count, of.height, of.log_width - log_count}, [&](int x, int y) {
                start_copy<packet<haar_value, count>>(to + of.index(x * count, y),
                                                      haar_address(&tile, from, x * count, y));
            });
    else
        for_each_place<Full>(tile, of, [&](int x, int y) {
            start_copy<haar_value>(to + of.index(x, y), haar_address(&tile, from, x, y));
        });
}

/* Narrow samples pass through registers, a batch at a time so that their loads overlap. */
template <typename T> HAAR_DEVICE void fetch_as(const haar_tile &tile, haar_value *to) {
    constexpr int batch = 8;
    haar_window from = haar_fine_window(&tile, tile.item->fine.type);
    KEEP_LOOP
    for (int first = 0; first < tile.height << tile.log_width; first += batch * WARP) {
        T samples[batch];
        PXI_UNROLL
        for (int i = 0; i < batch; i++) {
            int index = first + i * WARP + lane_in(tile);
            int x = PXI_MIN(index & ((1 << tile.log_width) - 1), tile.width - 1);
            int y = PXI_MIN(index >> tile.log_width, tile.height - 1);
            samples[i] = ((const T *)as_global(from.data + y * from.pitch))[x * tile.channels];
        }
        PXI_UNROLL
        for (int i = 0; i < batch; i++)
            to[first + i * WARP + lane_in(tile)] = (haar_value)samples[i];
    }
}

template <bool Full> HAAR_DEVICE void fetch_samples(const haar_tile &tile, haar_value *to) {
    pxk_type type = tile.item->fine.type;
    if (Full || type == HAAR_TYPE)
        fetch<Full>(tile, haar_fine_window(&tile, HAAR_TYPE), extent_at(tile, 0), to);
    else if (type == PXK_TYPE_U8)
        fetch_as<uint8_t>(tile, to);
    else if (type == PXK_TYPE_U16)
        fetch_as<uint16_t>(tile, to);
    else
        fetch_as<int16_t>(tile, to);
}

HAAR_DEVICE void store(const haar_tile &tile, const haar_value *from, extent of, haar_window to,
                       pxk_type type) {
    for_each_place<false>(tile, of, [&](int x, int y) {
        haar_write(as_global(to.data + y * to.pitch), x * tile.channels, type,
                   from[of.index(x, y)]);
    });
}

template <int Dimensions, bool Full>
HAAR_DEVICE void split_level(const haar_tile &tile, int level, haar_shrinkage by,
                             const haar_value *__restrict__ from, haar_value *__restrict__ to) {
    extent fine = extent_at(tile, level - 1), coarse = extent_at(tile, level);
    haar_window details[3];
    haar_detail_windows(&tile, level, details);
    for_each_place<Full>(tile, coarse, [&](int x, int y) {
        haar_value group[4], bands[4];
        PXI_UNROLL
        for (int row = 0; row < Dimensions; row++) {
            /* The last column and row of an odd size stand in for their missing neighbours. */
            int source = Dimensions * y + (row && (Full || 2 * y + 1 < fine.height));
            pair both = *(const pair *)(from + fine.index(2 * x, source));
            group[2 * row] = both.values[0];
            group[2 * row + 1] = Full || 2 * x + 1 < fine.width ? both.values[1] : both.values[0];
        }
        haar_forward(group, bands, Dimensions);
        to[coarse.index(x, y)] = bands[0];
        PXI_UNROLL
        for (int i = 1; i < 2 * Dimensions; i++)
            *as_global(haar_address(&tile, details[i - 1], x, y)) = haar_shrink(bands[i], by);
    });
    sync_lanes(tile);
}

template <int Dimensions, bool Full>
HAAR_DEVICE void split_tile(const haar_tile &tile, haar_shrinkage by, scratch<Dimensions> *shared) {
    int levels = tile.item->levels;
    pxi_await_previous_kernel();
    fetch_samples<Full>(tile, shared->input);
    finish_copies(tile);
    for_each_level<Dimensions, Full, false>(levels, [&](int level) {
        split_level<Dimensions, Full>(tile, level, by, shared->approximation(level - 1),
                                      shared->approximation(level));
    });
    store(tile, shared->approximation(levels), extent_at(tile, levels), haar_coarse_window(&tile),
          HAAR_TYPE);
}

template <int Dimensions, bool Full>
HAAR_DEVICE void fetch_coefficients(const haar_tile &tile, scratch<Dimensions> *shared) {
    int levels = tile.item->levels;
    for_each_level<Dimensions, Full, false>(levels, [&](int level) {
        haar_window details[3];
        haar_detail_windows(&tile, level, details);
        PXI_UNROLL
        for (int i = 1; i < 2 * Dimensions; i++)
            fetch<Full>(tile, details[i - 1], extent_at(tile, level), shared->details(level, i));
    });
    pxi_await_previous_kernel(); /* only the approximation comes from it */
    fetch<false>(tile, haar_coarse_window(&tile), extent_at(tile, levels),
                 shared->approximation(levels));
}

template <int Dimensions>
HAAR_DEVICE void merge_group(scratch<Dimensions> *shared, int level, int index, haar_shrinkage by,
                             haar_value group[4]) {
    haar_value bands[4] = {shared->approximation(level)[index]};
    PXI_UNROLL
    for (int i = 1; i < 2 * Dimensions; i++)
        bands[i] = haar_shrink(shared->details(level, i)[index], by);
    haar_inverse(bands, group, Dimensions);
}

/* Hands `put` each pair of the level below, with its first column and its row. */
template <int Dimensions, bool Full, typename Put>
HAAR_DEVICE void merge_level(const haar_tile &tile, int level, haar_shrinkage by,
                             scratch<Dimensions> *shared, Put put) {
    extent coarse = extent_at(tile, level);
    for_each_place<Full>(tile, coarse, [&](int x, int y) {
        haar_value group[4];
        merge_group(shared, level, coarse.index(x, y), by, group);
        PXI_UNROLL
        for (int row = 0; row < Dimensions; row++)
            put(2 * x, Dimensions * y + row, pair{{group[2 * row], group[2 * row + 1]}});
    });
    sync_lanes(tile);
}

/* The last level where pairs cannot be stored whole. Two lanes work out each group and store a
 * column of it each, so that a store still leaves no gaps. */
template <int Dimensions, bool Full>
HAAR_DEVICE void merge_columns(const haar_tile &tile, haar_shrinkage by,
                               scratch<Dimensions> *shared, haar_window to, pxk_type type) {
    extent coarse = extent_at(tile, 1);
    for_each_place<Full>(tile, {tile.width, coarse.height, tile.log_width}, [&](int x, int y) {
        haar_value group[4];
        merge_group(shared, 1, coarse.index(x >> 1, y), by, group);
        PXI_UNROLL
        for (int row = 0; row < Dimensions; row++)
            if (int fine_y = Dimensions * y + row; Full || fine_y < tile.height)
                haar_write(as_global(to.data + fine_y * to.pitch), x * tile.channels, type,
                           x & 1 ? group[2 * row + 1] : group[2 * row]);
    });
}

template <int Dimensions, bool Full>
HAAR_DEVICE void merge_tile(const haar_tile &tile, haar_shrinkage by, scratch<Dimensions> *shared) {
    fetch_coefficients<Dimensions, Full>(tile, shared);
    finish_copies(tile);
    for_each_level<Dimensions, Full, true>(tile.item->levels, [&](int level) {
        if (level > 1)
            merge_level<Dimensions, Full>(tile, level, by, shared, [&](int x, int y, pair both) {
                int index = extent_at(tile, level - 1).index(x, y);
                *(pair *)(shared->approximation(level - 1) + index) = both;
            });
    });
    pxk_type type = Full ? HAAR_TYPE : tile.item->fine.type;
    haar_window to = haar_fine_window(&tile, type);
    if (!Full && tile.item->levels == 0)
        store(tile, shared->input, extent_at(tile, 0), to, type);
    else if (type == HAAR_TYPE && tile.width % 2 == 0 && is_aligned(tile, to, sizeof(pair)))
        merge_level<Dimensions, Full>(tile, 1, by, shared, [&](int x, int y, pair both) {
            if (Full || y < tile.height)
                *(pair *)as_global(haar_address(&tile, to, x, y)) = both;
        });
    else
        merge_columns<Dimensions, Full>(tile, by, shared, to, type);
}

template <int Dimensions, bool Inverse, bool Full>
HAAR_DEVICE void transform_tile(const haar_tile &tile, haar_shrinkage by) {
    auto *shared = pxi_dynamic_shared<scratch<Dimensions>>() +
                   (tile.channels == 1 ? warp_index() : tile.channel);
    if constexpr (Inverse)
        merge_tile<Dimensions, Full>(tile, by, shared);
    else
        split_tile<Dimensions, Full>(tile, by, shared);
}

template <int Dimensions, bool Inverse>
static __global__ void __launch_bounds__(WARPS *WARP, sizeof(haar_value) == 4 ? 7 : 4)
    transform_tiles(const __grid_constant__ item_list<haar_item> items, haar_shrinkage by,
                    unsigned channels) {
    constexpr int log_width = Dimensions == 1 ? HAAR_GPU_LOG_AREA : HAAR_GPU_LOG_WIDTH_2D;
    constexpr int width = 1 << log_width, height = AREA / width;
    pxi_admit_next_kernel();
    int64_t tile_index =
        channels == 1 ? warp_tile() : (int64_t)blockIdx.x * channels + threadIdx.x % channels;
    if (tile_index >= items.tiles)
        return;
    const haar_item item = *find_item(items, tile_index);
    const haar_tile tile = haar_find_tile(&item, tile_index, Dimensions);
    bool full = tile.width == width && tile.height == height && item.fine.type == HAAR_TYPE;
    auto transform_full = [&](int count) {
        transform_tile<Dimensions, Inverse, true>({&item, tile.x, tile.y, width, height, log_width,
                                                   count > 1 ? tile.channel : 0, count, Dimensions},
                                                  by);
    };
    if (full && channels == 1)
        transform_full(1);
    else if (Dimensions == 2 && full && channels == 2)
        transform_full(2);
    else if (Dimensions == 2 && full && channels == 3)
        transform_full(3);
    else if (Dimensions == 2 && full)
        transform_full(4);
    else
        transform_tile<Dimensions, Inverse, false>(tile, by);
    if (Dimensions == 2 && !Inverse)
        haar_clear_gaps(&tile, lane_in(tile), WARP);
}

template <int Dimensions> static pxk_status launch_tiles(pxi_call *call, const haar_pass *pass) {
    item_list<haar_item> items;
    PXI_TRY(send_items(call, pass->items, pass->count, pass->tiles, &items));
    unsigned channels = pass->items->fine.channels, warps = channels == 1 ? WARPS : channels;
    pxi_grid grid = {(unsigned)PXI_CEIL_DIV(pass->tiles, warps), warps * WARP,
                     warps * (unsigned)sizeof(scratch<Dimensions>)};
    grid.early = pass->follows && !items.many; /* a long list is written by a kernel too */
    auto kernel =
        pass->inverse ? transform_tiles<Dimensions, true> : transform_tiles<Dimensions, false>;
    return pxi_launch(call, kernel, grid, items, haar_shrinkage_of(pass), channels);
}

static pxk_status launch_pass(pxi_call *call, const haar_pass *pass) {
    return pass->dimensions == 1 ? launch_tiles<1>(call, pass) : launch_tiles<2>(call, pass);
}

#endif
