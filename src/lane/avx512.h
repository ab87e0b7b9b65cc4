#ifndef PXI_LANE_AVX512_H
#define PXI_LANE_AVX512_H

#include <immintrin.h>

#define LANES 16
#include "lane/vector.h"

PXI_INLINE vi vi_lane_index(void) {
    return (vi){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
}

PXI_INLINE bool vm_any(vm mask) { return _mm512_movepi32_mask((__m512i)mask) != 0; }
PXI_INLINE bool vm_all(vm mask) { return _mm512_movepi32_mask((__m512i)mask) == 0xFFFF; }

PXI_INLINE vf vf_fma(vf a, vf b, vf c) { return _mm512_fmadd_ps(a, b, c); }
PXI_INLINE vf vf_sqrt(vf x) { return _mm512_sqrt_ps(x); }
PXI_INLINE vf vf_floor(vf x) { return _mm512_floor_ps(x); }
PXI_INLINE vf vf_round(vf x) { return _mm512_roundscale_ps(x, _MM_FROUND_TO_NEAREST_INT); }
PXI_INLINE vi vi_round(vf x) { return (vi)_mm512_cvtps_epi32(x); }
PXI_INLINE vf vf_min(vf a, vf b) { return _mm512_min_ps(a, b); }
PXI_INLINE vf vf_max(vf a, vf b) { return _mm512_max_ps(a, b); }
PXI_INLINE vi vi_min(vi a, vi b) { return (vi)_mm512_min_epi32((__m512i)a, (__m512i)b); }
PXI_INLINE vi vi_max(vi a, vi b) { return (vi)_mm512_max_epi32((__m512i)a, (__m512i)b); }
PXI_INLINE vi vi_abs(vi x) { return (vi)_mm512_abs_epi32((__m512i)x); }

PXI_INLINE vi vi_even(vi a, vi b) {
    return (vi)_mm512_permutex2var_epi32((__m512i)a, (__m512i)(2 * vi_lane_index()), (__m512i)b);
}
PXI_INLINE vi vi_odd(vi a, vi b) {
    return (vi)_mm512_permutex2var_epi32((__m512i)a, (__m512i)(2 * vi_lane_index() + 1),
                                         (__m512i)b);
}

PXI_INLINE vi vi_gather(const int32_t *table, vi index) {
    return (vi)_mm512_i32gather_epi32((__m512i)index, table, 4);
}
PXI_INLINE vf vf_gather(const float *table, vi index) {
    return _mm512_i32gather_ps((__m512i)index, table, 4);
}
PXI_INLINE vi vi_load_u8(const uint8_t *from) {
    return (vi)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)from));
}
PXI_INLINE vi vi_load_u16(const uint16_t *from) {
    return (vi)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)from));
}
PXI_INLINE vi vi_load_i16(const int16_t *from) {
    return (vi)_mm512_cvtepi16_epi32(_mm256_loadu_si256((const void *)from));
}
PXI_INLINE void vi_store_u8(uint8_t *to, vi x) {
    _mm_storeu_si128((void *)to, _mm512_cvtepi32_epi8((__m512i)x));
}
PXI_INLINE void vi_store_16(void *to, vi x) {
    _mm256_storeu_si256(to, _mm512_cvtepi32_epi16((__m512i)x));
}

#endif
