#include "io/metadata.h"

#include <math.h>
#include <string.h>

enum {
    TAG_ORIENTATION = 0x0112,
    TAG_EXIF_DIRECTORY = 0x8769,
    TAG_WIDTH = 0xA002,
    TAG_HEIGHT = 0xA003,
    TYPE_SHORT = 3,
    TYPE_LONG = 4,
    ENTRY_SIZE = 12 /* tag, type, count and value: 2, 2, 4 and 4 bytes */
};

bool cli_keep_bytes(cli_task *task, pxk_bytes *field, const void *data, size_t size) {
    if (!size)
        return true;
    *field = (pxk_bytes){cli_copy(task, data, size), size};
    return field->data;
}

void cli_set_density(cli_picture *picture, double x_per_inch, double y_per_inch) {
    if (!(x_per_inch >= 1 && x_per_inch <= 65535 && y_per_inch >= 1 && y_per_inch <= 65535))
        return;
    picture->metadata.density_unit = PXK_DENSITY_PER_INCH;
    picture->metadata.density_x = (uint16_t)lround(x_per_inch);
    picture->metadata.density_y = (uint16_t)lround(y_per_inch);
}

typedef struct exif_data {
    uint8_t *data;
    size_t size;
} exif_data;

/* Past the end, reading gives 0 and writing does nothing. */
static uint32_t get(exif_data exif, size_t offset, size_t size) {
    uint32_t value = 0;
    for (size_t i = 0; offset + size <= exif.size && i < size; i++)
        value = value << 8 | exif.data[offset + (exif.data[0] == 'M' ? i : size - 1 - i)];
    return value;
}

static void set(exif_data exif, size_t offset, size_t size, uint32_t value) {
    for (size_t i = 0; offset + size <= exif.size && i < size; i++, value >>= 8)
        exif.data[offset + (exif.data[0] == 'M' ? size - 1 - i : i)] = (uint8_t)value;
}

/* Where a tag's single value is. The size is 0 if the tag is missing. */
typedef struct exif_field {
    size_t offset, size;
} exif_field;

static exif_field find_field(exif_data exif, size_t directory, uint32_t tag) {
    for (size_t i = 0, count = directory ? get(exif, directory, 2) : 0; i < count; i++) {
        size_t entry = directory + 2 + i * ENTRY_SIZE;
        uint32_t type = get(exif, entry + 2, 2);
        if (get(exif, entry, 2) == tag && (type == TYPE_SHORT || type == TYPE_LONG))
            return (exif_field){entry + 8, type == TYPE_SHORT ? 2 : 4};
    }
    return (exif_field){0};
}

static void swap_dimensions(exif_data exif, size_t first_directory) {
    exif_field link = find_field(exif, first_directory, TAG_EXIF_DIRECTORY);
    size_t directory = get(exif, link.offset, link.size);
    exif_field width = find_field(exif, directory, TAG_WIDTH);
    exif_field height = find_field(exif, directory, TAG_HEIGHT);
    if (!width.size || !height.size)
        return;
    uint32_t old_width = get(exif, width.offset, width.size);
    set(exif, width.offset, width.size, get(exif, height.offset, height.size));
    set(exif, height.offset, height.size, old_width);
}

/* Returns the orientation there was, or 0. The thumbnail, which would now lie the wrong way, is
 * unlinked. */
static int reset_exif(exif_data exif) {
    if (get(exif, 2, 2) != 42)
        return 0;
    size_t directory = get(exif, 4, 4);
    exif_field field = find_field(exif, directory, TAG_ORIENTATION);
    uint32_t orientation = get(exif, field.offset, field.size);
    set(exif, field.offset, field.size, 1);
    if (orientation < 2 || orientation > 8)
        return orientation == 1;
    set(exif, directory + 2 + (size_t)get(exif, directory, 2) * ENTRY_SIZE, 4, 0);
    if (orientation >= 5)
        swap_dimensions(exif, directory);
    return (int)orientation;
}

/* Both `tiff:Orientation="6"` and `<tiff:Orientation>6<`. */
static void reset_xmp(pxk_bytes xmp) {
    static const char name[] = "tiff:Orientation";
    char *text = xmp.size ? memmem(xmp.data, xmp.size, name, strlen(name)) : NULL;
    if (!text)
        return;
    const char *end = (const char *)xmp.data + xmp.size;
    for (text += strlen(name); text < end && strchr("=\"'> ", *text);)
        text++;
    if (text < end && *text >= '2' && *text <= '8')
        *text = '1';
}

bool cli_turn_upright(cli_task *task, cli_picture *picture) {
    pxk_jpeg_metadata *metadata = &picture->metadata;
    pxk_bytes *exif = &metadata->exif;
    if (exif->size >= 6 && memcmp(exif->data, "Exif\0", 5) == 0)
        *exif = (pxk_bytes){(const uint8_t *)exif->data + 6, exif->size - 6};
    int from_exif = reset_exif((exif_data){(uint8_t *)exif->data, exif->size});
    reset_xmp(metadata->xmp);
    if (!picture->orientation)
        picture->orientation = from_exif;
    if (picture->orientation >= 5) {
        uint16_t density_x = metadata->density_x;
        metadata->density_x = metadata->density_y;
        metadata->density_y = density_x;
    }
    return cli_orient(task, picture, picture->orientation);
}

void cli_keep_only_exif_and_icc(cli_picture *picture) {
    picture->metadata =
        (pxk_jpeg_metadata){.exif = picture->metadata.exif, .icc = picture->metadata.icc};
}

/* A profile's 128-byte header names its colour space at offset 16. */
void cli_match_profile(cli_task *task, cli_picture *picture, bool grey_output) {
    pxk_bytes *icc = &picture->metadata.icc;
    const char *space = icc->size >= 128 ? (const char *)icc->data + 16 : "????";
    if (!icc->size || memcmp(space, grey_output ? "GRAY" : "RGB ", 4) == 0)
        return;
    cli_warn(task, "dropped the ICC profile, which is for %s while the output is %s",
             !memcmp(space, "CMYK", 4)   ? "CMYK"
             : !memcmp(space, "GRAY", 4) ? "grey"
             : !memcmp(space, "RGB ", 4) ? "RGB"
                                         : "another colour space",
             grey_output ? "grey" : "RGB");
    *icc = (pxk_bytes){0};
}
