/* The kernel that copies to and from surfaces. */
#ifndef PXI_WARP_COPY_H
#define PXI_WARP_COPY_H

#include "warp/pair.h"

/* A task is a tile of chunks, each of 16 bytes. */
enum { COPY_CHUNK = 16, COPY_TILE_CHUNKS = 32, COPY_TILE_ROWS = 32 };

typedef struct copy_job {
    int64_t first_task;
    pxi_plane from, to;
    int32_t row_bytes, tiles_across;
} copy_job;

PXI_BEGIN_C

pxk_status pxi_copy_launch(pxi_call *call, const copy_job *jobs, uint32_t count, uint32_t tasks);

PXI_END_C

#endif
