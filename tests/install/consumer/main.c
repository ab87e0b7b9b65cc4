/* A program from outside the project, in C99 that is also C++11. It writes a grey JPEG to stdout.
 */
#include <pixkiln/pixkiln.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    static unsigned char pixels[16 * 24];
    memset(pixels, 200, sizeof pixels);
    pxk_image image;
    memset(&image, 0, sizeof image);
    image.layout = PXK_LAYOUT_GREY;
    image.width = 24;
    image.height = 16;
    image.data[0] = pixels;

    pxk_context *context;
    pxk_buffer jpeg, texture;
    memset(&jpeg, 0, sizeof jpeg);
    memset(&texture, 0, sizeof texture);
    /* Textures bring in the code that needs zstd. */
    if (pxk_context_create(NULL, &context) || pxk_jpeg_encode(context, &image, NULL, &jpeg) ||
        pxk_texture_encode(context, &image, NULL, &texture)) {
        fprintf(stderr, "%s\n", pxk_error_message(context));
        return 1;
    }
    fwrite(jpeg.data, 1, jpeg.size, stdout);
    pxk_buffer_free(&jpeg);
    pxk_buffer_free(&texture);
    pxk_context_destroy(context);
    return 0;
}
