/* The orthonormal 8×8 DCT-II, its inverse, and quantisation.
 *
 * Samples are U8, I16 or F32, and coefficients I16 or F32, in any pairing. The layout is the same
 * on both sides: any but YCbCr and NV12, with each channel transformed on its own. The coefficient
 * image has the samples' size rounded up to multiples of 8; the last column and row are repeated to
 * fill the blocks. A block's coefficients lie where its samples did, DC at the top left.
 *
 * U8 samples are shifted by 128. F32 samples are taken as they are, unless their image sets a
 * range: that range then stands for 0-255, and results are clamped to it. The arithmetic is
 * float32; integer results are rounded, ties to even, and saturated.
 *
 * To work in place, give both images the same type, data and pitch. No other overlap is allowed. */
#ifndef PIXKILN_DCT_H
#define PIXKILN_DCT_H

#include "context.h"
#include "image.h"

/* The side of the coefficient image for samples of that side. */
#define PXK_DCT_SIDE(side) (((side) + 7) / 8 * 8)

/* With neither `quality` nor `table`, pxk_dct() and pxk_idct() do not quantise, and the other
 * calls use quality 75. */
typedef struct pxk_dct_options {
    uint32_t size;
    int32_t quality;    /* 1-100: the steps of libjpeg's luma table */
    const float *table; /* 64 positive steps in host memory, row by row, in place of `quality`'s */
    bool chroma;        /* `quality` scales libjpeg's chroma table instead */
    uint8_t reserved[7];
} pxk_dct_options;
#define PXK_DCT_OPTIONS(...) PXK_OPTIONS(pxk_dct_options, __VA_ARGS__)

/* Samples to coefficients, quantised if the options give steps. */
PXK_API pxk_status pxk_dct(pxk_context *context, const pxk_image *samples,
                           const pxk_dct_options *options, const pxk_image *coefficients);
PXK_API pxk_status pxk_dct_batch(pxk_context *context, const pxk_image *samples, size_t count,
                                 const pxk_dct_options *options, const pxk_image *coefficients);
PXK_API pxk_status pxk_dct_async(pxk_context *context, const pxk_image *samples, size_t count,
                                 const pxk_dct_options *options, const pxk_image *coefficients);

/* Coefficients, dequantised if the options give steps, to samples. */
PXK_API pxk_status pxk_idct(pxk_context *context, const pxk_image *coefficients,
                            const pxk_dct_options *options, const pxk_image *samples);
PXK_API pxk_status pxk_idct_batch(pxk_context *context, const pxk_image *coefficients, size_t count,
                                  const pxk_dct_options *options, const pxk_image *samples);
PXK_API pxk_status pxk_idct_async(pxk_context *context, const pxk_image *coefficients, size_t count,
                                  const pxk_dct_options *options, const pxk_image *samples);

/* Samples to samples of the same size: DCT, quantise, dequantise and invert in one pass. */
PXK_API pxk_status pxk_dct_round_trip(pxk_context *context, const pxk_image *input,
                                      const pxk_dct_options *options, const pxk_image *output);
PXK_API pxk_status pxk_dct_round_trip_batch(pxk_context *context, const pxk_image *inputs,
                                            size_t count, const pxk_dct_options *options,
                                            const pxk_image *outputs);
PXK_API pxk_status pxk_dct_round_trip_async(pxk_context *context, const pxk_image *inputs,
                                            size_t count, const pxk_dct_options *options,
                                            const pxk_image *outputs);

/* Coefficients to coefficients: each is divided by its step and rounded, ties to even. */
PXK_API pxk_status pxk_dct_quantize(pxk_context *context, const pxk_image *input,
                                    const pxk_dct_options *options, const pxk_image *output);
PXK_API pxk_status pxk_dct_quantize_batch(pxk_context *context, const pxk_image *inputs,
                                          size_t count, const pxk_dct_options *options,
                                          const pxk_image *outputs);
PXK_API pxk_status pxk_dct_quantize_async(pxk_context *context, const pxk_image *inputs,
                                          size_t count, const pxk_dct_options *options,
                                          const pxk_image *outputs);

/* Coefficients to coefficients: each is multiplied by its step. */
PXK_API pxk_status pxk_dct_dequantize(pxk_context *context, const pxk_image *input,
                                      const pxk_dct_options *options, const pxk_image *output);
PXK_API pxk_status pxk_dct_dequantize_batch(pxk_context *context, const pxk_image *inputs,
                                            size_t count, const pxk_dct_options *options,
                                            const pxk_image *outputs);
PXK_API pxk_status pxk_dct_dequantize_async(pxk_context *context, const pxk_image *inputs,
                                            size_t count, const pxk_dct_options *options,
                                            const pxk_image *outputs);

#endif
