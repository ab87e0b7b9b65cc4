/* Planning a resize for the GPU: bands of rows whose floats fit the workspace together. */
#include "warp/resize.h"

/* What each band takes besides its tables and floats: three copies of its job, and alignment. */
#define BAND_OVERHEAD (RESIZE_STAGES * sizeof(resize_job) + 16)
#define SLICE_OVERHEAD ((size_t)(RESIZE_STAGES + 1) * PXI_ALIGNMENT)

typedef struct slice {
    resize_job *bands;
    size_t count, bytes;
} slice;

static size_t table_bytes(const resize_job *job) {
    return PXI_ROUND_UP(
        resize_table_bytes(&job->axes[ACROSS]) + resize_table_bytes(&job->axes[DOWN]), 16);
}

static size_t row_bytes(const resize_job *job) {
    return sizeof(float) * (size_t)job->pair.from.width * (size_t)job->pair.format.channels;
}

static size_t band_bytes(const resize_job *band) {
    return table_bytes(band) + PXI_ROUND_UP(row_bytes(band) * (size_t)band->rows, 16);
}

static int64_t count_tasks(const resize_job *band, resize_stage stage) {
    if (stage == RESIZE_TABLES)
        return PXI_CEIL_DIV(band->axes[ACROSS].axis.period + band->axes[DOWN].axis.period,
                            RESIZE_THREADS);
    int64_t width = stage == RESIZE_COLUMNS ? band->pair.from.width : band->pair.to.width;
    return PXI_CEIL_DIV(width, RESIZE_TILE_WIDTH) * PXI_CEIL_DIV(band->rows, RESIZE_TILE_HEIGHT);
}

static pxk_status run_stage(pxi_call *call, const slice *work, resize_stage stage) {
    int64_t tasks = 0;
    for (size_t i = 0; i < work->count; i++) {
        work->bands[i].first_task = tasks;
        tasks += count_tasks(&work->bands[i], stage);
    }
    const resize_job *sent;
    PXI_TRY(pxi_send_jobs(call, work->bands, work->count * sizeof *sent, tasks, &sent));
    return pxi_resize_launch(call, stage, sent, (uint32_t)work->count, (uint32_t)tasks);
}

static pxk_status flush(pxi_call *call, slice *work) {
    pxi_mark mark = pxi_get_mark(call);
    char *memory;
    PXI_TRY(pxi_alloc(call, work->bytes, &memory));
    for (size_t i = 0; i < work->count; i++) {
        resize_job *band = &work->bands[i];
        resize_place_tables(band->axes, memory);
        band->filtered = (float *)(memory + table_bytes(band));
        memory += band_bytes(band);
    }
    for (resize_stage stage = RESIZE_TABLES; stage < RESIZE_STAGES; stage++)
        PXI_TRY(run_stage(call, work, stage));
    pxi_release(call, mark);
    work->count = work->bytes = 0;
    return PXK_OK;
}

/* How many of a job's rows the slice still has room for. */
static size_t rows_that_fit(const slice *work, const resize_job *job, size_t room) {
    size_t taken =
        SLICE_OVERHEAD + work->bytes + (work->count + 1) * BAND_OVERHEAD + table_bytes(job);
    return (room - PXI_MIN(taken, room)) / row_bytes(job);
}

pxk_status pxi_resize_gpu(pxi_call *call, const resize_job *jobs, size_t count) {
    slice work = {0};
    if (!count)
        return PXK_OK;
    PXI_TRY(pxi_alloc_host(call, count * sizeof *jobs, &work.bands));
    size_t room = pxi_room(call);
    for (size_t i = 0; i < count; i++)
        for (resize_job band = jobs[i]; band.top < band.pair.to.height; band.top += band.rows) {
            size_t left = (size_t)(band.pair.to.height - band.top);
            if (work.count && (band.top || rows_that_fit(&work, &band, room) < left))
                PXI_TRY(flush(call, &work));
            /* With no room for even one row, take as much again as the tables. */
            size_t rows = rows_that_fit(&work, &band, room);
            rows = rows ? rows : 1 + PXI_MAX(table_bytes(&band), 16 * PXI_MIB) / row_bytes(&band);
            band.rows = (int32_t)PXI_MIN(rows, left);
            work.bands[work.count++] = band;
            work.bytes += band_bytes(&band);
        }
    return flush(call, &work);
}
