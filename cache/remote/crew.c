#include "cache/remote/crew.h"

#include "client/base/memory.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <utlist.h>

struct chore {
    void (*work)(void *data);
    void *data;
    uint64_t number;
    struct chore *prev, *next;
};

struct crew {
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

struct crew *crew_new(size_t max_threads)
{
    struct crew *crew = must_alloc(sizeof *crew + max_threads * sizeof *crew->threads);
    crew->max_threads = max_threads;
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->added, NULL);
    pthread_cond_init(&crew->finished, NULL);
    return crew;
}

void crew_free(struct crew *crew)
{
    if (!crew)
        return;
    pthread_mutex_lock(&crew->lock);
    crew->closing = true;
    pthread_cond_broadcast(&crew->added);
    pthread_mutex_unlock(&crew->lock);
    for (size_t i = 0; i < crew->thread_count; i++)
        pthread_join(crew->threads[i], NULL);
    pthread_cond_destroy(&crew->added);
    pthread_cond_destroy(&crew->finished);
    pthread_mutex_destroy(&crew->lock);
    free(crew);
}

static void run(struct crew *crew, struct chore *chore)
{
    crew->queued = chore->next;
    pthread_mutex_unlock(&crew->lock);
    chore->work(chore->data);
    pthread_mutex_lock(&crew->lock);
    DL_DELETE(crew->chores, chore);
    free(chore);
    crew->unfinished--;
    pthread_cond_broadcast(&crew->finished);
}

static void *serve(void *argument)
{
    struct crew *crew = argument;
    pthread_mutex_lock(&crew->lock);
    while (crew->queued || !crew->closing) {
        if (crew->queued)
            run(crew, crew->queued);
        else
            pthread_cond_wait(&crew->added, &crew->lock);
    }
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

void crew_add(struct crew *crew, void (*work)(void *data), void *data)
{
    struct chore *chore = must_alloc(sizeof *chore);
    pthread_mutex_lock(&crew->lock);
    *chore = (struct chore){work, data, .number = ++crew->last_number};
    DL_APPEND(crew->chores, chore);
    if (!crew->queued)
        crew->queued = chore;
    if (++crew->unfinished > crew->thread_count && crew->thread_count < crew->max_threads) {
        int problem = pthread_create(&crew->threads[crew->thread_count++], NULL, serve, crew);
        must(problem == 0 ? crew : NULL);
    }
    pthread_cond_signal(&crew->added);
    pthread_mutex_unlock(&crew->lock);
}

void crew_wait(struct crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    uint64_t number = crew->last_number;
    while (crew->chores && crew->chores->number <= number)
        pthread_cond_wait(&crew->finished, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
}
