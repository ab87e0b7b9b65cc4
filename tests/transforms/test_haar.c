/* The Haar transform against its definition, a whole level at a time in double precision. */
#include <math.h>

#include "transforms/trials.h"

typedef struct request {
    int dimensions;
    bool inverse;
    pxk_haar_options options;
} request;

static pxk_status perform(pxk_context *context, const pxk_image *inputs, size_t count,
                          const pxk_image *outputs, bool async, const void *job) {
    static __typeof__(pxk_haar_batch) *const functions[2][2][2] = {
        {{pxk_haar_batch, pxk_haar_async}, {pxk_ihaar_batch, pxk_ihaar_async}},
        {{pxk_haar2_batch, pxk_haar2_async}, {pxk_ihaar2_batch, pxk_ihaar2_async}}};
    const request *asked = job;
    return functions[asked->dimensions - 1][asked->inverse][async](context, inputs, count,
                                                                   &asked->options, outputs);
}

static pxk_haar_layout layout_of(const request *asked, const pxk_image *samples) {
    pxk_haar_layout layout = PXK_HAAR_LAYOUT();
    assert_ok(test_reference, (asked->dimensions == 1 ? pxk_haar_get_layout : pxk_haar2_get_layout)(
                                  test_reference, samples, &asked->options, &layout));
    return layout;
}

/* Adds samples and their coefficients, of random types, as a forward transform. */
static void add_pair(trial *batch, pxk_layout layout, int width, int height, rng *random) {
    static const pxk_type wide[] = {PXK_TYPE_F32, PXK_TYPE_F64, PXK_TYPE_I32};
    static const pxk_type narrow[] = {PXK_TYPE_U8, PXK_TYPE_U16, PXK_TYPE_I16};
    pxk_type type = wide[rng_next(random) % 3];
    owned_image *samples = &batch->inputs[batch->count];
    *samples = host_image(layout, rng_next(random) % 4 ? type : narrow[rng_next(random) % 3], width,
                          height);
    image_fill(&samples->view, (content)rng_between(random, 0, CONTENT_EXTREMES), random);
    pxk_haar_layout bands = layout_of(batch->job, &samples->view);
    batch->outputs[batch->count++] = host_image(layout, type, bands.width, bands.height);
}

static void reverse(trial *batch, request *asked) {
    for (size_t i = 0; i < batch->count; i++) {
        owned_image input = batch->inputs[i];
        batch->inputs[i] = batch->outputs[i];
        batch->outputs[i] = input;
    }
    asked->inverse = !asked->inverse;
}

/* Short, long, or within one of a power of two. */
static int any_length(rng *random, int log_most) {
    int power = 1 << rng_between(random, 1, log_most);
    return rng_next(random) % 2 ? rng_between(random, 1, power)
                                : power + rng_between(random, -1, 1);
}

static void add_any_pair(trial *batch, int log_area, rng *random) {
    bool square = ((const request *)batch->job)->dimensions == 2 && rng_next(random) % 2;
    int width = square ? rng_between(random, 1, 1 << log_area / 2) : any_length(random, log_area);
    int height = rng_between(random, 1, PXI_MAX((1 << log_area) / width, 1));
    add_pair(batch, any_layout(random), width, height, random);
}

/* Filters a plane along its rows or columns and keeps every other value. */
static owned_image define_half(const pxk_image *from, bool down, bool high, bool integer) {
    owned_image half = host_image(from->layout, PXK_TYPE_F64, (from->width + !down) >> !down,
                                  (from->height + down) >> down);
    for (int c = 0; c < channels_of(from); c++)
        for (int64_t y = 0; y < half.view.height; y++)
            for (int64_t x = 0; x < half.view.width; x++) {
                double a = sample_at(from, x << !down, y << down, c);
                double b = sample_at(from, PXI_MIN((x << !down) + !down, from->width - 1),
                                     PXI_MIN((y << down) + down, from->height - 1), c);
                double lossless = high ? a - b : floor((a + b) / 2);
                set_sample(&half.view, x, y, c,
                           integer ? lossless : (high ? a - b : a + b) / M_SQRT2);
            }
    return half;
}

/* Compares a band and then clears it, so that at the end the whole image must be zero. */
static void take_band(const pxk_image *coefficients, pxk_haar_band band, owned_image *wanted,
                      double tolerance) {
    assert_int_equal(band.width, wanted->view.width);
    assert_int_equal(band.height, wanted->view.height);
    for (int c = 0; c < channels_of(coefficients); c++)
        for (int64_t y = 0; y < band.height; y++)
            for (int64_t x = 0; x < band.width; x++) {
                assert_near(sample_at(coefficients, band.x + x, band.y + y, c),
                            sample_at(&wanted->view, x, y, c), tolerance);
                set_sample(coefficients, band.x + x, band.y + y, c, 0);
            }
    image_free(wanted);
}

static double tolerance_of(const pxk_image *samples, pxk_type type) {
    double largest = pxi_type_size(samples->type) > 2 ? 1 : samples->type ? 65535 : 255;
    return largest * (type == PXK_TYPE_F32 ? 1e-6 : type == PXK_TYPE_F64 ? 1e-14 : 0);
}

static void check_definition(const request *asked, const pxk_image *samples,
                             const pxk_image *result) {
    pxk_haar_layout layout = layout_of(asked, samples);
    owned_image left = image_clone(result, PXK_MEMORY_HOST, NULL);
    owned_image approximation = image_clone(samples, PXK_MEMORY_HOST, NULL);
    bool integer = result->type == PXK_TYPE_I32;
    double tolerance = tolerance_of(samples, result->type);
    int band = layout.band_count;
    for (int level = 1; level <= layout.levels; level++) {
        tolerance *= asked->dimensions == 1 ? M_SQRT2 : 2;
        owned_image halves[2], bands[4];
        for (int i = 0; i < 2; i++)
            bands[i] = halves[i] = define_half(&approximation.view, false, i, integer);
        if (asked->dimensions == 2) {
            for (int i = 0; i < 4; i++)
                bands[i] = define_half(&halves[i / 2].view, true, i % 2, integer);
            image_free(&halves[0]);
            image_free(&halves[1]);
        }
        for (int i = 2 * asked->dimensions - 1; i > 0; i--)
            take_band(&left.view, layout.bands[--band], &bands[i], tolerance);
        image_free(&approximation);
        approximation = bands[0];
    }
    assert_int_equal(band, 1);
    take_band(&left.view, layout.bands[0], &approximation, tolerance);
    for (int plane = 0; plane < pxi_plane_count(result->layout); plane++)
        assert_true(pxi_all_zero(left.allocations[plane], left.sizes[plane]));
    image_free(&left);
}

static void check_restored(const pxk_image *original, const pxk_image *restored, int levels) {
    double tolerance = (levels + 1) * tolerance_of(original, original->type) / 4;
    for (int c = 0; c < channels_of(original); c++)
        for (int64_t y = 0; y < original->height; y++)
            for (int64_t x = 0; x < original->width; x++)
                assert_near(sample_at(restored, x, y, c), sample_at(original, x, y, c), tolerance);
}

static void check_both_ways(trial *batch, request *asked, rng *random) {
    owned_image original = image_clone(&batch->inputs[0].view, PXK_MEMORY_HOST, NULL);
    trial_run(batch, random);
    check_definition(asked, &original.view, &batch->outputs[0].view);
    reverse(batch, asked);
    trial_run(batch, random);
    check_restored(&original.view, &batch->outputs[0].view,
                   layout_of(asked, &original.view).levels);
    image_free(&original);
    trial_free(batch);
}

TEST(any_shape_follows_the_definition_and_comes_back) {
    rng random = {1};
    for (int round = 0; round < test_rounds(test_simulated() ? 50 : 120); round++) {
        int levels = round % 3 ? 0 : rng_between(&random, 1, round % 4 ? 6 : PXK_HAAR_MAX_LEVELS);
        request asked = {1 + round % 2, false, PXK_HAAR_OPTIONS(.levels = levels)};
        trial batch = {.function = perform, .job = &asked};
        add_any_pair(&batch, (round % 5 ? 12 : 16) - (test_simulated() ? 4 : 0), &random);
        check_both_ways(&batch, &asked, &random);
    }
}

TEST(chosen_shapes_follow_the_definition_and_come_back) {
    static const int shapes[][2] = {{1, 1},     {2, 1},     {1, 2},     {2, 2},
                                    {129, 255}, {128, 64},  {2049, 3},  {1, 3000},
                                    {255, 129}, {256, 256}, {2049, 33}, {8192, 3}};
    rng random = {2};
    for (size_t i = 0; i < 2 * PXI_COUNT(shapes); i++) {
        request asked = {1 + (int)(i % 2), false, PXK_HAAR_OPTIONS()};
        trial batch = {.function = perform, .job = &asked};
        add_pair(&batch, PXK_LAYOUT_GREY, shapes[i / 2][0], shapes[i / 2][1], &random);
        check_both_ways(&batch, &asked, &random);
    }
}

TEST(mixed_batches_with_thresholds_give_the_same_bytes) {
    rng random = {3};
    for (int round = 0; round < test_rounds(test_simulated() ? 2 : 8); round++) {
        request asked = {1 + round % 2, false,
                         PXK_HAAR_OPTIONS(.threshold = round % 3 ? 0.25 : 99.5,
                                          .threshold_mode = (round + round / 2) % 2)};
        trial batch = {.function = perform, .job = &asked};
        for (int i = 0; i < (test_simulated() ? 6 : 24); i++)
            add_any_pair(&batch, 13, &random);
        for (int direction = 0; direction < 2; direction++, reverse(&batch, &asked)) {
            trial_run(&batch, &random);
            if (test_on_gpu() && round < 2)
                trial_run_in_graph(&batch, 16 * PXI_MIB);
        }
        trial_free(&batch);
    }
}

TEST(signs_are_those_of_pywavelets) {
    float samples[] = {1, 2, 4, 8}, bands[4];
    pxk_image from = array_image(samples, PXK_TYPE_F32, 2, 2);
    pxk_image to = array_image(bands, PXK_TYPE_F32, 2, 2);
    pxk_haar_layout layout = PXK_HAAR_LAYOUT();
    assert_ok(test_context, pxk_haar2_get_layout(test_context, &from, NULL, &layout));
    assert_ok(test_context, pxk_haar2(test_context, &from, NULL, &to));
    static const double wanted[] = {7.5, -4.5, -2.5, 1.5};
    assert_int_equal(layout.band_count, 4);
    for (int i = 0; i < 4; i++)
        assert_near(sample_at(&to, layout.bands[i].x, layout.bands[i].y, 0), wanted[i], 0);
}

TEST(thresholds_touch_only_the_details) {
    static const int32_t plain[] = {1, 1, 0, 0, 2, -3, 9, -9}, hard[] = {1, 1, 0, 0, 0, -3, 9, -9},
                         soft[] = {1, 1, 0, 0, 0, 0, 6, -6};
    for (pxk_type type = PXK_TYPE_I32; type <= PXK_TYPE_F64; type += PXK_TYPE_F64 - PXK_TYPE_I32) {
        for (int mode = 0; mode < 2; mode++) {
            double values[4][8];
            pxk_image bands = array_image(values[0], type, 8, 1);
            pxk_image shrunk = array_image(values[1], type, 8, 1);
            pxk_image samples = array_image(values[2], type, 8, 1);
            pxk_image wanted = array_image(values[3], type, 8, 1);
            for (int i = 0; i < 8; i++) {
                set_sample(&bands, i, 0, 0, plain[i]);
                set_sample(&shrunk, i, 0, 0, mode ? soft[i] : hard[i]);
            }
            pxk_haar_options none = PXK_HAAR_OPTIONS(.levels = 1), with = none;
            with.threshold = 2.75;
            with.threshold_mode = mode;
            if (mode && type == PXK_TYPE_F64)
                with.threshold = 3;
            assert_ok(test_context, pxk_ihaar(test_context, &shrunk, &none, &wanted));
            assert_ok(test_context, pxk_ihaar(test_context, &bands, &with, &samples));
            assert_true(image_equal(&samples, &wanted));
            assert_ok(test_context, pxk_ihaar(test_context, &bands, &none, &samples));
            assert_ok(test_context, pxk_haar(test_context, &samples, &with, &bands));
            for (int i = 0; i < 8; i++)
                assert_near(sample_at(&bands, i, 0, 0), sample_at(&shrunk, i, 0, 0), 1e-12);
        }
    }
}

TEST(the_integer_variant_is_lossless_over_all_of_int32) {
    enum { SIDE = 64, COUNT = SIDE * SIDE };
    static int32_t original[COUNT], bands[COUNT], restored[COUNT];
    rng random = {4};
    for (int i = 0; i < COUNT; i++)
        original[i] = i % 3 ? (int32_t)rng_next(&random) : i % 2 ? INT32_MIN : INT32_MAX;
    original[0] = INT32_MIN, original[1] = 0; /* a detail that has no negation */
    pxk_image from = array_image(original, PXK_TYPE_I32, SIDE, SIDE), via = from, to = from;
    via.data[0] = bands;
    to.data[0] = restored;
    for (int dimensions = 1; dimensions <= 2; dimensions++) {
        request asked = {dimensions, false, PXK_HAAR_OPTIONS()};
        assert_ok(test_context, perform(test_context, &from, 1, &via, false, &asked));
        asked.inverse = true;
        assert_ok(test_context, perform(test_context, &via, 1, &to, false, &asked));
        assert_memory_equal(original, restored, sizeof original);
    }
}

TEST(narrow_samples_are_rounded_and_saturated) {
    float values[] = {NAN, -1e30F, 1e30F, 2.5F, 3.5F, -0.4F};
    uint8_t bytes[6];
    pxk_image from = array_image(values, PXK_TYPE_F32, 1, 6);
    pxk_image to = array_image(bytes, PXK_TYPE_U8, 1, 6);
    assert_ok(test_context, pxk_ihaar(test_context, &from, NULL, &to));
    assert_memory_equal(bytes, ((uint8_t[]){0, 0, 255, 2, 4, 0}), sizeof bytes);
}

TEST(a_batch_is_cut_to_fit_the_workspace) {
    test_needs(test_on_gpu() && !test_simulated(), "a real GPU");
    rng random = {5};
    request asked = {1, false, PXK_HAAR_OPTIONS(.levels = 11)};
    trial batch = {.function = perform, .job = &asked};
    /* Each plane leaves 16 bytes a row between its passes: 1.5 times the workspace in all. */
    for (int i = 0; i < 24; i++)
        add_pair(&batch, PXK_LAYOUT_GREY, 2, 65536, &random);
    trial_run_in_graph(&batch, 16 * PXI_MIB);
    trial_free(&batch);
}

TEST(one_signal_of_2_to_the_30_values) {
    test_needs(test_large(), "PIXKILN_TEST_LARGE=1");
    enum { LENGTH = 1 << 30, PERIOD = 1 << 16 };
    static float period[PERIOD], bands[PERIOD];
    pxk_image one = array_image(period, PXK_TYPE_F32, PERIOD, 1), of_one = one;
    of_one.data[0] = bands;
    image_fill(&one, CONTENT_NOISE, &(rng){6});
    assert_ok(test_reference, pxk_haar(test_reference, &one, NULL, &of_one));
    pxk_image from = array_image(NULL, PXK_TYPE_F32, LENGTH, 1);
    from.memory = test_on_gpu() ? PXK_MEMORY_DEVICE : PXK_MEMORY_HOST;
    pxk_image to = from;
    float *samples = from.data[0] = memory_new(pxk_image_size(&from), from.memory);
    float *result = to.data[0] = memory_new(pxk_image_size(&to), to.memory);
    memory_copy(samples, from.memory, period, PXK_MEMORY_HOST, sizeof period);
    for (size_t done = PERIOD; done < LENGTH; done *= 2)
        memory_copy(samples + done, from.memory, samples, from.memory, done * sizeof(float));
    assert_ok(test_context, pxk_haar(test_context, &from, NULL, &to));
    /* Each of the 16 finest bands ends with the period's own. */
    for (int level = 0; level < 16; level++) {
        int length = PERIOD >> (level + 1);
        pxk_image tail = array_image(result + (LENGTH >> level) - length, PXK_TYPE_F32, length, 1);
        pxk_image wanted = array_image(bands + length, PXK_TYPE_F32, length, 1);
        tail.memory = to.memory;
        assert_true(image_equal(&tail, &wanted));
    }
    memory_copy(samples + LENGTH - PERIOD, from.memory, bands, PXK_MEMORY_HOST, sizeof bands);
    assert_ok(test_context, pxk_ihaar(test_context, &to, NULL, &from));
    memory_copy(bands, PXK_MEMORY_HOST, samples + LENGTH - PERIOD, from.memory, sizeof bands);
    check_restored(&one, &of_one, 30);
    memory_free(samples, from.memory);
    memory_free(result, to.memory);
}

TEST(bad_arguments_are_named) {
    static float from[64], to[64];
    pxk_context *context = test_context;
    pxk_image in = array_image(from, PXK_TYPE_F32, 5, 1), out = array_image(to, PXK_TYPE_F32, 5, 1);
    assert_fails(context, pxk_haar(context, &in, NULL, &out), PXK_ERROR_ARGUMENT, "must be 7×1");
    assert_fails(context, pxk_haar2(context, &in, NULL, &in), PXK_ERROR_ARGUMENT, "in place");
    assert_fails(context, pxk_haar(context, &in, &PXK_HAAR_OPTIONS(.levels = 41), &out),
                 PXK_ERROR_ARGUMENT, "41 levels");
    assert_fails(context, pxk_haar(context, &in, &PXK_HAAR_OPTIONS(.threshold = NAN), &out),
                 PXK_ERROR_ARGUMENT, "threshold");
    assert_fails(context, pxk_haar(context, &in, &PXK_HAAR_OPTIONS(.threshold_mode = 2), &out),
                 PXK_ERROR_ARGUMENT, "pxk_threshold_mode");
    assert_fails(context, pxk_haar_get_layout(context, &in, NULL, &(pxk_haar_layout){0}),
                 PXK_ERROR_ARGUMENT, "PXK_HAAR_LAYOUT");
    out.type = PXK_TYPE_I32;
    assert_fails(context, pxk_haar2(context, &in, NULL, &out), PXK_ERROR_UNSUPPORTED,
                 "not float32");
    out.type = PXK_TYPE_I16;
    assert_fails(context, pxk_haar2(context, &in, NULL, &out), PXK_ERROR_UNSUPPORTED, "not int16");
}

TEST_MAIN(cmocka_unit_test(any_shape_follows_the_definition_and_comes_back),
          cmocka_unit_test(chosen_shapes_follow_the_definition_and_come_back),
          cmocka_unit_test(mixed_batches_with_thresholds_give_the_same_bytes),
          cmocka_unit_test(signs_are_those_of_pywavelets),
          cmocka_unit_test(thresholds_touch_only_the_details),
          cmocka_unit_test(the_integer_variant_is_lossless_over_all_of_int32),
          cmocka_unit_test(narrow_samples_are_rounded_and_saturated),
          cmocka_unit_test(a_batch_is_cut_to_fit_the_workspace),
          cmocka_unit_test(one_signal_of_2_to_the_30_values),
          cmocka_unit_test(bad_arguments_are_named))
