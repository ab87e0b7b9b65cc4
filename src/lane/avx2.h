#ifndef PXI_LANE_AVX2_H
#define PXI_LANE_AVX2_H

#include <immintrin.h>

#define LANES 8
#include "lane/vector.h"

PXI_INLINE vi vi_lane_index(void) { return (vi){0, 1, 2, 3, 4, 5, 6, 7}; }

PXI_INLINE bool vm_any(vm mask) { return _mm256_movemask_ps((__m256)mask) != 0; }
PXI_INLINE bool vm_all(vm mask) { return _mm256_movemask_ps((__m256)mask) == 0xFF; }

PXI_INLINE vf vf_fma(vf a, vf b, vf c) { return _mm256_fmadd_ps(a, b, c); }
PXI_INLINE vf vf_sqrt(vf x) { return _mm256_sqrt_ps(x); }
PXI_INLINE vf vf_floor(vf x) { return _mm256_floor_ps(x); }
PXI_INLINE vf vf_round(vf x) { return _mm256_round_ps(x, _MM_FROUND_TO_NEAREST_INT); }
PXI_INLINE vi vi_round(vf x) { return (vi)_mm256_cvtps_epi32(x); }
PXI_INLINE vf vf_min(vf a, vf b) { return _mm256_min_ps(a, b); }
PXI_INLINE vf vf_max(vf a, vf b) { return _mm256_max_ps(a, b); }
PXI_INLINE vi vi_min(vi a, vi b) { return (vi)_mm256_min_epi32((__m256i)a, (__m256i)b); }
PXI_INLINE vi vi_max(vi a, vi b) { return (vi)_mm256_max_epi32((__m256i)a, (__m256i)b); }
PXI_INLINE vi vi_abs(vi x) { return (vi)_mm256_abs_epi32((__m256i)x); }

PXI_INLINE vi vi_even(vi a, vi b) {
    return (vi)_mm256_permute4x64_epi64((__m256i)_mm256_shuffle_ps((vf)a, (vf)b, 0x88), 0xD8);
}
PXI_INLINE vi vi_odd(vi a, vi b) {
    return (vi)_mm256_permute4x64_epi64((__m256i)_mm256_shuffle_ps((vf)a, (vf)b, 0xDD), 0xD8);
}

PXI_INLINE vi vi_gather(const int32_t *table, vi index) {
    return (vi)_mm256_i32gather_epi32(table, (__m256i)index, 4);
}
PXI_INLINE vf vf_gather(const float *table, vi index) {
    return _mm256_i32gather_ps(table, (__m256i)index, 4);
}
PXI_INLINE vi vi_load_u8(const uint8_t *from) {
    return (vi)_mm256_cvtepu8_epi32(_mm_loadu_si64(from));
}
PXI_INLINE vi vi_load_u16(const uint16_t *from) {
    return (vi)_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)from));
}
PXI_INLINE vi vi_load_i16(const int16_t *from) {
    return (vi)_mm256_cvtepi16_epi32(_mm_loadu_si128((const void *)from));
}
PXI_INLINE __m128i pack_words(vi x) {
    return _mm_packus_epi32(_mm256_castsi256_si128((__m256i)x),
                            _mm256_extracti128_si256((__m256i)x, 1));
}
PXI_INLINE void vi_store_u8(uint8_t *to, vi x) {
    __m128i words = pack_words(x & 0xFF);
    _mm_storeu_si64(to, _mm_packus_epi16(words, words));
}
PXI_INLINE void vi_store_16(void *to, vi x) { _mm_storeu_si128(to, pack_words(x & 0xFFFF)); }

#endif
