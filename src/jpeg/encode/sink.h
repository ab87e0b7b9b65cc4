/* Where a coder's symbols go: into counts, or through Huffman codes into words of bits. */
#ifndef PXI_JPEG_ENCODE_SINK_H
#define PXI_JPEG_ENCODE_SINK_H

#include "jpeg/encode/job.h"

/* The library's only C++ is its kernels. */
#ifdef __cplusplus
#define PXI_KERNEL_CODE
#define PXI_JPEG_CODER static __device__ __forceinline__
#define PXI_JPEG_ROLLED _Pragma("unroll 1")
#define pxi_jpeg_tally(count) atomicAdd(count, 1U)
#else
#define PXI_JPEG_CODER PXI_INLINE
#define PXI_JPEG_ROLLED
#define pxi_jpeg_tally(count) (++*(count))
#endif

/* `counting` and `stride` are constants wherever a sink is made. */
typedef struct sink {
    bool counting;
    int stride;      /* from one word to the next: 1, or in a kernel 32 */
    uint32_t *table; /* one component's counts or codes */
    uint32_t *words;
    uint64_t recent;
    uint32_t bits;
} sink;

/* On the GPU these two are an instruction each, which the compiler does not find by itself. */

/* The index of the highest bit that is set, or -1. */
PXI_JPEG_CODER int top_bit(uint32_t value) {
#ifdef __CUDA_ARCH__
    int index;
    asm("bfind.u32 %0, %1;" : "=r"(index) : "r"(value));
    return index;
#else
    return 62 - __builtin_clzll(2 * (uint64_t)value + 1);
#endif
}

PXI_JPEG_CODER uint32_t low_bits(uint32_t value, int count) {
#ifdef __CUDA_ARCH__
    asm("szext.clamp.u32 %0, %0, %1;" : "+r"(value) : "r"(count));
    return value;
#else
    return value & ~(~0U << (count & 31));
#endif
}

/* Keeps the compiler from merging the value's arithmetic with its user's, where that costs more. */
PXI_JPEG_CODER int opaque(int value) {
#ifdef __CUDA_ARCH__
    asm("" : "+r"(value));
#endif
    return value;
}

/* The bits in a magnitude that is not 0. */
PXI_JPEG_CODER int bit_length(uint32_t magnitude) {
#ifdef __CUDA_ARCH__
    return top_bit(magnitude) + 1;
#else
    return 32 - __builtin_clz(magnitude);
#endif
}

/* Puts `count` % 32 bits. The word is stored whether it is full or not, which spares a branch:
 * until it is full the store is wrong, and a later one replaces it. */
PXI_JPEG_CODER void put_bits(sink *to, uint32_t value, uint32_t count) {
    if (to->counting)
        return;
#ifdef PXI_KERNEL_CODE
    uint32_t *word =
        to->words + (to->stride == 32 ? 32 * opaque((int)(to->bits / 32)) : to->bits / 32);
    uint32_t older = __funnelshift_l((uint32_t)to->recent, 0, count);
    to->recent = __funnelshift_l(0, (uint32_t)to->recent, count) + value;
    to->bits += count % 32;
    *word = __funnelshift_r((uint32_t)to->recent, older, to->bits);
#else
    uint32_t *word = to->words + to->bits / 32;
    to->recent = to->recent << count % 32 | value;
    to->bits += count % 32;
    *word = (uint32_t)(to->recent >> to->bits % 32);
#endif
}

PXI_JPEG_CODER void finish_word(sink *to) {
    to->words[(size_t)(to->bits / 32) * to->stride] = (uint32_t)(to->recent << 32 >> to->bits % 32);
}

/* An entry of the table of codes, and the bits that follow it. */
PXI_JPEG_CODER void put_code(sink *to, uint32_t code, uint32_t following) {
    put_bits(to, (code >> 5) + following, code);
}

/* A symbol and the bits that follow it. */
PXI_JPEG_CODER void put_symbol(sink *to, int symbol, uint32_t following) {
    if (to->counting) {
        pxi_jpeg_tally(&to->table[symbol]);
        return;
    }
    put_code(to, to->table[symbol], following);
}

/* F.1.2.1: a negative value is sent as the low bits of value - 1. */
PXI_JPEG_CODER uint32_t value_bits(int value, int size) {
    return low_bits((uint32_t)(value + (value >> 31)), size);
}

PXI_JPEG_CODER void put_dc(sink *to, int difference) {
    int size = top_bit((uint32_t)(difference < 0 ? -difference : difference)) + 1;
    put_symbol(to, PXI_JPEG_DC + size, value_bits(difference, size));
}

/* A level that is not 0, after `run` that are. */
PXI_JPEG_CODER void put_ac(sink *to, int run, int level) {
    if (__builtin_expect(run > 15, 0)) {
        PXI_JPEG_ROLLED
        for (; run > 15; run -= 16)
            put_symbol(to, PXI_JPEG_ZRL, 0);
    }
    int size = bit_length((uint32_t)(level < 0 ? -level : level));
    put_symbol(to, size * 16 + run, value_bits(level, size));
}

#endif
