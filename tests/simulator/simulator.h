/* What the parts of the simulator share. */
#ifndef TESTS_SIMULATOR_SIMULATOR_H
#define TESTS_SIMULATOR_SIMULATOR_H

#include <cuda_runtime_api.h>

#include "core/common.h"

PXI_BEGIN_C

enum { SIM_POISON = 0xCD, SIM_MAX_THREADS = 1024 };

/* The dynamic shared memory that a block may have: the H100's, unless a test lowers it. */
extern unsigned sim_max_shared;

__attribute__((noreturn, format(printf, 1, 2))) void sim_abort(const char *format, ...);

/* Stream work runs at once, or is kept, with a copy of `closure`, while a graph is captured. */
typedef void sim_work(const void *closure);
cudaError_t sim_enqueue(cudaStream_t stream, sim_work *work, const void *closure, size_t bytes);

/* The error for a call that allocates or waits, if a capture forbids that now. */
cudaError_t sim_may_block(void);

/* Runs `thread_body` once for each thread of the grid. */
void sim_run_grid(dim3 blocks, dim3 block, size_t shared_bytes, sim_work *thread_body,
                  const void *closure);

extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;
extern void *sim_dynamic_shared;

int sim_lane(void);
void sim_yield(void);

/* Waits for the block, and returns for how many of its threads `predicate` held. */
int sim_barrier(bool predicate);

typedef enum sim_collective {
    SIM_SYNC,
    SIM_SHUFFLE,
    SIM_BALLOT,
    SIM_MATCH,
    SIM_ADD,
    SIM_MIN,
    SIM_MAX,
    SIM_AND,
    SIM_OR,
    SIM_XOR
} sim_collective;

/* Waits for the lanes in `mask` and combines their values. `source` is the lane a shuffle reads. */
int64_t sim_exchange(sim_collective kind, unsigned mask, int64_t value, int source);

struct cudaArray {
    struct cudaChannelFormatDesc format;
    size_t width, height, pitch;
    unsigned flags;
    char *data;
};

/* The element at `x_bytes`, `y`, or NULL if it is outside and `mode` makes that harmless. */
void *sim_surface_element(cudaSurfaceObject_t surface, size_t bytes, int x_bytes, int y,
                          enum cudaSurfaceBoundaryMode mode);

/* Point sampling of elements as they are stored. */
void sim_fetch_texel(cudaTextureObject_t texture, double x, double y, void *texel, size_t bytes);

PXI_END_C

#endif
