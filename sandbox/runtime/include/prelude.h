/* Comes before every source file: the configuration of libc and libc++, and g++'s x86 builtins. */
#pragma once
#pragma clang system_header

#define _GNU_SOURCE 1
#define _WASI_EMULATED_GETPID
#define _WASI_EMULATED_MMAN
#define _WASI_EMULATED_PROCESS_CLOCKS
#define _WASI_EMULATED_SIGNAL

#define _LIBCPP_ABI_VERSION 1
#define _LIBCPP_ABI_NAMESPACE __1
#define _LIBCPP_ASSERTION_SEMANTIC_DEFAULT _LIBCPP_ASSERTION_SEMANTIC_IGNORE
#define _LIBCPP_DISABLE_VISIBILITY_ANNOTATIONS
#define _LIBCPP_HARDENING_MODE _LIBCPP_HARDENING_MODE_NONE
#define _LIBCPP_HAS_FILESYSTEM 1
#define _LIBCPP_HAS_LOCALIZATION 1
#define _LIBCPP_HAS_MONOTONIC_CLOCK 1
#define _LIBCPP_HAS_MUSL_LIBC 1
#define _LIBCPP_HAS_RANDOM_DEVICE 1
#define _LIBCPP_HAS_TERMINAL 1
#define _LIBCPP_HAS_THREADS 1
#define _LIBCPP_HAS_THREAD_API_PTHREAD 1
#define _LIBCPP_HAS_UNICODE 1
#define _LIBCPP_HAS_VENDOR_AVAILABILITY_ANNOTATIONS 0
#define _LIBCPP_HAS_WIDE_CHARACTERS 1
#define _LIBCPP_PSTL_BACKEND_SERIAL
#define _LIBCXXABI_DISABLE_VISIBILITY_ANNOTATIONS

#ifndef __ASSEMBLER__
static __inline__ unsigned long long __chessbench_pext(unsigned long long value, unsigned long long mask) {
    unsigned long long packed = 0;
    for (unsigned long long bit = 1; mask; bit <<= 1, mask &= mask - 1)
        packed |= value & mask & -mask ? bit : 0;
    return packed;
}

static __inline__ unsigned long long __chessbench_pdep(unsigned long long value, unsigned long long mask) {
    unsigned long long spread = 0;
    for (; mask; value >>= 1, mask &= mask - 1)
        spread |= value & 1 ? mask & -mask : 0;
    return spread;
}
#endif

#define __builtin_ia32_pext_di __chessbench_pext
#define __builtin_ia32_pdep_di __chessbench_pdep
#define __builtin_ia32_pause() ((void)0)
#define __builtin_cpu_init() ((void)0)
#define __builtin_cpu_supports(feature) 0
