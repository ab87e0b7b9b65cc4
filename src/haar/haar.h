/* What the entry points in haar.c ask of passes.c. */
#ifndef PXI_HAAR_HAAR_H
#define PXI_HAAR_HAAR_H

#include <pixkiln/haar.h>

#include "haar/plan.h"

typedef struct haar_job {
    pxk_haar_options options;
    int dimensions;
    bool inverse;
} haar_job;

int pxi_haar_levels(const haar_job *job, const pxk_image *samples);

/* A pxi_slice_function of a haar_job. */
pxk_status pxi_haar_run_slice(pxi_call *call, const pxk_image *inputs, const pxk_image *outputs,
                              size_t first, size_t count, void *job);

#endif
