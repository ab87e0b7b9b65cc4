/* One lane: CUDA threads and the portable build. */
#ifndef PXI_LANE_SCALAR_H
#define PXI_LANE_SCALAR_H

#include <math.h>

#include "core/float16.h"

#define LANES 1

typedef float vf;
typedef int32_t vi;
typedef uint32_t vu;
typedef int32_t vm;

PXI_INLINE vf vf_splat(float x) { return x; }
PXI_INLINE vi vi_splat(int32_t x) { return x; }
PXI_INLINE vi vi_lane_index(void) { return 0; }

PXI_INLINE vf vf_from_int(vi x) { return (vf)x; }
PXI_INLINE vi vi_truncate(vf x) { return (vi)x; }
PXI_INLINE vf vf_from_bits(vi x) { return pxi_float_from_bits((uint32_t)x); }
PXI_INLINE vi vi_from_bits(vf x) { return (vi)pxi_bits_from_float(x); }

PXI_INLINE vm vm_not(vm mask) { return !mask; }
PXI_INLINE bool vm_any(vm mask) { return mask != 0; }
PXI_INLINE bool vm_all(vm mask) { return mask != 0; }
PXI_INLINE vi vi_select(vm mask, vi yes, vi no) { return mask ? yes : no; }
PXI_INLINE vf vf_select(vm mask, vf yes, vf no) { return mask ? yes : no; }

PXI_INLINE vf vf_fma(vf a, vf b, vf c) { return fmaf(a, b, c); }
PXI_INLINE vf vf_sqrt(vf x) { return sqrtf(x); }
PXI_INLINE vf vf_floor(vf x) { return floorf(x); }
PXI_INLINE vf vf_round(vf x) { return rintf(x); }
PXI_INLINE vi vi_round(vf x) { return (vi)rintf(x); }
#ifdef __CUDA_ARCH__
PXI_INLINE vf vf_min(vf a, vf b) { return fminf(a, b); }
PXI_INLINE vf vf_max(vf a, vf b) { return fmaxf(a, b); }
#else
PXI_INLINE vf vf_min(vf a, vf b) { return a < b ? a : b; }
PXI_INLINE vf vf_max(vf a, vf b) { return a > b ? a : b; }
#endif
PXI_INLINE vi vi_min(vi a, vi b) { return a < b ? a : b; }
PXI_INLINE vi vi_max(vi a, vi b) { return a > b ? a : b; }
PXI_INLINE vi vi_abs(vi x) { return x < 0 ? -x : x; }

PXI_INLINE vi vi_even(vi a, vi b) { return (void)b, a; }
PXI_INLINE vi vi_odd(vi a, vi b) { return (void)a, b; }

PXI_INLINE vi vi_gather(const int32_t *table, vi index) { return table[index]; }
PXI_INLINE vf vf_gather(const float *table, vi index) { return table[index]; }
PXI_INLINE vi vi_load_u8(const uint8_t *from) { return *from; }
PXI_INLINE vi vi_load_u16(const uint16_t *from) { return *from; }
PXI_INLINE vi vi_load_i16(const int16_t *from) { return *from; }
PXI_INLINE void vi_store_u8(uint8_t *to, vi x) { *to = (uint8_t)x; }
PXI_INLINE void vi_store_16(void *to, vi x) { *(uint16_t *)to = (uint16_t)x; }

#endif
