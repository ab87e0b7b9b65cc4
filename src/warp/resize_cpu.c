/* Resizing a band of LANES output rows. The pass down the columns has consecutive samples in the
 * lanes. Its result is transposed, so that the pass along the rows has a row in each lane, and
 * neither gathers. */
#include "warp/pixel_cpu.h"
#include "warp/resize.h"

enum { STRIP = 4 * LANES }; /* samples that go down together: LANES pixels if there is alpha */
enum { PIXELS = 64 };       /* that go across together: whole vectors of words in any format */

static size_t scratch_bytes(const resize_job *job) {
    size_t samples = (size_t)job->pair.from.width * (size_t)job->pair.format.channels;
    return PXI_ROUND_UP((4 + PXI_ROUND_UP(samples, STRIP)) * sizeof(vi), PXI_ALIGNMENT);
}

PXI_INLINE vf load_samples(int bytes, const void *from) {
    return bytes == 4 ? vf_load(from)
                      : vf_from_int(bytes == 1 ? vi_load_u8(from) : vi_load_u16(from));
}

/* With alpha, the four vectors are the channels of LANES pixels. */
PXI_INLINE void load_strip(int bytes, bool by_alpha, const uint8_t *from, vf *values) {
    if (!by_alpha) {
        PXI_UNROLL
        for (int i = 0; i < 4; i++)
            values[i] = load_samples(bytes, from + i * LANES * bytes);
        return;
    }
    vi words[4];
    memcpy(words, from, (size_t)bytes * STRIP);
    deinterleave(words, bytes);
    PXI_UNROLL
    for (int c = 0; c < 4; c++)
        values[c] = sample_value(bytes, words, c);
    multiply_by_alpha(values);
}

PXI_INLINE void add_strip(int bytes, bool by_alpha, const uint8_t *from, float weight, vf *totals) {
    vf values[4];
    load_strip(bytes, by_alpha, from, values);
    PXI_UNROLL
    for (int i = 0; i < 4; i++)
        totals[i] = vf_fma(vf_splat(weight), values[i], totals[i]);
}

/* Sample i of the strip goes to lane i % LANES of `row` in square i / LANES. */
PXI_INLINE void store_strip(bool by_alpha, const vf *totals, int row, vi *squares) {
    vi sums[4];
    PXI_UNROLL
    for (int i = 0; i < 4; i++)
        sums[i] = vi_from_bits(totals[i]);
    if (by_alpha)
        interleave(sums, 4);
    PXI_UNROLL
    for (int i = 0; i < 4; i++)
        squares[i * LANES + row] = sums[i];
}

/* A whole strip from `sample` on, in rows whose `count` taps all lie in the source. */
PXI_INLINE void filter_inner_strip(int bytes, bool by_alpha, int32_t count, const pxi_plane *plane,
                                   const resize_taps *taps, int64_t sample, vi *squares) {
    const uint8_t *first = plane->data + sample * bytes;
    int64_t pitch = plane->pitch;
    for (int row = 0; row < LANES; row++) {
        const uint8_t *from = first + taps[row].first * pitch;
        vf totals[4] = {0};
        for (int32_t k = 0; k < count; k++, from += pitch)
            add_strip(bytes, by_alpha, from, taps[row].weights[k], totals);
        store_strip(by_alpha, totals, row, squares);
    }
}

/* Any other strip, which may meet the border or be cut short by the row's end. */
PXI_INLINE void filter_outer_strip(int bytes, bool by_alpha, const resize_job *job,
                                   const resize_taps *taps, int rows, int64_t sample, vi *squares) {
    const pxi_pair *pair = &job->pair;
    int channels = pair->format.channels;
    int64_t count = PXI_MIN(STRIP, pair->from.width * channels - sample);
    _Alignas(4) uint8_t fill[4 * STRIP], padded[4 * STRIP] = {0};
    for (int i = 0; pair->border == PXK_BORDER_CONSTANT && i < STRIP; i++)
        memcpy(fill + i * bytes, (const uint8_t *)pair->fill + (sample + i) % channels * bytes,
               (size_t)bytes);
    for (int row = 0; row < LANES; row++) {
        vf totals[4] = {0};
        for (int32_t k = 0; row < rows && k < job->axes[DOWN].axis.taps; k++) {
            int32_t y = pxi_border_index(pair->border, taps[row].first + k, (int)pair->from.height);
            const uint8_t *from =
                y < 0 ? fill : pair->from.data + y * pair->from.pitch + sample * bytes;
            if (count < STRIP)
                from = memcpy(padded, from, (size_t)count * (size_t)bytes);
            add_strip(bytes, by_alpha, from, taps[row].weights[k], totals);
        }
        store_strip(by_alpha, totals, row, squares);
    }
}

/* The band's source rows are more streams than the hardware prefetches. */
PXI_INLINE void prefetch_column(const pxi_plane *from, int32_t top, int32_t bottom, int64_t byte) {
    for (int32_t y = PXI_MAX(top, 0); y < PXI_MIN(bottom, (int)from->height); y++)
        __builtin_prefetch(from->data + y * from->pitch + byte, 0, 2);
}

typedef struct band {
    resize_taps taps[LANES]; /* the lanes past `rows` repeat the last */
    int rows;
    vi *columns;
    int64_t done; /* samples that have gone down */
} band;

/* Goes on up to the sample `end` at least. */
PXI_INLINE void filter_columns(int bytes, bool by_alpha, const resize_job *job, band *own,
                               int64_t end) {
    const pxi_plane from = job->pair.from;
    const resize_taps *taps = own->taps;
    vi *columns = own->columns;
    int rows = own->rows;
    int64_t samples = from.width * job->pair.format.channels, sample = own->done;
    int32_t count = job->axes[DOWN].axis.taps, bottom = taps[LANES - 1].first + count;
    bool inner = taps[0].first >= 0 && bottom <= from.height && 2 * rows > LANES;
    for (; sample < PXI_MIN(end, samples); sample += STRIP) {
        for (int64_t byte = PXI_ROUND_UP(sample * bytes, 64) + 256;
             byte < PXI_MIN((sample + STRIP) * bytes + 256, samples * bytes); byte += 64)
            prefetch_column(&from, taps[0].first, bottom, byte);
        if (!inner || sample + STRIP > samples)
            filter_outer_strip(bytes, by_alpha, job, taps, rows, sample, columns + sample);
        else if (count == 2 && !by_alpha)
            filter_inner_strip(bytes, false, 2, &from, taps, sample, columns + sample);
        else if (count == 4 && !by_alpha)
            filter_inner_strip(bytes, false, 4, &from, taps, sample, columns + sample);
        else
            filter_inner_strip(bytes, by_alpha, count, &from, taps, sample, columns + sample);
        for (int i = 0; i < 4; i++)
            deinterleave(columns + sample + i * LANES, LANES);
    }
    own->done = sample;
}

/* The fill becomes the pixel before the first, where pxi_border_index() points for it. */
static void place_fill(const pxi_pair *pair, vi *columns) {
    vi words[4];
    vf values[4] = {0};
    for (int i = 0; i < 4; i++)
        words[i] = vi_splat(pair->fill[i]);
    for (int c = 0; c < pair->format.channels; c++)
        values[c] = sample_value(pair->format.sample_bytes, words, c);
    if (pair->weigh_by_alpha)
        multiply_by_alpha(values);
    for (int c = 0; c < pair->format.channels; c++)
        columns[c - pair->format.channels] = vi_from_bits(values[c]);
}

/* The sums of `width` pixels from `left` on. Those that are `inner` have no tap in the border. */
PXI_INLINE void sum_pixels(int channels, int32_t count, bool inner, const resize_job *job,
                           const vi *columns, int32_t left, int width, vf *sums) {
    const resize_axis along = job->axes[ACROSS];
    pxk_border border = job->pair.border;
    size_t period = (size_t)along.axis.period, phase = (size_t)left % period;
    ptrdiff_t start = (ptrdiff_t)(left / along.axis.period) * along.advance;
    for (const vf *end = sums + width * channels; sums < end; sums += channels) {
        const float *weights = along.weights + phase * (size_t)count;
        ptrdiff_t first = start + along.firsts[phase];
        const vi *next = inner ? columns + first * channels : NULL;
        vf totals[4] = {0};
        for (int32_t k = 0; k < count; k++) {
            const vi *pixel =
                inner ? next + k * channels
                      : columns +
                            pxi_border_index(border, (int)first + k, along.axis.source) * channels;
            PXI_UNROLL
            for (int c = 0; c < channels; c++)
                totals[c] = vf_fma(vf_splat(weights[k]), vf_from_bits(pixel[c]), totals[c]);
        }
        PXI_UNROLL
        for (int c = 0; c < channels; c++)
            sums[c] = totals[c];
        if (++phase == period)
            phase = 0, start += along.advance;
    }
}

PXI_INLINE void filter_pixels(int channels, const resize_job *job, const vi *columns, int32_t left,
                              int width, vf *sums) {
    const resize_axis *along = &job->axes[ACROSS];
    int32_t count = along->axis.taps;
    if (resize_taps_of(along, left).first < 0 ||
        resize_taps_of(along, left + width - 1).first + count > along->axis.source)
        sum_pixels(channels, count, false, job, columns, left, width, sums);
    else if (count == 2)
        sum_pixels(channels, 2, true, job, columns, left, width, sums);
    else if (count == 4)
        sum_pixels(channels, 4, true, job, columns, left, width, sums);
    else
        sum_pixels(channels, count, true, job, columns, left, width, sums);
    for (int x = 0; channels == 4 && job->pair.weigh_by_alpha && x < width; x++)
        divide_by_alpha(sums + 4 * x);
}

/* Stores `length` bytes of each row. Samples are packed to words first, which leaves fewer vectors
 * to transpose. */
PXI_INLINE void store_sums(int bytes, const vf *sums, int length, uint8_t *to, int64_t pitch,
                           int rows) {
    for (int at = 0; at < length; at += (int)sizeof(vi)) {
        vi square[LANES];
        PXI_UNROLL
        for (int i = 0; i < LANES; i++, sums += 4 / bytes)
            square[i] = pack_samples(bytes, sums);
        deinterleave(square, LANES);
        if (length - at >= (int)sizeof(vi) && rows == LANES) {
            PXI_UNROLL
            for (int row = 0; row < LANES; row++)
                memcpy(to + row * pitch + at, &square[row], sizeof(vi));
            continue;
        }
        for (int row = 0; row < rows; row++)
            memcpy(to + row * pitch + at, &square[row], PXI_MIN((size_t)(length - at), sizeof(vi)));
    }
}

PXI_INLINE void filter_columns_of(int bytes, const resize_job *job, band *own, int64_t end) {
    if (job->pair.weigh_by_alpha)
        filter_columns(bytes, true, job, own, end);
    else
        filter_columns(bytes, false, job, own, end);
}

/* Columns are made just before their use, while the first-level cache can hold them. The branches
 * give each pass its format as constants. */
static void make_pixels(const resize_job *job, band *own, int32_t left, int width, uint8_t *to) {
    const resize_axis *along = &job->axes[ACROSS];
    int bytes = job->pair.format.sample_bytes, channels = job->pair.format.channels;
    bool reaches_far = job->pair.border == PXK_BORDER_WRAP || job->pair.border == PXK_BORDER_MIRROR;
    int64_t end = reaches_far ? along->axis.source
                              : resize_taps_of(along, left + width - 1).first + along->axis.taps;
    if (bytes == 1)
        filter_columns_of(1, job, own, end * channels);
    else if (bytes == 2)
        filter_columns_of(2, job, own, end * channels);
    else
        filter_columns_of(4, job, own, end * channels);

    vf sums[4 * PIXELS];
    int samples = width * channels;
    if (channels == 1)
        filter_pixels(1, job, own->columns, left, width, sums);
    else if (channels == 2)
        filter_pixels(2, job, own->columns, left, width, sums);
    else if (channels == 3)
        filter_pixels(3, job, own->columns, left, width, sums);
    else
        filter_pixels(4, job, own->columns, left, width, sums);
    for (int i = samples; i % STRIP; i++)
        sums[i] = vf_splat(0);

    if (bytes == 1)
        store_sums(1, sums, samples, to, job->pair.to.pitch, own->rows);
    else if (bytes == 2)
        store_sums(2, sums, 2 * samples, to, job->pair.to.pitch, own->rows);
    else
        store_sums(4, sums, 4 * samples, to, job->pair.to.pitch, own->rows);
}

static void resize_band(const resize_job *job, int32_t top, void *scratch) {
    const pxi_plane to = job->pair.to;
    band own = {.rows = PXI_MIN(LANES, (int)to.height - top), .columns = (vi *)scratch + 4};
    if (PXI_ISA_NAME(pxi_halve_rows)(job, top, own.rows))
        return;
    for (int row = 0; row < LANES; row++)
        own.taps[row] = resize_taps_of(&job->axes[DOWN], top + PXI_MIN(row, own.rows - 1));
    place_fill(&job->pair, own.columns);
    size_t length = (size_t)PIXELS * pixel_bytes(job->pair.format);
    uint8_t *place = to.data + top * to.pitch;
    for (int32_t left = 0; left < to.width; left += PIXELS) {
        ptrdiff_t offset = (ptrdiff_t)left * pixel_bytes(job->pair.format);
        for (int row = 0; row < own.rows; row++)
            pxi_prefetch(place, row * to.pitch + offset + (ptrdiff_t)length, length);
        make_pixels(job, &own, left, PXI_MIN(PIXELS, (int)to.width - left), place + offset);
    }
}

const resize_kernels PXI_ISA_NAME(pxi_resize_kernels) = {LANES, scratch_bytes, resize_band};
