// libc was compiled without threads. The linker sends each call that allocates or prints through
// here, where it takes a lock. Reading is left unlocked, since one thread reads an engine's input.
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

namespace {

pthread_mutex_t heap, output;

struct Held {
    pthread_mutex_t* mutex;
    explicit Held(pthread_mutex_t& wanted) : mutex(&wanted) { pthread_mutex_lock(mutex); }
    ~Held() { pthread_mutex_unlock(mutex); }
};

}  // namespace

#define LOCKED(mutex, Result, name, parameters, arguments) \
    extern "C" Result __real_##name parameters noexcept;   \
    extern "C" Result __wrap_##name parameters noexcept {  \
        Held held(mutex);                                  \
        return __real_##name arguments;                    \
    }

LOCKED(heap, void*, malloc, (size_t size), (size))
LOCKED(heap, void*, calloc, (size_t count, size_t size), (count, size))
LOCKED(heap, void*, realloc, (void* block, size_t size), (block, size))
LOCKED(heap, void, free, (void* block), (block))
LOCKED(heap, void*, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
LOCKED(heap, int, posix_memalign, (void** block, size_t alignment, size_t size), (block, alignment, size))

LOCKED(output, size_t, fwrite, (const void* data, size_t size, size_t count, FILE* file), (data, size, count, file))
LOCKED(output, int, fflush, (FILE* file), (file))
LOCKED(output, int, fputs, (const char* text, FILE* file), (text, file))
LOCKED(output, int, puts, (const char* text), (text))
LOCKED(output, int, fputc, (int byte, FILE* file), (byte, file))
LOCKED(output, int, putc, (int byte, FILE* file), (byte, file))
LOCKED(output, int, putchar, (int byte), (byte))
LOCKED(output, int, vfprintf, (FILE* file, const char* format, va_list values), (file, format, values))
