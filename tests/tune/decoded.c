#include "tune/decoded.h"

#include <math.h>
#include <stdio.h>

#include <jpeglib.h>

static void complain(j_common_ptr decoder) {
    char message[JMSG_LENGTH_MAX];
    decoder->err->format_message(decoder, message);
    fail_msg("libjpeg: %s", message);
}

owned_image decode_pixels(const pxk_buffer *file) {
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct decoder = {.err = jpeg_std_error(&errors)};
    errors.output_message = complain;
    jpeg_create_decompress(&decoder);
    jpeg_mem_src(&decoder, file->data, file->size);
    jpeg_read_header(&decoder, TRUE);
    decoder.out_color_space = JCS_RGB;
    jpeg_start_decompress(&decoder);
    pxk_image shape = {
        .layout = PXK_LAYOUT_RGB, .width = decoder.output_width, .height = decoder.output_height};
    owned_image image = image_new(&shape, PXK_MEMORY_HOST, NULL);
    while (decoder.output_scanline < decoder.output_height)
        jpeg_read_scanlines(&decoder, &(JSAMPROW){pxi_row(&image.view, 0, decoder.output_scanline)},
                            1);
    jpeg_finish_decompress(&decoder);
    jpeg_destroy_decompress(&decoder);
    return image;
}

double decoded_psnr(const pxk_buffer *file, const pxk_image *original) {
    owned_image decoded = decode_pixels(file);
    assert_true(decoded.view.width == original->width && decoded.view.height == original->height);
    double squares = 1e-3;
    for (int64_t y = 0; y < original->height; y++)
        for (int64_t i = 0; i < 3 * original->width; i++) {
            int error = pxi_row(&decoded.view, 0, y)[i] - pxi_row(original, 0, y)[i];
            squares += error * error;
        }
    image_free(&decoded);
    return 10 * log10(3 * 255.0 * 255 * (double)(original->width * original->height) / squares);
}
