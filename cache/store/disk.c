#include "cache/store/disk.h"

#include "cache/store/anchor.h"
#include "cache/store/schema.h"
#include "client/base/base.h"
#include "client/base/log.h"
#include "client/base/stamp.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MAX_SPARE_READERS = 4 };

struct disk {
    char *folder;
    char *path;
    void (*on_lost)(void *owner);
    void *owner;
    _Atomic uint64_t inode; /* Of the database that the writer has open, or 0. */
    atomic_bool damaged;

    pthread_mutex_t write_lock;
    struct sql *writer; /* NULL while the store cannot be opened. */
    struct anchor anchor;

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
    if (!disk->writer) {
        set_problem(disk, &error);
        return;
    }
    disk->anchor = anchor_take(disk->path);
    disk->inode = disk->anchor.inodes[STORE_DATABASE];
}

static struct sql *take_spare_reader(struct disk *disk)
{
    pthread_mutex_lock(&disk->lock);
    struct sql *store = disk->spare_count > 0 ? disk->spare_readers[--disk->spare_count] : NULL;
    pthread_mutex_unlock(&disk->lock);
    return store;
}

/* The writer goes last, since only it can fold the log back into the database. */
static void close_connections(struct disk *disk)
{
    for (struct sql *reader; (reader = take_spare_reader(disk));)
        sql_close(reader);
    sql_close(disk->writer);
    disk->writer = NULL;
    disk->inode = 0;
}

/* With the write lock. */
static void let_go_if_unusable(struct disk *disk)
{
    bool damaged = atomic_exchange(&disk->damaged, false);
    if (!damaged && (!disk->writer || anchor_holds(&disk->anchor, disk->path)))
        return;
    if (damaged)
        schema_set_aside(disk->path);
    bool lost = disk->writer && stamp_of_path(disk->path).inode != disk->inode;
    if (lost)
        anchor_release(&disk->anchor, disk->path);
    close_connections(disk);
    if (lost) {
        set_problem(disk, NULL);
        disk->on_lost(disk->owner);
    }
}

void disk_check(struct disk *disk)
{
    uint64_t inode = disk->inode;
    if (!disk->damaged && (inode == 0 || stamp_of_watched_path(disk->path).inode == inode))
        return;
    pthread_mutex_lock(&disk->write_lock);
    let_go_if_unusable(disk);
    pthread_mutex_unlock(&disk->write_lock);
}

static bool check_connection(struct disk *disk, struct sql *store)
{
    if (sql_found_damage(store) && !sql_has_moved(store))
        disk->damaged = true;
    struct kiln_error error;
    bool well = sql_check(store, &error);
    if (!well)
        set_problem(disk, &error);
    return well;
}

struct disk *disk_open(const char *folder, void (*on_lost)(void *owner), void *owner)
{
    struct disk *disk = must_alloc(sizeof *disk);
    disk->on_lost = on_lost;
    disk->owner = owner;
    disk->folder = must_copy(folder);
    disk->path = must_format("%s/" STORE_FILE, folder);
    pthread_mutex_init(&disk->write_lock, NULL);
    pthread_mutex_init(&disk->lock, NULL);
    open_writer(disk);
    return disk;
}

void disk_close(struct disk *disk)
{
    let_go_if_unusable(disk);
    close_connections(disk);
    pthread_mutex_destroy(&disk->write_lock);
    pthread_mutex_destroy(&disk->lock);
    free(disk->folder);
    free(disk->path);
    free(disk);
}

struct sql *disk_begin_read(struct disk *disk)
{
    struct sql *store = take_spare_reader(disk);
    return store ? store : schema_open_for_reading(disk->path, NULL);
}

void disk_end_read(struct disk *disk, struct sql *store)
{
    /* A store may become writable again, and would then seem damaged to a snapshot. */
    bool well = !sql_is_snapshot(store) && check_connection(disk, store) && !sql_has_moved(store);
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
    let_go_if_unusable(disk);
    if (disk->writer && schema_version(disk->writer) > SCHEMA_VERSION)
        close_connections(disk);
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
    sql_run(disk->writer, "COMMIT", "");
    bool committed = check_connection(disk, disk->writer);
    if (committed)
        set_problem(disk, NULL);
    /* Whoever has outlasted one wait may hold the lock for hours, and compiles would queue up. */
    sql_wait_for_locks(disk->writer, committed);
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
