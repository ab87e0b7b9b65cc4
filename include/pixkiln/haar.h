/* The orthonormal Haar wavelet transform, in one and two dimensions, of any size.
 *
 * Values, signs and band sizes are those of PyWavelets' wavedec and wavedec2 with "haar" in the
 * default mode, which repeats the last value of an odd length. The bands lie in one image, as
 * pywt.coeffs_to_array puts them; pxk_haar_get_layout() gives its size and each band's place.
 *
 * In one dimension each row of the image is a signal: a single signal is a grey image one row high.
 * The layout is the same on both sides: any but YCbCr and NV12, with each channel transformed on
 * its own. The two images must not overlap.
 *
 * The coefficients' type chooses the arithmetic: F32, F64, or I32 for the lossless variant, in
 * which a pair a, b gives floor((a + b) / 2) and a - b. Samples have the coefficients' type, or are
 * U8, U16 or I16, to which the inverse rounds and saturates. */
#ifndef PIXKILN_HAAR_H
#define PIXKILN_HAAR_H

#include "context.h"
#include "image.h"

#define PXK_HAAR_MAX_LEVELS 40

typedef enum pxk_threshold_mode {
    PXK_THRESHOLD_HARD = 0, /* details smaller in magnitude than the threshold become 0 */
    PXK_THRESHOLD_SOFT = 1  /* and the others move towards 0 by the threshold */
} pxk_threshold_mode;

typedef struct pxk_haar_options {
    uint32_t size;
    /* At most PXK_HAAR_MAX_LEVELS, and the same for the inverse. The default is PyWavelets':
     * floor(log2) of the length, or of the shorter side. */
    int32_t levels;
    /* Applied to the details as the transform writes them or the inverse reads them; rounded up for
     * I32. Default none. */
    double threshold;
    pxk_threshold_mode threshold_mode;
    uint32_t reserved;
} pxk_haar_options;
#define PXK_HAAR_OPTIONS(...) PXK_OPTIONS(pxk_haar_options, __VA_ARGS__)

/* A rectangle of the coefficient image, in pixels. */
typedef struct pxk_haar_band {
    int64_t x, y, width, height;
} pxk_haar_band;

/* Band 0 is the approximation. The details follow from the coarsest level to the finest: one band
 * a level in one dimension, and cH, cV, cD in two. What no band covers is written as 0. */
typedef struct pxk_haar_layout {
    uint32_t size;
    int32_t levels;
    int64_t width, height; /* of the coefficient image */
    int32_t band_count;
    uint32_t reserved;
    pxk_haar_band bands[1 + 3 * PXK_HAAR_MAX_LEVELS];
} pxk_haar_layout;
#define PXK_HAAR_LAYOUT() PXK_OPTIONS(pxk_haar_layout, )

/* For samples of this size, which need not be there yet. */
PXK_API pxk_status pxk_haar_get_layout(pxk_context *context, const pxk_image *samples,
                                       const pxk_haar_options *options, pxk_haar_layout *layout);
PXK_API pxk_status pxk_haar2_get_layout(pxk_context *context, const pxk_image *samples,
                                        const pxk_haar_options *options, pxk_haar_layout *layout);

/* Along each row. */
PXK_API pxk_status pxk_haar(pxk_context *context, const pxk_image *samples,
                            const pxk_haar_options *options, const pxk_image *coefficients);
PXK_API pxk_status pxk_haar_batch(pxk_context *context, const pxk_image *samples, size_t count,
                                  const pxk_haar_options *options, const pxk_image *coefficients);
PXK_API pxk_status pxk_haar_async(pxk_context *context, const pxk_image *samples, size_t count,
                                  const pxk_haar_options *options, const pxk_image *coefficients);

/* The inverses take the original size from `samples`. */
PXK_API pxk_status pxk_ihaar(pxk_context *context, const pxk_image *coefficients,
                             const pxk_haar_options *options, const pxk_image *samples);
PXK_API pxk_status pxk_ihaar_batch(pxk_context *context, const pxk_image *coefficients,
                                   size_t count, const pxk_haar_options *options,
                                   const pxk_image *samples);
PXK_API pxk_status pxk_ihaar_async(pxk_context *context, const pxk_image *coefficients,
                                   size_t count, const pxk_haar_options *options,
                                   const pxk_image *samples);

/* Along rows and columns. */
PXK_API pxk_status pxk_haar2(pxk_context *context, const pxk_image *samples,
                             const pxk_haar_options *options, const pxk_image *coefficients);
PXK_API pxk_status pxk_haar2_batch(pxk_context *context, const pxk_image *samples, size_t count,
                                   const pxk_haar_options *options, const pxk_image *coefficients);
PXK_API pxk_status pxk_haar2_async(pxk_context *context, const pxk_image *samples, size_t count,
                                   const pxk_haar_options *options, const pxk_image *coefficients);

PXK_API pxk_status pxk_ihaar2(pxk_context *context, const pxk_image *coefficients,
                              const pxk_haar_options *options, const pxk_image *samples);
PXK_API pxk_status pxk_ihaar2_batch(pxk_context *context, const pxk_image *coefficients,
                                    size_t count, const pxk_haar_options *options,
                                    const pxk_image *samples);
PXK_API pxk_status pxk_ihaar2_async(pxk_context *context, const pxk_image *coefficients,
                                    size_t count, const pxk_haar_options *options,
                                    const pxk_image *samples);

#endif
