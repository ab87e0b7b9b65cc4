/* libjpeg-turbo as the judge of our files, and random cases to put before it. */
#ifndef TESTS_JPEG_ORACLE_H
#define TESTS_JPEG_ORACLE_H

#include "support/harness.h"

/* libjpeg's file for a host image and the options' first metadata. YCbCr must be full-range BT.601.
 */
pxk_buffer oracle_encode(const pxk_image *image, const pxk_jpeg_options *options);

/* A file's pixels as RGB; any warning of the decoder fails the test. */
owned_image oracle_decode(const pxk_buffer *file);

/* Fails unless `file`, in any memory, is the oracle's for `image`. */
void assert_libjpeg_bytes(const pxk_buffer *file, const pxk_image *image,
                          const pxk_jpeg_options *options);

/* Encodes a host image, placed in any memory, on `context`, and checks the bytes. */
void check_encoding(pxk_context *context, const pxk_image *image, const pxk_jpeg_options *options,
                    rng *random);

owned_image filled_image(pxk_layout layout, int width, int height, content kind, rng *random);

/* Any layout, type and content that JPEG takes, on the host. */
owned_image random_image(rng *random, int longest_side);

/* Any quality, subsampling, restart interval and kind of scan, with libjpeg's tune. */
pxk_jpeg_options random_options(rng *random);

/* A buffer of the caller's own. */
pxk_buffer own_buffer(size_t capacity, pxk_memory memory);

#endif
