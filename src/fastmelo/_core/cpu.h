/* What Cython cannot say: vector instructions, chosen at run time. */
#ifndef FASTMELO_CPU_H
#define FASTMELO_CPU_H
#include <stdint.h>
#include <string.h>

#include "compiler.h"

/* Each fm_separators_* appends `at + i` for every byte i of 64 that equals one of four needles.
   It may write up to 64 entries, whatever it finds. */
static inline uint32_t *fm_list_bits(uint64_t mask, uint32_t at, uint32_t *out) {
    uint32_t *end = out + fm_count_bits(mask);
    for (; out < end; out += 8)
        FM_UNROLL for (int i = 0; i < 8; i++, mask &= mask - 1)
            out[i] = at + fm_lowest_bit(mask | 1ULL << 63);
    return end;
}

static inline uint32_t *fm_separators_portable(const uint8_t *p, uint32_t n, uint32_t at, uint32_t *out) {
    uint8_t hit[64], n0 = n, n1 = n >> 8, n2 = n >> 16, n3 = n >> 24;
    uint64_t mask = 0, word;
    for (int i = 0; i < 64; i++) hit[i] = (p[i] == n0) | (p[i] == n1) | (p[i] == n2) | (p[i] == n3);
    FM_UNROLL for (int i = 0; i < 64; i += 8) {
        memcpy(&word, hit + i, 8);
        mask |= (word * 0x0102040810204080ULL >> 56) << i;
    }
    return fm_list_bits(mask, at, out);
}

#define FM_FIND(name, attributes, search) \
    attributes static uint32_t *name(const uint8_t *data, uint32_t at, uint32_t stop, \
                                     uint32_t needles, uint32_t *out) { \
        for (; at < stop; at += 64) { \
            fm_prefetch((const void *)((uintptr_t)data + at + 8192)); \
            out = search(data + at, needles, at, out); \
        } \
        return out; \
    }
FM_FIND(fm_find_portable, FM_UNUSED, fm_separators_portable)

#if defined(FM_GNU) && defined(__x86_64__)
#include <immintrin.h>
#define FM_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt"), flatten, unused))
#define FM_AVX512 __attribute__(( \
    target("avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi2,bmi,bmi2,popcnt"), flatten, unused))

static inline int fm_widest(void) {
    if (__builtin_cpu_supports("avx512vbmi2")) return 2;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

FM_AVX2 static inline uint32_t *fm_separators_avx2(const uint8_t *p, uint32_t n, uint32_t at, uint32_t *out) {
    uint64_t mask = 0;
    for (int half = 0; half < 64; half += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(p + half)), hit = _mm256_setzero_si256();
        FM_UNROLL for (int i = 0; i < 32; i += 8)
            hit |= _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(n >> i));
        mask |= (uint64_t)(uint32_t)_mm256_movemask_epi8(hit) << half;
    }
    return fm_list_bits(mask, at, out);
}

FM_AVX512 static inline uint32_t *fm_separators_avx512(const uint8_t *p, uint32_t n, uint32_t at, uint32_t *out) {
    const uint64_t ramp = 0x0706050403020100, step = 0x0808080808080808;
    __m512i bytes = _mm512_loadu_si512(p);
    uint64_t mask = 0;
    FM_UNROLL for (int i = 0; i < 32; i += 8)
        mask |= _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(n >> i));
    __m512i found = _mm512_maskz_compress_epi8(mask, _mm512_set_epi64(
        ramp + 7 * step, ramp + 6 * step, ramp + 5 * step, ramp + 4 * step,
        ramp + 3 * step, ramp + 2 * step, ramp + step, ramp));
    uint32_t *end = out + fm_count_bits(mask);
    do {
        __m512i sixteen = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(found));
        _mm512_storeu_si512(out, _mm512_add_epi32(sixteen, _mm512_set1_epi32(at)));
        found = _mm512_alignr_epi32(found, found, 4);
    } while ((out += 16) < end);
    return end;
}
FM_FIND(fm_find_avx2, FM_AVX2, fm_separators_avx2)
FM_FIND(fm_find_avx512, FM_AVX512, fm_separators_avx512)

#define FM_PICK(width, name) \
    ((width) == 2 ? name##_avx512 : (width) ? name##_avx2 : name##_portable)
#define FM_WIDER(name) \
    FM_AVX2 static void name##_avx2(void *job) { name(job); } \
    FM_AVX512 static void name##_avx512(void *job) { name(job); }
#else
#define FM_AVX2
#define FM_AVX512
#define FM_PICK(width, name) ((void)(width), name##_portable)
#define FM_WIDER(name)
static inline int fm_widest(void) { return 0; }
#endif

#define fm_find(width, ...) FM_PICK(width, fm_find)(__VA_ARGS__)

/* Compiles the Cython function `void name(void *job)` once for each width, as name_at(width, job). */
#define FM_CLONES(name) \
    static void name(void *); \
    FM_FLATTEN static void name##_portable(void *job) { name(job); } \
    FM_WIDER(name) \
    static void name##_at(int width, void *job) { FM_PICK(width, name)(job); }

#endif
