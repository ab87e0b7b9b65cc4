/* Bit casts and the two 16-bit float types, for one value, the same on every back end. */
#ifndef PXI_CORE_FLOAT16_H
#define PXI_CORE_FLOAT16_H

#include <string.h>

#include "core/common.h"

PXI_INLINE float pxi_float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

PXI_INLINE uint32_t pxi_bits_from_float(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

PXI_INLINE float pxi_float_from_bfloat(uint16_t bits) {
    return pxi_float_from_bits((uint32_t)bits << 16);
}

PXI_INLINE float pxi_float_from_half(uint16_t bits) {
    uint32_t sign = (uint32_t)(bits & 0x8000) << 16, rest = bits & 0x7FFFU;
    uint32_t magnitude = rest < 0x400    ? pxi_bits_from_float((float)rest * 0x1p-24F)
                         : rest < 0x7C00 ? (rest << 13) + (112U << 23)
                                         : rest << 13 | 0x7F800000U;
    return pxi_float_from_bits(sign | magnitude);
}

/* Rounds to nearest, ties to even. */
PXI_INLINE uint16_t pxi_half_from_float(float value) {
    uint32_t bits = pxi_bits_from_float(value), rest = bits & 0x7FFFFFFFU, half;
    if (rest >= 0x47800000U) /* 65536 or more, or NaN */
        half = rest > 0x7F800000U ? 0x7E00 : 0x7C00;
    else if (rest < 0x38800000U) /* subnormal: adding 0.5 rounds at the right bit */
        half = pxi_bits_from_float(pxi_float_from_bits(rest) + 0.5F) & 0x7FF;
    else
        half = (rest - (112U << 23) + 0xFFF + (rest >> 13 & 1)) >> 13;
    return (uint16_t)((bits >> 16 & 0x8000) | half);
}

#endif
