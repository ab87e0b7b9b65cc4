/* What options choose, what is refused, and what damaged files get. */
#include <stdlib.h>
#include <string.h>

#include "support/harness.h"

static uint8_t pixels[12 * 12 * 4];
static const pxk_image square = {PXK_LAYOUT_RGBA, .width = 12, .height = 12, .data = {pixels}};

static pxk_buffer encode(pxk_texture_options options) {
    pxk_image images[12];
    for (size_t i = 0; i < PXI_COUNT(images); i++)
        images[i] = square;
    image_fill(&square, CONTENT_NOISE, &(rng){1});
    pxk_buffer file = {0};
    assert_ok(test_context, pxk_texture_encode(test_context, images, &options, &file));
    return file;
}

static pxk_texture_info describe(pxk_type type, pxk_texture_options options) {
    pxk_image shape = {PXK_LAYOUT_RGB, type, .width = 1000, .height = 3};
    pxk_texture_info info = PXK_TEXTURE_INFO();
    assert_ok(test_context, pxk_texture_describe(test_context, &shape, &options, &info));
    return info;
}

TEST(role_and_type_choose_format_and_srgb) {
    const struct {
        pxk_type type;
        pxk_texture_options options;
        pxk_role role;
        pxk_block_format format;
        bool dx10, srgb;
    } cases[] = {
        {PXK_TYPE_U8, {0}, PXK_ROLE_COLOR, PXK_BLOCK_BC7, true, true},
        {PXK_TYPE_U16, {.srgb = PXK_SRGB_NO}, PXK_ROLE_COLOR, PXK_BLOCK_BC7, true, false},
        {PXK_TYPE_F16, {0}, PXK_ROLE_HDR, PXK_BLOCK_BC6H, true, false},
        {PXK_TYPE_U8, {.role = PXK_ROLE_DATA}, PXK_ROLE_DATA, PXK_BLOCK_BC7, true, false},
        {PXK_TYPE_F32, {.role = PXK_ROLE_NORMAL}, PXK_ROLE_NORMAL, PXK_BLOCK_BC5, false, false},
        {PXK_TYPE_F32, {.format = PXK_BLOCK_BC4S}, PXK_ROLE_DATA, PXK_BLOCK_BC4S, false, false},
        {PXK_TYPE_U8, {.format = PXK_BLOCK_BC1}, PXK_ROLE_COLOR, PXK_BLOCK_BC1, false, false},
        {PXK_TYPE_U8,
         {.format = PXK_BLOCK_BC1, .layers = 1},
         PXK_ROLE_COLOR,
         PXK_BLOCK_BC1,
         true,
         true},
    };
    for (size_t i = 0; i < PXI_COUNT(cases); i++) {
        pxk_texture_options options = cases[i].options;
        options.size = sizeof options;
        pxk_texture_info info = describe(cases[i].type, options);
        assert_int_equal(info.role, cases[i].role);
        assert_int_equal(info.format, cases[i].format);
        assert_int_equal(info.dx10, cases[i].dx10);
        assert_int_equal(info.srgb, cases[i].srgb);
        assert_int_equal(info.levels, 10);
    }
}

TEST(a_file_reads_back_as_it_was_described) {
    for (int variant = 0; variant < 16 * PXK_BLOCK_BC7; variant++) {
        pxk_texture_options options =
            PXK_TEXTURE_OPTIONS(.format = PXK_BLOCK_BC1 + variant / 16, .container = variant & 1,
                                .cube = variant & 2, .layers = variant & 4 ? 2 : 0,
                                .effort = PXK_EFFORT_FAST);
        options.premultiply = variant & 8 && options.format <= PXK_BLOCK_BC3;
        pxk_buffer file = encode(options);
        pxk_texture_info said = PXK_TEXTURE_INFO(), read = PXK_TEXTURE_INFO();
        assert_ok(test_context, pxk_texture_describe(test_context, &square, &options, &said));
        assert_ok(test_context, pxk_texture_get_info(test_context, file.data, file.size, &read));
        said.role = PXK_ROLE_AUTO;
        if (said.container == PXK_CONTAINER_DDS && said.format == PXK_BLOCK_BC1)
            said.format = PXK_BLOCK_BC1A, said.layout = PXK_LAYOUT_RGBA;
        assert_memory_equal(&said, &read, sizeof said);
        pxk_buffer_free(&file);
    }
}

TEST(bad_options_and_images_are_refused) {
    const struct {
        pxk_texture_options options;
        const char *words;
    } cases[] = {{{.format = 12}, "format is 12"},
                 {{.levels = -1}, "levels is -1"},
                 {{.layers = 2049}, "layers is 2049"},
                 {{.alpha_test = 1.5F}, "1.5"},
                 {{.filter = PXK_FILTER_NEAREST}, "nearest"},
                 {{.border_y = PXK_BORDER_CONSTANT}, "constant"},
                 {{.zstd_level = 3}, "KTX2"},
                 {{.cube = true, .flip_y = true}, "flipped"},
                 {{.premultiply = true, .role = PXK_ROLE_DATA}, "color role"},
                 {{.format = PXK_BLOCK_BC6H, .role = PXK_ROLE_COLOR}, "hdr role"},
                 {{.layers = 2}, "image 1: it is 12×8"}};
    pxk_image images[2] = {square, square};
    images[1].height = 8;
    pxk_buffer file = {0};
    for (size_t i = 0; i < PXI_COUNT(cases); i++) {
        pxk_texture_options options = cases[i].options;
        options.size = sizeof options;
        assert_fails(test_context, pxk_texture_encode(test_context, images, &options, &file),
                     PXK_ERROR_ARGUMENT, cases[i].words);
    }
    pxk_texture_info info = PXK_TEXTURE_INFO();
    assert_fails(
        test_context,
        pxk_texture_describe(test_context, &images[1], &PXK_TEXTURE_OPTIONS(.cube = true), &info),
        PXK_ERROR_ARGUMENT, "square");
    images[1].width = 65537;
    assert_fails(test_context, pxk_texture_describe(test_context, &images[1], NULL, &info),
                 PXK_ERROR_TOO_LARGE, "65536");
    assert_null(file.data);
}

TEST(every_truncation_is_noticed) {
    for (int variant = 0; variant < 4; variant++) {
        pxk_buffer file =
            encode(PXK_TEXTURE_OPTIONS(.format = PXK_BLOCK_BC1, .dx10 = variant & 1,
                                       .container = variant / 2, .zstd_level = variant == 3));
        for (size_t size = 1; size < file.size; size++) {
            void *exact = memcpy(malloc(size), file.data, size);
            pxk_texture_info info = PXK_TEXTURE_INFO();
            assert_fails(test_context, pxk_texture_get_info(test_context, exact, size, &info),
                         PXK_ERROR_BAD_FILE, size < 12 ? "" : "truncated");
            free(exact);
        }
        pxk_buffer_free(&file);
    }
}

TEST(inconsistent_headers_name_their_fault) {
    const struct {
        pxk_container container;
        uint32_t offset, value;
        pxk_status status;
        const char *words;
    } cases[] = {{PXK_CONTAINER_DDS, 4, 100, PXK_ERROR_BAD_FILE, "size is 100"},
                 {PXK_CONTAINER_DDS, 12, 0, PXK_ERROR_BAD_FILE, "12×0"},
                 {PXK_CONTAINER_DDS, 16, 1U << 31, PXK_ERROR_TOO_LARGE, "too large"},
                 {PXK_CONTAINER_DDS, 28, 5, PXK_ERROR_BAD_FILE, "5 mip levels"},
                 {PXK_CONTAINER_DDS, 128, 103, PXK_ERROR_UNSUPPORTED, "DXGI format 103"},
                 {PXK_CONTAINER_DDS, 140, 2, PXK_ERROR_BAD_FILE, "truncated"},
                 {PXK_CONTAINER_DDS, 140, UINT32_MAX, PXK_ERROR_TOO_LARGE, "layers"},
                 {PXK_CONTAINER_KTX2, 12, 0, PXK_ERROR_UNSUPPORTED, "Basis"},
                 {PXK_CONTAINER_KTX2, 12, 137, PXK_ERROR_BAD_FILE, "descriptor"},
                 {PXK_CONTAINER_KTX2, 20, 15 + 2, PXK_ERROR_BAD_FILE, "level 0's length"},
                 {PXK_CONTAINER_KTX2, 28, 4, PXK_ERROR_UNSUPPORTED, "volume"},
                 {PXK_CONTAINER_KTX2, 36, 5, PXK_ERROR_BAD_FILE, "5 faces"},
                 {PXK_CONTAINER_KTX2, 80, 16, PXK_ERROR_BAD_FILE, "inside the header"},
                 {PXK_CONTAINER_KTX2, 84, UINT32_MAX, PXK_ERROR_BAD_FILE, "truncated"}};
    for (size_t i = 0; i < PXI_COUNT(cases); i++) {
        pxk_buffer file = encode(PXK_TEXTURE_OPTIONS(.container = cases[i].container));
        memcpy((char *)file.data + cases[i].offset, &cases[i].value, sizeof cases[i].value);
        pxk_texture_info info = PXK_TEXTURE_INFO();
        assert_fails(test_context, pxk_texture_get_info(test_context, file.data, file.size, &info),
                     cases[i].status, cases[i].words);
        pxk_buffer_free(&file);
    }
}

TEST(decoding_checks_its_indices_and_the_zstd_checksum) {
    pxk_buffer file = encode(PXK_TEXTURE_OPTIONS(.container = PXK_CONTAINER_KTX2, .zstd_level = 1));
    const struct {
        pxk_texture_decode_options options;
        const char *words;
    } cases[] = {{PXK_TEXTURE_DECODE_OPTIONS(.level = 4), "no level 4; the file has 0 to 3"},
                 {PXK_TEXTURE_DECODE_OPTIONS(.layer = -1), "no layer -1"},
                 {PXK_TEXTURE_DECODE_OPTIONS(.face = 1), "only face 0"},
                 {PXK_TEXTURE_DECODE_OPTIONS(.level = 1), "level 1 is 6×6"}};
    for (size_t i = 0; i < PXI_COUNT(cases); i++)
        assert_fails(
            test_context,
            pxk_texture_decode(test_context, file.data, file.size, &cases[i].options, &square),
            PXK_ERROR_ARGUMENT, cases[i].words);
    ((uint8_t *)file.data)[file.size - 20] ^= 1;
    assert_fails(test_context,
                 pxk_texture_decode(test_context, file.data, file.size, NULL, &square),
                 PXK_ERROR_BAD_FILE, "zstd stream is damaged");
    pxk_buffer_free(&file);
}

TEST_MAIN(cmocka_unit_test(role_and_type_choose_format_and_srgb),
          cmocka_unit_test(a_file_reads_back_as_it_was_described),
          cmocka_unit_test(bad_options_and_images_are_refused),
          cmocka_unit_test(every_truncation_is_noticed),
          cmocka_unit_test(inconsistent_headers_name_their_fault),
          cmocka_unit_test(decoding_checks_its_indices_and_the_zstd_checksum))
