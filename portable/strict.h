/* Included first, this makes GCC or Clang stand in for a compiler without their extensions.
   The system's headers need those, so they are read before the extensions are withdrawn. */
#include <Python.h>
#include <frameobject.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#ifdef _M_X64
#include <xmmintrin.h>
#endif

#pragma GCC system_header
#undef __GNUC__
#undef __clang__
#undef __has_attribute
#undef __has_builtin
#pragma GCC poison __attribute__ __asm__ __asm asm __restrict__ __uint128_t __int128_t __int128
#pragma GCC poison __builtin_prefetch __builtin_popcountll __builtin_ctzll __builtin_clzll
#pragma GCC poison __builtin_cpu_supports __builtin_expect typeof memmem memrchr
