/* The tunes through the public API, decoded by libjpeg. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "jpeg/oracle.h"

static pxk_buffer encode(pxk_context *context, const pxk_image *image, pxk_jpeg_options options) {
    pxk_buffer file = {0};
    assert_ok(context, pxk_jpeg_encode(context, image, &options, &file));
    return file;
}

static void assert_same_and_free(pxk_buffer a, pxk_buffer b) {
    assert_int_equal(a.size, b.size);
    assert_true(memcmp(a.data, b.data, a.size) == 0);
    pxk_buffer_free(&a);
    pxk_buffer_free(&b);
}

/* Of a file against an 8-bit RGB image, in dB. */
static double decoded_psnr(const pxk_buffer *file, const pxk_image *original) {
    owned_image decoded = oracle_decode(file);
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

static pxk_jpeg_options any_options(rng *random) {
    pxk_jpeg_options options = PXK_JPEG_OPTIONS();
    options.tune = rng_between(random, PXK_TUNE_PERCEPTUAL, PXK_TUNE_PSNR);
    options.quality = rng_between(random, 1, 100);
    options.subsampling = rng_between(random, PXK_SUBSAMPLING_AUTO, PXK_SUBSAMPLING_GREY);
    options.baseline = rng_between(random, 0, 2) == 0;
    return options;
}

static owned_image any_image(rng *random) {
    static const pxk_layout layouts[] = {
        PXK_LAYOUT_GREY,      PXK_LAYOUT_RGB,        PXK_LAYOUT_RGBA,      PXK_LAYOUT_BGR,
        PXK_LAYOUT_BGRA,      PXK_LAYOUT_RGB_PLANAR, PXK_LAYOUT_YCBCR_444, PXK_LAYOUT_YCBCR_422,
        PXK_LAYOUT_YCBCR_420, PXK_LAYOUT_YCBCR_440,  PXK_LAYOUT_YCBCR_411, PXK_LAYOUT_YCBCR_410,
        PXK_LAYOUT_NV12};
    static const pxk_type types[] = {PXK_TYPE_U8,  PXK_TYPE_U8,   PXK_TYPE_U16,
                                     PXK_TYPE_F16, PXK_TYPE_BF16, PXK_TYPE_F32};
    pxk_image shape = {.layout = layouts[rng_next(random) % PXI_COUNT(layouts)]};
    shape.width = rng_between(random, 1, 200);
    shape.height = rng_between(random, 1, 60);
    if (pxi_is_ycbcr(shape.layout))
        shape.ycbcr = rng_between(random, PXK_YCBCR_BT601_FULL, PXK_YCBCR_BT709_LIMITED);
    else
        shape.type = types[rng_next(random) % PXI_COUNT(types)];
    owned_image image = image_new(&shape, PXK_MEMORY_HOST, random);
    image_fill(&image.view, rng_between(random, 0, CONTENT_COUNT - 1), random);
    return image;
}

TEST(every_back_end_writes_the_same_valid_file) {
    rng random = {1};
    for (int round = 0; round < test_rounds(test_simulated() ? 40 : 200); round++) {
        owned_image host = any_image(&random);
        owned_image placed = image_clone(&host.view, test_any_memory(&random), &random);
        pxk_jpeg_options options = any_options(&random);
        pxk_buffer file = encode(test_context, &placed.view, options);
        owned_image decoded = oracle_decode(&file);
        assert_same_and_free(file, encode(test_reference, &host.view, options));
        image_free(&decoded);
        image_free(&placed);
        image_free(&host);
    }
}

TEST(a_batch_equals_its_images_alone) {
    enum { COUNT = 9 };
    rng random = {2};
    owned_image images[COUNT];
    pxk_image views[COUNT];
    pxk_buffer files[COUNT] = {0};
    for (int i = 0; i < COUNT; i++) {
        images[i] = any_image(&random);
        views[i] = images[i].view;
    }
    pxk_jpeg_options options = PXK_JPEG_OPTIONS(.tune = PXK_TUNE_PERCEPTUAL);
    assert_ok(test_context, pxk_jpeg_encode_batch(test_context, views, COUNT, &options, files));
    for (int i = 0; i < COUNT; i++) {
        assert_same_and_free(files[i], encode(test_reference, &views[i], options));
        image_free(&images[i]);
    }
}

/* Chroma is sharpened with rows of the band above and below. */
TEST(bands_leave_no_seam) {
    test_needs(!test_simulated() && test_cases(2) == 2, "a fast machine");
    owned_image image = filled_image(PXK_LAYOUT_RGB, 2500, 2403, CONTENT_SCENE, &(rng){3});
    pxk_context *cramped = test_new_context(2, 16 * PXI_MIB);
    pxk_jpeg_options options = PXK_JPEG_OPTIONS(.tune = PXK_TUNE_PERCEPTUAL);
    assert_same_and_free(encode(cramped, &image.view, options),
                         encode(test_context, &image.view, options));
    pxk_context_destroy(cramped);
    image_free(&image);
}

TEST(channel_order_and_alpha_change_nothing) {
    rng random = {4};
    owned_image rgb = filled_image(PXK_LAYOUT_RGB, 150, 37, CONTENT_SCENE, &random);
    owned_image bgra = filled_image(PXK_LAYOUT_BGRA, 150, 37, CONTENT_NOISE, &random);
    for (int i = 0; i < 3 * 150 * 37; i++)
        pxi_row(&bgra.view, 0, 0)[i / 3 * 4 + 2 - i % 3] = pxi_row(&rgb.view, 0, 0)[i];
    pxk_jpeg_options options = PXK_JPEG_OPTIONS(.tune = PXK_TUNE_PSNR);
    assert_same_and_free(encode(test_context, &rgb.view, options),
                         encode(test_context, &bgra.view, options));
    image_free(&rgb);
    image_free(&bgra);
}

TEST(quality_100_is_nearly_lossless) {
    rng random = {5};
    for (int round = 0; round < 2 * CONTENT_COUNT; round++) {
        owned_image image = filled_image(PXK_LAYOUT_RGB, 67, 45, round / 2, &random);
        pxk_buffer file = encode(test_context, &image.view,
                                 PXK_JPEG_OPTIONS(.tune = 1 + round % 2, .quality = 100,
                                                  .subsampling = PXK_SUBSAMPLING_444));
        assert_true(decoded_psnr(&file, &image.view) > 47);
        pxk_buffer_free(&file);
        image_free(&image);
    }
}

/* At quality 100 little but the subsampling is lost, and the tunes must lose less by it. */
TEST(subsampled_colour_is_no_worse_than_the_default) {
    owned_image image = filled_image(PXK_LAYOUT_RGB, 160, 96, CONTENT_SCENE, &(rng){6});
    for (pxk_subsampling s = PXK_SUBSAMPLING_444; s <= PXK_SUBSAMPLING_GREY; s++) {
        double psnrs[3];
        for (pxk_tune tune = PXK_TUNE_NONE; tune <= PXK_TUNE_PSNR; tune++) {
            pxk_buffer file =
                encode(test_context, &image.view,
                       PXK_JPEG_OPTIONS(.tune = tune, .quality = 100, .subsampling = s));
            psnrs[tune] = decoded_psnr(&file, &image.view);
            pxk_buffer_free(&file);
            assert_true(psnrs[tune] > psnrs[PXK_TUNE_NONE] - 0.02);
        }
        assert_true(s != PXK_SUBSAMPLING_420 || psnrs[PXK_TUNE_PSNR] > psnrs[PXK_TUNE_NONE] + 0.1);
    }
    image_free(&image);
}

TEST(black_and_white_stay_pure) {
    owned_image image = filled_image(PXK_LAYOUT_RGB, 24, 24, CONTENT_FLAT, &(rng){7});
    for (int round = 0; round < 4 * 100; round += test_simulated() ? 13 : 1) {
        memset(image.view.data[0], round % 2 * 255, image.sizes[0]);
        pxk_buffer file =
            encode(test_context, &image.view,
                   PXK_JPEG_OPTIONS(.tune = 1 + round / 2 % 2, .quality = 1 + round / 4));
        assert_true(decoded_psnr(&file, &image.view) > 99);
        pxk_buffer_free(&file);
    }
    image_free(&image);
}

/* bench/jpeg/bench_sizes.py has the full report, with SSIMULACRA 2. */
TEST(photographs_shrink_and_beat_a_default_file_as_small) {
    test_needs_corpus();
    int count = test_simulated() ? 1 : test_cases(4);
    for (int i = 0; i < count; i++) {
        owned_image image = corpus_kodak(2 + 6 * i, PXK_LAYOUT_RGB);
        double sizes[3], psnrs[3];
        for (pxk_tune tune = PXK_TUNE_NONE; tune <= PXK_TUNE_PSNR; tune++) {
            pxk_buffer file = encode(test_context, &image.view, PXK_JPEG_OPTIONS(.tune = tune));
            sizes[tune] = (double)file.size;
            psnrs[tune] = decoded_psnr(&file, &image.view);
            pxk_buffer_free(&file);
        }
        for (pxk_tune tune = PXK_TUNE_PERCEPTUAL; tune <= PXK_TUNE_PSNR; tune++) {
            assert_true(sizes[tune] < 0.85 * sizes[PXK_TUNE_NONE]);
            assert_true(psnrs[tune] > psnrs[PXK_TUNE_NONE] - 2);
            pxk_buffer as_small = encode(test_context, &image.view,
                                         PXK_JPEG_OPTIONS(.max_size = (uint64_t)sizes[tune]));
            double lead = psnrs[tune] - decoded_psnr(&as_small, &image.view);
            assert_true(lead > (tune == PXK_TUNE_PSNR ? 1.5 : 0.7));
            pxk_buffer_free(&as_small);
        }
        image_free(&image);
    }
}

TEST_MAIN(cmocka_unit_test(every_back_end_writes_the_same_valid_file),
          cmocka_unit_test(a_batch_equals_its_images_alone), cmocka_unit_test(bands_leave_no_seam),
          cmocka_unit_test(channel_order_and_alpha_change_nothing),
          cmocka_unit_test(quality_100_is_nearly_lossless),
          cmocka_unit_test(subsampled_colour_is_no_worse_than_the_default),
          cmocka_unit_test(black_and_white_stay_pure),
          cmocka_unit_test(photographs_shrink_and_beat_a_default_file_as_small))
