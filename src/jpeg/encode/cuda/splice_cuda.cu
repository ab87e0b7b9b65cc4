/* Splicing pieces into files, a warp for each piece: one kernel places them and one writes them. A
 * lone part's pieces need no other part's place, so there one kernel does both. */
#include "core/cuda/look_back.cuh"
#include "jpeg/encode/cuda/kernels.h"
#include "jpeg/encode/cuda/stuffing.cuh"

constexpr int MOST_IN_GROUP = 32, WRITERS = 8;

/* The sum over the earlier groups of pieces, each of which has two words of `progress`. */
DEVICE uint64_t sum_of_earlier(uint64_t *progress, uint64_t own, bool whole) {
    return look_back<2>(progress + 2 * blockIdx.x, (int)blockIdx.x, own, whole);
}

/* The bits before each lane's piece since the last one that ended on a byte. */
DEVICE uint32_t find_phase(pxi_jpeg_piece piece, uint64_t *progress) {
    uint32_t through = running_sum(piece.bits), ends = __ballot_sync(ALL_LANES, piece.end != 0);
    uint32_t earlier_ends = ends & ((1U << lane_index()) - 1);
    uint32_t at_earlier = __shfl_sync(ALL_LANES, through, 31 - __clz((int)(earlier_ends | 1)));
    uint32_t at_last = __shfl_sync(ALL_LANES, through, 31 - __clz((int)(ends | 1)));
    uint32_t own = __shfl_sync(ALL_LANES, through, 31) - (ends ? at_last : 0);
    uint32_t before = (uint32_t)sum_of_earlier(progress, own % 8, ends != 0);
    return (through - piece.bits + (earlier_ends ? -at_earlier : before)) % 8;
}

/* A thread block places a group of pieces, one for each of its warps, and gives each its own. Once
 * the block has met at a barrier, `places` has them. */
DEVICE loaded_piece place_group(const pxi_jpeg_job &job, pxi_jpeg_place *places) {
    uint32_t group = blockDim.x / 32, first = blockIdx.x * group;
    uint32_t count = min(job.piece_count - first, group), lane = lane_index(), warp = warp_index();
    const pxi_jpeg_piece *pieces = job.pieces + first, nothing = {};
    pxi_jpeg_piece piece = warp < count ? pieces[warp] : nothing;
    pxi_jpeg_piece of_lane = warp < 2 && lane < count ? pieces[lane] : nothing;
    if (warp == 0)
        places[lane].phase = (uint16_t)find_phase(of_lane, job.progress);
    if (warp == 1)
        places[lane].lead = of_lane.bits || of_lane.end ? bits_before(&job, first + lane) : 0;
    __syncthreads();

    pxi_jpeg_place place = {0, 0, places[warp].phase, places[warp].lead};
    loaded_piece own = load_piece(piece, place);
    share(&places[warp].size, stuffed_size(own, place));
    __syncthreads();

    if (warp)
        return own;
    uint32_t size = lane < count ? places[lane].size : 0, through = running_sum(size);
    places[lane].offset =
        sum_of_earlier(job.progress + 1, __shfl_sync(ALL_LANES, through, 31), false) +
        (through - size);
    if (lane < count)
        job.places[first + lane] = places[lane];
    return own;
}

static __global__ void __launch_bounds__(32 * MOST_IN_GROUP,
                                         pxi_resident_blocks(32 * MOST_IN_GROUP, 2))
    place_pieces(const __grid_constant__ pxi_jpeg_job job) {
    __shared__ pxi_jpeg_place places[MOST_IN_GROUP];
    pxi_await_previous_kernel();
    pxi_admit_next_kernel();
    place_group(job, places);
}

/* The address that a part's offsets count from, and those that may be written. */
struct destination {
    uintptr_t origin, first, end;
};

DEVICE destination destination_of(const pxi_jpeg_job &job, const pxi_jpeg_window &window,
                                  const pxi_jpeg_part *part) {
    auto pinned = (uintptr_t)window.pinned, output = (uintptr_t)part->output;
    if (!output)
        return {pinned - window.first, pinned, pinned + (window.end - window.first)};
    return {output + file_offset(&job, part, {}), output,
            output + (window.direct ? part->capacity : 0)};
}

/* `load` gives the loaded piece, if any of it is to be written. */
template <typename Load>
DEVICE void write_piece(pxi_jpeg_piece piece, pxi_jpeg_place place, destination to,
                        uint8_t *gathered, Load load) {
    uintptr_t at = to.origin + place.offset, base = at / 16 * 16;
    if (!place.size || at >= to.end || at + place.size <= to.first)
        return;
    writer out = {base, (int)(at - base), (int)(max(to.first, at) - base),
                  (int)(min(to.end, at + place.size) - base), gathered};
    if (piece.end == PXI_JPEG_HEADER)
        write_header(out, piece);
    else
        write_body(out, load(), place);
}

DEVICE void report_size(const pxi_jpeg_job &job, const pxi_jpeg_window &window, uint32_t index) {
    if (!window.results)
        return;
    const pxi_jpeg_part *part = &job.parts[index];
    uint64_t size = finish_part(&job, part);
    window.results[window.by_image ? part->image : index] = {
        size, size > part->capacity ? PXK_ERROR_BUFFER_TOO_SMALL : PXK_OK, {}};
}

static __global__ void __launch_bounds__(32 * WRITERS, pxi_resident_blocks(32 * WRITERS, 5))
    write_pieces(const __grid_constant__ pxi_jpeg_job job, pxi_jpeg_window window) {
    __shared__ __align__(16) uint8_t gathered[WRITERS][GATHERED_BYTES];
    pxi_await_previous_kernel();
    for (uint32_t i = blockIdx.x * WRITERS + warp_index(); i < job.piece_count;
         i += gridDim.x * WRITERS) {
        pxi_jpeg_piece piece = job.pieces[i];
        pxi_jpeg_place place = job.places[i];
        const pxi_jpeg_part *part = &job.parts[piece.part];
        if (i + 1 == part->end_piece && !lane_index())
            report_size(job, window, piece.part);
        write_piece(piece, place, destination_of(job, window, part), gathered[warp_index()],
                    [&] { return load_piece(piece, place); });
    }
}

static __global__ void __launch_bounds__(32 * MOST_IN_GROUP, 1)
    place_and_write(const __grid_constant__ pxi_jpeg_job job, pxi_jpeg_window window) {
    __shared__ pxi_jpeg_place places[MOST_IN_GROUP];
    pxi_await_previous_kernel();
    loaded_piece own = place_group(job, places);
    destination to = destination_of(job, window, job.parts);
    __syncthreads();
    if (blockIdx.x + 1 == gridDim.x && threadIdx.x + 1 == blockDim.x)
        report_size(job, window, 0);
    write_piece(own.piece, places[warp_index()], to,
                pxi_dynamic_shared<uint8_t>() + warp_index() * GATHERED_BYTES, [&] { return own; });
}

pxk_status pxi_jpeg_cuda_write(pxi_call *call, const pxi_jpeg_job *job, pxi_jpeg_window window) {
    unsigned blocks = PXI_CEIL_DIV(job->piece_count, WRITERS);
    if (window.throttled)
        blocks = PXI_MIN(blocks, (unsigned)PXI_CEIL_DIV(call->multiprocessors, 2));
    return pxi_launch(call, write_pieces, {blocks, 32 * WRITERS, 0, true}, *job, window);
}

pxk_status pxi_jpeg_cuda_splice(pxi_call *call, const pxi_jpeg_job *job, pxi_jpeg_window window) {
    /* Small groups spread a small image over the GPU, and large ones have less far to look back. */
    unsigned group = PIECES_IN_GROUP, at_once = call->multiprocessors;
    while (group < MOST_IN_GROUP && job->piece_count > group * at_once)
        group *= 2;
    pxi_grid grid = {PXI_CEIL_DIV(job->piece_count, group), 32 * group, 0, true};
    /* With more groups than can run at once, those that wait for a place would hold up the rest. */
    if (job->part_count == 1 && grid.blocks.x <= at_once && !window.throttled) {
        grid.shared_bytes = group * GATHERED_BYTES;
        return pxi_launch(call, place_and_write, grid, *job, window);
    }
    PXI_TRY(pxi_launch(call, place_pieces, grid, *job));
    return pxi_jpeg_cuda_write(call, job, window);
}
