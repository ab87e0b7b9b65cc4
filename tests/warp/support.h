/* Random images for warps and resizing, and resampling from its definition, in double precision. */
#ifndef TESTS_WARP_SUPPORT_H
#define TESTS_WARP_SUPPORT_H

#include "support/harness.h"

/* Channels count through the planes too. The image is on the host, with its pitches filled in. */
int channels_of(const pxk_image *image);
double sample_at(const pxk_image *image, int64_t x, int64_t y, int channel);
void set_sample(const pxk_image *image, int64_t x, int64_t y, int channel, double value);

/* The largest sample of a generated image. */
double peak_of(pxk_type type);

pxk_image shape_of(pxk_layout layout, pxk_type type, int64_t width, int64_t height);
pxk_image with_size(const pxk_image *image, int64_t width, int64_t height);

/* The kinds are every layout and type that can be resampled. Sides are mostly far below `most`. */
enum { KIND_COUNT = 21 };
pxk_image random_shape(rng *random, int kind, int most);

/* On the host. A fourth channel is often opaque, or transparent, over large parts. */
owned_image random_image(rng *random, const pxk_image *shape, content kind);
void random_fill(rng *random, pxk_type type, float *fill);

/* The source pixels that make an output pixel, along one axis. */
typedef struct taps {
    int64_t first;
    int count;
    double weights[1024];
} taps;

typedef struct definition {
    const pxk_image *source;
    pxk_border border;
    pxk_alpha alpha;
    const float *fill;
    double tolerance; /* as a share of the peak, besides the rounding of integers */
} definition;

double filter_weight(pxk_filter filter, double distance);

/* Fails the test unless the pixel at (x, y) is the sum that the taps give. */
void check_pixel(const definition *rule, const taps *across, const taps *down,
                 const pxk_image *result, int64_t x, int64_t y);

/* Runs a batch on the back end under test, with the images in any memory and with any pitch, and
 * fails unless it gives the bytes of portable C. Returns them in `results`, on the host. */
typedef pxk_status (*operation)(pxk_context *context, const pxk_image *inputs, size_t count,
                                const void *options, const pxk_image *outputs);
void run_everywhere(rng *random, pxk_context *context, operation run, const void *options,
                    const owned_image *inputs, size_t count, const owned_image *results);

pxk_status run_warp(pxk_context *context, const pxk_image *inputs, size_t count,
                    const void *options, const pxk_image *outputs);
pxk_status run_rotate(pxk_context *context, const pxk_image *inputs, size_t count,
                      const void *options, const pxk_image *outputs);
pxk_status run_resize(pxk_context *context, const pxk_image *inputs, size_t count,
                      const void *options, const pxk_image *outputs);

/* The same for one image, of which the result has the given size. */
owned_image result_of(rng *random, operation run, const void *options, const owned_image *input,
                      int64_t width, int64_t height);

/* The largest difference between the samples of two host images. */
double largest_difference(const pxk_image *a, const pxk_image *b);

void free_images(owned_image *images, size_t count);

#endif
