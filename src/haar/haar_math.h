/* The arithmetic. The including file defines the type `haar_value`, and HAAR_INTEGER as 0 or 1. */
#ifndef PXI_HAAR_HAAR_MATH_H
#define PXI_HAAR_HAAR_MATH_H

#include <math.h>

#include "haar/plan.h"

#if HAAR_INTEGER

/* The S-transform by lifting. It wraps round, so it is lossless for every int32. */
PXI_INLINE haar_value haar_add(haar_value a, haar_value b) {
    return (haar_value)((uint32_t)a + (uint32_t)b);
}
PXI_INLINE haar_value haar_subtract(haar_value a, haar_value b) {
    return (haar_value)((uint32_t)a - (uint32_t)b);
}

PXI_INLINE void haar_split(haar_value a, haar_value b, haar_value *low, haar_value *high) {
    *high = haar_subtract(a, b);
    *low = haar_add(b, *high >> 1);
}

PXI_INLINE void haar_merge(haar_value low, haar_value high, haar_value *a, haar_value *b) {
    *b = haar_subtract(low, high >> 1);
    *a = haar_add(*b, high);
}

PXI_INLINE haar_value haar_normalize(haar_value x, int dimensions) {
    (void)dimensions;
    return x;
}

PXI_INLINE haar_value haar_threshold(double threshold) {
    return (haar_value)ceil(PXI_MIN(threshold, (double)INT32_MAX));
}

PXI_INLINE int32_t haar_saturate(haar_value x, int32_t low, int32_t high) {
    return PXI_MIN(PXI_MAX(x, low), high);
}

#else

PXI_INLINE void haar_split(haar_value a, haar_value b, haar_value *low, haar_value *high) {
    *low = a + b;
    *high = a - b;
}

PXI_INLINE void haar_merge(haar_value low, haar_value high, haar_value *a, haar_value *b) {
    haar_split(low, high, a, b);
}

PXI_INLINE haar_value haar_normalize(haar_value x, int dimensions) {
    return x * (haar_value)(dimensions == 1 ? M_SQRT1_2 : 0.5);
}

PXI_INLINE haar_value haar_threshold(double threshold) { return (haar_value)threshold; }

/* Ties go to even, and NaN gives 0. Adding 1.5 · 2^(mantissa bits) leaves no fraction. */
PXI_INLINE int32_t haar_saturate(haar_value x, int32_t low, int32_t high) {
    const haar_value rounder = (haar_value)(sizeof(haar_value) == 4 ? 0x1.8p23 : 0x1.8p52);
    x = x > (haar_value)low ? x : x <= (haar_value)low ? (haar_value)low : 0;
    x = x < (haar_value)high ? x : (haar_value)high;
    return (int32_t)(x + rounder - rounder);
}

#endif

/* A group is a pair, or a square row by row. Its bands are A and D, or A, H, V and D. */
PXI_INLINE void haar_forward(const haar_value *group, haar_value *bands, int dimensions) {
    if (dimensions == 1) {
        haar_split(group[0], group[1], &bands[0], &bands[1]);
    } else {
        haar_value low[2], high[2];
        haar_split(group[0], group[1], &low[0], &high[0]);
        haar_split(group[2], group[3], &low[1], &high[1]);
        haar_split(low[0], low[1], &bands[0], &bands[1]);
        haar_split(high[0], high[1], &bands[2], &bands[3]);
    }
    PXI_UNROLL
    for (int i = 0; i < 2 * dimensions; i++)
        bands[i] = haar_normalize(bands[i], dimensions);
}

PXI_INLINE void haar_inverse(const haar_value *bands, haar_value *group, int dimensions) {
    if (dimensions == 1) {
        haar_merge(bands[0], bands[1], &group[0], &group[1]);
    } else {
        haar_value low[2], high[2];
        haar_merge(bands[0], bands[1], &low[0], &low[1]);
        haar_merge(bands[2], bands[3], &high[0], &high[1]);
        haar_merge(low[0], high[0], &group[0], &group[1]);
        haar_merge(low[1], high[1], &group[2], &group[3]);
    }
    PXI_UNROLL
    for (int i = 0; i < 2 * dimensions; i++)
        group[i] = haar_normalize(group[i], dimensions);
}

/* Details below `limit` vanish and the others lose `loss`. Two zeros change nothing. */
typedef struct haar_shrinkage {
    haar_value limit, loss;
} haar_shrinkage;

PXI_INLINE haar_shrinkage haar_shrinkage_of(const haar_pass *pass) {
    haar_value limit = haar_threshold(pass->threshold);
    haar_shrinkage shrinkage = {limit, pass->soft ? limit : 0};
    return shrinkage;
}

PXI_INLINE haar_value haar_shrink(haar_value detail, haar_shrinkage by) {
    haar_value loss = detail < 0 ? -by.loss : by.loss;
    bool vanishes = (detail < by.limit) & (detail > -by.limit);
    return (vanishes ? 0 : detail) - (vanishes ? 0 : loss);
}

/* Samples of a narrower type, one at a time. */
PXI_INLINE haar_value haar_read(const void *row, int64_t index, pxk_type type) {
    return type == PXK_TYPE_U8    ? (haar_value)((const uint8_t *)row)[index]
           : type == PXK_TYPE_U16 ? (haar_value)((const uint16_t *)row)[index]
           : type == PXK_TYPE_I16 ? (haar_value)((const int16_t *)row)[index]
                                  : ((const haar_value *)row)[index];
}

PXI_INLINE void haar_write(void *row, int64_t index, pxk_type type, haar_value x) {
    if (type == PXK_TYPE_U8)
        ((uint8_t *)row)[index] = (uint8_t)haar_saturate(x, 0, UINT8_MAX);
    else if (type == PXK_TYPE_U16)
        ((uint16_t *)row)[index] = (uint16_t)haar_saturate(x, 0, UINT16_MAX);
    else if (type == PXK_TYPE_I16)
        ((int16_t *)row)[index] = (int16_t)haar_saturate(x, INT16_MIN, INT16_MAX);
    else
        ((haar_value *)row)[index] = x;
}

#endif
