/* Running what blocks on libuv's threads. */
#ifndef KILN_DAEMON_OFFLOAD_H
#define KILN_DAEMON_OFFLOAD_H

#include <uv.h>

/* Calls `work` on another thread, then `done`, which may be NULL, on the loop's. */
void offload(void (*work)(void *data), void (*done)(void *data), void *data);

/* The same for work that waits for the network, on threads that no lookup needs. */
void offload_waiting(void (*work)(void *data), void (*done)(void *data), void *data);

/* Ends those threads, once the loop has ended. */
void offload_finish(void);

#endif
