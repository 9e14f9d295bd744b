/* Running what blocks on libuv's threads. */
#pragma once

#include <uv.h>

/* Calls `work` on another thread, and then `done` on the event loop. Either may be NULL. */
void offload(void (*work)(void *data), void (*done)(void *data), void *data);

/* The same for work that waits for the network, on threads that no lookup needs. */
void offload_waiting(void (*work)(void *data), void (*done)(void *data), void *data);

/* Ends those threads, once the loop has ended. */
void offload_finish(void);
