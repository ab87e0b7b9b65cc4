/* What the options come to for one sampling, and the markers that say so. */
#ifndef PXI_JPEG_ENCODE_RECIPE_H
#define PXI_JPEG_ENCODE_RECIPE_H

#include "jpeg/encode/tune/tune.h"
#include "jpeg/format/file.h"

typedef struct pxi_jpeg_recipe {
    pxi_jpeg_sampling sampling;
    pxk_jpeg_color color;
    bool tuned, progressive, optimize;
    int restart, scan_count;
    pxi_jpeg_scan scans[PXI_JPEG_MAX_SCANS];
    int table_count;
} pxi_jpeg_recipe;

/* Never AUTO. */
pxk_subsampling pxi_jpeg_choose_subsampling(const pxk_jpeg_options *options,
                                            const pxk_image *image);

void pxi_jpeg_make_recipe(const pxk_jpeg_options *options, pxk_subsampling subsampling,
                          pxi_jpeg_recipe *recipe);

/* As pxi_jpeg_sampling has them. */
uint32_t pxi_jpeg_factors_of(const pxi_jpeg_file *file);

/* For every file of the original's colour and factors. */
void pxi_jpeg_make_recoding_recipe(const pxk_jpeg_options *options, const pxi_jpeg_file *original,
                                   pxi_jpeg_recipe *recipe);

/* An image's quality as the options give it, or else `otherwise`. */
int pxi_jpeg_quality_of(const pxk_jpeg_options *options, size_t image, int otherwise);

/* `tuning` is written only with a tune. */
void pxi_jpeg_make_quantizer(const pxk_jpeg_options *options, const pxi_jpeg_recipe *recipe,
                             int quality, pxi_jpeg_quantizer *quantizer, pxi_jpeg_tuning *tuning);

pxi_jpeg_frame pxi_jpeg_make_frame(pxi_jpeg_sampling sampling, const pxk_image *image);

pxk_status pxi_jpeg_check_metadata(pxk_context *context, const pxk_jpeg_metadata *metadata);

/* SOI to SOF, and then DRI and SOS. Each returns its size, and if `to` is NULL writes nothing and
 * needs no quantizer. */
size_t pxi_jpeg_frame_header(const pxi_jpeg_recipe *recipe, pxi_jpeg_frame frame,
                             const pxi_jpeg_quantizer *quantizer, const pxk_jpeg_metadata *metadata,
                             uint8_t *to);
size_t pxi_jpeg_recoded_header(const pxi_jpeg_recipe *recipe, const pxi_jpeg_file *original,
                               const pxk_jpeg_metadata *metadata, uint8_t *to);
size_t pxi_jpeg_scan_header(const pxi_jpeg_recipe *recipe, int index, uint8_t *to);

/* The Huffman tables of T.81 K.3. */
const pxi_jpeg_coding *pxi_jpeg_standard_coding(void);

#endif
