// The start and the ends of a program.
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include <exception>

#include "host.h"

// The tag that every C++ exception is thrown with, which the compiler expects a library to define.
__asm__(".tagtype __cpp_exception i32\n"
        ".globl __cpp_exception\n"
        "__cpp_exception:");

extern "C" {

void __wasm_call_ctors();
int __main_void();

// Because this calls the constructors, the linker does not call them from every export, as it
// otherwise would for each new thread.
__attribute__((export_name("_start"))) void _start() {
    try {
        __wasm_call_ctors();
        exit(__main_void());
    } catch (...) {
        // WebAssembly does not look for a handler before it unwinds. This prints what was thrown.
        std::terminate();
    }
}

void abort() { host_die(SIGABRT); }

// The only signals are those that the program raises itself.
typedef void (*Handler)(int);
static Handler handlers[64];

void __SIG_IGN(int) {}
void __SIG_ERR(int) {}

Handler signal(int number, Handler handler) {
    if (number <= 0 || number >= 64) return SIG_ERR;
    return __atomic_exchange_n(&handlers[number], handler, __ATOMIC_SEQ_CST);
}

int raise(int number) {
    if (number <= 0 || number >= 64) return -1;
    if (handlers[number] == SIG_DFL) host_die(number);
    handlers[number](number);
    return 0;
}

unsigned alarm(unsigned) { return 0; }

int pause() {
    static const uint32_t never = 0;
    return -host_wait(&never, 0, FOREVER);
}
}
