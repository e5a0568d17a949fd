/* What compilers spell differently. GCC and Clang get their extensions. Any other, such as MSVC,
   gets ISO C11 with the same results, as does every compiler if FASTMELO_PLAIN_C is defined. */
#ifndef FASTMELO_COMPILER_H
#define FASTMELO_COMPILER_H
#include <stdint.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "fastmelo reads text a word at a time and needs a little-endian CPU"
#endif

#if defined(__GNUC__) && defined(__SIZEOF_INT128__) && !defined(FASTMELO_PLAIN_C)
#define FM_GNU
#define FM_FLATTEN __attribute__((flatten))
#define FM_UNUSED __attribute__((unused))
#define FM_UNROLL _Pragma("GCC unroll 8") /* setup.py tells GCC not to, unless asked */
typedef double *__restrict__ fm_unshared;
/* Into L2, which takes more misses at once than L1. The asm stops GCC deleting a function that
   only prefetches. */
#define fm_prefetch(address) \
    do { __builtin_prefetch(address, 0, 2); __asm__ volatile(""); } while (0)
#define fm_unlikely(condition) __builtin_expect(!!(condition), 0)
#define fm_count_bits __builtin_popcountll
#define fm_lowest_bit __builtin_ctzll

/* The two halves of the 128-bit product, xored. */
static inline uint64_t fm_fold(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

#else
#define FM_FLATTEN
#define FM_UNUSED
#define FM_UNROLL
typedef double *restrict fm_unshared;
#ifdef _M_X64 /* every compiler for x86-64 Windows has Intel's intrinsics */
#include <xmmintrin.h>
#define fm_prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T1)
#else
#define fm_prefetch(address) ((void)(address))
#endif
#define fm_unlikely(condition) (!!(condition))

static inline int fm_count_bits(uint64_t bits) {
    bits -= (bits >> 1) & 0x5555555555555555ULL;
    bits = (bits & 0x3333333333333333ULL) + ((bits >> 2) & 0x3333333333333333ULL);
    bits = (bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0FULL;
    return (int)(bits * 0x0101010101010101ULL >> 56);
}

/* The multiplier is a de Bruijn sequence: each shift of it starts with a different six bits. */
static inline int fm_lowest_bit(uint64_t bits) {
    static const uint8_t shifts[64] = {
         0,  1,  2,  7,  3, 13,  8, 19,  4, 25, 14, 28,  9, 34, 20, 40,
         5, 17, 26, 38, 15, 46, 29, 48, 10, 31, 35, 54, 21, 50, 41, 57,
        63,  6, 12, 18, 24, 27, 33, 39, 16, 37, 45, 47, 30, 53, 49, 56,
        62, 11, 23, 32, 36, 44, 52, 55, 61, 22, 43, 51, 60, 42, 59, 58,
    };
    return shifts[(bits & (~bits + 1)) * 0x0218A392CD3D5DBFULL >> 58];
}

static inline uint64_t fm_fold(uint64_t a, uint64_t b) {
    uint64_t a0 = (uint32_t)a, a1 = a >> 32, b0 = (uint32_t)b, b1 = b >> 32;
    uint64_t first = a1 * b0 + (a0 * b0 >> 32), second = a0 * b1 + (uint32_t)first;
    return (a * b) ^ (a1 * b1 + (first >> 32) + (second >> 32));
}
#endif

#endif
