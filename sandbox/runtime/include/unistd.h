/* Adds the calls that process.cpp implements. */
#pragma once
#include_next <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif
unsigned alarm(unsigned);
int pause(void);
#ifdef __cplusplus
}
#endif
