/* Encodes video frames that lie on the GPU, on a stream of the program's own, with one graph launch
 * for each frame. The files land in pinned memory. */
#include <cuda_runtime_api.h>
#include <pixkiln/pixkiln.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 1280, HEIGHT = 720, CAPACITY = 1 << 20, NO_GPU = 77 };

static void cuda(cudaError_t error) {
    if (error != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        exit(1);
    }
}

static void check(const pxk_context *context, pxk_status status) {
    if (status != PXK_OK) {
        fprintf(stderr, "%s\n", context ? pxk_error_message(context) : pxk_status_string(status));
        exit(1);
    }
}

int main(void) {
    if (!pxk_cuda_count()) {
        puts("this example needs a GPU");
        return NO_GPU;
    }
    cudaStream_t stream;
    pxk_image frame = {.layout = PXK_LAYOUT_NV12,
                       .ycbcr = PXK_YCBCR_BT709_LIMITED,
                       .memory = PXK_MEMORY_DEVICE,
                       .width = WIDTH,
                       .height = HEIGHT};
    pxk_buffer file = {.capacity = CAPACITY, .memory = PXK_MEMORY_PINNED};
    pxk_result *result;
    cuda(cudaStreamCreate(&stream));
    cuda(cudaMalloc(&frame.data[0], pxk_image_size(&frame)));
    cuda(cudaHostAlloc(&file.data, CAPACITY, 0));
    cuda(cudaHostAlloc((void **)&result, sizeof *result, 0));

    pxk_context *context;
    check(NULL, pxk_context_create(NULL, &context));
    check(context, pxk_context_set_stream(context, stream));
    check(context, pxk_context_reserve(context, 32 << 20));

    cudaGraph_t graph;
    cudaGraphExec_t encode;
    cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    check(context, pxk_jpeg_encode_async(context, &frame, 1, &PXK_JPEG_OPTIONS(.quality = 85),
                                         &file, result));
    cuda(cudaStreamEndCapture(stream, &graph));
    cuda(cudaGraphInstantiate(&encode, graph, 0));

    for (int i = 0; i < 3; i++) {
        /* A decoder or a renderer would write the frame here. */
        cuda(cudaMemsetAsync(frame.data[0], 100 + 20 * i, pxk_image_size(&frame), stream));
        cuda(cudaGraphLaunch(encode, stream));
        cuda(cudaStreamSynchronize(stream));
        check(NULL, result->status);
        printf("frame %d: %llu bytes\n", i, (unsigned long long)result->size);
    }

    cuda(cudaGraphExecDestroy(encode));
    cuda(cudaGraphDestroy(graph));
    pxk_context_destroy(context);
    cuda(cudaFreeHost(result));
    cuda(cudaFreeHost(file.data));
    cuda(cudaFree(frame.data[0]));
    cuda(cudaStreamDestroy(stream));
    return 0;
}
