/* Two-dimensional CUDA arrays, and surface and texture objects. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "simulator/simulator.h"

/* What the handle of a surface or texture object points to. */
typedef struct view {
    struct cudaResourceDesc resource;
    struct cudaTextureDesc sampling;
    struct cudaArray elements;
} view;

static view *view_of(unsigned long long handle) { return (view *)(uintptr_t)handle; }

static size_t element_bytes(const struct cudaChannelFormatDesc *format) {
    return (size_t)(format->x + format->y + format->z + format->w) / 8;
}

struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                   enum cudaChannelFormatKind kind) {
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

cudaError_t cudaMallocArray(cudaArray_t *array, const struct cudaChannelFormatDesc *format,
                            size_t width, size_t height, unsigned flags) {
    if (!width || width > 131072 || height > 65536 || (format->z && !format->w))
        return cudaErrorInvalidValue;
    struct cudaArray made = {*format, width, height, width * element_bytes(format), flags, NULL};
    cudaError_t error = cudaMalloc((void **)&made.data, made.pitch * PXI_MAX(height, 1));
    if (!error)
        *array = memcpy(malloc(sizeof made), &made, sizeof made);
    return error;
}

cudaError_t cudaFreeArray(cudaArray_t array) {
    cudaError_t error = cudaFree(array ? array->data : NULL);
    free(array);
    return error;
}

cudaError_t cudaArrayGetInfo(struct cudaChannelFormatDesc *format, struct cudaExtent *extent,
                             unsigned *flags, cudaArray_t array) {
    if (format)
        *format = array->format;
    if (extent)
        *extent = (struct cudaExtent){array->width, array->height, 0};
    if (flags)
        *flags = array->flags;
    return cudaSuccess;
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void *from,
                                     size_t pitch, size_t row_bytes, size_t rows,
                                     enum cudaMemcpyKind kind, cudaStream_t stream) {
    return cudaMemcpy2DAsync(to->data + y * to->pitch + x, to->pitch, from, pitch, row_bytes, rows,
                             kind, stream);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void *to, size_t pitch, cudaArray_const_t from, size_t x,
                                       size_t y, size_t row_bytes, size_t rows,
                                       enum cudaMemcpyKind kind, cudaStream_t stream) {
    return cudaMemcpy2DAsync(to, pitch, from->data + y * from->pitch + x, from->pitch, row_bytes,
                             rows, kind, stream);
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch,
                                size_t row_bytes, size_t rows, enum cudaMemcpyKind kind) {
    return cudaMemcpy2DToArrayAsync(to, x, y, from, pitch, row_bytes, rows, kind, NULL);
}

cudaError_t cudaMemcpy2DFromArray(void *to, size_t pitch, cudaArray_const_t from, size_t x,
                                  size_t y, size_t row_bytes, size_t rows,
                                  enum cudaMemcpyKind kind) {
    return cudaMemcpy2DFromArrayAsync(to, pitch, from, x, y, row_bytes, rows, kind, NULL);
}

cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *copy, cudaStream_t stream) {
    cudaArray_t from = copy->srcArray;
    if (!from || !copy->dstArray || copy->extent.depth != 1)
        sim_abort("cudaMemcpy3DAsync is simulated only between 2D arrays");
    size_t unit = element_bytes(&from->format);
    return cudaMemcpy2DToArrayAsync(
        copy->dstArray, copy->dstPos.x * unit, copy->dstPos.y,
        from->data + copy->srcPos.y * from->pitch + copy->srcPos.x * unit, from->pitch,
        copy->extent.width * unit, copy->extent.height, copy->kind, stream);
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *texture,
                                    const struct cudaResourceDesc *resource,
                                    const struct cudaTextureDesc *sampling,
                                    const struct cudaResourceViewDesc *reinterpretation) {
    cudaError_t error = sim_may_block();
    if (error)
        return error;
    view made = {.resource = *resource, .sampling = *sampling};
    const __typeof__(resource->res.pitch2D) *rows = &resource->res.pitch2D;
    if (resource->resType == cudaResourceTypeArray)
        made.elements = *resource->res.array.array;
    else if (resource->resType != cudaResourceTypePitch2D)
        sim_abort("only arrays and pitched memory are simulated as textures");
    else if ((uintptr_t)rows->devPtr % 512 || rows->pitchInBytes % 32)
        return cudaErrorInvalidValue;
    else
        made.elements = (struct cudaArray){rows->desc,         rows->width, rows->height,
                                           rows->pitchInBytes, 0,           rows->devPtr};
    *texture = (uintptr_t)memcpy(malloc(sizeof made), &made, sizeof made);
    return cudaSuccess;
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *surface,
                                    const struct cudaResourceDesc *resource) {
    if (resource->resType != cudaResourceTypeArray)
        return cudaErrorInvalidValue;
    return cudaCreateTextureObject(surface, resource, &(struct cudaTextureDesc){0}, NULL);
}

cudaError_t cudaGetSurfaceObjectResourceDesc(struct cudaResourceDesc *resource,
                                             cudaSurfaceObject_t surface) {
    if (surface)
        *resource = view_of(surface)->resource;
    return surface ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
    free(view_of(texture));
    return cudaSuccess;
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) {
    return cudaDestroyTextureObject(surface);
}

void *sim_surface_element(cudaSurfaceObject_t surface, size_t bytes, int x_bytes, int y,
                          enum cudaSurfaceBoundaryMode mode) {
    const struct cudaArray *array = &view_of(surface)->elements;
    int x_inside = PXI_MAX(0, PXI_MIN(x_bytes, (int)(array->pitch - bytes)));
    int y_inside = PXI_MAX(0, PXI_MIN(y, (int)array->height - 1));
    bool outside = x_inside != x_bytes || y_inside != y;
    if (x_bytes % (int)bytes || (outside && mode == cudaBoundaryModeTrap))
        sim_abort("%zu bytes of a surface at byte %d of row %d are misaligned or outside", bytes,
                  x_bytes, y);
    if (outside && mode == cudaBoundaryModeZero)
        return NULL;
    return array->data + (size_t)y_inside * array->pitch + x_inside;
}

void sim_fetch_texel(cudaTextureObject_t texture, double x, double y, void *texel, size_t bytes) {
    const struct cudaTextureDesc *sampling = &view_of(texture)->sampling;
    const struct cudaArray *array = &view_of(texture)->elements;
    if (sampling->filterMode != cudaFilterModePoint || sampling->normalizedCoords ||
        sampling->readMode != cudaReadModeElementType || bytes != element_bytes(&array->format))
        sim_abort("only point sampling of whole elements at pixel coordinates is simulated");
    double column = fmax(0, fmin(floor(x), (double)array->width - 1));
    double row = fmax(0, fmin(floor(y), (double)array->height - 1));
    if ((column != floor(x) && sampling->addressMode[0] == cudaAddressModeBorder) ||
        (row != floor(y) && sampling->addressMode[1] == cudaAddressModeBorder))
        memset(texel, 0, bytes);
    else
        memcpy(texel, array->data + (size_t)row * array->pitch + (size_t)column * bytes, bytes);
}
