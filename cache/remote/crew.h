/* Threads for work that waits for the network, started as they are needed. Thread-safe. */
#ifndef KILN_CACHE_REMOTE_CREW_H
#define KILN_CACHE_REMOTE_CREW_H

#include <stddef.h>

struct crew;

struct crew *crew_new(size_t max_threads);

/* Finishes all the work first. Accepts NULL. */
void crew_free(struct crew *crew);

/* Work starts in the order in which it is added. Never blocks. */
void crew_add(struct crew *crew, void (*work)(void *data), void *data);

/* Returns once all the work that was added earlier is done. */
void crew_wait(struct crew *crew);

#endif
