/* Adds resource limits, which cannot be changed. Engines ask for a larger stack and carry on without. */
#pragma once
#include_next <sys/resource.h>

typedef unsigned long long rlim_t;
struct rlimit {
    rlim_t rlim_cur, rlim_max;
};
enum { RLIMIT_STACK = 3, RLIMIT_CORE = 4 };
#define RLIM_INFINITY (~0ULL)

static __inline__ int getrlimit(int resource, struct rlimit* limit) { return (void)resource, (void)limit, -1; }
static __inline__ int setrlimit(int resource, const struct rlimit* limit) { return (void)resource, (void)limit, -1; }
