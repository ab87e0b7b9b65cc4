#include "jpeg/oracle.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#include "core/float16.h"

static const int factors[][2] = {{2, 2}, {1, 1}, {2, 1}, {2, 2}, {1, 2}, {4, 1}, {4, 2}, {1, 1}};

static uint8_t to_byte(const pxk_image *image, const uint8_t *row, int64_t index) {
    if (image->type == PXK_TYPE_U8)
        return row[index];
    uint16_t bits = ((const uint16_t *)row)[index];
    if (image->type == PXK_TYPE_U16)
        return (uint8_t)lround(bits / 65535.0 * 255);
    float value = image->type == PXK_TYPE_F32   ? ((const float *)row)[index]
                  : image->type == PXK_TYPE_F16 ? pxi_float_from_half(bits)
                                                : pxi_float_from_bfloat(bits);
    float span = image->range_max - image->range_min;
    value = (value - image->range_min) * (255 / (span ? span : 1));
    return isnan(value) ? 0 : (uint8_t)nearbyintf(fminf(fmaxf(value, 0), 255));
}

/* Past the edges, each plane's last sample is repeated. */
static uint8_t sample_at(const pxk_image *image, int channel, int64_t x, int64_t y) {
    int planes = pxi_plane_count(image->layout), plane = PXI_MIN(channel, planes - 1);
    int across = 1, down = 1, step = pxi_channel_count(image->layout);
    if (plane)
        pxi_chroma_factors(image->layout, &across, &down);
    x = PXI_MIN(x, image->width - 1) / across, y = PXI_MIN(y, image->height - 1) / down;
    if (image->layout == PXK_LAYOUT_BGR || image->layout == PXK_LAYOUT_BGRA)
        channel = 2 - channel;
    if (planes == 2 && plane)
        step = 2;
    return to_byte(image, pxi_row(image, plane, y), x * step + channel - plane);
}

static void write_rows(j_compress_ptr jpeg, const pxk_image *image) {
    int channels = jpeg->input_components;
    bool plain = image->type == PXK_TYPE_U8 &&
                 (image->layout == PXK_LAYOUT_GREY || image->layout == PXK_LAYOUT_RGB);
    JSAMPROW row = malloc(image->width * channels);
    for (int64_t y = 0; y < image->height; y++) {
        for (int64_t i = 0; !plain && i < image->width * channels; i++)
            row[i] = sample_at(image, (int)(i % channels), i / channels, y);
        jpeg_write_scanlines(jpeg, (JSAMPROW[]){plain ? pxi_row(image, 0, y) : row}, 1);
    }
    free(row);
}

static void write_planes(j_compress_ptr jpeg, const pxk_image *image, int h, int v) {
    int64_t width = PXI_ROUND_UP(image->width, 8 * h);
    uint8_t *samples = malloc(3 * 16 * width);
    JSAMPROW rows[3][16];
    for (int64_t top = 0; top < image->height; top += 8 * v) {
        for (int i = 0; i < 3 * 16; i++) {
            int channel = i / 16, y = i % 16;
            rows[channel][y] = samples + i * width;
            for (int64_t x = 0; x < width; x++)
                rows[channel][y][x] = channel ? sample_at(image, channel, x * h, top + y * v)
                                              : sample_at(image, 0, x, top + y);
        }
        jpeg_write_raw_data(jpeg, (JSAMPARRAY[]){rows[0], rows[1], rows[2]}, 8 * v);
    }
    free(samples);
}

static void write_tagged(j_compress_ptr jpeg, int marker, const char *tag, size_t tag_size,
                         pxk_bytes bytes) {
    if (!bytes.size)
        return;
    jpeg_write_m_header(jpeg, marker, tag_size + bytes.size);
    for (size_t i = 0; i < tag_size + bytes.size; i++)
        jpeg_write_m_byte(jpeg, i < tag_size ? tag[i] : ((const char *)bytes.data)[i - tag_size]);
}

static void set_tables(j_compress_ptr jpeg, const pxk_jpeg_options *options) {
    jpeg_set_quality(jpeg, options->quality ? options->quality : 75, TRUE);
    const uint8_t *tables[2] = {options->luma_table, options->chroma_table};
    for (int i = 0; i < 2; i++) {
        unsigned wide[64];
        for (int k = 0; tables[i] && k < 64; k++)
            wide[k] = tables[i][k];
        if (tables[i])
            jpeg_add_quant_table(jpeg, i, wide, 100, TRUE);
    }
    for (int i = 0; tables[0] && !tables[1] && i < jpeg->num_components; i++)
        jpeg->comp_info[i].quant_tbl_no = 0;
}

pxk_buffer oracle_encode(const pxk_image *image, const pxk_jpeg_options *options) {
    struct jpeg_compress_struct jpeg;
    struct jpeg_error_mgr errors;
    unsigned char *data = NULL;
    unsigned long size = 0;
    jpeg.err = jpeg_std_error(&errors);
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &data, &size);
    bool ycbcr = pxi_is_ycbcr(image->layout), from_grey = image->layout == PXK_LAYOUT_GREY;
    bool grey = from_grey || options->subsampling == PXK_SUBSAMPLING_GREY;
    jpeg.image_width = image->width, jpeg.image_height = image->height;
    jpeg.input_components = from_grey ? 1 : 3;
    jpeg.in_color_space = from_grey ? JCS_GRAYSCALE : ycbcr ? JCS_YCbCr : JCS_RGB;
    jpeg_set_defaults(&jpeg);
    int h = factors[options->subsampling][0], v = factors[options->subsampling][1];
    if (grey) {
        jpeg_set_colorspace(&jpeg, JCS_GRAYSCALE);
        h = v = 1;
    } else if (ycbcr && !options->subsampling) {
        pxi_chroma_factors(image->layout, &h, &v);
        jpeg.raw_data_in = TRUE;
    }
    jpeg.comp_info[0].h_samp_factor = h, jpeg.comp_info[0].v_samp_factor = v;
    set_tables(&jpeg, options);
    jpeg.optimize_coding = options->optimize;
    jpeg.restart_interval = options->restart_interval;
    if (options->progressive)
        jpeg_simple_progression(&jpeg);
    pxk_jpeg_metadata metadata = options->metadata ? *options->metadata : (pxk_jpeg_metadata){0};
    jpeg.density_unit = metadata.density_unit;
    if (metadata.density_x)
        jpeg.X_density = metadata.density_x, jpeg.Y_density = metadata.density_y;

    jpeg_start_compress(&jpeg, TRUE);
    write_tagged(&jpeg, JPEG_APP0 + 1, "Exif\0", 6, metadata.exif);
    write_tagged(&jpeg, JPEG_APP0 + 1, "http://ns.adobe.com/xap/1.0/", 29, metadata.xmp);
    if (metadata.icc.size)
        jpeg_write_icc_profile(&jpeg, metadata.icc.data, metadata.icc.size);
    write_tagged(&jpeg, JPEG_COM, "", 0, metadata.comment);
    if (jpeg.raw_data_in)
        write_planes(&jpeg, image, h, v);
    else
        write_rows(&jpeg, image);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    return (pxk_buffer){.data = data, .capacity = size, .size = size, .owned = 1};
}

owned_image oracle_decode(const pxk_buffer *file) {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    jpeg.err = jpeg_std_error(&errors);
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, file->data, file->size);
    jpeg_read_header(&jpeg, TRUE);
    jpeg.out_color_space = JCS_RGB;
    jpeg_start_decompress(&jpeg);
    pxk_image shape = {
        .layout = PXK_LAYOUT_RGB, .width = jpeg.image_width, .height = jpeg.image_height};
    owned_image image = image_new(&shape, PXK_MEMORY_HOST, NULL);
    for (int64_t y = 0; y < shape.height; y++)
        jpeg_read_scanlines(&jpeg, (JSAMPROW[]){pxi_row(&image.view, 0, y)}, 1);
    jpeg_finish_decompress(&jpeg);
    jpeg_destroy_decompress(&jpeg);
    assert_int_equal(errors.num_warnings, 0);
    return image;
}

void assert_libjpeg_bytes(const pxk_buffer *file, const pxk_image *image,
                          const pxk_jpeg_options *options) {
    pxk_buffer wanted = oracle_encode(image, options);
    uint8_t *ours = malloc(file->size + 1);
    memory_copy(ours, PXK_MEMORY_HOST, file->data, file->memory, file->size);
    size_t same = 0;
    while (same < PXI_MIN(file->size, wanted.size) && ours[same] == ((uint8_t *)wanted.data)[same])
        same++;
    if (same != wanted.size || same != file->size)
        fail_msg(
            "%d×%d %s %s, quality %d, subsampling %d, restart %d, optimize %d, progressive %d: "
            "%zu bytes and libjpeg's %zu differ at %zu",
            (int)image->width, (int)image->height, pxi_layout_name(image->layout),
            pxi_type_name(image->type), options->quality, options->subsampling,
            options->restart_interval, options->optimize, options->progressive, (size_t)file->size,
            (size_t)wanted.size, same);
    free(ours);
    pxk_buffer_free(&wanted);
}

pxk_buffer own_buffer(size_t capacity, pxk_memory memory) {
    return (pxk_buffer){
        .data = memory_new(capacity, memory), .capacity = capacity, .memory = memory};
}

void check_encoding(pxk_context *context, const pxk_image *image, const pxk_jpeg_options *options,
                    rng *random) {
    owned_image placed =
        image_clone(image, test_any_memory(random), rng_next(random) % 3 ? random : NULL);
    uint64_t bound;
    assert_ok(context, pxk_jpeg_bound(context, image, options, &bound));
    pxk_buffer file = {0};
    if (rng_next(random) % 2 && bound < 64 * PXI_MIB)
        file = own_buffer(bound, test_any_memory(random));
    assert_ok(context, pxk_jpeg_encode(context, &placed.view, options, &file));
    assert_true(file.size <= bound);
    assert_libjpeg_bytes(&file, image, options);
    if (!file.owned)
        memory_free(file.data, file.memory);
    pxk_buffer_free(&file);
    image_free(&placed);
}

owned_image filled_image(pxk_layout layout, int width, int height, content kind, rng *random) {
    owned_image image = image_new(&(pxk_image){.layout = layout, .width = width, .height = height},
                                  PXK_MEMORY_HOST, NULL);
    image_fill(&image.view, kind, random);
    return image;
}

owned_image random_image(rng *random, int longest_side) {
    static const pxk_type types[] = {PXK_TYPE_U16, PXK_TYPE_F16, PXK_TYPE_BF16, PXK_TYPE_F32};
    pxk_image shape = {0};
    while (!pxi_layout_name(shape.layout) || shape.layout == PXK_LAYOUT_RG)
        shape.layout = rng_between(random, 1, PXK_LAYOUT_NV12);
    if (!pxi_is_ycbcr(shape.layout) && rng_next(random) % 4 == 0)
        shape.type = types[rng_next(random) % 4];
    if (shape.type > PXK_TYPE_U16 && rng_next(random) % 2)
        shape.range_min = 0.125F, shape.range_max = 0.8F;
    shape.width = rng_between(random, 1, rng_between(random, 1, longest_side));
    shape.height = rng_between(random, 1, rng_between(random, 1, longest_side));
    if (rng_next(random) % 4 == 0)
        shape.width = PXI_ROUND_UP(shape.width, 16);
    owned_image image = image_new(&shape, PXK_MEMORY_HOST, NULL);
    image_fill(&image.view, rng_next(random) % 2 ? CONTENT_SCENE : rng_next(random) % CONTENT_COUNT,
               random);
    return image;
}

pxk_jpeg_options random_options(rng *random) {
    pxk_jpeg_options options = PXK_JPEG_OPTIONS();
    options.quality = rng_next(random) % 8 ? rng_between(random, 0, 100) : 100;
    options.subsampling = rng_next(random) % 3 ? rng_between(random, 1, PXK_SUBSAMPLING_GREY) : 0;
    options.restart_interval =
        rng_next(random) % 3 ? 0 : rng_between(random, 1, rng_between(random, 1, 300));
    options.optimize = rng_next(random) % 3 == 0;
    options.progressive = rng_next(random) % 4 == 0;
    return options;
}
