/* What warping, resizing and copying share: pairs of an input and an output, checked and brought to
 * the back end, and the planes of them that the kernels see. */
#ifndef PXI_WARP_PAIR_H
#define PXI_WARP_PAIR_H

#include <pixkiln/warp.h>
#include <string.h>

#include "core/stage.h"

typedef struct pixel_format {
    int32_t sample_bytes; /* 1, 2 or 4: U8, U16 or F32 */
    int32_t channels;
} pixel_format;

PXI_INLINE int pixel_bytes(pixel_format format) { return format.sample_bytes * format.channels; }

/* `each(sample_bytes, channels)` for every format, in the order of format_index(). */
#define FOR_EACH_FORMAT(each) EACH_LAYOUT(each, 1) EACH_LAYOUT(each, 2) EACH_LAYOUT(each, 4)
#define EACH_LAYOUT(each, bytes) each(bytes, 1) each(bytes, 2) each(bytes, 3) each(bytes, 4)

PXI_INLINE int format_index(pixel_format format) {
    return format.sample_bytes / 2 * 4 + format.channels - 1;
}

typedef struct pxi_plane {
    uint8_t *data; /* NULL for a CUDA array */
    int64_t pitch;
    uint64_t object; /* the array's surface or texture object */
    int32_t width, height;
} pxi_plane;

typedef struct pxi_pair {
    pxi_plane from, to;
    pixel_format format;
    int32_t fill[4]; /* a pixel's bytes */
    pxk_border border;
    int32_t weigh_by_alpha;
} pxi_pair;

/* The options that warping, rotating and resizing have in common, with no default left open. */
typedef struct pxi_sampling {
    pxk_filter filter;
    pxk_border border;
    pxk_alpha alpha;
    const float *fill;
    bool texture_filter;
} pxi_sampling;

/* A batch as the caller gave it. Without `sampling` it is to be copied. */
typedef struct pxi_batch {
    const pxk_image *inputs, *outputs;
    size_t count;
    const pxi_sampling *sampling;
    pxi_work work;
} pxi_batch;

PXI_INLINE pxi_batch pxi_batch_of(const pxk_image *inputs, size_t count, const pxk_image *outputs,
                                  bool async) {
    pxi_batch batch;
    memset(&batch, 0, sizeof batch);
    batch.inputs = inputs;
    batch.outputs = outputs;
    batch.count = count;
    batch.work.async = async;
    return batch;
}

/* The last of `count` jobs, `stride` bytes apart, whose first task is at most `task`. Jobs begin
 * with that number, an int64_t. */
PXI_INLINE const void *pxi_find_job(const void *jobs, size_t stride, uint32_t count, int64_t task) {
    const char *job = (const char *)jobs;
    while (count > 1) {
        const char *middle = job + count / 2 * stride;
        bool later = *(const int64_t *)middle <= task;
        job = later ? middle : job;
        count = later ? count - count / 2 : count / 2;
    }
    return job;
}

PXI_BEGIN_C

/* Checks the images and the sampling, and adds the images' memory to batch->work. */
pxk_status pxi_check_batch(pxk_context *context, pxi_batch *batch);

/* The batch's inputs and then its outputs, completed by pxi_check_image(), in host workspace. */
pxk_status pxi_complete_batch(pxi_call *call, const pxi_batch *batch, pxk_image **images);

/* The whole call for a checked batch. `function` gets CUDA arrays only if kernels can reach them.
 */
pxk_status pxi_run_batch(pxk_context *context, const pxi_batch *batch, pxi_slice_function function,
                         void *job);

/* One plane of a local image; a CUDA array is opened as a surface. */
pxk_status pxi_open_plane(pxi_call *call, const pxk_image *image, int plane, pxi_plane *opened);

pxk_status pxi_open_pair(pxi_call *call, const pxk_image *input, const pxk_image *output, int plane,
                         const pxi_sampling *sampling, pxi_pair *pair);

/* The rest exists only in builds with CUDA. */

/* Opens the input of a warp by the texture unit. */
pxk_status pxi_open_texture(pxi_call *call, const pxk_image *image, const pxi_sampling *sampling,
                            pxi_plane *opened);

/* Puts a table of jobs in device workspace, for a grid with a block for each of their tasks. */
pxk_status pxi_send_jobs(pxi_call *call, const void *jobs, size_t bytes, int64_t tasks, void *sent);

PXI_END_C

#endif
