/* Copies within host memory. Threads share them, as one core cannot keep memory busy. */
#include <string.h>

#include "core/image.h"
#include "core/stage.h"

/* Fewer bytes than this take longer to change caches than the threads save. */
enum { LEAST_SHARED = 1 << 20, LEAST_SHARE = 128 << 10 };

typedef struct copy_job {
    const pxk_image *from, *to;
    size_t count;
    int64_t share; /* in bytes of all the planes, laid end to end with no gaps */
} copy_job;

/* Copies the bytes of a plane from `first` to `end`, which may reach past it on either side. */
static void copy_range(const pxk_image *from, const pxk_image *to, int plane, pxi_extent extent,
                       int64_t first, int64_t end) {
    end = PXI_MIN(end, extent.row_bytes * extent.rows);
    for (int64_t at = PXI_MAX(first, 0); at < end;) {
        int64_t y = at / extent.row_bytes, x = at % extent.row_bytes;
        int64_t bytes = PXI_MIN(extent.row_bytes - x, end - at);
        memcpy((char *)pxi_row(to, plane, y) + x, (char *)pxi_row(from, plane, y) + x,
               (size_t)bytes);
        at += bytes;
    }
}

static void copy_share(void *argument, size_t index, int worker) {
    (void)worker;
    const copy_job *job = argument;
    int64_t first = (int64_t)index * job->share;
    for (size_t i = 0; i < job->count && first > -job->share; i++)
        for (int plane = 0; plane < pxi_plane_count(job->from[i].layout); plane++) {
            pxi_extent extent = pxi_plane_extent(&job->from[i], plane);
            copy_range(&job->from[i], &job->to[i], plane, extent, first, first + job->share);
            first -= extent.row_bytes * extent.rows;
        }
}

void pxi_copy_on_host(pxk_context *context, const pxk_image *from, size_t count,
                      const pxk_image *to) {
    int64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += pxi_image_bytes(&from[i]);
    int64_t most = 4 * (int64_t)context->threads;
    int64_t shares = bytes < LEAST_SHARED ? 1 : PXI_MIN(bytes / LEAST_SHARE, most);
    copy_job job = {from, to, count, PXI_CEIL_DIV(bytes, shares)};
    pxi_parallel_for(context, (size_t)shares, copy_share, &job);
}
