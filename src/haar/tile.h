/* Where a tile's values lie in the planes, on either back end. Level 0 is the fine plane. */
#ifndef PXI_HAAR_TILE_H
#define PXI_HAAR_TILE_H

#include "haar/haar_math.h"

typedef struct haar_tile {
    const haar_item *item;
    int64_t x, y;      /* the first sample */
    int width, height; /* of the part inside the plane */
    int log_width;     /* of the whole tile */
    int channel, channels, dimensions;
} haar_tile;

/* A tile's part of a plane or band, with `channels` values from one to the next. */
typedef struct haar_window {
    uint8_t *data;
    int64_t pitch;
} haar_window;

PXI_INLINE haar_tile haar_find_tile(const haar_item *item, int64_t tile_index, int dimensions) {
    int channels = item->fine.channels;
    int64_t index = tile_index - item->first_tile, place = channels == 1 ? index : index / channels;
    int64_t across = haar_tiles_across(item), row = place < across ? 0 : place / across;
    int64_t x = (place - row * across) << item->log_width, y = row << item->log_height;
    haar_tile tile = {item,
                      x,
                      y,
                      (int)PXI_MIN(item->fine.width - x, 1 << item->log_width),
                      (int)PXI_MIN(item->fine.height - y, 1 << item->log_height),
                      item->log_width,
                      (int)(index - place * channels),
                      channels,
                      dimensions};
    return tile;
}

/* How often the rows have been halved at a level. */
PXI_INLINE int haar_row_level(const haar_tile *tile, int level) {
    return tile->dimensions == 2 ? level : 0;
}

PXI_INLINE int haar_width_at(const haar_tile *tile, int level) {
    return ((tile->width - 1) >> level) + 1;
}

PXI_INLINE int haar_height_at(const haar_tile *tile, int level) {
    return ((tile->height - 1) >> haar_row_level(tile, level)) + 1;
}

/* For a band of that level whose corner is at x, y. */
PXI_INLINE haar_window haar_window_at(const haar_tile *tile, const pxi_plane *plane, int size,
                                      int level, int64_t x, int64_t y) {
    x += tile->x >> level;
    y += tile->y >> haar_row_level(tile, level);
    haar_window window = {
        plane->data + y * plane->pitch + (x * tile->channels + tile->channel) * size, plane->pitch};
    return window;
}

PXI_INLINE haar_window haar_fine_window(const haar_tile *tile, pxk_type type) {
    return haar_window_at(tile, &tile->item->fine, pxi_type_size(type), 0, 0, 0);
}

PXI_INLINE haar_window haar_coarse_window(const haar_tile *tile) {
    return haar_window_at(tile, &tile->item->coarse, sizeof(haar_value), tile->item->levels, 0, 0);
}

PXI_INLINE int64_t haar_details_x(const haar_item *item, int level) {
    return item->bands.width - haar_details_length(item->fine.width, level);
}

PXI_INLINE int64_t haar_details_y(const haar_item *item, int level) {
    return item->bands.height - haar_details_length(item->fine.height, level);
}

/* D in one dimension. In two: H below the coarser levels, V beside them, and D. */
PXI_INLINE void haar_detail_windows(const haar_tile *tile, int level, haar_window *windows) {
    const pxi_plane *bands = &tile->item->bands;
    int64_t x = haar_details_x(tile->item, level), y = 0;
    if (tile->dimensions == 2) {
        y = haar_details_y(tile->item, level);
        windows[0] = haar_window_at(tile, bands, sizeof(haar_value), level, 0, y);
        windows[1] = haar_window_at(tile, bands, sizeof(haar_value), level, x, 0);
    }
    windows[2 * tile->dimensions - 2] =
        haar_window_at(tile, bands, sizeof(haar_value), level, x, y);
}

PXI_INLINE haar_value *haar_address(const haar_tile *tile, haar_window window, int x, int y) {
    return (haar_value *)(void *)(window.data + y * window.pitch) + (ptrdiff_t)(x * tile->channels);
}

PXI_INLINE void haar_clear(const haar_tile *tile, haar_window window, int width, int height,
                           int first, int step) {
    for (int i = first; i < width * height; i += step)
        *haar_address(tile, window, i % width, i / width) = 0;
}

/* Odd sizes make the coarser levels together a little larger than a band. The tiles at the edges
 * fill the gaps that leaves beside H and below V; the caller takes values first, first + step… */
PXI_INLINE void haar_clear_gaps(const haar_tile *tile, int first, int step) {
    const haar_item *item = tile->item;
    bool right = tile->x + tile->width == item->fine.width;
    bool bottom = tile->y + tile->height == item->fine.height;
    for (int level = 1; (right || bottom) && level <= item->levels; level++) {
        int width = haar_width_at(tile, level), height = haar_height_at(tile, level);
        int64_t x = haar_details_x(item, level), y = haar_details_y(item, level);
        if (right)
            haar_clear(tile,
                       haar_window_at(tile, &item->bands, sizeof(haar_value), level, width, y),
                       (int)(x - haar_band_length(item->fine.width, level)), height, first, step);
        if (bottom)
            haar_clear(tile,
                       haar_window_at(tile, &item->bands, sizeof(haar_value), level, x, height),
                       width, (int)(y - haar_band_length(item->fine.height, level)), first, step);
    }
}

#endif
