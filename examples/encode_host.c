/* Encodes pixels in ordinary memory:  encode_host [OUTPUT.jpg] */
#include <pixkiln/pixkiln.h>
#include <stdio.h>

enum { WIDTH = 640, HEIGHT = 360 };

int main(int argc, char **argv) {
    static uint8_t pixels[HEIGHT][WIDTH][3];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            pixels[y][x][0] = (uint8_t)(x * 255 / WIDTH);
            pixels[y][x][1] = (uint8_t)(y * 255 / HEIGHT);
            pixels[y][x][2] = (x / 40 + y / 40) % 2 ? 200 : 60;
        }

    pxk_context *context;
    pxk_status status = pxk_context_create(NULL, &context);
    if (status != PXK_OK) {
        fprintf(stderr, "%s\n", pxk_status_string(status));
        return 1;
    }
    pxk_image image = {
        .layout = PXK_LAYOUT_RGB, .width = WIDTH, .height = HEIGHT, .data = {pixels}};
    pxk_jpeg_options options = PXK_JPEG_OPTIONS(.quality = 90, .optimize = true);
    pxk_buffer jpeg = {0};
    bool done = pxk_jpeg_encode(context, &image, &options, &jpeg) == PXK_OK;
    if (done)
        printf("%llu bytes\n", (unsigned long long)jpeg.size);
    else
        fprintf(stderr, "%s\n", pxk_error_message(context));

    if (done && argc > 1) {
        FILE *file = fopen(argv[1], "wb");
        done = file && fwrite(jpeg.data, 1, jpeg.size, file) == jpeg.size;
        done = file && fclose(file) == 0 && done;
        if (!done)
            perror(argv[1]);
    }
    pxk_buffer_free(&jpeg);
    pxk_context_destroy(context);
    return !done;
}
