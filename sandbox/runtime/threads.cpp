// Threads, and what each has to itself.
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include <atomic>
#include <exception>
#include <new>

#include "host.h"

namespace {

const size_t STACK_BYTES = 8 << 20;
const unsigned KEYS = 64;

// A thread lies at the start of one block, followed by its thread-local variables and its stack.
struct Thread {
    void* (*function)(void*);
    void* argument;
    void* result;
    void* locals;
    std::atomic<uint32_t> done;
    Thread* next_detached;
};

struct Destructor {
    void (*function)(void*);
    void* object;
    Destructor* next;
};

Thread main_thread;
thread_local Thread* self = &main_thread;
thread_local Destructor* destructors;
thread_local void* values[KEYS];
void (*key_destructors[KEYS])(void*);
std::atomic<unsigned> keys;

// A thread cannot free the stack that it runs on, so the next `pthread_create` does.
Thread* detached;
pthread_mutex_t detached_lock;

void free_detached() {
    pthread_mutex_lock(&detached_lock);
    for (Thread** link = &detached; Thread* thread = *link;) {
        if (thread->done) {
            *link = thread->next_detached;
            free(thread);
        } else {
            link = &thread->next_detached;
        }
    }
    pthread_mutex_unlock(&detached_lock);
}

void destroy_locals() {
    while (Destructor* first = destructors) {
        destructors = first->next;
        first->function(first->object);
        free(first);
    }
    for (unsigned key = 0; key < KEYS; key++)
        if (values[key] && key_destructors[key]) key_destructors[key](values[key]);
}

// Apart from `thread_main`, so that the compiler cannot look for the thread's variables before they exist.
__attribute__((noinline)) void run(Thread* thread) {
    self = thread;
    try {
        thread->result = thread->function(thread->argument);
        destroy_locals();
    } catch (...) {
        std::terminate();
    }
}

size_t round_up(size_t size, size_t alignment) { return (size + alignment - 1) / alignment * alignment; }

}  // namespace

extern "C" {

void __wasm_init_tls(void*);

__attribute__((export_name("thread_main"))) void thread_main(Thread* thread) {
    __wasm_init_tls(thread->locals);
    run(thread);
    thread->done = 1;
}

int pthread_attr_init(pthread_attr_t* attributes) { return *attributes = {}, 0; }
int pthread_attr_setstacksize(pthread_attr_t* attributes, size_t size) { return attributes->__u.__s[0] = size, 0; }
int pthread_attr_destroy(pthread_attr_t*) { return 0; }

int pthread_create(pthread_t* id, const pthread_attr_t* attributes, void* (*function)(void*), void* argument) {
    free_detached();
    size_t stack = attributes && attributes->__u.__s[0] > STACK_BYTES ? attributes->__u.__s[0] : STACK_BYTES;
    size_t alignment = round_up(__builtin_wasm_tls_align(), 16), head = round_up(sizeof(Thread), alignment);
    size_t size = round_up(head + __builtin_wasm_tls_size() + stack, alignment);
    char* block = static_cast<char*>(aligned_alloc(alignment, size));
    if (!block) return EAGAIN;
    Thread* thread = new (block) Thread{function, argument, nullptr, block + head, {0}, nullptr};
    *id = reinterpret_cast<pthread_t>(thread);
    if (host_spawn(thread, block + size) == 0) return 0;
    free(block);
    return EAGAIN;
}

int pthread_join(pthread_t id, void** result) {
    Thread* thread = reinterpret_cast<Thread*>(id);
    if (thread == self) return EDEADLK;
    host_wait(&thread->done, 0, FOREVER);
    if (result) *result = thread->result;
    free(thread);
    return 0;
}

int pthread_detach(pthread_t id) {
    Thread* thread = reinterpret_cast<Thread*>(id);
    pthread_mutex_lock(&detached_lock);
    thread->next_detached = detached;
    detached = thread;
    return pthread_mutex_unlock(&detached_lock);
}

pthread_t pthread_self() { return reinterpret_cast<pthread_t>(self); }

int pthread_key_create(pthread_key_t* key, void (*destructor)(void*)) {
    *key = keys++;
    if (*key >= KEYS) return EAGAIN;
    key_destructors[*key] = destructor;
    return 0;
}

void* pthread_getspecific(pthread_key_t key) { return values[key]; }
int pthread_setspecific(pthread_key_t key, const void* value) { return values[key] = const_cast<void*>(value), 0; }

// The compiler calls this for each `thread_local` that has a destructor.
int __cxa_thread_atexit(void (*function)(void*), void* object, void*) {
    Destructor* first = static_cast<Destructor*>(malloc(sizeof(Destructor)));
    if (!first) return -1;
    *first = {function, object, destructors};
    destructors = first;
    return 0;
}
}
