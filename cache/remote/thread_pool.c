#include "cache/remote/thread_pool.h"

#include <pthread.h>
#include <utlist.h>

struct task {
    void (*work)(void *data);
    void *data;
    uint64_t number;
    struct task *prev, *next;
};

struct thread_pool {
    pthread_mutex_t lock; /* Guards all that follows. */
    pthread_cond_t added, finished;
    struct task *tasks;  /* Every task that is running or waiting, the oldest first. */
    struct task *queued; /* The first task in that list that has not started. */
    uint64_t last_number;
    size_t unfinished;
    bool closing;
    size_t max_threads, thread_count;
    pthread_t threads[];
};

struct thread_pool *thread_pool_new(size_t max_threads)
{
    struct thread_pool *pool = must_alloc(sizeof *pool + max_threads * sizeof *pool->threads);
    pool->max_threads = max_threads;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->added, NULL);
    pthread_cond_init(&pool->finished, NULL);
    return pool;
}

void thread_pool_free(struct thread_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->added);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    free(pool);
}

/* The caller holds the lock, which is released while the task runs. */
static void run(struct thread_pool *pool, struct task *task)
{
    pool->queued = task->next;
    pthread_mutex_unlock(&pool->lock);
    task->work(task->data);
    pthread_mutex_lock(&pool->lock);
    DL_DELETE(pool->tasks, task);
    free(task);
    pool->unfinished--;
    pthread_cond_broadcast(&pool->finished);
}

static void *serve(void *argument)
{
    struct thread_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (pool->queued || !pool->closing) {
        if (pool->queued)
            run(pool, pool->queued);
        else
            pthread_cond_wait(&pool->added, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

void thread_pool_add(struct thread_pool *pool, void (*work)(void *data), void *data)
{
    struct task *task = must_alloc(sizeof *task);
    pthread_mutex_lock(&pool->lock);
    *task = (struct task){work, data, .number = ++pool->last_number};
    DL_APPEND(pool->tasks, task);
    if (!pool->queued)
        pool->queued = task;
    if (++pool->unfinished > pool->thread_count && pool->thread_count < pool->max_threads) {
        int problem = pthread_create(&pool->threads[pool->thread_count++], NULL, serve, pool);
        must(problem == 0 ? pool : NULL);
    }
    pthread_cond_signal(&pool->added);
    pthread_mutex_unlock(&pool->lock);
}

void thread_pool_wait(struct thread_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    uint64_t number = pool->last_number;
    while (pool->tasks && pool->tasks->number <= number)
        pthread_cond_wait(&pool->finished, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}
