/* Runs work that waits for the network, on threads that start as they are needed. Thread-safe. */
#pragma once

#include "client/base/base.h"

struct thread_pool;

struct thread_pool *thread_pool_new(size_t max_threads);

/* Finishes all the work first. Accepts NULL. */
void thread_pool_free(struct thread_pool *pool);

/* Returns at once. Work starts in the order in which it is added. */
void thread_pool_add(struct thread_pool *pool, void (*work)(void *data), void *data);

/* Returns once all the work that was added earlier is done. */
void thread_pool_wait(struct thread_pool *pool);
