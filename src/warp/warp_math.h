/* The arithmetic of an affine warp, for one output pixel in each lane.
 *
 * The output is cut into cells. A cell's corner is mapped in double precision, and its pixels are
 * mapped from there in float, so positions are good to about 2^-17 pixel in an image of any size.
 */
#ifndef PXI_WARP_WARP_MATH_H
#define PXI_WARP_WARP_MATH_H

#include <math.h>

#include "filter/axis.h"
#include "warp/pixel_math.h"
#include "warp/warp.h"

/* One source coordinate over a cell: whole + offset + across × x + down × y. */
typedef struct cell_axis {
    int32_t whole;
    float offset, across, down;
} cell_axis;

/* `row` is three numbers of the matrix. The whole part of a position becomes its first tap. */
PXI_INLINE cell_axis map_cell(const double *row, int taps, int32_t left, int32_t top) {
    double corner = row[0] * left + row[1] * top + row[2] + (taps == 1 ? 0.5 : 0);
    int32_t whole = (int32_t)corner;
    cell_axis axis = {whole - (taps == 4), (float)(corner - whole), (float)row[0], (float)row[1]};
    return axis;
}

PXI_INLINE vf position_of(cell_axis axis, vf x, vf y) {
    return vf_fma(vf_splat(axis.down), y, vf_fma(vf_splat(axis.across), x, vf_splat(axis.offset)));
}

/* Returns the first tap, less axis.whole, for the pixel at (x, y) in the cell. */
PXI_INLINE vi locate(cell_axis axis, vf x, vf y, vf *fraction) {
    vf position = position_of(axis, x, y);
    vi tap = vi_truncate(vf_floor(position));
    *fraction = position - vf_from_int(tap);
    return tap;
}

/* Source pixels low to high, both included. */
typedef struct tap_range {
    int32_t low, high;
} tap_range;

/* All the taps of a rectangle in the cell. Rounding is monotonic, so its corners bound them. */
PXI_INLINE tap_range taps_of(cell_axis axis, int taps, float left, float top, float right,
                             float bottom) {
    bool x_rises = axis.across > 0, y_rises = axis.down > 0;
    float low = fmaf(axis.down, y_rises ? top : bottom,
                     fmaf(axis.across, x_rises ? left : right, axis.offset));
    float high = fmaf(axis.down, y_rises ? bottom : top,
                      fmaf(axis.across, x_rises ? right : left, axis.offset));
    tap_range range = {axis.whole + (int32_t)floorf(low),
                       axis.whole + (int32_t)floorf(high) + taps - 1};
    return range;
}

PXI_INLINE bool sees_only_fill(const pxi_pair *pair, tap_range x, tap_range y) {
    return pair->border == PXK_BORDER_CONSTANT &&
           (x.high < 0 || y.high < 0 || x.low >= pair->from.width || y.low >= pair->from.height);
}

/* The bytes of the taps × taps source pixels under an output pixel, a row at a time. */
typedef struct patch {
    vi rows[4][16];
} patch;

/* The weights of all taps but the one at or before the position, which gets the rest. */
PXI_INLINE void tap_weights(int taps, vf t, vf *weights) {
    const float a = (float)PXI_CUBIC_A;
    vf s = 1 - t;
    weights[0] = taps == 2 ? t : a * t * s * s;
    weights[1] = vf_fma(vf_fma(vf_splat(a + 2), s, vf_splat(-a - 3)), s * s, vf_splat(1));
    weights[2] = a * t * s * t;
}

/* Weighing differences keeps flat areas exact. */
PXI_INLINE vf interpolate(int taps, const vf *p, const vf *weights, float bias) {
    if (taps == 2)
        return vf_fma(weights[0], p[1] - p[0], p[0] - bias);
    vf sum = vf_fma(weights[0], p[0] - p[1], p[1] - bias);
    return vf_fma(weights[2], p[3] - p[1], vf_fma(weights[1], p[2] - p[1], sum));
}

PXI_INLINE void blend_channels(pixel_format format, int taps, bool by_alpha, const patch *source,
                               const vf *across, const vf *down, vf *values) {
    vf columns[4][4];
    PXI_UNROLL
    for (int y = 0; y < taps; y++) {
        PXI_UNROLL
        for (int c = 0; c < format.channels; c++) {
            vf row[4];
            PXI_UNROLL
            for (int x = 0; x < taps; x++) {
                const vi *words = source->rows[y];
                int bytes = format.sample_bytes, first = x * format.channels;
                if (!by_alpha) {
                    row[x] = biased_sample(bytes, words, first + c);
                    continue;
                }
                vf weight = alpha_weight(sample_value(bytes, words, first + 3));
                row[x] = c == 3 ? weight : weight * sample_value(bytes, words, first + c);
            }
            columns[c][y] =
                interpolate(taps, row, across, by_alpha ? 0 : sample_bias(format.sample_bytes));
        }
    }
    PXI_UNROLL
    for (int c = 0; c < format.channels; c++)
        values[c] = interpolate(taps, columns[c], down, 0);
    if (by_alpha)
        divide_by_alpha(values);
    PXI_UNROLL
    for (int c = 0; c < format.channels; c++)
        if (taps == 4 || by_alpha)
            values[c] = clamp_sample(format.sample_bytes, values[c]);
}

PXI_INLINE vm alpha_varies(int sample_bytes, int taps, const patch *source) {
    vi first = source->rows[0][sample_bytes - 1], changes = vi_splat(0);
    PXI_UNROLL
    for (int i = 1; i < taps * taps; i++)
        changes |= source->rows[i / taps][(i % taps + 1) * sample_bytes - 1] ^ first;
    return (vu)changes >> (32 - 8 * sample_bytes) != 0;
}

/* Where all taps have one alpha it weighs nothing, so opaque RGBA gets the colours that RGB does.
 */
PXI_INLINE void blend(pixel_format format, int taps, bool weigh_by_alpha, const patch *source,
                      vf x_fraction, vf y_fraction, vi *pixel) {
    if (taps == 1) {
        PXI_UNROLL
        for (int i = 0; i < words_for(pixel_bytes(format)); i++)
            pixel[i] = source->rows[0][i];
        return;
    }
    vf across[3], down[3], values[4], weighted[4];
    tap_weights(taps, x_fraction, across);
    tap_weights(taps, y_fraction, down);
    vm varies = vi_splat(0);
    if (format.channels == 4 && weigh_by_alpha)
        varies = alpha_varies(format.sample_bytes, taps, source);
    PXI_UNROLL
    for (int c = 0; c < 4; c++)
        values[c] = vf_splat(0);
    if (format.channels < 4 || !vm_all(varies))
        blend_channels(format, taps, false, source, across, down, values);
    if (format.channels == 4 && vm_any(varies)) {
        blend_channels(format, taps, true, source, across, down, weighted);
        PXI_UNROLL
        for (int c = 0; c < 4; c++)
            values[c] = vf_select(varies, weighted[c], values[c]);
    }
    pack_pixel(format, values, pixel);
}

#endif
