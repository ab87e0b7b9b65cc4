#ifndef PXI_LANE_NEON_H
#define PXI_LANE_NEON_H

#include <arm_neon.h>
#include <string.h>

#define LANES 4
#include "lane/vector.h"

PXI_INLINE vi vi_lane_index(void) { return (vi){0, 1, 2, 3}; }

PXI_INLINE bool vm_any(vm mask) { return vmaxvq_u32((uint32x4_t)mask) != 0; }
PXI_INLINE bool vm_all(vm mask) { return vminvq_u32((uint32x4_t)mask) != 0; }

PXI_INLINE vf vf_fma(vf a, vf b, vf c) { return vfmaq_f32(c, a, b); }
PXI_INLINE vf vf_sqrt(vf x) { return vsqrtq_f32(x); }
PXI_INLINE vf vf_floor(vf x) { return vrndmq_f32(x); }
PXI_INLINE vf vf_round(vf x) { return vrndnq_f32(x); }
PXI_INLINE vi vi_round(vf x) { return vcvtnq_s32_f32(x); }
PXI_INLINE vf vf_min(vf a, vf b) { return vminq_f32(a, b); }
PXI_INLINE vf vf_max(vf a, vf b) { return vmaxq_f32(a, b); }
PXI_INLINE vi vi_min(vi a, vi b) { return vminq_s32(a, b); }
PXI_INLINE vi vi_max(vi a, vi b) { return vmaxq_s32(a, b); }
PXI_INLINE vi vi_abs(vi x) { return vabsq_s32(x); }

PXI_INLINE vi vi_even(vi a, vi b) { return vuzp1q_s32(a, b); }
PXI_INLINE vi vi_odd(vi a, vi b) { return vuzp2q_s32(a, b); }

PXI_INLINE vi vi_gather(const int32_t *table, vi index) {
    return (vi){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
}
PXI_INLINE vf vf_gather(const float *table, vi index) {
    return (vf){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
}
PXI_INLINE vi vi_load_u8(const uint8_t *from) {
    uint32_t bytes;
    memcpy(&bytes, from, sizeof bytes);
    return (vi)vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(bytes))));
}
PXI_INLINE vi vi_load_u16(const uint16_t *from) { return (vi)vmovl_u16(vld1_u16(from)); }
PXI_INLINE vi vi_load_i16(const int16_t *from) { return vmovl_s16(vld1_s16(from)); }
PXI_INLINE void vi_store_u8(uint8_t *to, vi x) {
    int16x4_t words = vmovn_s32(x);
    int8x8_t bytes = vmovn_s16(vcombine_s16(words, words));
    memcpy(to, &bytes, LANES);
}
PXI_INLINE void vi_store_16(void *to, vi x) { vst1_s16(to, vmovn_s32(x)); }

#endif
