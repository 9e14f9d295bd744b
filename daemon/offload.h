/* Running what blocks on libuv's threads. */
#ifndef KILN_DAEMON_OFFLOAD_H
#define KILN_DAEMON_OFFLOAD_H

#include <uv.h>

/* Calls `work` on another thread, then `done`, which may be NULL, on the loop's. */
void offload(void (*work)(void *data), void (*done)(void *data), void *data);

#endif
