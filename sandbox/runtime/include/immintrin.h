/* The scalar x86 intrinsics. It also stands for x86intrin.h and the SSE headers. There are no vector
   types: no macro such as __AVX2__ is defined, so an engine that tests for one takes its plain path. */
#pragma once
#include <stdlib.h>

#define INTRINSIC static __inline__ __attribute__((always_inline))
#define INTRINSICS(T, BITS, LL) \
    INTRINSIC T _pext_u##BITS(T x, T mask) { return (T)__chessbench_pext(x, mask); } \
    INTRINSIC T _pdep_u##BITS(T x, T mask) { return (T)__chessbench_pdep(x, mask); } \
    INTRINSIC T _tzcnt_u##BITS(T x) { return x ? __builtin_ctz##LL(x) : BITS; } \
    INTRINSIC T _lzcnt_u##BITS(T x) { return x ? __builtin_clz##LL(x) : BITS; } \
    INTRINSIC T _blsr_u##BITS(T x) { return x & (x - 1); } \
    INTRINSIC T _blsi_u##BITS(T x) { return x & -x; } \
    INTRINSIC T _blsmsk_u##BITS(T x) { return x ^ (x - 1); } \
    INTRINSIC T _andn_u##BITS(T x, T y) { return ~x & y; } \
    INTRINSIC T _bzhi_u##BITS(T x, unsigned n) { return n < BITS ? x & (((T)1 << n) - 1) : x; } \
    INTRINSIC int _mm_popcnt_u##BITS(T x) { return __builtin_popcount##LL(x); } \
    INTRINSIC int _popcnt##BITS(T x) { return __builtin_popcount##LL(x); }

INTRINSICS(unsigned, 32, )
INTRINSICS(unsigned long long, 64, ll)
INTRINSIC long long _bswap64(long long x) { return __builtin_bswap64(x); }
INTRINSIC void _mm_pause(void) {}
INTRINSIC void _mm_prefetch(const void* address, int hint) { (void)address, (void)hint; }
INTRINSIC void _mm_free(void* block) { free(block); }
INTRINSIC void* _mm_malloc(size_t size, size_t alignment) {
    return aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
}
enum { _MM_HINT_NTA, _MM_HINT_T2, _MM_HINT_T1, _MM_HINT_T0 };

#undef INTRINSICS
#undef INTRINSIC
