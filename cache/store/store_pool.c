#include "cache/store/store_pool.h"

#include "client/base/log.h"

#include <pthread.h>

enum { MAX_SPARE_READERS = 4 };

struct store_pool {
    char *folder;
    char *paths[STORE_FILE_COUNT];
    void (*on_lost)(void *owner);
    void *owner;
    atomic_bool is_damaged;

    /* These are the files that the writer has open, or 0. A connection follows its files wherever
     * they go, so it would carry on writing to a store that has been deleted. */
    _Atomic uint64_t inodes[STORE_FILE_COUNT];
    pthread_mutex_t write_lock;
    struct sql *writer; /* NULL while the store cannot be opened. */

    pthread_mutex_t lock; /* Guards what follows, and is never held across a statement. */
    struct sql *spare_readers[MAX_SPARE_READERS];
    size_t spare_count;
    struct kiln_error problem;
};

/* Records what is wrong with the store, and copies it to `error`. NULL means that all is well. */
static void set_problem(struct store_pool *pool, const struct kiln_error *problem,
                        struct kiln_error *error)
{
    pthread_mutex_lock(&pool->lock);
    if (problem && !text_equals(problem->message, pool->problem.message))
        log_line("the store is not keeping up: %s", problem->message);
    pool->problem = problem ? *problem : (struct kiln_error){0};
    pthread_mutex_unlock(&pool->lock);
    if (problem && error)
        *error = *problem;
}

static void open_writer(struct store_pool *pool, struct kiln_error *error)
{
    struct kiln_error problem;
    if (file_make_folder(pool->folder, &problem))
        pool->writer = schema_open_for_writing(pool->paths[STORE_DATABASE], &problem);
    if (!pool->writer) {
        set_problem(pool, &problem, error);
        return;
    }
    for (enum store_file file = 0; file < STORE_FILE_COUNT; file++)
        pool->inodes[file] = stamp_of_path(pool->paths[file]).inode;
}

static struct sql *take_spare_reader(struct store_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    struct sql *store = pool->spare_count > 0 ? pool->spare_readers[--pool->spare_count] : NULL;
    pthread_mutex_unlock(&pool->lock);
    return store;
}

/* The writer is closed last, since only it can fold the log back into the database. */
static void close_connections(struct store_pool *pool)
{
    for (struct sql *reader; (reader = take_spare_reader(pool));)
        sql_close(reader);
    sql_close(pool->writer);
    pool->writer = NULL;
    pool->inodes[STORE_DATABASE] = 0;
}

/* Whether one of the files that the writer has open is no longer at its path. */
static bool has_moved(struct store_pool *pool, enum store_file file)
{
    return pool->writer && stamp_of_path(pool->paths[file]).inode != pool->inodes[file];
}

/* The caller holds the write lock. */
static void close_if_unusable(struct store_pool *pool)
{
    bool is_damaged = atomic_exchange(&pool->is_damaged, false);
    if (is_damaged)
        schema_set_aside(pool->paths[STORE_DATABASE]);
    bool is_lost = has_moved(pool, STORE_DATABASE);
    /* A log that has outlived its database would be replayed into the next one. */
    for (enum store_file file = STORE_LOG; is_lost && file < STORE_FILE_COUNT; file++) {
        if (pool->inodes[file] != 0 && !has_moved(pool, file))
            unlink(pool->paths[file]);
    }
    if (is_damaged || is_lost || has_moved(pool, STORE_LOG) || has_moved(pool, STORE_LOG_INDEX))
        close_connections(pool);
    if (is_lost) {
        set_problem(pool, NULL, NULL);
        pool->on_lost(pool->owner);
    }
}

void store_pool_check(struct store_pool *pool)
{
    uint64_t inode = pool->inodes[STORE_DATABASE];
    if (!pool->is_damaged &&
        (inode == 0 || stamp_of_watched_path(pool->paths[STORE_DATABASE]).inode == inode))
        return;
    pthread_mutex_lock(&pool->write_lock);
    close_if_unusable(pool);
    pthread_mutex_unlock(&pool->write_lock);
}

/* Like sql_check(), but also records the problem, and marks a damaged store to be replaced. */
static bool check_connection(struct store_pool *pool, struct sql *store, struct kiln_error *error)
{
    if (sql_found_damage(store) && !sql_has_moved(store))
        pool->is_damaged = true;
    struct kiln_error problem;
    bool is_well = sql_check(store, &problem);
    if (!is_well)
        set_problem(pool, &problem, error);
    return is_well;
}

struct store_pool *store_pool_open(const char *folder, void (*on_lost)(void *owner), void *owner)
{
    struct store_pool *pool = must_alloc(sizeof *pool);
    *pool = (struct store_pool){must_copy(folder), .on_lost = on_lost, .owner = owner,
                                .write_lock = PTHREAD_MUTEX_INITIALIZER,
                                .lock = PTHREAD_MUTEX_INITIALIZER};
    for (enum store_file file = 0; file < STORE_FILE_COUNT; file++)
        pool->paths[file] = must_format("%s/" STORE_FILE "%s", folder, store_file_suffixes[file]);
    open_writer(pool, NULL);
    return pool;
}

void store_pool_close(struct store_pool *pool)
{
    close_if_unusable(pool);
    close_connections(pool);
    for (enum store_file file = 0; file < STORE_FILE_COUNT; file++)
        free(pool->paths[file]);
    free(pool->folder);
    free(pool);
}

struct sql *store_pool_begin_read(struct store_pool *pool, struct kiln_error *error)
{
    struct sql *store = take_spare_reader(pool);
    return store ? store : schema_open_for_reading(pool->paths[STORE_DATABASE], error);
}

bool store_pool_end_read(struct store_pool *pool, struct sql *store, struct kiln_error *error)
{
    /* A later write can look like damage to a snapshot, so its failures set no store aside. */
    bool is_well =
        store->is_snapshot ? sql_check(store, error) : check_connection(pool, store, error);
    bool is_reusable = is_well && !store->is_snapshot && !sql_has_moved(store);
    pthread_mutex_lock(&pool->lock);
    bool is_kept = is_reusable && pool->spare_count < MAX_SPARE_READERS;
    if (is_kept)
        pool->spare_readers[pool->spare_count++] = store;
    pthread_mutex_unlock(&pool->lock);
    if (!is_kept)
        sql_close(store);
    return is_well;
}

struct sql *store_pool_begin_write(struct store_pool *pool, struct kiln_error *error)
{
    pthread_mutex_lock(&pool->write_lock);
    close_if_unusable(pool);
    if (pool->writer && schema_version(pool->writer) > SCHEMA_VERSION)
        close_connections(pool);
    if (!pool->writer)
        open_writer(pool, error);
    if (!pool->writer) {
        pthread_mutex_unlock(&pool->write_lock);
        return NULL;
    }
    sql_run(pool->writer, "BEGIN IMMEDIATE", "");
    return pool->writer;
}

bool store_pool_commit(struct store_pool *pool, struct kiln_error *error)
{
    sql_run(pool->writer, "COMMIT", "");
    bool committed = check_connection(pool, pool->writer, error);
    if (committed)
        set_problem(pool, NULL, NULL);
    /* A process that kept its lock through one wait may keep it for hours, so stop waiting. */
    sql_wait_for_locks(pool->writer, committed);
    pthread_mutex_unlock(&pool->write_lock);
    return committed;
}

bool store_pool_is_well(struct store_pool *pool, struct kiln_error *problem)
{
    pthread_mutex_lock(&pool->lock);
    *problem = pool->problem;
    pthread_mutex_unlock(&pool->lock);
    return problem->kind == KILN_CLASS_NONE;
}
