/* Warping a cell, a row at a time. Each row of a pixel's taps is one plain copy, and shuffles deal
 * the copies out to the lanes; that beats the gather instructions, and suits any pixel size. */
#include "warp/pixel_cpu.h"
#include "warp/warp_math.h"

enum { CACHE_LINE = 64 };

typedef struct cell {
    int32_t left, top, width, height;
    cell_axis x, y;
    tap_range columns, rows;
} cell;

typedef struct cell_row {
    _Alignas(64) int32_t x[WARP_CELL], y[WARP_CELL]; /* the first taps */
    float x_fraction[WARP_CELL], y_fraction[WARP_CELL];
    int32_t runs[4][16 * WARP_CELL]; /* for each row of taps, a slot for each pixel */
    int32_t pixels[4 * WARP_CELL];   /* likewise in slots */
} cell_row;

/* A power of two of words. */
PXI_INLINE int slot_words(int bytes) {
    return bytes <= 4 ? 1 : bytes <= 8 ? 2 : bytes <= 16 ? 4 : bytes <= 32 ? 8 : 16;
}

static cell cell_at(const warp_job *job, int64_t index) {
    cell c = {.left = (int32_t)(index % job->tiles_across) * WARP_CELL,
              .top = (int32_t)(index / job->tiles_across) * WARP_CELL};
    c.width = PXI_MIN(WARP_CELL, job->pair.to.width - c.left);
    c.height = PXI_MIN(WARP_CELL, job->pair.to.height - c.top);
    c.x = map_cell(job->matrix, job->taps, c.left, c.top);
    c.y = map_cell(job->matrix + 3, job->taps, c.left, c.top);
    c.columns = taps_of(c.x, job->taps, 0, 0, (float)c.width - 1, (float)c.height - 1);
    c.rows = taps_of(c.y, job->taps, 0, 0, (float)c.width - 1, (float)c.height - 1);
    return c;
}

PXI_INLINE void locate_row(const cell *c, int y, cell_row *row) {
    for (int i = 0; i < c->width; i += LANES) {
        vf x = vf_from_int(vi_lane_index() + i), fraction;
        vi_store(row->x + i, locate(c->x, x, vf_splat((float)y), &fraction) + c->x.whole);
        vf_store(row->x_fraction + i, fraction);
        vi_store(row->y + i, locate(c->y, x, vf_splat((float)y), &fraction) + c->y.whole);
        vf_store(row->y_fraction + i, fraction);
    }
}

/* Whole slots are copied, which may take a few pixels more than the taps. */
PXI_INLINE void copy_runs(const pxi_plane *from, int bytes, int taps, cell_row *row, int i) {
    int words = slot_words(taps * bytes);
    const uint8_t *first = from->data + row->y[i] * from->pitch + (int64_t)row->x[i] * bytes;
    PXI_UNROLL
    for (int k = 0; k < taps; k++)
        memcpy(row->runs[k] + i * words, first + k * from->pitch, 4 * (size_t)words);
}

PXI_INLINE void copy_runs_at_border(const pxi_pair *pair, int bytes, int taps, cell_row *row,
                                    int i) {
    int32_t columns[4];
    for (int j = 0; j < taps; j++)
        columns[j] = pxi_border_index(pair->border, row->x[i] + j, pair->from.width);
    for (int k = 0; k < taps; k++) {
        int32_t y = pxi_border_index(pair->border, row->y[i] + k, pair->from.height);
        uint8_t *run = (uint8_t *)(row->runs[k] + i * slot_words(taps * bytes));
        for (int j = 0; j < taps; j++) {
            const void *pixel = pair->fill;
            if ((y | columns[j]) >= 0)
                pixel = pair->from.data + y * pair->from.pitch + (int64_t)columns[j] * bytes;
            memcpy(run + j * bytes, pixel, (size_t)bytes);
        }
    }
}

PXI_INLINE void gather_row(const pxi_pair *pair, int bytes, int taps, int width, cell_row *row) {
    const pxi_plane from = pair->from;
    int32_t read = PXI_CEIL_DIV(4 * slot_words(taps * bytes), bytes), last = width - 1;
    uint32_t columns = (uint32_t)PXI_MAX(0, from.width - read + 1);
    uint32_t rows = (uint32_t)PXI_MAX(0, from.height - taps + 1);
    if ((uint32_t)row->x[0] < columns && (uint32_t)row->x[last] < columns &&
        (uint32_t)row->y[0] < rows && (uint32_t)row->y[last] < rows) {
#pragma GCC unroll 4
        for (int i = 0; i < width; i++)
            copy_runs(&from, bytes, taps, row, i);
        return;
    }
    for (int i = 0; i < width; i++)
        if ((uint32_t)row->x[i] < columns && (uint32_t)row->y[i] < rows)
            copy_runs(&from, bytes, taps, row, i);
        else
            copy_runs_at_border(pair, bytes, taps, row, i);
}

PXI_INLINE void blend_lanes(pixel_format format, int taps, bool weigh_by_alpha, cell_row *row,
                            int i) {
    int bytes = pixel_bytes(format), run_words = slot_words(taps * bytes),
        words = slot_words(bytes);
    patch source;
    PXI_UNROLL
    for (int k = 0; k < taps; k++) {
        PXI_UNROLL
        for (int w = 0; w < run_words; w++)
            source.rows[k][w] = vi_load(row->runs[k] + i * run_words + w * LANES);
        deinterleave(source.rows[k], run_words);
    }
    vi pixel[4] = {0};
    blend(format, taps, weigh_by_alpha, &source, vf_load(row->x_fraction + i),
          vf_load(row->y_fraction + i), pixel);
    interleave(pixel, words);
    if (bytes < 3) {
        store_narrowed(bytes, (uint8_t *)row->pixels + i * bytes, pixel[0]);
        return;
    }
    PXI_UNROLL
    for (int w = 0; w < words; w++)
        vi_store(row->pixels + i * words + w * LANES, pixel[w]);
}

PXI_INLINE void store_row(int bytes, const cell_row *row, int width, uint8_t *to) {
    int words = slot_words(bytes);
    if (bytes % 3) {
        if (width == WARP_CELL)
            memcpy(to, row->pixels, (size_t)bytes * WARP_CELL);
        else
            memcpy(to, row->pixels, (size_t)bytes * (size_t)width);
        return;
    }
    /* Each slot's padding is overwritten by the next pixel. */
#pragma GCC unroll 4
    for (int i = 0; i < width - 1; i++)
        memcpy(to + i * bytes, row->pixels + i * words, 4 * (size_t)words);
    memcpy(to + (width - 1) * bytes, row->pixels + (width - 1) * words, (size_t)bytes);
}

/* The hardware does not foresee a slanted walk, so each row fetches a share of the next cell. */
static void prefetch_share(const pxi_pair *pair, const cell *next, int share) {
    int64_t bytes = pixel_bytes(pair->format);
    int32_t left = PXI_MAX(next->columns.low, 0), top = PXI_MAX(next->rows.low, 0);
    int32_t right = PXI_MIN(next->columns.high, pair->from.width - 1);
    int32_t bottom = PXI_MIN(next->rows.high, pair->from.height - 1);
    if (right < left || right - left > 4 * WARP_CELL || bottom - top > 4 * WARP_CELL)
        return;
    for (int32_t y = top + share; y <= bottom; y += WARP_CELL)
        for (int64_t x = left * bytes; x < right * bytes + CACHE_LINE; x += CACHE_LINE)
            __builtin_prefetch(pair->from.data + y * pair->from.pitch + PXI_MIN(x, right * bytes),
                               0, 2);
    uint8_t *to = pair->to.data + (next->top + share) * pair->to.pitch + next->left * bytes;
    for (int64_t x = 0; x < next->width * bytes; x += CACHE_LINE)
        __builtin_prefetch(to + x, 0, 2);
}

PXI_INLINE void warp_rows(pixel_format format, int taps, const pxi_pair *pair, const cell *c,
                          const cell *next, uint8_t *to) {
    int bytes = pixel_bytes(format), run_words = slot_words(taps * bytes);
    cell_row row;
    for (int k = 0; k < taps; k++) /* for the lanes past the width, and the slots' padding */
        memset(row.runs[k], 0, sizeof(int32_t) * (size_t)run_words * WARP_CELL);
    for (int y = 0; y < c->height; y++) {
        if (next)
            prefetch_share(pair, next, y);
        locate_row(c, y, &row);
        gather_row(pair, bytes, taps, c->width, &row);
        for (int i = 0; i < c->width; i += LANES)
            blend_lanes(format, taps, pair->weigh_by_alpha, &row, i);
        store_row(bytes, &row, c->width, to + y * pair->to.pitch);
    }
}

typedef void rows_function(const pxi_pair *pair, const cell *c, const cell *next, uint8_t *to);

#define DEFINE_ROWS(bytes, channels, taps)                                              \
    static void rows_##bytes##_##channels##_##taps(const pxi_pair *pair, const cell *c, \
                                                   const cell *next, uint8_t *to) {     \
        warp_rows((pixel_format){bytes, channels}, taps, pair, c, next, to);            \
    }
#define DEFINE_FORMAT(bytes, channels) \
    DEFINE_ROWS(bytes, channels, 1) DEFINE_ROWS(bytes, channels, 2) DEFINE_ROWS(bytes, channels, 4)
#define LIST_FORMAT(bytes, channels) \
    {rows_##bytes##_##channels##_1, rows_##bytes##_##channels##_2, rows_##bytes##_##channels##_4},

FOR_EACH_FORMAT(DEFINE_FORMAT)
static rows_function *const functions[][3] = {FOR_EACH_FORMAT(LIST_FORMAT)};

static void fill_cell(const pxi_pair *pair, const cell *c, uint8_t *to) {
    size_t bytes = (size_t)pixel_bytes(pair->format);
    for (int x = 0; x < c->width; x++)
        memcpy(to + (size_t)x * bytes, pair->fill, bytes);
    for (int y = 1; y < c->height; y++)
        memcpy(to + y * pair->to.pitch, to, (size_t)c->width * bytes);
}

static void warp_cell(const warp_job *job, int64_t index) {
    const pxi_pair *pair = &job->pair;
    cell c = cell_at(job, index), next;
    uint8_t *to =
        pair->to.data + c.top * pair->to.pitch + (int64_t)c.left * pixel_bytes(pair->format);
    bool has_next = c.left + WARP_CELL < pair->to.width;
    if (has_next)
        next = cell_at(job, index + 1);
    if (sees_only_fill(pair, c.columns, c.rows))
        fill_cell(pair, &c, to);
    else
        functions[format_index(pair->format)][job->taps / 2](pair, &c, has_next ? &next : NULL, to);
}

const warp_kernels PXI_ISA_NAME(pxi_warp_kernels) = {warp_cell};
