/* Files as libjpeg reads them. An error or a warning of its own fails the test. */
#ifndef TESTS_TUNE_DECODED_H
#define TESTS_TUNE_DECODED_H

#include "support/harness.h"

/* 8-bit RGB. */
owned_image decode_pixels(const pxk_buffer *file);

/* Of a file against an 8-bit RGB image, in dB. */
double decoded_psnr(const pxk_buffer *file, const pxk_image *original);

#endif
