#ifndef PXI_CORE_CONTEXT_H
#define PXI_CORE_CONTEXT_H

#include "core/arena.h"
#include "core/isa.h"
#include "core/pool.h"

struct pxk_context {
    pxk_device device, last_device;
    pxi_isa isa;
    int threads;
    pxi_pool *pool;
    pxi_arena host, gpu;
    struct pxi_cuda *cuda; /* NULL until CUDA has started */
    bool cuda_failed;      /* `auto` does not try twice */
    pxk_stream stream;
    char message[512];
};

#endif
