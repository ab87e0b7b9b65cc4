/* A mip chain as it is before block compression, so that tests can check it exactly. */
#ifndef TESTS_TEXTURE_CHAIN_H
#define TESTS_TEXTURE_CHAIN_H

#include "support/harness.h"

typedef struct chain {
    int count;
    owned_image levels[PXK_TEXTURE_MAX_LEVELS]; /* on the host */
} chain;

chain chain_make(pxk_context *context, const pxk_image *image, const pxk_texture_options *options);
void chain_free(chain *made);

/* A sample of an RGBA level of bytes or floats. */
double texel_at(const owned_image *level, int x, int y, int channel);

#endif
