/* Device and pinned memory are heap blocks of the exact size, so that ASan sees any overrun. */
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "simulator/simulator.h"

/* Only the start of a large block is poisoned, which spares the pages that no test touches. */
#define MOST_POISONED (32 * PXI_MIB)
#define LARGEST_BLOCK (8192 * PXI_MIB)

typedef struct block {
    uintptr_t begin, end;
    enum cudaMemoryType type;
} block;

static void *blocks; /* a tsearch tree */
static pthread_mutex_t blocks_lock = PTHREAD_MUTEX_INITIALIZER;

static int compare_blocks(const void *one, const void *other) {
    const block *a = one, *b = other;
    return a->end <= b->begin ? -1 : a->begin >= b->end;
}

static block *find_block(const void *pointer) {
    block key = {.begin = (uintptr_t)pointer, .end = (uintptr_t)pointer + 1};
    pthread_mutex_lock(&blocks_lock);
    block **found = tfind(&key, &blocks, compare_blocks), *result = found ? *found : NULL;
    pthread_mutex_unlock(&blocks_lock);
    return result;
}

static cudaError_t add_block(void *pointer, size_t bytes, enum cudaMemoryType type) {
    block *added = malloc(sizeof *added);
    *added = (block){(uintptr_t)pointer, (uintptr_t)pointer + bytes, type};
    pthread_mutex_lock(&blocks_lock);
    tsearch(added, &blocks, compare_blocks);
    pthread_mutex_unlock(&blocks_lock);
    return cudaSuccess;
}

static cudaError_t remove_block(void *pointer, bool pinned) {
    block *found = find_block(pointer);
    if (!found || found->begin != (uintptr_t)pointer ||
        pinned != (found->type == cudaMemoryTypeHost))
        return cudaErrorInvalidValue;
    pthread_mutex_lock(&blocks_lock);
    tdelete(found, &blocks, compare_blocks);
    pthread_mutex_unlock(&blocks_lock);
    free(found);
    return cudaSuccess;
}

static cudaError_t allocate(void **pointer, size_t bytes, enum cudaMemoryType type) {
    *pointer = NULL;
    if (sim_may_block() || !bytes)
        return sim_may_block();
    if (bytes > LARGEST_BLOCK || posix_memalign(pointer, 512, bytes))
        return cudaErrorMemoryAllocation;
    memset(*pointer, SIM_POISON, PXI_MIN(bytes, MOST_POISONED));
    return add_block(*pointer, bytes, type);
}

static cudaError_t release(void *pointer, bool pinned) {
    if (sim_may_block() || !pointer)
        return sim_may_block();
    cudaError_t error = remove_block(pointer, pinned);
    if (!error)
        free(pointer);
    return error;
}

cudaError_t cudaMalloc(void **pointer, size_t bytes) {
    return allocate(pointer, bytes, cudaMemoryTypeDevice);
}

cudaError_t cudaMallocManaged(void **pointer, size_t bytes, unsigned flags) {
    return allocate(pointer, bytes, cudaMemoryTypeManaged);
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
    *pitch = PXI_ROUND_UP(width, 512);
    return cudaMalloc(pointer, *pitch * height);
}

cudaError_t cudaHostAlloc(void **pointer, size_t bytes, unsigned flags) {
    return allocate(pointer, bytes, cudaMemoryTypeHost);
}

cudaError_t cudaHostRegister(void *pointer, size_t bytes, unsigned flags) {
    return add_block(pointer, bytes, cudaMemoryTypeHost);
}

cudaError_t cudaMallocHost(void **pointer, size_t bytes) {
    return cudaHostAlloc(pointer, bytes, 0);
}
cudaError_t cudaHostUnregister(void *pointer) { return remove_block(pointer, true); }
cudaError_t cudaFree(void *pointer) { return release(pointer, false); }
cudaError_t cudaFreeHost(void *pointer) { return release(pointer, true); }

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *where, const void *pointer) {
    const block *found = find_block(pointer);
    *where = (struct cudaPointerAttributes){.type = cudaMemoryTypeUnregistered};
    if (found) {
        where->type = found->type;
        where->devicePointer = (void *)pointer;
        where->hostPointer = found->type == cudaMemoryTypeDevice ? NULL : (void *)pointer;
    }
    return cudaSuccess;
}

/* A copy, or without `from` a fill. */
typedef struct transfer {
    char *to;
    const char *from;
    size_t to_pitch, from_pitch, row_bytes, rows;
    int value;
} transfer;

static void run_transfer(const void *closure) {
    const transfer *job = closure;
    for (size_t y = 0; y < job->rows; y++)
        if (job->from)
            memmove(job->to + y * job->to_pitch, job->from + y * job->from_pitch, job->row_bytes);
        else
            memset(job->to + y * job->to_pitch, job->value, job->row_bytes);
}

static bool overruns(const void *pointer, size_t pitch, const transfer *job) {
    const block *found = find_block(pointer);
    uintptr_t end = (uintptr_t)pointer + (job->rows - 1) * pitch + job->row_bytes;
    return pitch < job->row_bytes || (found && end > found->end);
}

static cudaError_t queue_transfer(cudaStream_t stream, transfer job) {
    if (!job.rows || !job.row_bytes)
        return cudaSuccess;
    if (overruns(job.to, job.to_pitch, &job) ||
        (job.from ? overruns(job.from, job.from_pitch, &job) : !find_block(job.to)))
        return cudaErrorInvalidValue;
    return sim_enqueue(stream, run_transfer, &job, sizeof job);
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t row_bytes, size_t rows, enum cudaMemcpyKind kind,
                              cudaStream_t stream) {
    return queue_transfer(stream, (transfer){to, from, to_pitch, from_pitch, row_bytes, rows, 0});
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t row_bytes, size_t rows, enum cudaMemcpyKind kind) {
    return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, row_bytes, rows, kind, NULL);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    return cudaMemcpyAsync(to, from, bytes, kind, NULL);
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t row_bytes, size_t rows,
                              cudaStream_t stream) {
    return queue_transfer(stream, (transfer){to, NULL, pitch, 0, row_bytes, rows, value});
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes, cudaStream_t stream) {
    return cudaMemset2DAsync(to, bytes, value, bytes, 1, stream);
}

cudaError_t cudaMemset(void *to, int value, size_t bytes) {
    return cudaMemsetAsync(to, value, bytes, NULL);
}
