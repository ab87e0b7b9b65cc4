/* Lane types: arithmetic written once, for one item in each lane.
 *
 * vf, vi and vu hold LANES floats, int32s and uint32s: native vectors on the CPU, plain scalars in
 * CUDA and in the portable build. C's operators work on them, also with a scalar on one side. No
 * value crosses lanes, so the width cannot change a result.
 *
 * A comparison gives a mask, vm. Masks combine with & | ^ and vm_not, and are used only through
 * the functions here, since true is -1 in a vector and 1 in a scalar. A cast between vector types
 * keeps the bits and one between scalars keeps the value, so floats convert only by name.
 *
 * Each target's header provides:
 *   vf_fma(a, b, c)   a * b + c, rounded once; nothing else is ever fused
 *   vf_min, vf_max    for operands that are not NaN; the sign of a zero result is unspecified
 *   vf_sqrt, vf_floor, vf_round (ties to even)
 *   vi_min, vi_max, vi_abs
 *   vi_round(x)       to the nearest int32, ties to even; x must be in range
 *   vm_any, vm_all    only to skip work that would change no lane
 *   vi_even, vi_odd   every other lane of a and then of b; only to rearrange loads and stores
 *   vi_gather, vf_gather(table, index)
 *   vi_load_u8, vi_load_u16, vi_load_i16, vi_store_u8, vi_store_16   LANES values; stores truncate
 */
#ifndef PXI_LANE_LANE_H
#define PXI_LANE_LANE_H

#include <string.h>

#include "core/common.h"

#if defined(PXI_LANE_AVX512)
#include "lane/avx512.h"
#elif defined(PXI_LANE_AVX2)
#include "lane/avx2.h"
#elif defined(PXI_LANE_NEON)
#include "lane/neon.h"
#else
#include "lane/scalar.h"
#endif

PXI_INLINE vi vi_load(const int32_t *from) {
    vi value;
    memcpy(&value, from, sizeof value);
    return value;
}

PXI_INLINE vf vf_load(const float *from) {
    vf value;
    memcpy(&value, from, sizeof value);
    return value;
}

PXI_INLINE void vi_store(int32_t *to, vi value) { memcpy(to, &value, sizeof value); }
PXI_INLINE void vf_store(float *to, vf value) { memcpy(to, &value, sizeof value); }

PXI_INLINE vf vf_abs(vf x) { return vf_from_bits(vi_from_bits(x) & 0x7FFFFFFF); }
PXI_INLINE vf vf_clamp(vf x, float low, float high) {
    return vf_min(vf_max(x, vf_splat(low)), vf_splat(high));
}
PXI_INLINE vi vi_clamp(vi x, int32_t low, int32_t high) {
    return vi_min(vi_max(x, vi_splat(low)), vi_splat(high));
}

#endif
