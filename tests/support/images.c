#include "support/images.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/float16.h"

#if PXI_HAVE_CUDA
#include <cuda_runtime_api.h>
#define CUDA_OK(call) ((call) == cudaSuccess)
#else
#define CUDA_OK(call) false
#endif

enum { POISON = 0xA5 };

static void require(bool condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "test support: %s failed\n", what);
        abort();
    }
}

/* SplitMix64 */
uint32_t rng_next(rng *random) {
    uint64_t z = random->state += 0x9E3779B97F4A7C15U;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
    return (uint32_t)((z ^ z >> 27) * 0x94D049BB133111EBU >> 32);
}

int rng_between(rng *random, int low, int high) {
    return low + (int)(rng_next(random) % (uint32_t)(high - low + 1));
}

float rng_unit(rng *random) { return (float)(rng_next(random) >> 8) * 0x1p-24F; }

void *memory_new(size_t bytes, pxk_memory memory) {
    void *data = NULL;
    if (memory == PXK_MEMORY_HOST)
        data = malloc(bytes);
    else if (memory == PXK_MEMORY_PINNED)
        require(CUDA_OK(cudaHostAlloc(&data, bytes, 0)), "cudaHostAlloc");
    else
        require(CUDA_OK(cudaMalloc(&data, bytes)), "cudaMalloc");
    require(data != NULL, "allocation");
    return data;
}

void memory_free(void *data, pxk_memory memory) {
    if (memory == PXK_MEMORY_HOST)
        free(data);
    else if (memory == PXK_MEMORY_PINNED)
        require(CUDA_OK(cudaFreeHost(data)), "cudaFreeHost");
    else
        require(CUDA_OK(cudaFree(data)), "cudaFree");
}

void memory_copy(void *to, pxk_memory to_memory, const void *from, pxk_memory from_memory,
                 size_t bytes) {
    if (to_memory != PXK_MEMORY_DEVICE && from_memory != PXK_MEMORY_DEVICE)
        memcpy(to, from, bytes);
    else
        require(CUDA_OK(cudaMemcpy(to, from, bytes, cudaMemcpyDefault)) &&
                    CUDA_OK(cudaStreamSynchronize(NULL)),
                "cudaMemcpy");
}

static owned_image allocate_image(const pxk_image *shape, pxk_memory memory, rng *random) {
    owned_image image = {.view = *shape};
    image.view.memory = memory;
    for (int plane = 0; plane < pxi_plane_count(shape->layout); plane++) {
        pxi_extent extent = pxi_plane_extent(shape, plane);
        int64_t unit = pxi_type_size(shape->type), offset = 0, pitch = extent.row_bytes;
        int style = random ? rng_between(random, 0, 7) : 0;
        if (style == 1 || style == 2)
            pitch = PXI_ROUND_UP(pitch, 16 * (int64_t)style);
        if (style >= 3)
            offset = unit * rng_between(random, 0, 15);
        if (style >= 5)
            pitch += unit * rng_between(random, 0, 19);
        int64_t last_row = (extent.rows - 1) * pitch;
        image.sizes[plane] = (size_t)(offset + last_row + extent.row_bytes);
        image.allocations[plane] = memory_new(image.sizes[plane], memory);
        image.view.data[plane] =
            (char *)image.allocations[plane] + offset + (style == 7) * last_row;
        image.view.pitch[plane] = style == 7 ? -pitch : pitch;
    }
    return image;
}

/* A host copy of all the bytes from a plane's lowest row to its highest; *top is row 0 in it. */
static char *fetch_plane(const pxk_image *image, int plane, char **top) {
    pxi_extent extent = pxi_plane_extent(image, plane);
    int64_t last = (extent.rows - 1) * image->pitch[plane], lowest = PXI_MIN(last, 0);
    size_t bytes = (size_t)(llabs(last) + extent.row_bytes);
    char *copy = memory_new(bytes, PXK_MEMORY_HOST);
    memory_copy(copy, PXK_MEMORY_HOST, (char *)image->data[plane] + lowest, image->memory, bytes);
    *top = copy - lowest;
    return copy;
}

static pxk_image completed(const pxk_image *image) {
    pxk_image view;
    require(pxi_check_image(NULL, image, &view) == PXK_OK, "checking an image");
    return view;
}

static owned_image build_image(const pxk_image *image, bool copy, pxk_memory memory, rng *random) {
    owned_image built = allocate_image(image, memory, random);
    for (int plane = 0; plane < pxi_plane_count(image->layout); plane++) {
        pxi_extent extent = pxi_plane_extent(image, plane);
        char *bytes =
            memset(memory_new(built.sizes[plane], PXK_MEMORY_HOST), POISON, built.sizes[plane]);
        if (copy) {
            char *from, *source = fetch_plane(image, plane, &from);
            char *to = bytes + ((char *)built.view.data[plane] - (char *)built.allocations[plane]);
            for (int64_t y = 0; y < extent.rows; y++)
                memcpy(to + y * built.view.pitch[plane], from + y * image->pitch[plane],
                       (size_t)extent.row_bytes);
            free(source);
        }
        memory_copy(built.allocations[plane], memory, bytes, PXK_MEMORY_HOST, built.sizes[plane]);
        free(bytes);
    }
    return built;
}

owned_image image_new(const pxk_image *shape, pxk_memory memory, rng *random) {
    return build_image(shape, false, memory, random);
}

owned_image image_clone(const pxk_image *image, pxk_memory memory, rng *random) {
    pxk_image view = completed(image);
    return build_image(&view, true, memory, random);
}

void image_free(owned_image *image) {
    for (int plane = 0; plane < 3; plane++)
        if (image->allocations[plane])
            memory_free(image->allocations[plane], image->view.memory);
    *image = (owned_image){0};
}

bool image_equal(const pxk_image *a, const pxk_image *b) {
    pxk_image one = completed(a), two = completed(b);
    bool equal = a->layout == b->layout && a->type == b->type && a->width == b->width &&
                 a->height == b->height;
    for (int plane = 0; equal && plane < pxi_plane_count(a->layout); plane++) {
        pxi_extent extent = pxi_plane_extent(a, plane);
        char *top_one, *copy_one = fetch_plane(&one, plane, &top_one);
        char *top_two, *copy_two = fetch_plane(&two, plane, &top_two);
        for (int64_t y = 0; equal && y < extent.rows; y++)
            equal = !memcmp(top_one + y * one.pitch[plane], top_two + y * two.pitch[plane],
                            (size_t)extent.row_bytes);
        free(copy_one);
        free(copy_two);
    }
    return equal;
}

bool image_gaps_untouched(const owned_image *image) {
    bool untouched = true;
    for (int plane = 0; plane < pxi_plane_count(image->view.layout); plane++) {
        pxi_extent extent = pxi_plane_extent(&image->view, plane);
        uint8_t *copy = memory_new(image->sizes[plane], PXK_MEMORY_HOST);
        memory_copy(copy, PXK_MEMORY_HOST, image->allocations[plane], image->view.memory,
                    image->sizes[plane]);
        for (int64_t y = 0; y < extent.rows; y++)
            memset(copy + (pxi_row(&image->view, plane, y) - (uint8_t *)image->allocations[plane]),
                   POISON, (size_t)extent.row_bytes);
        for (size_t i = 0; i < image->sizes[plane]; i++)
            untouched &= copy[i] == POISON;
        free(copy);
    }
    return untouched;
}

static void store_sample(void *row, int64_t i, pxk_type type, float value) {
    switch (type) {
    case PXK_TYPE_U8:
    case PXK_TYPE_I8:
        ((uint8_t *)row)[i] = (uint8_t)((int)(value * 255.99F) ^ (type == PXK_TYPE_I8 ? 0x80 : 0));
        break;
    case PXK_TYPE_U16:
    case PXK_TYPE_I16:
        ((uint16_t *)row)[i] =
            (uint16_t)((int)(value * 65535.9F) ^ (type == PXK_TYPE_I16 ? 0x8000 : 0));
        break;
    case PXK_TYPE_I32:
        ((int32_t *)row)[i] = (int32_t)(value * 65535.9F) - 32768;
        break;
    case PXK_TYPE_F16:
        ((uint16_t *)row)[i] = pxi_half_from_float(value);
        break;
    case PXK_TYPE_BF16:
        ((uint16_t *)row)[i] = (uint16_t)(pxi_bits_from_float(value) >> 16);
        break;
    case PXK_TYPE_F32:
        ((float *)row)[i] = value;
        break;
    default:
        ((double *)row)[i] = value;
    }
}

typedef struct shading {
    float base, across, down, edge, grain;
} shading;

static float sample_value(content kind, const shading *shade, int64_t x, int64_t y, rng *random) {
    if (kind == CONTENT_NOISE)
        return rng_unit(random);
    if (kind == CONTENT_EXTREMES)
        return (float)(rng_next(random) & 1);
    if (kind == CONTENT_FLAT)
        return shade->base;
    float phase = shade->base + shade->across * (float)x + shade->down * (float)y;
    float ramp = fabsf(2 * (phase - (float)(int64_t)phase) - 1);
    bool patch = (x / 23 + (y + x / 3) / 17) % 3 == 0;
    return 0.6F * ramp + (patch ? shade->edge + shade->grain * rng_unit(random) : 0.1F);
}

void image_fill(const pxk_image *image, content kind, rng *random) {
    pxk_image view = completed(image);
    for (int plane = 0; plane < pxi_plane_count(view.layout); plane++) {
        pxi_extent extent = pxi_plane_extent(&view, plane);
        int channels = plane && view.layout == PXK_LAYOUT_NV12 ? 2 : pxi_channel_count(view.layout);
        int64_t width = extent.row_bytes / pxi_type_size(view.type) / channels;
        shading shades[4];
        for (int c = 0; c < 4; c++) {
            shades[c].base = rng_unit(random);
            shades[c].across = 0.01F * rng_unit(random);
            shades[c].down = 0.01F * rng_unit(random);
            shades[c].edge = 0.25F * rng_unit(random);
            shades[c].grain = 0.15F * rng_unit(random);
        }
        for (int64_t y = 0; y < extent.rows; y++)
            for (int64_t x = 0; x < width; x++)
                for (int c = 0; c < channels; c++)
                    store_sample(pxi_row(&view, plane, y), x * channels + c, view.type,
                                 sample_value(kind, &shades[c], x, y, random));
    }
}
