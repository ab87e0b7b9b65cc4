/* Barriers, warp-wide operations, atomics and memory access. Included by launch.h. */
#ifndef TESTS_SIMULATOR_COLLECTIVES_H
#define TESTS_SIMULATOR_COLLECTIVES_H

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's own names
constexpr int warpSize = 32;

/* Keeps an argument from taking part in template deduction. */
template <typename T> using sim_same = std::common_type_t<T>;

template <typename To, typename From> inline To sim_bits(From from) {
    To to{};
    memcpy(static_cast<void *>(&to), &from, PXI_MIN(sizeof to, sizeof from));
    return to;
}

inline void __syncthreads() { sim_barrier(false); }
inline int __syncthreads_count(int predicate) { return sim_barrier(predicate); }
inline int __syncthreads_or(int predicate) { return sim_barrier(predicate) != 0; }
inline int __syncthreads_and(int predicate) { return sim_barrier(!predicate) == 0; }
inline void __syncwarp(unsigned mask = ~0U) { sim_exchange(SIM_SYNC, mask, 0, 0); }
inline void __threadfence() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_block() { __threadfence(); }
inline void __threadfence_system() { __threadfence(); }
inline void __nanosleep(unsigned) { sim_yield(); }
[[noreturn]] inline void __trap() { sim_abort("__trap()"); }

/* Lanes never run in step here, which CUDA allows. */
inline unsigned __activemask() { return 1U << sim_lane(); }

/* A source outside the lane's group of `width` gives the lane its own value. */
template <typename T> inline T sim_shuffle(unsigned mask, T value, int source, int width) {
    static_assert(sizeof(T) <= 8);
    source = (source & -width) == (sim_lane() & -width) ? source : sim_lane();
    return sim_bits<T>(sim_exchange(SIM_SHUFFLE, mask, sim_bits<int64_t>(value), source));
}
template <typename T> inline T __shfl_sync(unsigned mask, T value, int lane, int width = 32) {
    return sim_shuffle(mask, value, (sim_lane() & -width) | (lane & (width - 1)), width);
}
template <typename T> inline T __shfl_up_sync(unsigned mask, T value, unsigned by, int width = 32) {
    return sim_shuffle(mask, value, sim_lane() - (int)(by % 32), width);
}
template <typename T>
inline T __shfl_down_sync(unsigned mask, T value, unsigned by, int width = 32) {
    return sim_shuffle(mask, value, sim_lane() + (int)(by % 32), width);
}
/* Unlike the others, this one may read from an earlier group. */
template <typename T> inline T __shfl_xor_sync(unsigned mask, T value, int bits, int width = 32) {
    int source = sim_lane() ^ (bits & 31);
    return sim_shuffle(mask, value, source, source < sim_lane() ? 32 : width);
}

inline unsigned __ballot_sync(unsigned mask, int predicate) {
    return (unsigned)sim_exchange(SIM_BALLOT, mask, predicate, 0);
}
inline int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
inline int __all_sync(unsigned mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }
template <typename T> inline unsigned __match_any_sync(unsigned mask, T value) {
    return (unsigned)sim_exchange(SIM_MATCH, mask, sim_bits<int64_t>(value), 0);
}

#define SIM_REDUCTION(name, kind)                                 \
    template <typename T> inline T name(unsigned mask, T value) { \
        return (T)sim_exchange(kind, mask, value, 0);             \
    }
SIM_REDUCTION(__reduce_add_sync, SIM_ADD)
SIM_REDUCTION(__reduce_min_sync, SIM_MIN)
SIM_REDUCTION(__reduce_max_sync, SIM_MAX)
SIM_REDUCTION(__reduce_and_sync, SIM_AND)
SIM_REDUCTION(__reduce_or_sync, SIM_OR)
SIM_REDUCTION(__reduce_xor_sync, SIM_XOR)

/* Only one thread runs at a time, so plain accesses are atomic. */
#define SIM_ATOMIC(name, result)                                         \
    template <typename T> inline T name(T *address, sim_same<T> value) { \
        T old = *address;                                                \
        *address = (result);                                             \
        return old;                                                      \
    }
SIM_ATOMIC(atomicAdd, old + value)
SIM_ATOMIC(atomicSub, old - value)
SIM_ATOMIC(atomicExch, value)
SIM_ATOMIC(atomicMin, PXI_MIN(old, value))
SIM_ATOMIC(atomicMax, PXI_MAX(old, value))
SIM_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
SIM_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
SIM_ATOMIC(atomicAnd, (old & value))
SIM_ATOMIC(atomicOr, old | value)
SIM_ATOMIC(atomicXor, old ^ value)
template <typename T> inline T atomicCAS(T *address, sim_same<T> expected, sim_same<T> value) {
    return atomicExch(address, *address == expected ? value : *address);
}

template <typename T> inline T __ldg(const T *address) { return *address; }
template <typename T> inline void __stwb(T *address, sim_same<T> value) { *address = value; }
#define __ldca __ldg
#define __ldcg __ldg
#define __ldcs __ldg
#define __ldcv __ldg
#define __ldlu __ldg
#define __stcg __stwb
#define __stcs __stwb
#define __stwt __stwb

template <typename T>
inline T surf2Dread(cudaSurfaceObject_t surface, int x_bytes, int y,
                    cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {
    T value{};
    if (void *element = sim_surface_element(surface, sizeof(T), x_bytes, y, mode))
        memcpy(&value, element, sizeof value);
    return value;
}
template <typename T>
inline void surf2Dread(T *value, cudaSurfaceObject_t surface, int x_bytes, int y,
                       cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {
    *value = surf2Dread<T>(surface, x_bytes, y, mode);
}
template <typename T>
inline void surf2Dwrite(T value, cudaSurfaceObject_t surface, int x_bytes, int y,
                        cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {
    if (void *element = sim_surface_element(surface, sizeof(T), x_bytes, y, mode))
        memcpy(element, &value, sizeof value);
}
template <typename T> inline T tex2D(cudaTextureObject_t texture, float x, float y) {
    T texel;
    sim_fetch_texel(texture, x, y, &texel, sizeof texel);
    return texel;
}

// NOLINTEND(bugprone-reserved-identifier)

#endif
