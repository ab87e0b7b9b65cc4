/* Planning a resize for the GPU: the size of each job's tiles, and the two launches. */
#include "warp/resize.h"

/* Shrinking a lot, smaller tiles keep the multiprocessors busy. */
enum { MAX_TAPS_PER_TILE = 512 * RESIZE_THREADS };

/* A strip begins up to three columns early, at a multiple of four. */
static int64_t count_columns(const resize_job *job) {
    const pxi_axis *across = &job->axes[ACROSS].axis;
    return PXI_CEIL_DIV((int64_t)(job->tile_width - 1) * across->source, across->target) +
           across->taps + 3;
}

static bool is_too_large(const resize_job *job) {
    int64_t columns = count_columns(job);
    return columns > resize_strip_width(job->tile_height, job->pair.format.channels) ||
           columns * job->tile_height * job->axes[DOWN].axis.taps > MAX_TAPS_PER_TILE;
}

/* Neighbouring tiles filter some columns twice, so the width is given up last. */
static void choose_tile(resize_job *job) {
    job->tile_width = RESIZE_TILE_WIDTH;
    job->tile_height = RESIZE_TILE_HEIGHT;
    while (is_too_large(job)) {
        bool can_narrow =
            job->tile_width > 1 && count_columns(job) > 2 * job->axes[ACROSS].axis.taps + 64;
        if (job->tile_height > (can_narrow && job->tile_width > 16 ? 8 : 1))
            job->tile_height /= 2;
        else if (can_narrow)
            job->tile_width /= 2;
        else
            break;
    }
}

static int64_t count_tasks(const resize_job *jobs, size_t i, resize_stage stage) {
    const resize_job *job = &jobs[i];
    if (stage == RESIZE_PIXELS)
        return (int64_t)PXI_CEIL_DIV(job->pair.to.width, job->tile_width) *
               PXI_CEIL_DIV(job->pair.to.height, job->tile_height);
    return resize_shares_tables(jobs, i) ? 0
                                         : PXI_CEIL_DIV(resize_entry_count(job), RESIZE_THREADS);
}

static pxk_status run_stage(pxi_call *call, resize_job *jobs, size_t count, resize_stage stage) {
    pxi_mark mark = pxi_get_mark(call);
    int64_t tasks = 0;
    size_t busy = 0;
    for (size_t i = 0; i < count; i++) {
        jobs[i].first_task = tasks;
        tasks += count_tasks(jobs, i, stage);
        busy = tasks > jobs[i].first_task ? i + 1 : busy;
    }
    const resize_job *sent;
    PXI_TRY(pxi_send_jobs(call, jobs, busy * sizeof *jobs, tasks, &sent));
    PXI_TRY(pxi_resize_launch(call, stage, sent, (uint32_t)busy, (uint32_t)tasks));
    pxi_release(call, mark);
    return PXK_OK;
}

pxk_status pxi_resize_gpu(pxi_call *call, resize_job *jobs, size_t count) {
    for (size_t i = 0; i < count; i++)
        choose_tile(&jobs[i]);
    PXI_TRY(run_stage(call, jobs, count, RESIZE_TABLES));
    return run_stage(call, jobs, count, RESIZE_PIXELS);
}
