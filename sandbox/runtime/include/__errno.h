/* libc was compiled without threads, so its errno is one plain variable. */
#pragma once
#ifdef __cplusplus
extern "C" int errno;
#else
extern int errno;
#endif
#define errno errno
