/* The tunes: their tables, their scans, and their own way from pixels to levels. */
#ifndef PXI_JPEG_TUNE_TUNE_H
#define PXI_JPEG_TUNE_TUNE_H

#include <pixkiln/jpeg.h>

#include "jpeg/job.h"

/* What `analyze` and `choose` need besides the job. */
typedef struct pxi_jpeg_tuning {
    pxk_tune tune;
} pxi_jpeg_tuning;

/* The quantisation tables of a file, row by row. Components past the last table share it. */
typedef struct pxi_jpeg_tables {
    int count;
    uint8_t steps[3][64];
} pxi_jpeg_tables;

PXI_BEGIN_C

void pxi_jpeg_tune_tables(pxk_tune tune, int quality, pxi_jpeg_sampling sampling,
                          pxi_jpeg_tables *tables, pxi_jpeg_tuning *tuning);

/* Returns the number of scans. */
int pxi_jpeg_tune_scans(pxk_tune tune, int quality, pxi_jpeg_sampling sampling,
                        pxi_jpeg_scan scans[PXI_JPEG_MAX_SCANS]);

/* Pixels to `raw` and `notes` for every held MCU, whatever the quality. It may read pixels up to
 * one MCU row above and below the held ones. Dummy blocks' values are never used. */
pxk_status pxi_jpeg_analyze_cpu(pxi_call *call, const pxi_jpeg_job *job);
pxk_status pxi_jpeg_analyze_cuda(pxi_call *call, const pxi_jpeg_job *job);

/* `raw` and `notes` to `levels`, which may be the same memory as `raw`. */
pxk_status pxi_jpeg_choose_cpu(pxi_call *call, const pxi_jpeg_job *job);
pxk_status pxi_jpeg_choose_cuda(pxi_call *call, const pxi_jpeg_job *job);

PXI_END_C

#endif
