/* The GPU back end, and how its files reach pageable memory: the kernel writes a window of them to
 * one pinned buffer while the threads empty the other. */
#include <inttypes.h>

#include "core/runtime.h"
#include "core/stage.h"
#include "jpeg/cuda/kernels.h"
#include "jpeg/tune/tune.h"

/* A relay buffer holds a window, and after it a result for each part. */
#define WINDOW_BYTES (PXI_RELAY_BYTES / 2)
_Static_assert(WINDOW_BYTES + PXI_MAX_SLICE * sizeof(pxk_result) <= PXI_RELAY_BYTES, "results fit");

#define SHARE_BYTES (PXI_MIB / 4)

/* A part's bytes: where they end among the slice's, and where they go, if anywhere. */
typedef struct destination {
    uint64_t end;
    char *start;
} destination;

typedef struct unloading {
    const destination *parts;
    uint32_t count;
    pxi_jpeg_window window;
} unloading;

static void unload_share(void *argument, size_t index, int worker) {
    (void)worker;
    const unloading *load = argument;
    uint64_t first = load->window.first + index * SHARE_BYTES;
    uint64_t end = PXI_MIN(first + SHARE_BYTES, load->window.end), start = 0;
    for (uint32_t i = 0; i < load->count && start < end; start = load->parts[i++].end) {
        uint64_t from = PXI_MAX(first, start), to = PXI_MIN(end, load->parts[i].end);
        if (from < to && load->parts[i].start)
            memcpy(load->parts[i].start + (from - start),
                   load->window.relay + (from - load->window.first), to - from);
    }
}

/* Takes the files' new sizes, and makes room. `total` is where the last pageable part ends. */
static pxk_status find_destinations(pxi_call *call, const pxi_jpeg_delivery *to, uint32_t count,
                                    const pxk_result *results, destination *parts,
                                    uint64_t *total) {
    uint64_t end = 0;
    for (uint32_t i = 0; i < count; i++) {
        pxk_buffer *file = &to->files[to->parts[i].image];
        uint64_t before = file->size;
        file->size = results[i].size;
        parts[i] = (destination){end += file->size - before, NULL};
        if (to->dry || to->parts[i].output)
            continue;
        pxk_status status = pxi_buffer_grow(file, file->size);
        if (status == PXK_ERROR_MEMORY)
            return pxi_fail(call->context, status, "out of memory for a file of %" PRIu64 " bytes",
                            file->size);
        if (status == PXK_OK && file->data)
            parts[i].start = (char *)file->data + before, *total = end;
    }
    return PXK_OK;
}

static pxk_status splice(pxi_call *call, const pxi_jpeg_job *job, const pxi_jpeg_delivery *to) {
    PXI_TRY(pxi_jpeg_cuda_place(call, job));
    if (call->async)
        return pxi_jpeg_cuda_write(
            call, job, (pxi_jpeg_window){.direct = true, .by_image = true, .results = to->results});

    /* An upload that still reads a relay buffer is earlier in the stream, but waiting for it here
     * costs little: the kernels above are queued already. */
    char *relay, *spare;
    destination *parts;
    PXI_TRY(pxi_cuda_relay(call, 0, &relay));
    pxk_result *results = (pxk_result *)(relay + WINDOW_BYTES);
    pxi_jpeg_window next = {(uint8_t *)relay, 0,     to->dry ? 0 : WINDOW_BYTES,
                            !to->dry,         false, results};
    PXI_TRY(pxi_jpeg_cuda_write(call, job, next));
    PXI_TRY(pxi_alloc_host(call, job->part_count * sizeof *parts, &parts));
    PXI_TRY(pxi_cuda_wait(call));
    uint64_t total = 0;
    PXI_TRY(find_destinations(call, to, job->part_count, results, parts, &total));
    for (int turn = 1; next.first < total; turn ^= 1) {
        unloading load = {parts, job->part_count, next};
        load.window.end = PXI_MIN(next.end, total);
        next = (pxi_jpeg_window){.first = next.end, .end = next.end + WINDOW_BYTES};
        if (next.first < total) {
            PXI_TRY(pxi_cuda_relay(call, turn, &spare));
            next.relay = (uint8_t *)spare;
            PXI_TRY(pxi_jpeg_cuda_write(call, job, next));
        }
        size_t shares = PXI_CEIL_DIV(load.window.end - load.window.first, SHARE_BYTES);
        if (shares > 2)
            pxi_parallel_for(call->context, shares, unload_share, &load);
        else
            for (size_t i = 0; i < shares; i++)
                unload_share(&load, i, 0);
        if (next.first < total)
            PXI_TRY(pxi_cuda_wait(call));
    }
    return PXK_OK;
}

static pxk_status clear(pxi_call *call, void *memory, size_t bytes) {
    PXI_CUDA_TRY(call->context, cudaMemsetAsync(memory, 0, bytes, call->stream));
    return PXK_OK;
}

const pxi_jpeg_backend pxi_jpeg_cuda = {.baseline_tile = BASELINE_TILE,
                                        .progressive_tile = PROGRESSIVE_TILE,
                                        .convert = pxi_jpeg_cuda_convert,
                                        .analyze = pxi_jpeg_analyze_cuda,
                                        .choose = pxi_jpeg_choose_cuda,
                                        .survey = pxi_jpeg_cuda_survey,
                                        .code_scans = pxi_jpeg_cuda_code_scans,
                                        .build_codings = pxi_jpeg_cuda_build_codings,
                                        .splice = splice,
                                        .clear = clear};
