/* The main kernel: from pixels to Huffman codes, or any stretch of that way.
 *
 * A thread block takes 32 MCUs. A lane is an MCU and a warp is one of its blocks, so a warp's
 * blocks have the same tables and similar numbers of coefficients. The speed is bound by
 * instructions. */
#include <string.h>

#include "jpeg/encode/cuda/kernels.h"
#include "jpeg/encode/cuda/tile.cuh"

#include "jpeg/encode/cuda/coder.cuh"
#include "jpeg/encode/cuda/samples.cuh"
#include "jpeg/encode/cuda/transform.cuh"

/* A thread's levels are the last 32 of its own words, and its bits overwrite them from the first.
 * They never catch up: a code is no longer than the 16 bits that its level frees, and by Parseval's
 * theorem the bits that follow the codes total less than the words before the levels. */
constexpr int OWN_WORDS = 51, FIRST_LEVEL = OWN_WORDS - 32;

/* With its part of the window, and a word for its length and its DC. Any more, and five blocks of
 * 4:2:0 would not fit a multiprocessor. */
constexpr int THREAD_WORDS = OWN_WORDS + JOINED_WORDS + 1;

/* The threads' words follow these, aligned for level_at(). */
struct alignas(128) block_tables {
    __align__(16) float reciprocals[2][64];
    __align__(16) pxi_jpeg_frame frame;
    tile_tables tile;
    uint32_t offsets[32];
};

/* A block's levels on their way to a thread's own words, two to a word in zigzag order. */
struct own_levels {
    uint32_t *pairs;
    uint32_t flags[4]; /* of eight pairs each: a bit in either half for each that is not 0 */

    __device__ __forceinline__ void put(int index, uint32_t pair) {
        pairs[32 * index] = pair;
        flags[index / 8] += __vminu2(pair, 0x10001) << 2 * (7 - index % 8);
    }

    /* A bit for each of 32 levels that is not 0, the first on top. */
    __device__ __forceinline__ uint32_t mask(int half) const {
        uint32_t first = flags[2 * half], second = flags[2 * half + 1];
        return __byte_perm(second, first, 0x5410) * 2 + __byte_perm(second, first, 0x7632);
    }
};

DEVICE void load_block(const int16_t *from, own_levels *to) {
    PXI_UNROLL
    for (int i = 0; i < 32; i += 4) {
        uint4 four = reinterpret_cast<const uint4 *>(from)[i / 4];
        to->put(i, four.x), to->put(i + 1, four.y), to->put(i + 2, four.z), to->put(i + 3, four.w);
    }
}

DEVICE void store_block(const uint32_t *pairs, int16_t *to) {
    PXI_UNROLL
    for (int i = 0; i < 8; i++, pairs += 4 * 32)
        reinterpret_cast<uint4 *>(to)[i] = make_uint4(pairs[0], pairs[32], pairs[64], pairs[96]);
}

/* Takes a block's samples to its levels, or only to its `raw` coefficients. A pair
 * leaves the registers as soon as both its columns are done. */
DEVICE void transform_block(const uint32_t *own, const float *reciprocals, bool raw,
                            own_levels *to) {
    block_samples samples = own_samples(own);
    uint32_t columns[8][8];
    PXI_UNROLL
    for (int x = 0; x < 8; x++) {
        transform_column(samples, x, columns[x]);
        if (!raw)
            quantize_column(columns[x], reciprocals + 8 * x);
        PXI_UNROLL
        for (int i = 0; i < 32; i++) {
            int a = pxi_jpeg_natural(2 * i), b = pxi_jpeg_natural(2 * i + 1);
            if (PXI_MAX(a % 8, b % 8) == x)
                to->put(i, __byte_perm(columns[a % 8][a / 8], columns[b % 8][b / 8],
                                       raw ? 0x7632 : 0x5410));
        }
    }
}

DEVICE void quantize_stored(const int16_t *from, const float *reciprocals, own_levels *to) {
    PXI_UNROLL
    for (int i = 0; i < 32; i += 4) {
        uint4 four = reinterpret_cast<const uint4 *>(from)[i / 4];
        const uint32_t raw[4] = {four.x, four.y, four.z, four.w};
        PXI_UNROLL
        for (int j = 0; j < 4; j++) {
            int a = pxi_jpeg_natural(2 * (i + j)), b = pxi_jpeg_natural(2 * (i + j) + 1);
            to->put(i + j,
                    __byte_perm(quantize_high(raw[j] << 16, reciprocals[a % 8 * 8 + a / 8]),
                                quantize_high(raw[j], reciprocals[b % 8 * 8 + b / 8]), 0x5410));
        }
    }
}

/* The difference of a block's DC from its predictor. A dummy block loses its masks. */
DEVICE int predict_dc(const pxi_jpeg_job &job, const pxi_jpeg_frame &frame, uint32_t mcu, int dc,
                      int16_t *exchange, uint32_t masks[2]) {
    pxi_jpeg_sampling sampling = job.sampling;
    int block = warp_index(), last = dc;
    pxi_jpeg_blocks own = pxi_jpeg_blocks_of(sampling, pxi_jpeg_component(sampling, block));
    if (sampling.blocks > sampling.components) {
        exchange[threadIdx.x] = (int16_t)dc;
        __syncthreads();
    }
    if (own.last > own.first) {
        pxi_jpeg_point at = pxi_jpeg_locate(frame, mcu);
        int before = block > own.first ? block - 1 : own.last;
        bool dummy = false;
        if (pxi_jpeg_at_edge(frame, at)) {
            before = pxi_jpeg_dc_source(sampling, frame, at, before);
            dummy = pxi_jpeg_dc_source(sampling, frame, at, block) != block;
        }
        last = exchange[32 * before + lane_index()];
        if (dummy)
            dc = last, masks[0] = masks[1] = 0;
    }
    if (block > own.first)
        return dc - last;
    last = __shfl_up_sync(ALL_LANES, last, 1);
    return dc - (!mcu || (job.restart && mcu % job.restart == 0) ? 0 : last);
}

/* The descriptors of a lone part, or none if `size` is 0. */
struct carried_descriptors {
    __align__(16) uint8_t bytes[PXI_JPEG_MOST_UNSENT];
    uint8_t *home;
    uint32_t size;
};

template <typename T> DEVICE void move_pointer(T *&pointer, ptrdiff_t bytes) {
    pointer = (T *)((const char *)pointer + bytes);
}

/* The first block takes carried descriptors to their home, where only it and later kernels look. */
DEVICE pxi_jpeg_job receive(const pxi_jpeg_job &sent, const carried_descriptors &carried) {
    pxi_await_previous_kernel();
    pxi_admit_next_kernel();
    if (!blockIdx.x) {
        PXI_JPEG_ROLLED
        for (uint32_t i = threadIdx.x; i < carried.size / 16; i += blockDim.x)
            reinterpret_cast<uint4 *>(carried.home)[i] =
                reinterpret_cast<const uint4 *>(carried.bytes)[i];
    }
    pxi_jpeg_job job = sent;
    /* Arguments lie within global memory, and so the pointers keep their quicker loads. */
    ptrdiff_t away = carried.size ? (intptr_t)carried.bytes - (intptr_t)carried.home : 0;
    move_pointer(job.parts, away), move_pointer(job.segments, away);
    move_pointer(job.quantizers, away), move_pointer(job.codings, away);
    return job;
}

/* `job` is the `sent` one as this block reads it. */
DEVICE void convert_tile(const pxi_jpeg_job &sent, const pxi_jpeg_job &job, pxi_jpeg_form from,
                         pxi_jpeg_form to) {
    pxi_jpeg_sampling sampling = job.sampling;
    auto *tables = pxi_dynamic_shared<block_tables>();
    tile_words blocks = {reinterpret_cast<uint32_t *>(tables + 1), OWN_WORDS};
    uint32_t *own = blocks.of(warp_index(), lane_index()), *window = blocks.of(sampling.blocks);
    joining joined = {window, tables->offsets,
                      reinterpret_cast<uint16_t *>(window + JOINED_WORDS * blockDim.x)};

    bool stores = to <= PXI_JPEG_LEVELS;
    tile at = {};
    const pxi_jpeg_part *part = job.parts;
    if (stores) {
        part = pxi_jpeg_part_of(&job, blockIdx.x);
        at.first = part->first_held + (blockIdx.x - part->first_held_tile) * BASELINE_TILE;
        at.end = min(at.first + BASELINE_TILE, part->end_held);
    } else {
        at = tile_at(&job, blockIdx.x, BASELINE_TILE);
        part += (uint32_t)(at.segment - job.segments);
        open_tile(job, at, to == PXI_JPEG_COUNTS, &tables->tile, joined);
    }
    if (in_last_warp()) {
        begin_copy<sizeof tables->reciprocals>(
            tables->reciprocals,
            job.quantizers[job.quantizer_count > 1 ? part->quantizer : 0].reciprocals);
        begin_copy<PXI_ROUND_UP(sizeof tables->frame, 16)>(&tables->frame, &part->frame);
    }
    int first = (int)at.first - 1, low = (int)part->first_held, high = (int)at.end - 1;
    uint32_t mcu = (uint32_t)min(max(first + lane_index(), low), high);
    bool live = lane_index() && first + lane_index() <= high;
    if (from == PXI_JPEG_PIXELS)
        load_mcus(part->source, part->frame, sampling, first, low, high, blocks);
    finish_copies();

    bool chroma = pxi_jpeg_is_chroma(sampling, pxi_jpeg_component(sampling, warp_index()));
    size_t stored = 64 * (pxi_jpeg_stored(&job, part, mcu) + warp_index());
    own_levels levels = {own + FIRST_LEVEL * 32, {}};
    if (from == PXI_JPEG_PIXELS)
        transform_block(own, tables->reciprocals[chroma], to == PXI_JPEG_RAW, &levels);
    else if (from == PXI_JPEG_RAW)
        quantize_stored(job.raw + stored, tables->reciprocals[chroma], &levels);
    else
        load_block(job.levels + stored, &levels);
    if (stores) {
        if (live)
            store_block(levels.pairs, (to == PXI_JPEG_RAW ? job.raw : job.levels) + stored);
        return;
    }

    uint32_t masks[2] = {levels.mask(0) & 0x7FFFFFFF, levels.mask(1)};
    auto *exchange = reinterpret_cast<int16_t *>(joined.lengths + blockDim.x);
    int difference = predict_dc(job, tables->frame, mcu, (int16_t)*levels.pairs, exchange, masks);
    uint32_t *table = tables->tile.symbols + (chroma ? PXI_JPEG_SYMBOLS : 0);
    if (to == PXI_JPEG_COUNTS) {
        if (live)
            code_block({true, 32, table, own, 0, 0}, difference, levels.pairs, masks);
        return add_counts(job, at, &tables->tile);
    }
    sink bits = {false, 32, table, own, 0, 0};
    if (live)
        bits = code_block(bits, difference, levels.pairs, masks);
    join_bits(job, at, bits, mcu, live && !warp_index(),
              live && warp_index() == sampling.blocks - 1, &tables->tile, joined);
    at.segment = sent.segments + (at.segment - job.segments);
    add_headers(sent, at);
}

static __global__ void __launch_bounds__(32 * PXI_JPEG_MAX_BLOCKS, 3)
    convert_mcus(const __grid_constant__ pxi_jpeg_job sent,
                 const __grid_constant__ carried_descriptors carried, pxi_jpeg_form from,
                 pxi_jpeg_form to) {
    convert_tile(sent, receive(sent, carried), from, to);
}

/* The same for what most calls ask, with that known to the compiler. */
static __global__ void __launch_bounds__(192, 5)
    encode_420(const __grid_constant__ pxi_jpeg_job sent,
               const __grid_constant__ carried_descriptors carried) {
#ifdef __CUDA_ARCH__
    __builtin_assume(blockDim.x == 192), __builtin_assume(threadIdx.x < 192);
#endif
    pxi_jpeg_job job = receive(sent, carried);
    job.sampling = pxi_jpeg_ycbcr_sampling(2, 2), job.restart = 0;
    convert_tile(sent, job, PXI_JPEG_PIXELS, PXI_JPEG_BITS);
}

static pxk_status launch(pxi_call *call, const pxi_jpeg_job *job,
                         const carried_descriptors &carried, pxi_jpeg_form from, pxi_jpeg_form to) {
    unsigned threads = 32U * job->sampling.blocks;
    unsigned bytes = sizeof(block_tables) + threads * THREAD_WORDS * sizeof(uint32_t);
    int most = 64 * 1024; /* Turing's, which is too little only for the ten blocks of 4:1:0 */
    if ((int)bytes > most)
        PXI_CUDA_TRY(call->context,
                     cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                            call->context->cuda->index));
    if ((int)bytes > most)
        return pxi_fail(call->context, PXK_ERROR_UNSUPPORTED,
                        "4:1:0 needs more shared memory than this GPU has; use the CPU or another "
                        "subsampling");
    pxi_grid grid = {to <= PXI_JPEG_LEVELS ? job->held_tiles : job->tiles, threads, bytes, true};
    if (from == PXI_JPEG_PIXELS && to == PXI_JPEG_BITS && job->sampling.h == 2 &&
        job->sampling.v == 2 && !job->restart)
        return pxi_launch(call, encode_420, grid, *job, carried);
    return pxi_launch(call, convert_mcus, grid, *job, carried, from, to);
}

pxk_status pxi_jpeg_cuda_convert(pxi_call *call, const pxi_jpeg_job *job, pxi_jpeg_form from,
                                 pxi_jpeg_form to) {
    return launch(call, job, {}, from, to);
}

pxk_status pxi_jpeg_cuda_send_and_code(pxi_call *call, const pxi_jpeg_job *job,
                                       pxi_jpeg_unsent unsent) {
    carried_descriptors carried = {
        {}, (uint8_t *)unsent.home, (uint32_t)PXI_ROUND_UP(unsent.size, 16)};
    memcpy(carried.bytes, unsent.host, unsent.size);
    pxi_jpeg_job own = *job;
    own.pool_used = NULL; /* nothing has cleared it yet */
    return launch(call, &own, carried, PXI_JPEG_PIXELS, PXI_JPEG_BITS);
}
