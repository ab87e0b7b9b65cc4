/* Writes an image into a CUDA surface, turns it into a second one and encodes that as JPEG, all on
 * one stream. Only the finished file comes back to the host. A texture mapped from OpenGL or Vulkan
 * can stand in for either array.
 *
 *     cuda_surface_to_jpeg turned.jpg
 */
#include <cuda_runtime_api.h>
#include <pixkiln/pixkiln.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 640, HEIGHT = 480 };

static pxk_context *context;

static void require(bool succeeded, const char *cause) {
    if (!succeeded) {
        fprintf(stderr, "%s\n", cause);
        exit(1);
    }
}

static void check(pxk_status status) {
    if (status != PXK_OK)
        require(false, context ? pxk_error_message(context) : pxk_status_string(status));
}

static void check_cuda(cudaError_t error) {
    require(error == cudaSuccess, cudaGetErrorString(error));
}

static pxk_image rgba_image(pxk_memory memory, void *data) {
    return (pxk_image){.layout = PXK_LAYOUT_RGBA,
                       .memory = memory,
                       .width = WIDTH,
                       .height = HEIGHT,
                       .data = {data}};
}

static pxk_image new_surface(void) {
    struct cudaChannelFormatDesc format = {8, 8, 8, 8, cudaChannelFormatKindUnsigned};
    cudaArray_t array;
    check_cuda(cudaMallocArray(&array, &format, WIDTH, HEIGHT, cudaArraySurfaceLoadStore));
    return rgba_image(PXK_MEMORY_CUDA_ARRAY, array);
}

/* Stands in for a renderer or a model that leaves its pixels in device memory. */
static pxk_image render(void) {
    static uint8_t pixels[HEIGHT][WIDTH][4];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            pixels[y][x][0] = (uint8_t)(255 * x / WIDTH);
            pixels[y][x][1] = (uint8_t)(255 * y / HEIGHT);
            pixels[y][x][2] = (x / 40 + y / 40) % 2 ? 255 : 0;
            pixels[y][x][3] = 255;
        }
    void *device;
    check_cuda(cudaMalloc(&device, sizeof pixels));
    check_cuda(cudaMemcpy(device, pixels, sizeof pixels, cudaMemcpyHostToDevice));
    return rgba_image(PXK_MEMORY_DEVICE, device);
}

int main(int argc, char **argv) {
    require(argc == 2, "usage: cuda_surface_to_jpeg OUTPUT.jpg");
    check(pxk_context_create(&PXK_CONTEXT_OPTIONS(.device = PXK_DEVICE_CUDA), &context));
    cudaStream_t stream;
    check_cuda(cudaStreamCreate(&stream));
    check(pxk_context_set_stream(context, stream));

    pxk_image frame = render(), upright = new_surface(), turned = new_surface();
    pxk_rotate_options turn = PXK_ROTATE_OPTIONS(.angle = 30, .fill = {255, 255, 255, 255});
    pxk_buffer jpeg = {0};
    check(pxk_copy_async(context, &frame, 1, &upright));
    check(pxk_rotate_async(context, &upright, 1, &turn, &turned));
    check(pxk_jpeg_encode(context, &turned, &PXK_JPEG_OPTIONS(.quality = 90), &jpeg));

    FILE *file = fopen(argv[1], "wb");
    require(file && fwrite(jpeg.data, jpeg.size, 1, file) == 1 && fclose(file) == 0,
            "cannot write the file");
    pxk_buffer_free(&jpeg);
    pxk_context_destroy(context);
    cudaFreeArray(turned.data[0]);
    cudaFreeArray(upright.data[0]);
    cudaFree(frame.data[0]);
    cudaStreamDestroy(stream);
    return 0;
}
