#include "cache/disk.h"

#include "cache/schema.h"
#include "client/base/file.h"
#include "client/base/log.h"
#include "client/base/memory.h"
#include "client/base/text.h"

#include <pthread.h>

enum {
    MAX_SPARE_READERS = 4
};

struct disk {
    char *folder;
    char *path;

    pthread_mutex_t write_lock;
    struct sql *writer; /* NULL while the store cannot be opened. */

    pthread_mutex_t lock; /* Guards what follows, and is never held across a statement. */
    struct sql *spare_readers[MAX_SPARE_READERS];
    size_t spare_count;
    struct kiln_error problem;
};

static void set_problem(struct disk *disk, const struct kiln_error *problem)
{
    pthread_mutex_lock(&disk->lock);
    if (problem && !text_equals(problem->message, disk->problem.message))
        log_line("the store is not keeping up: %s", problem->message);
    disk->problem = problem ? *problem : (struct kiln_error){0};
    pthread_mutex_unlock(&disk->lock);
}

static void open_writer(struct disk *disk)
{
    struct kiln_error error;
    if (file_make_folder(disk->folder, &error))
        disk->writer = schema_open_for_writing(disk->path, &error);
    if (!disk->writer)
        set_problem(disk, &error);
}

struct disk *disk_open(const char *folder)
{
    struct disk *disk = must_alloc(sizeof *disk);
    disk->folder = must_copy(folder);
    disk->path = must_format("%s/cache.db", folder);
    pthread_mutex_init(&disk->write_lock, NULL);
    pthread_mutex_init(&disk->lock, NULL);
    open_writer(disk);
    return disk;
}

void disk_close(struct disk *disk)
{
    /* The writer goes last, since only it can fold the log back into the database. */
    while (disk->spare_count > 0)
        sql_close(disk->spare_readers[--disk->spare_count]);
    sql_close(disk->writer);
    pthread_mutex_destroy(&disk->write_lock);
    pthread_mutex_destroy(&disk->lock);
    free(disk->folder);
    free(disk->path);
    free(disk);
}

struct sql *disk_begin_read(struct disk *disk)
{
    pthread_mutex_lock(&disk->lock);
    struct sql *store = disk->spare_count > 0 ? disk->spare_readers[--disk->spare_count] : NULL;
    pthread_mutex_unlock(&disk->lock);
    return store ? store : schema_open_for_reading(disk->path, NULL);
}

void disk_end_read(struct disk *disk, struct sql *store)
{
    struct kiln_error error;
    bool well = sql_check(store, &error);
    if (!well)
        set_problem(disk, &error);
    pthread_mutex_lock(&disk->lock);
    bool kept = well && disk->spare_count < MAX_SPARE_READERS;
    if (kept)
        disk->spare_readers[disk->spare_count++] = store;
    pthread_mutex_unlock(&disk->lock);
    if (!kept)
        sql_close(store);
}

struct sql *disk_begin_write(struct disk *disk)
{
    pthread_mutex_lock(&disk->write_lock);
    if (!disk->writer)
        open_writer(disk);
    if (!disk->writer) {
        pthread_mutex_unlock(&disk->write_lock);
        return NULL;
    }
    sql_run(disk->writer, "BEGIN IMMEDIATE", "");
    return disk->writer;
}

bool disk_end_write(struct disk *disk)
{
    struct kiln_error error;
    sql_run(disk->writer, "COMMIT", "");
    bool committed = sql_check(disk->writer, &error);
    set_problem(disk, committed ? NULL : &error);
    pthread_mutex_unlock(&disk->write_lock);
    return committed;
}

bool disk_is_well(struct disk *disk, struct kiln_error *problem)
{
    pthread_mutex_lock(&disk->lock);
    *problem = disk->problem;
    pthread_mutex_unlock(&disk->lock);
    return problem->kind == KILN_CLASS_NONE;
}
