// What the host offers besides WASI. It runs the threads one at a time, and may switch between them
// at any call or loop.
#pragma once
#include <stdint.h>

#define HOST(name) extern "C" __attribute__((import_module("chessbench"), import_name(name)))

// Starts a thread that calls the export `thread_main` with `thread`. Returns 0, or 1 if there are too many.
HOST("spawn") int host_spawn(void* thread, void* stack_top);

// Sleeps while `*word` equals `value`, for at most `nanoseconds` unless those are negative. Returns 1
// if the time ran out. Nobody sends a wake-up: the host itself looks at the word between turns, so the
// word must not return to a value that it has had.
HOST("wait") int host_wait(const void* word, uint32_t value, int64_t nanoseconds);

// Ends the program as an uncaught signal would.
HOST("die") __attribute__((noreturn)) void host_die(int signal);

const int64_t FOREVER = -1;
