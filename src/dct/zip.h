/* Splitting two vectors into their even and odd elements, and the reverse. */
#ifndef PXI_DCT_ZIP_H
#define PXI_DCT_ZIP_H

#include "lane/lane.h"

#if defined(PXI_LANE_AVX512)

PXI_INLINE void unzip(vf a, vf b, vf *even, vf *odd) {
    vi index = vi_lane_index() * 2;
    *even = _mm512_permutex2var_ps(a, (__m512i)index, b);
    *odd = _mm512_permutex2var_ps(a, (__m512i)(index + 1), b);
}

PXI_INLINE void zip(vf even, vf odd, vf *a, vf *b) {
    vi index = (vi_lane_index() >> 1) + (vi_lane_index() & 1) * 16;
    *a = _mm512_permutex2var_ps(even, (__m512i)index, odd);
    *b = _mm512_permutex2var_ps(even, (__m512i)(index + 8), odd);
}

#elif defined(PXI_LANE_AVX2)

PXI_INLINE vf swap_middle(vf x) { return (vf)_mm256_permute4x64_pd((__m256d)x, 0xD8); }

PXI_INLINE void unzip(vf a, vf b, vf *even, vf *odd) {
    *even = swap_middle(_mm256_shuffle_ps(a, b, 0x88));
    *odd = swap_middle(_mm256_shuffle_ps(a, b, 0xDD));
}

PXI_INLINE void zip(vf even, vf odd, vf *a, vf *b) {
    *a = _mm256_unpacklo_ps(swap_middle(even), swap_middle(odd));
    *b = _mm256_unpackhi_ps(swap_middle(even), swap_middle(odd));
}

#elif defined(PXI_LANE_NEON)

PXI_INLINE void unzip(vf a, vf b, vf *even, vf *odd) {
    *even = vuzp1q_f32(a, b);
    *odd = vuzp2q_f32(a, b);
}

PXI_INLINE void zip(vf even, vf odd, vf *a, vf *b) {
    *a = vzip1q_f32(even, odd);
    *b = vzip2q_f32(even, odd);
}

#else

PXI_INLINE void unzip(vf a, vf b, vf *even, vf *odd) {
    *even = a;
    *odd = b;
}

PXI_INLINE void zip(vf even, vf odd, vf *a, vf *b) { unzip(even, odd, a, b); }

#endif

#endif
