/* What the compiler's vector extension gives every SIMD target, once LANES is defined. */
#ifndef PXI_LANE_VECTOR_H
#define PXI_LANE_VECTOR_H

#include "core/common.h"

typedef float vf __attribute__((vector_size(4 * LANES)));
typedef int32_t vi __attribute__((vector_size(4 * LANES)));
typedef uint32_t vu __attribute__((vector_size(4 * LANES)));
typedef vi vm;

PXI_INLINE vf vf_splat(float x) { return x - (vf){0}; }
PXI_INLINE vi vi_splat(int32_t x) { return x - (vi){0}; }

PXI_INLINE vf vf_from_int(vi x) { return __builtin_convertvector(x, vf); }
PXI_INLINE vi vi_truncate(vf x) { return __builtin_convertvector(x, vi); }
PXI_INLINE vf vf_from_bits(vi x) { return (vf)x; }
PXI_INLINE vi vi_from_bits(vf x) { return (vi)x; }

PXI_INLINE vm vm_not(vm mask) { return ~mask; }
PXI_INLINE vi vi_select(vm mask, vi yes, vi no) { return (mask & yes) | (~mask & no); }
PXI_INLINE vf vf_select(vm mask, vf yes, vf no) { return (vf)vi_select(mask, (vi)yes, (vi)no); }

#endif
