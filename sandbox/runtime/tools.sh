#!/bin/sh
# Stands in for g++ and its companions in a build for WebAssembly. The name that it is called by says
# which. It lies in the toolchain's bin folder.
set -eu

root=$(readlink -f "$0")
root=${root%/bin/*}
name=${0##*/}

case $name in
ar | gcc-ar | llvm-ar) exec "$root/zig" ar "$@" ;;
ranlib | gcc-ranlib | llvm-ranlib) exec "$root/zig" ranlib "$@" ;;
wasm-ld) exec "$root/zig" wasm-ld "$@" ;;
# Function names stay in the module, so that a trap can say where it happened.
strip | llvm-strip) exit 0 ;;
esac

# Flags for a processor, for GNU's linker or for g++'s own optimiser mean nothing here and are
# dropped, like the system's libraries. So is -Werror, because clang warns of other things than g++.
pending=
for argument do
    shift
    argument=$pending$argument pending=
    case $argument in
    -l | -L) pending=$argument && continue ;;
    -L/usr/* | -L/lib*) continue ;;
    -fsyntax-only | -fno-exceptions | -fno-rtti | -fno-strict-aliasing | -fwrapv | -ffast-math | \
        -funroll-loops | -fsigned-char | -funsigned-char | -fno-builtin*) ;;
    -Ofast) argument=-O3 ;;
    --param) pending=--param= && continue ;;
    -Xlinker) pending=-Wl, && continue ;;
    -[fmg]* | -s | -static* | -pthread | -pipe | -pie | -no-pie | -rdynamic | -pg | --param=* | \
        --coverage | -Wl,* | -Wa,* | -Werror* | -pedantic-errors) continue ;;
    esac
    set -- "$@" "$argument"
done

# Whether the archive $1 lies in a folder that a -L among the other arguments names.
is_own() {
    archive=$1
    shift
    for word do
        case $word in -L*) [ -f "${word#-L}/$archive" ] && return ;; esac
    done
    false
}

# Only the build's own libraries are linked by name. The runtime stands for the rest.
for argument do
    shift
    case $argument in -l*) is_own "lib${argument#-l}.a" "$@" || continue ;; esac
    set -- "$@" "$argument"
done

case $name in
*++) set -- --driver-mode=g++ -isystem "$root/include/c++" -Wno-c++11-narrowing \
    -fconstexpr-steps=100000000 "$@" ;;
esac

# These calls are taken over by locks.cpp.
wrapped=
for call in malloc calloc realloc free aligned_alloc posix_memalign \
    fwrite fflush fputs puts fputc putc putchar vfprintf; do
    wrapped=$wrapped,--wrap=$call
done

# The host checks the fuel at every call and at every turn of a loop, so unrolling and inlining gain far
# more than they do on a processor. An unoptimised build is not affected.
# The stack lies lowest in memory, so that overflowing it traps. The host sets the real limit on memory.
exec "$root/zig" clang --target=wasm32-wasip1 -nostdinc -nostdlib -B "$root/bin" \
    -matomics -mbulk-memory -msimd128 -fwasm-exceptions -mllvm -wasm-use-legacy-eh=false \
    -mllvm -unroll-threshold=1500 -mllvm -unroll-partial-threshold=400 -mllvm -inline-threshold=1000 \
    -Wno-unused-command-line-argument -Wno-unknown-warning-option -Wno-unknown-pragmas \
    -Wno-ignored-attributes "-ffile-prefix-map=$root=/toolchain" -include "$root/include/shims/prelude.h" \
    "$@" \
    -isystem "$root/include/shims" -isystem "$root/include/clang" -isystem "$root/include/libc" \
    -Xlinker --whole-archive -Xlinker "$root/lib/runtime.a" -Xlinker --no-whole-archive \
    -L "$root/lib" -lc++ -lc-printscan-long-double -lc -lbuiltins \
    -lwasi-emulated-mman -lwasi-emulated-process-clocks -lwasi-emulated-getpid \
    -Wl,--shared-memory,--import-memory,--max-memory=4294967296,--no-check-features \
    -Wl,--stack-first,-z,stack-size=8388608,--export=__stack_pointer,--strip-debug"$wrapped"
