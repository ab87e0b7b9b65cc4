/* Arithmetic intrinsics with exact results; approximate ones are left out on purpose. Included by
 * launch.h. */
#ifndef TESTS_SIMULATOR_INTRINSICS_H
#define TESTS_SIMULATOR_INTRINSICS_H

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's own names
template <typename A, typename B> inline auto min(A a, B b) {
    decltype(a + b) x = a, y = b;
    return x < y || __builtin_isnan((double)y) ? x : y;
}
template <typename A, typename B> inline auto max(A a, B b) {
    decltype(a + b) x = a, y = b;
    return x > y || __builtin_isnan((double)y) ? x : y;
}
inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline int __vimin3_s32(int a, int b, int c) { return min(min(a, b), c); }
inline int __vimax3_s32(int a, int b, int c) { return max(max(a, b), c); }
inline unsigned __vimin3_u32(unsigned a, unsigned b, unsigned c) { return min(min(a, b), c); }
inline unsigned __vimax3_u32(unsigned a, unsigned b, unsigned c) { return max(max(a, b), c); }
inline int __vimin_s32_relu(int a, int b) { return max(min(a, b), 0); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(uint64_t x) { return __builtin_popcountll(x); }
inline int __clz(unsigned x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(uint64_t x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(unsigned x) { return x ? __builtin_ctz(x) + 1 : 0; }
inline int __ffsll(uint64_t x) { return x ? __builtin_ctzll(x) + 1 : 0; }
inline unsigned __brev(unsigned x) {
    x = (x & 0x55555555U) << 1 | (x >> 1 & 0x55555555U);
    x = (x & 0x33333333U) << 2 | (x >> 2 & 0x33333333U);
    return __builtin_bswap32((x & 0x0F0F0F0FU) << 4 | (x >> 4 & 0x0F0F0F0FU));
}
inline unsigned long long __brevll(uint64_t x) {
    return (uint64_t)__brev((unsigned)x) << 32 | __brev((unsigned)(x >> 32));
}

inline uint64_t sim_join(unsigned low, unsigned high) { return (uint64_t)high << 32 | low; }
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by) {
    return (unsigned)(sim_join(low, high) << min(by, 32U) >> 32);
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned by) {
    return (unsigned)(sim_join(low, high) >> min(by, 32U));
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
    return __funnelshift_lc(low, high, by % 32);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
    return __funnelshift_rc(low, high, by % 32);
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    unsigned word = 0;
    for (int i = 0; i < 4; i++)
        word |= (unsigned)(sim_join(low, high) >> 8 * (selector >> 4 * i & 7) & 0xFF) << 8 * i;
    return word;
}

inline int __mulhi(int a, int b) { return (int)((int64_t)a * b >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned)((uint64_t)a * b >> 32); }
inline unsigned long long __umul64hi(uint64_t a, uint64_t b) {
    return (uint64_t)((unsigned __int128)a * b >> 64);
}
inline unsigned __usad(unsigned a, unsigned b, unsigned c) { return max(a, b) - min(a, b) + c; }
inline unsigned __sad(int a, int b, unsigned c) { return c + max(a, b) - min(a, b); }

/* Element `i` of a word of packed T. */
template <typename T> inline int sim_part(unsigned word, int i) {
    return (T)(word >> 8 * sizeof(T) * i);
}
template <typename A, typename B> inline unsigned sim_dot(unsigned a, unsigned b, unsigned sum) {
    for (int i = 0; i < (int)(4 / sizeof(A)); i++)
        sum += (unsigned)(sim_part<A>(a, i) * sim_part<B>(b, i));
    return sum;
}
inline int __dp4a(int a, int b, int c) { return (int)sim_dot<int8_t, int8_t>(a, b, c); }
inline int __dp2a_lo(int a, int b, int c) { return (int)sim_dot<int16_t, int8_t>(a, b, c); }
inline int __dp2a_hi(int a, int b, int c) { return __dp2a_lo(a, b >> 16, c); }
inline unsigned __dp4a(unsigned a, unsigned b, unsigned c) {
    return sim_dot<uint8_t, uint8_t>(a, b, c);
}
inline unsigned __dp2a_lo(unsigned a, unsigned b, unsigned c) {
    return sim_dot<uint16_t, uint8_t>(a, b, c);
}
inline unsigned __dp2a_hi(unsigned a, unsigned b, unsigned c) { return __dp2a_lo(a, b >> 16, c); }

/* `result` is an expression of two elements a and b, and of the `low` and `high` ends of T. */
#define SIM_PACKED(name, T, result)                                                           \
    inline unsigned name(unsigned left, unsigned right) {                                     \
        constexpr int bits = 8 * sizeof(T), ones = (1 << bits) - 1;                           \
        [[maybe_unused]] constexpr int high = ones >> std::is_signed_v<T>, low = high - ones; \
        unsigned word = 0;                                                                    \
        for (int i = 0; i < 32 / bits; i++) {                                                 \
            int a = sim_part<T>(left, i), b = sim_part<T>(right, i);                          \
            word |= (unsigned)((result)&ones) << bits * i;                                    \
        }                                                                                     \
        return word;                                                                          \
    }
#define SIM_ANY_SIGN(name, result) \
    SIM_PACKED(name##2, uint16_t, result) SIM_PACKED(name##4, uint8_t, result)
#define SIM_EACH_SIGN(name, tail, result)         \
    SIM_PACKED(name##s##tail##2, int16_t, result) \
    SIM_PACKED(name##s##tail##4, int8_t, result)  \
    SIM_ANY_SIGN(name##u##tail, result)
SIM_ANY_SIGN(__vadd, a + b)
SIM_ANY_SIGN(__vsub, a - b)
SIM_ANY_SIGN(__vcmpeq, -(a == b))
SIM_ANY_SIGN(__vcmpne, -(a != b))
SIM_ANY_SIGN(__vseteq, a == b)
SIM_ANY_SIGN(__vsetne, a != b)
SIM_ANY_SIGN(__vavgu, (a + b + 1) / 2)
SIM_ANY_SIGN(__vhaddu, (a + b) / 2)
SIM_EACH_SIGN(__vadd, s, min(max(a + b, low), high))
SIM_EACH_SIGN(__vsub, s, min(max(a - b, low), high))
SIM_EACH_SIGN(__vabsdiff, , abs(a - b))
SIM_EACH_SIGN(__vmin, , min(a, b))
SIM_EACH_SIGN(__vmax, , max(a, b))
SIM_EACH_SIGN(__vcmpgt, , -(a > b))
SIM_EACH_SIGN(__vcmpge, , -(a >= b))
SIM_EACH_SIGN(__vcmplt, , -(a < b))
SIM_EACH_SIGN(__vcmple, , -(a <= b))
inline unsigned __vabs2(unsigned a) { return __vabsdiffs2(a, 0); }
inline unsigned __vabs4(unsigned a) { return __vabsdiffs4(a, 0); }
inline unsigned __vsadu4(unsigned a, unsigned b) {
    return __dp4a(__vabsdiffu4(a, b), 0x01010101U, 0U);
}

inline int __float_as_int(float x) { return sim_bits<int>(x); }
inline unsigned __float_as_uint(float x) { return sim_bits<unsigned>(x); }
inline float __int_as_float(int x) { return sim_bits<float>(x); }
inline float __uint_as_float(unsigned x) { return sim_bits<float>(x); }
inline long long __double_as_longlong(double x) { return sim_bits<long long>(x); }
inline double __longlong_as_double(long long x) { return sim_bits<double>(x); }
inline int __double2loint(double x) { return sim_bits<int>(x); }
inline int __double2hiint(double x) { return (int)(__double_as_longlong(x) >> 32); }

inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __fsqrt_rn(float x) { return sqrtf(x); }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline double __dadd_rn(double a, double b) { return a + b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }
inline float __saturatef(float x) { return x > 0 ? min(x, 1.0F) : 0; }
inline float __int2float_rn(int x) { return (float)x; }
inline float __uint2float_rn(unsigned x) { return (float)x; }

/* Conversions to integers saturate, and take NaN to 0. */
#define SIM_ROUNDING(mode, whole)                                                       \
    inline int __double2int_##mode(double x) {                                          \
        return !__builtin_isnan(x) ? (int)min(max(whole(x), INT32_MIN), INT32_MAX) : 0; \
    }                                                                                   \
    inline int __float2int_##mode(float x) { return __double2int_##mode(x); }           \
    inline unsigned __float2uint_##mode(float x) {                                      \
        return (unsigned)min(max(whole((double)x), 0), UINT32_MAX);                     \
    }
SIM_ROUNDING(rn, rint)
SIM_ROUNDING(rz, trunc)
SIM_ROUNDING(rd, floor)
SIM_ROUNDING(ru, ceil)

// NOLINTEND(bugprone-reserved-identifier)

#endif
