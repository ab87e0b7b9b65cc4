#include "jpeg/encode/recipe.h"

#include "core/os/os.h"
#include "jpeg/encode/huffman_math.h"
#include "jpeg/format/huffman_tables.h"
#include "math/integer_dct_math.h"
#include "math/quant_table.h"

static const struct {
    int h, v;
} factors[] = {
    [PXK_SUBSAMPLING_444] = {1, 1}, [PXK_SUBSAMPLING_422] = {2, 1}, [PXK_SUBSAMPLING_420] = {2, 2},
    [PXK_SUBSAMPLING_440] = {1, 2}, [PXK_SUBSAMPLING_411] = {4, 1}, [PXK_SUBSAMPLING_410] = {4, 2}};

pxk_subsampling pxi_jpeg_choose_subsampling(const pxk_jpeg_options *options,
                                            const pxk_image *image) {
    if (image->layout == PXK_LAYOUT_GREY)
        return PXK_SUBSAMPLING_GREY;
    if (options->subsampling)
        return options->subsampling;
    if (!pxi_is_ycbcr(image->layout))
        return PXK_SUBSAMPLING_420;
    int across, down, own = PXK_SUBSAMPLING_444;
    pxi_chroma_factors(image->layout, &across, &down);
    while (factors[own].h != across || factors[own].v != down)
        own++;
    return own;
}

/* libjpeg's progressions: one for YCbCr, and one that takes any other components alike. */
static int standard_scans(const pxi_jpeg_recipe *recipe, pxi_jpeg_scan *scans) {
    static const pxi_jpeg_scan script[] = {{PXI_JPEG_INTERLEAVED, 0, 0, 0, 1},
                                           {0, 1, 5, 0, 2},
                                           {2, 1, 63, 0, 1},
                                           {1, 1, 63, 0, 1},
                                           {0, 6, 63, 0, 2},
                                           {0, 1, 63, 2, 1},
                                           {PXI_JPEG_INTERLEAVED, 0, 0, 1, 0},
                                           {2, 1, 63, 1, 0},
                                           {1, 1, 63, 1, 0},
                                           {0, 1, 63, 1, 0}};
    int count = 0;
    for (const pxi_jpeg_scan *scan = script; scan < script + PXI_COUNT(script); scan++) {
        if (recipe->color == PXK_JPEG_COLOR_YCBCR || scan->component == PXI_JPEG_INTERLEAVED) {
            scans[count++] = *scan;
            continue;
        }
        for (int8_t i = 0; !scan->component && i < recipe->sampling.components; i++) {
            scans[count] = *scan;
            scans[count++].component = i;
        }
    }
    return count;
}

static void plain_tables(const pxk_jpeg_options *options, int quality, pxi_jpeg_tables *tables) {
    const uint8_t *given[2] = {options->luma_table, options->chroma_table};
    for (int i = 0; i < 2; i++)
        if (given[i])
            memcpy(tables->steps[i], given[i], 64);
        else
            pxi_quality_table(quality, i, tables->steps[i]);
}

static void make_recipe(const pxk_jpeg_options *options, pxk_jpeg_color color,
                        pxi_jpeg_sampling sampling, pxi_jpeg_recipe *recipe) {
    bool grey = color == PXK_JPEG_COLOR_GREY, tuned = options->tune != PXK_TUNE_NONE;
    *recipe = (pxi_jpeg_recipe){
        .sampling = sampling,
        .color = color,
        .tuned = tuned,
        .progressive = options->progressive || (tuned && !options->baseline),
        .optimize = options->optimize || options->progressive || tuned,
        .restart = options->restart_interval,
        .table_count = grey || (options->luma_table && !options->chroma_table) ? 1 : 2,
        .scan_count = 1,
        .scans = {{PXI_JPEG_INTERLEAVED, 0, 63, 0, 0}}};
    if (recipe->progressive)
        recipe->scan_count = tuned ? pxi_jpeg_tune_scans(sampling, recipe->scans)
                                   : standard_scans(recipe, recipe->scans);
}

void pxi_jpeg_make_recipe(const pxk_jpeg_options *options, pxk_subsampling subsampling,
                          pxi_jpeg_recipe *recipe) {
    if (subsampling == PXK_SUBSAMPLING_GREY)
        make_recipe(options, PXK_JPEG_COLOR_GREY, pxi_jpeg_make_sampling(1, 0x11, 0), recipe);
    else
        make_recipe(options, PXK_JPEG_COLOR_YCBCR,
                    pxi_jpeg_ycbcr_sampling(factors[subsampling].h, factors[subsampling].v),
                    recipe);
}

uint32_t pxi_jpeg_factors_of(const pxi_jpeg_file *file) {
    uint32_t packed = 0;
    for (int i = 0; i < file->component_count; i++)
        packed |= (uint32_t)(16 * file->components[i].h + file->components[i].v) << 8 * i;
    return packed;
}

void pxi_jpeg_make_recoding_recipe(const pxk_jpeg_options *options, const pxi_jpeg_file *original,
                                   pxi_jpeg_recipe *recipe) {
    bool has_chroma =
        original->color == PXK_JPEG_COLOR_YCBCR || original->color == PXK_JPEG_COLOR_YCCK;
    make_recipe(options, original->color,
                pxi_jpeg_make_sampling(original->component_count, pxi_jpeg_factors_of(original),
                                       has_chroma ? 0x6 : 0),
                recipe);
}

int pxi_jpeg_quality_of(const pxk_jpeg_options *options, size_t image, int otherwise) {
    if (options->quality_per_image && options->quality_per_image[image])
        return options->quality_per_image[image];
    return options->quality ? options->quality : otherwise;
}

void pxi_jpeg_make_quantizer(const pxk_jpeg_options *options, const pxi_jpeg_recipe *recipe,
                             int quality, pxi_jpeg_quantizer *quantizer, pxi_jpeg_tuning *tuning) {
    static const uint8_t natural[64] = {PXI_JPEG_ZIGZAG(PXI_JPEG_LIST)};
    pxi_jpeg_tables tables;
    if (recipe->tuned)
        pxi_jpeg_tune_tables(options->tune, quality, recipe->sampling, &tables, tuning);
    else
        plain_tables(options, quality, &tables);
    for (int i = 0; i < 2; i++) {
        const uint8_t *steps = tables.steps[PXI_MIN(i, recipe->table_count - 1)];
        uint8_t by_columns[64];
        for (int k = 0; k < 64; k++)
            quantizer->steps[i][k] = steps[natural[k]], by_columns[k] = steps[k % 8 * 8 + k / 8];
        for (int k = 0; k < 64; k++)
            quantizer->reciprocals[i][k] = reciprocal_of(by_columns[k]);
    }
}

pxi_jpeg_frame pxi_jpeg_make_frame(pxi_jpeg_sampling sampling, const pxk_image *image) {
    int width = (int)image->width, height = (int)image->height;
    int across = PXI_CEIL_DIV(width, 8 * sampling.h);
    return (pxi_jpeg_frame){width, height, across, PXI_CEIL_DIV(height, 8 * sampling.v),
                            ((uint64_t)1 << 40) / across + 1};
}

static pxi_jpeg_coding standard_coding;

static void make_standard_coding(void) {
    for (int table = 0; table < 4; table++) {
        uint8_t *marker = standard_coding.markers[table];
        int count = pxi_jpeg_standard_table(table, marker + DHT_COUNTS, marker + DHT_SYMBOLS);
        assign_codes(&standard_coding, table, count, 0, 1);
    }
}

const pxi_jpeg_coding *pxi_jpeg_standard_coding(void) {
    static atomic_int made;
    pxi_os_once(&made, make_standard_coding);
    return &standard_coding;
}
