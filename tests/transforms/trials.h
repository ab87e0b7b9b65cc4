/* What the tests of the DCT and of the Haar transform share. */
#ifndef TESTS_TRANSFORMS_TRIALS_H
#define TESTS_TRANSFORMS_TRIALS_H

#include "support/harness.h"

/* Channel c of a pixel of a host image, in any layout and type that the transforms take. */
double sample_at(const pxk_image *image, int64_t x, int64_t y, int c);
void set_sample(const pxk_image *image, int64_t x, int64_t y, int c, double value);
int channels_of(const pxk_image *image);

owned_image host_image(pxk_layout layout, pxk_type type, int64_t width, int64_t height);
pxk_layout any_layout(rng *random);

/* A grey image over an array. */
pxk_image array_image(void *values, pxk_type type, int64_t width, int64_t height);

#define assert_near(value, wanted, tolerance) \
    check_near(value, wanted, tolerance, __FILE__, __LINE__)
void check_near(double value, double wanted, double tolerance, const char *file, int line);

/* A public _batch or _async function with its options. */
typedef pxk_status (*batch_function)(pxk_context *context, const pxk_image *inputs, size_t count,
                                     const pxk_image *outputs, bool async, const void *job);

typedef struct trial {
    batch_function function;
    const void *job;
    size_t count;
    owned_image inputs[64], outputs[64]; /* on the host */
} trial;

/* Fills the outputs with the reference back end, and checks that the back end under test gives the
 * same bytes, and touches no others, with any memory, alignment and pitch. */
void trial_run(trial *batch, rng *random);

/* The same in device memory without gaps, with the stream-ordered form replayed from a graph. */
void trial_run_in_graph(trial *batch, size_t workspace);

void trial_free(trial *batch);

#endif
