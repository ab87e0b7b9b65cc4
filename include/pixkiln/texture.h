/* Images to finished DDS and KTX2 textures, with mips, and back. blocks.h has the formats and the
 * layouts and types that images may have.
 *
 *     pxk_texture_options options = PXK_TEXTURE_OPTIONS(.role = PXK_ROLE_NORMAL);
 *     pxk_buffer dds = {0};
 *     pxk_texture_encode(context, &image, &options, &dds);
 *
 * A texture is made of one image, or of `layers` images, or six times as many with `cube`: layer by
 * layer, in the order +X, -X, +Y, -Y, +Z, -Z. They have the same size. */
#ifndef PIXKILN_TEXTURE_H
#define PIXKILN_TEXTURE_H

#include "blocks.h"
#include "filter.h"

#define PXK_TEXTURE_MAX_SIDE 65536
#define PXK_TEXTURE_MAX_LEVELS 17
#define PXK_TEXTURE_MAX_LAYERS 2048

/* What the pixels mean. It decides how mips are made; level 0's visible texels stay as they are. */
typedef enum pxk_role {
    PXK_ROLE_AUTO = 0,   /* data for BC4 and BC5; hdr for BC6H and for float images; else color */
    PXK_ROLE_COLOR = 1,  /* sRGB and opacity: filtered in linear light, weighted by alpha */
    PXK_ROLE_NORMAL = 2, /* vectors, renormalised; an RG image's Z is worked out */
    PXK_ROLE_DATA = 3,   /* independent channels */
    PXK_ROLE_HDR = 4     /* linear light */
} pxk_role;

typedef enum pxk_container { PXK_CONTAINER_DDS = 0, PXK_CONTAINER_KTX2 = 1 } pxk_container;

/* Whether the header says sRGB, if it can: BC4-BC6H and the legacy DDS header cannot. */
typedef enum pxk_srgb {
    PXK_SRGB_AUTO = 0, /* for the color role */
    PXK_SRGB_YES = 1,
    PXK_SRGB_NO = 2
} pxk_srgb;

typedef struct pxk_texture_options {
    uint32_t size;
    pxk_block_format format; /* default BC7; BC5 for the normal role and BC6H for hdr */
    pxk_effort effort;
    pxk_role role;
    pxk_container container;
    pxk_srgb srgb;
    int32_t levels;      /* at most this many, so 1 means no mips; default: down to 1×1 */
    int32_t layers;      /* makes an array, even of 1; default: no array */
    pxk_filter filter;   /* any but nearest; default Kaiser, and box for hdr, where Kaiser rings */
    pxk_border border;   /* clamp (the default), wrap or mirror */
    pxk_border border_y; /* above and below; default: as `border` */
    /* Keeps in every mip the share of texels whose alpha is at least this, and is where BC1A cuts.
     * At most 1; default: mips' alpha is only filtered, and BC1A cuts at 0.5. */
    float alpha_test;
    float weights[4];   /* as in pxk_blocks_options */
    int32_t zstd_level; /* KTX2: 1-22; default: not compressed further */
    bool cube;
    bool no_bleed;    /* color: fully transparent texels do not take their neighbours' colour */
    bool premultiply; /* color: colour times alpha; in linear light if sRGB, or PXK_SRGB_YES */
    bool flip_y;      /* the bottom row comes first; not for cube maps */
    bool flip_green;  /* between OpenGL's and Direct3D's normal maps */
    bool dx10;        /* DDS: the newer header, which arrays, BC6H and BC7 always get */
    uint8_t reserved[6];
} pxk_texture_options;
#define PXK_TEXTURE_OPTIONS(...) PXK_OPTIONS(pxk_texture_options, __VA_ARGS__)

/* Level n is max(width >> n, 1) by max(height >> n, 1). Unless the file has zstd, the blocks of its
 * image i, counting faces and then layers, are at offset + i × stride. */
typedef struct pxk_texture_level {
    uint64_t offset, stride;
    uint64_t size; /* bytes of one image */
} pxk_texture_level;

typedef struct pxk_texture_info {
    uint32_t size;
    pxk_container container;
    pxk_block_format format; /* 0 for uncompressed pixels, which are read but never written */
    pxk_role role;           /* from pxk_texture_describe(); files do not record it */
    pxk_layout layout;       /* of an image that holds all that the format stores */
    pxk_type type;           /* the same */
    int64_t width, height;
    int32_t levels;
    int32_t layers; /* 0 if it is no array; DDS cannot tell an array of 1 from that */
    bool cube, srgb, premultiplied, zstd, dx10;
    bool bottom_up; /* KTX2 only: the file says that its first row is the bottom one */
    uint8_t reserved[2];
    uint64_t file_size; /* from pxk_texture_describe() with zstd: a size it does not exceed */
    pxk_texture_level level[PXK_TEXTURE_MAX_LEVELS];
} pxk_texture_info;
#define PXK_TEXTURE_INFO() PXK_OPTIONS(pxk_texture_info, )

PXK_API pxk_status pxk_texture_encode(pxk_context *context, const pxk_image *images,
                                      const pxk_texture_options *options, pxk_buffer *file);

/* `count` textures, whose images follow one another. After PXK_ERROR_BUFFER_TOO_SMALL every file
 * that fits is complete, and the others have a `size` above their `capacity`. */
PXK_API pxk_status pxk_texture_encode_batch(pxk_context *context, const pxk_image *images,
                                            size_t count, const pxk_texture_options *options,
                                            pxk_buffer *files);

/* As pxk_jpeg_encode_async(), without zstd. Sizes are known beforehand, so `results` may be NULL,
 * and a buffer that is too small fails the call at once. */
PXK_API pxk_status pxk_texture_encode_async(pxk_context *context, const pxk_image *images,
                                            size_t count, const pxk_texture_options *options,
                                            const pxk_buffer *files, pxk_result *results);

/* The file that images like this one would give. The pixels need not be there yet. */
PXK_API pxk_status pxk_texture_describe(pxk_context *context, const pxk_image *image,
                                        const pxk_texture_options *options, pxk_texture_info *info);

/* The rest read the `size` bytes of a DDS or KTX2 file in host memory. */
PXK_API pxk_status pxk_texture_get_info(pxk_context *context, const void *file, uint64_t size,
                                        pxk_texture_info *info);

typedef struct pxk_texture_decode_options {
    uint32_t size;
    int32_t level, layer, face; /* each counts from 0 */
} pxk_texture_decode_options;
#define PXK_TEXTURE_DECODE_OPTIONS(...) PXK_OPTIONS(pxk_texture_decode_options, __VA_ARGS__)

/* Fills an image of the level's size as pxk_blocks_decode() does: rows come in the file's order,
 * and neither sRGB nor premultiplying is undone. */
PXK_API pxk_status pxk_texture_decode(pxk_context *context, const void *file, uint64_t size,
                                      const pxk_texture_decode_options *options,
                                      const pxk_image *image);

/* Copies one level's blocks out, without zstd, image after image with no gap. */
PXK_API pxk_status pxk_texture_get_blocks(pxk_context *context, const void *file, uint64_t size,
                                          int32_t level, pxk_buffer *blocks);

#endif
