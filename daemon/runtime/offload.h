/* Runs work that may wait on other threads, so that the event loop never waits. */
#pragma once

#include <uv.h>

/* Calls `work` on another thread, and then `done` on the event loop. Either may be NULL. */
void offload(void (*work)(void *data), void (*done)(void *data), void *data);

/* The same for work that waits for the network. It has threads of its own, so that a slow server
 * holds up no lookup. */
void offload_waiting(void (*work)(void *data), void (*done)(void *data), void *data);

/* Ends the threads of offload_waiting(). Call it after the event loop has ended. */
void offload_finish(void);
