#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"

/* From the output to the input: any turn, shear and mirror, at up to `most` times the scale. */
static void random_map(rng *random, const pxk_image *from, const pxk_image *to, double most,
                       double *map) {
    double angle = rng_between(random, 0, 3) ? 7 * rng_unit(random) : 0;
    for (int axis = 0; axis < 2; axis++) {
        double scale = pow(most, 2 * rng_unit(random) - 1) * (rng_between(random, 0, 5) ? 1 : -1);
        double shear = angle ? 0.3 * rng_unit(random) : 0, *row = map + 3 * axis;
        double middle =
            (double)(axis ? from->height : from->width) * (1.2 * rng_unit(random) - 0.1);
        row[0] = scale * (axis ? sin(angle + shear) : cos(angle));
        row[1] = scale * (axis ? cos(angle + shear) : -sin(angle));
        row[2] = middle - (row[0] * (double)to->width + row[1] * (double)to->height) / 2;
    }
}

static pxk_warp_options random_options(rng *random, pxk_type type, const double *map) {
    pxk_warp_options options = PXK_WARP_OPTIONS(.matrix = map, .inverse_map = true);
    options.filter = rng_between(random, PXK_FILTER_NEAREST, PXK_FILTER_BICUBIC);
    options.border = rng_between(random, PXK_BORDER_CONSTANT, PXK_BORDER_MIRROR);
    options.alpha = rng_between(random, PXK_ALPHA_STRAIGHT, PXK_ALPHA_DATA);
    random_fill(random, type, options.fill);
    return options;
}

/* Returns false if rounding may fairly pick another nearest pixel. */
static bool taps_at(pxk_filter filter, double position, taps *found) {
    if (filter == PXK_FILTER_NEAREST) {
        found->first = (int64_t)floor(position + 0.5);
        found->count = 1;
        found->weights[0] = 1;
        return fabs(position - floor(position) - 0.5) > 1e-3;
    }
    found->first = (int64_t)floor(position) - 1;
    found->count = 4;
    for (int k = 0; k < 4; k++)
        found->weights[k] = filter_weight(filter, (double)(found->first + k) - position);
    return true;
}

static void check_warp(const pxk_image *input, const pxk_warp_options *options,
                       const pxk_image *result) {
    const double *m = options->matrix;
    double steps = 1 + fabs(m[0]) + fabs(m[1]) + fabs(m[3]) + fabs(m[4]);
    definition rule = {input, options->border, options->alpha, options->fill, 2e-5 * steps};
    static taps across, down;
    for (int y = 0; y < result->height; y++)
        for (int x = y % 3; x < result->width; x += 3)
            if (taps_at(options->filter, m[0] * x + m[1] * y + m[2], &across) &&
                taps_at(options->filter, m[3] * x + m[4] * y + m[5], &down))
                check_pixel(&rule, &across, &down, result, x, y);
}

TEST(warps_follow_the_definition) {
    rng random = {1};
    for (int round = 0; round < test_rounds(30 * KIND_COUNT); round++) {
        pxk_image from = random_shape(&random, round, 200), to = random_shape(&random, round, 140);
        owned_image input = random_image(&random, &from, rng_between(&random, 0, CONTENT_EXTREMES));
        double map[6];
        random_map(&random, &from, &to, round % 4 ? 1.5 : 20, map);
        map[2] += round % 10 ? 0 : 5e8;
        pxk_warp_options options = random_options(&random, from.type, map);
        owned_image result = result_of(&random, run_warp, &options, &input, to.width, to.height);
        check_warp(&input.view, &options, &result.view);
        image_free(&input);
        image_free(&result);
    }
}

/* Whole tiles that lie inside the source take the fastest paths. */
TEST(large_images_follow_the_definition) {
    rng random = {2};
    for (int round = 0; round < test_rounds(3 * KIND_COUNT); round++) {
        pxk_image from = random_shape(&random, round, 1);
        from = with_size(&from, 256, 240);
        owned_image input = random_image(&random, &from, CONTENT_NOISE);
        double c = cos(round), s = sin(round);
        double map[] = {c, -s, 128 - 96 * c + 64 * s, s, c, 120 - 96 * s - 64 * c};
        pxk_warp_options options = random_options(&random, from.type, map);
        options.filter = PXK_FILTER_BICUBIC - round / KIND_COUNT % 3;
        owned_image result = result_of(&random, run_warp, &options, &input, 192, 128);
        check_warp(&input.view, &options, &result.view);
        image_free(&input);
        image_free(&result);
    }
}

TEST(a_mixed_batch_equals_its_single_calls) {
    enum { COUNT = 2 * KIND_COUNT };
    rng random = {3};
    owned_image inputs[COUNT], results[COUNT];
    double maps[COUNT][6];
    for (int i = 0; i < COUNT; i++) {
        pxk_image from = random_shape(&random, i, 100), to = random_shape(&random, i, 100);
        inputs[i] = random_image(&random, &from, CONTENT_NOISE);
        results[i] = image_new(&to, PXK_MEMORY_HOST, NULL);
        random_map(&random, &from, &to, 8, maps[i]);
    }
    pxk_warp_options options = PXK_WARP_OPTIONS(.matrix = maps[0], .matrix_per_image = true);
    run_everywhere(&random, test_context, run_warp, &options, inputs, COUNT, results);
    for (int i = 0; i < COUNT; i++) {
        const pxk_image *to = &results[i].view;
        options = PXK_WARP_OPTIONS(.matrix = maps[i]);
        owned_image alone =
            result_of(&random, run_warp, &options, &inputs[i], to->width, to->height);
        assert_true(image_equal(&alone.view, to));
        image_free(&alone);
    }
    free_images(inputs, COUNT);
    free_images(results, COUNT);
}

TEST(the_identity_keeps_every_pixel) {
    rng random = {4};
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        pxk_image shape = random_shape(&random, kind, 130);
        owned_image input = random_image(&random, &shape, CONTENT_NOISE);
        if (shape.type == PXK_TYPE_F32)
            set_sample(&input.view, 0, 0, 0, kind % 2 ? NAN : INFINITY);
        pxk_warp_options options = random_options(&random, shape.type, NULL);
        owned_image result =
            result_of(&random, run_warp, kind ? &options : NULL, &input, shape.width, shape.height);
        assert_true(image_equal(&result.view, &input.view));
        image_free(&input);
        image_free(&result);
    }
}

/* As numpy.rot90. */
static owned_image quarter_turn(const pxk_image *image) {
    pxk_image shape = with_size(image, image->height, image->width);
    owned_image turned = image_new(&shape, PXK_MEMORY_HOST, NULL);
    for (int64_t y = 0; y < shape.height; y++)
        for (int64_t x = 0; x < shape.width; x++)
            for (int c = 0; c < channels_of(image); c++)
                set_sample(&turned.view, x, y, c, sample_at(image, image->width - 1 - y, x, c));
    return turned;
}

TEST(quarter_turns_are_exact) {
    rng random = {5};
    for (int kind = 0; kind < test_rounds(KIND_COUNT); kind++) {
        pxk_image shape = random_shape(&random, kind, 70);
        shape.width = 129;
        owned_image turns[5] = {random_image(&random, &shape, CONTENT_NOISE)};
        for (int n = 1; n <= 4; n++) {
            turns[n] = quarter_turn(&turns[n - 1].view);
            pxk_rotate_options options = PXK_ROTATE_OPTIONS(.angle = 90 * n + 360 * (kind % 3 - 1),
                                                            .filter = rng_between(&random, 1, 3));
            int64_t width, height;
            assert_ok(test_context,
                      pxk_rotated_size(test_context, &shape, options.angle, &width, &height));
            owned_image result = result_of(&random, run_rotate, &options, turns, width, height);
            assert_true(image_equal(&result.view, &turns[n].view));
            image_free(&result);
        }
        free_images(turns, 5);
    }
}

TEST(each_image_turns_by_its_own_angle_as_a_forward_matrix_would) {
    rng random = {6};
    pxk_image shape = shape_of(PXK_LAYOUT_GREY, PXK_TYPE_F32, 81, 60);
    const double degrees[] = {30, -112.5};
    owned_image inputs[2], results[2];
    for (int i = 0; i < 2; i++) {
        inputs[i] = random_image(&random, &shape, CONTENT_SCENE);
        results[i] = image_new(&shape, PXK_MEMORY_HOST, NULL);
    }
    pxk_rotate_options turns = PXK_ROTATE_OPTIONS(.angle_per_image = degrees);
    run_everywhere(&random, test_context, run_rotate, &turns, inputs, 2, results);
    for (int i = 0; i < 2; i++) {
        double c = cos(degrees[i] * M_PI / 180), s = sin(degrees[i] * M_PI / 180), x = 40, y = 29.5;
        double forward[] = {c, s, (1 - c) * x - s * y, -s, c, s * x + (1 - c) * y};
        pxk_warp_options options = PXK_WARP_OPTIONS(.matrix = forward);
        owned_image warped = result_of(&random, run_warp, &options, &inputs[i], 81, 60);
        assert_true(largest_difference(&warped.view, &results[i].view) < 1e-4);
        image_free(&warped);
    }
    free_images(inputs, 2);
    free_images(results, 2);
}

TEST(flat_images_stay_flat) {
    rng random = {7};
    for (int round = 0; round < test_rounds(2 * KIND_COUNT); round++) {
        pxk_image shape = random_shape(&random, round, 90);
        owned_image input = image_new(&shape, PXK_MEMORY_HOST, NULL);
        image_fill(&input.view, CONTENT_FLAT, &random);
        pxk_rotate_options options =
            PXK_ROTATE_OPTIONS(.angle = 17, .filter = PXK_FILTER_BILINEAR + round % 2,
                               .border = PXK_BORDER_CLAMP);
        owned_image result =
            result_of(&random, run_rotate, &options, &input, shape.width, shape.height);
        assert_true(image_equal(&result.view, &input.view));
        image_free(&input);
        image_free(&result);
    }
}

static void assert_half_shift(const uint8_t (*pixels)[4], pxk_alpha alpha, const uint8_t *wanted) {
    rng random = {8};
    owned_image input = {.view = shape_of(PXK_LAYOUT_RGBA, PXK_TYPE_U8, 2, 1)};
    input.view.data[0] = (void *)pixels;
    for (pxk_filter filter = PXK_FILTER_BILINEAR; filter <= PXK_FILTER_BICUBIC; filter++) {
        pxk_warp_options options =
            PXK_WARP_OPTIONS(.matrix = (const double[]){1, 0, -0.5, 0, 1, 0}, .filter = filter,
                             .border = PXK_BORDER_CLAMP, .alpha = alpha);
        owned_image result = result_of(&random, run_warp, &options, &input, 1, 1);
        assert_memory_equal(result.view.data[0], wanted, 4);
        image_free(&result);
    }
}

TEST(hidden_colours_do_not_bleed_unless_alpha_is_data) {
    const uint8_t red_beside_hidden_green[][4] = {{255, 0, 0, 255}, {0, 255, 0, 0}};
    assert_half_shift(red_beside_hidden_green, PXK_ALPHA_STRAIGHT, (uint8_t[]){255, 0, 0, 128});
    assert_half_shift(red_beside_hidden_green, PXK_ALPHA_DATA, (uint8_t[]){128, 128, 0, 128});
    const uint8_t both_hidden[][4] = {{200, 0, 0, 0}, {0, 100, 0, 0}};
    assert_half_shift(both_hidden, PXK_ALPHA_STRAIGHT, (uint8_t[]){100, 50, 0, 0});
}

TEST(the_teapot_turns_as_in_the_cuda_sample) {
    test_needs_corpus();
    rng random = {9};
    const double map[] = {0.8775825619, -0.4794255386, 153.5718020387,
                          0.4794255386, 0.8775825619,  -91.8940737266};
    pxk_warp_options options =
        PXK_WARP_OPTIONS(.matrix = map, .inverse_map = true, .border = PXK_BORDER_WRAP);
    owned_image images[3] = {corpus_image("reference/teapot512.pgm", PXK_LAYOUT_GREY),
                             corpus_image("reference/ref_rotated.pgm", PXK_LAYOUT_GREY)};
    images[2] = result_of(&random, run_warp, &options, images, 512, 512);
    assert_true(largest_difference(&images[1].view, &images[2].view) <= 1);
    free_images(images, 3);
}

TEST(positions_stay_precise_at_the_largest_side) {
    rng random = {10};
    pxk_image shape = shape_of(PXK_LAYOUT_GREY, PXK_TYPE_U16, PXK_WARP_MAX_SIDE, 1);
    owned_image input = random_image(&random, &shape, CONTENT_NOISE);
    const double map[] = {0.7, 0, PXK_WARP_MAX_SIDE - 200.123, 0, 0, 0};
    pxk_warp_options options =
        PXK_WARP_OPTIONS(.matrix = map, .inverse_map = true, .filter = PXK_FILTER_BICUBIC,
                         .border = PXK_BORDER_MIRROR);
    owned_image result = result_of(&random, run_warp, &options, &input, 400, 3);
    check_warp(&input.view, &options, &result.view);
    image_free(&input);
    image_free(&result);
}

TEST(rows_may_lie_over_4_gib_apart) {
    test_needs(test_large(), "PIXKILN_TEST_LARGE=1");
    rng random = {11};
    pxk_memory memory = test_on_gpu() ? PXK_MEMORY_DEVICE : PXK_MEMORY_HOST;
    pxk_image shape = shape_of(PXK_LAYOUT_RGBA, PXK_TYPE_U8, 160, 160), from = shape;
    owned_image images[3] = {random_image(&random, &shape, CONTENT_NOISE),
                             image_new(&shape, PXK_MEMORY_HOST, NULL)};
    from.memory = memory;
    from.pitch[0] = 32 * (int64_t)PXI_MIB;
    from.data[0] = memory_new((size_t)(from.pitch[0] * from.height), memory);
    pxk_image to = from;
    to.data[0] = (char *)from.data[0] + PXI_MIB;
    pxk_rotate_options options = PXK_ROTATE_OPTIONS(.angle = 10);
    assert_ok(test_context, pxk_copy(test_context, &images[0].view, &from));
    assert_ok(test_context, pxk_rotate(test_context, &from, &options, &to));
    assert_ok(test_context, pxk_copy(test_context, &to, &images[1].view));
    images[2] = result_of(&random, run_rotate, &options, images, 160, 160);
    assert_true(image_equal(&images[1].view, &images[2].view));
    memory_free(from.data[0], memory);
    free_images(images, 3);
}

TEST_MAIN(cmocka_unit_test(warps_follow_the_definition),
          cmocka_unit_test(large_images_follow_the_definition),
          cmocka_unit_test(a_mixed_batch_equals_its_single_calls),
          cmocka_unit_test(the_identity_keeps_every_pixel),
          cmocka_unit_test(quarter_turns_are_exact),
          cmocka_unit_test(each_image_turns_by_its_own_angle_as_a_forward_matrix_would),
          cmocka_unit_test(flat_images_stay_flat),
          cmocka_unit_test(hidden_colours_do_not_bleed_unless_alpha_is_data),
          cmocka_unit_test(the_teapot_turns_as_in_the_cuda_sample),
          cmocka_unit_test(positions_stay_precise_at_the_largest_side),
          cmocka_unit_test(rows_may_lie_over_4_gib_apart))
