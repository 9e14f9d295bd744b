#include "cache/remote/thread_pool.h"

#include "client/base/base.h"

#include <pthread.h>
#include <utlist.h>

struct chore {
    void (*work)(void *data);
    void *data;
    uint64_t number;
    struct chore *prev, *next;
};

struct thread_pool {
    pthread_mutex_t lock; /* Guards all that follows. */
    pthread_cond_t added, finished;
    struct chore *chores; /* All that are unfinished, the oldest first. */
    struct chore *queued; /* The first of them that has not started. */
    uint64_t last_number;
    size_t unfinished;
    bool closing;
    size_t max_threads, thread_count;
    pthread_t threads[];
};

struct thread_pool *thread_pool_new(size_t max_threads)
{
    struct thread_pool *threads =
        must_alloc(sizeof *threads + max_threads * sizeof *threads->threads);
    threads->max_threads = max_threads;
    pthread_mutex_init(&threads->lock, NULL);
    pthread_cond_init(&threads->added, NULL);
    pthread_cond_init(&threads->finished, NULL);
    return threads;
}

void thread_pool_free(struct thread_pool *threads)
{
    if (!threads)
        return;
    pthread_mutex_lock(&threads->lock);
    threads->closing = true;
    pthread_cond_broadcast(&threads->added);
    pthread_mutex_unlock(&threads->lock);
    for (size_t i = 0; i < threads->thread_count; i++)
        pthread_join(threads->threads[i], NULL);
    pthread_cond_destroy(&threads->added);
    pthread_cond_destroy(&threads->finished);
    pthread_mutex_destroy(&threads->lock);
    free(threads);
}

static void run(struct thread_pool *threads, struct chore *chore)
{
    threads->queued = chore->next;
    pthread_mutex_unlock(&threads->lock);
    chore->work(chore->data);
    pthread_mutex_lock(&threads->lock);
    DL_DELETE(threads->chores, chore);
    free(chore);
    threads->unfinished--;
    pthread_cond_broadcast(&threads->finished);
}

static void *serve(void *argument)
{
    struct thread_pool *threads = argument;
    pthread_mutex_lock(&threads->lock);
    while (threads->queued || !threads->closing) {
        if (threads->queued)
            run(threads, threads->queued);
        else
            pthread_cond_wait(&threads->added, &threads->lock);
    }
    pthread_mutex_unlock(&threads->lock);
    return NULL;
}

void thread_pool_add(struct thread_pool *threads, void (*work)(void *data), void *data)
{
    struct chore *chore = must_alloc(sizeof *chore);
    pthread_mutex_lock(&threads->lock);
    *chore = (struct chore){work, data, .number = ++threads->last_number};
    DL_APPEND(threads->chores, chore);
    if (!threads->queued)
        threads->queued = chore;
    if (++threads->unfinished > threads->thread_count &&
        threads->thread_count < threads->max_threads) {
        int problem =
            pthread_create(&threads->threads[threads->thread_count++], NULL, serve, threads);
        must(problem == 0 ? threads : NULL);
    }
    pthread_cond_signal(&threads->added);
    pthread_mutex_unlock(&threads->lock);
}

void thread_pool_wait(struct thread_pool *threads)
{
    pthread_mutex_lock(&threads->lock);
    uint64_t number = threads->last_number;
    while (threads->chores && threads->chores->number <= number)
        pthread_cond_wait(&threads->finished, &threads->lock);
    pthread_mutex_unlock(&threads->lock);
}
