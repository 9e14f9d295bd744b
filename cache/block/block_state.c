#include "cache/block/block_state.h"

#include "cache/block/block_edit.h"
#include "cache/keys/watch.h"
#include "client/protocol/block_files.h"

#include <fcntl.h>
#include <pthread.h>

enum { EMPTY_LIST_LASTS_MS = 1000 };

struct block_state {
    char *own, *in_cache, *also;

    pthread_mutex_t lock;    /* Guards the list, and what says whether it is still good. */
    struct block_list *list; /* NULL if a file cannot be read. */
    uint64_t generation, changes;
    int64_t read_ms;
};

/* This counts the changes that this process has made, which every client sees at once. */
static _Atomic uint64_t changes;

/* The records of the blocks that could not be saved, or NULL if there has been none. */
static json_t *unsaved;
static pthread_mutex_t unsaved_lock = PTHREAD_MUTEX_INITIALIZER;

struct block_state *block_state_new(const char *own, const char *in_cache, const char *also)
{
    struct block_state *state = must_alloc(sizeof *state);
    *state = (struct block_state){must_copy(own), must_copy(in_cache), must_copy(also),
                                  .lock = PTHREAD_MUTEX_INITIALIZER};
    return state;
}

void block_state_free(struct block_state *state)
{
    block_list_release(&state->list);
    free(state->own);
    free(state->in_cache);
    free(state->also);
    free(state);
}

/* ---- Reading ---- */

/* The cache may be deleted at any time, so its blocks are copied out of it. They are read under the
 * lock, so that a block which is being lifted does not come back. */
static void copy_out_of_cache(const struct block_state *state)
{
    struct kiln_error error;
    AUTO_BLOCK_EDIT edit = {0};
    json_auto_t *records = block_edit_begin(&edit, state->own, &error)
                               ? block_file_read(state->in_cache, &error)
                               : NULL;
    AUTO_BLOCK_LIST *present = block_list_new();
    block_list_add_all(present, edit.records);
    for (size_t i = 0; i < json_array_size(records); i++) {
        if (block_list_add(present, json_array_get(records, i)))
            json_array_append(edit.records, json_array_get(records, i));
    }
    if (!records || !block_edit_save(&edit, &error))
        log_line("the blocks of %s are not copied: %s", state->in_cache, error.message);
}

/* Returns the paths of the files, of which `own` is the first and `in_cache` the second. */
static json_t *list_files(const struct block_state *state, struct kiln_error *error)
{
    AUTO_FREE char *files_register = must(block_files_register(state->in_cache));
    watch_path(files_register);
    json_t *paths = block_files_list(state->own, state->in_cache, error);
    if (paths && state->also)
        json_array_append_new(paths, json_string_nocheck(state->also));
    return paths;
}

static struct block_list *load(const struct block_state *state, struct kiln_error *error)
{
    AUTO_BLOCK_LIST *list = block_list_new();
    json_auto_t *paths = list_files(state, error);
    if (!paths)
        return NULL;
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        watch_path(path);
        json_auto_t *records = block_file_read(path, error);
        if (!records)
            return NULL;
        size_t known = list->count;
        block_list_add_all(list, records);
        if (i == 1 && list->count > known)
            copy_out_of_cache(state);
    }
    pthread_mutex_lock(&unsaved_lock);
    block_list_add_all(list, unsaved);
    pthread_mutex_unlock(&unsaved_lock);
    return block_list_share(list);
}

/* A watched path shows no change when a dangling link appears where nothing was, so an empty list
 * is also read again from time to time. */
static bool is_current(const struct block_state *state, uint64_t generation)
{
    return state->list && state->generation == generation && state->changes == changes &&
           (state->list->count > 0 || clock_monotonic_ms() - state->read_ms < EMPTY_LIST_LASTS_MS);
}

struct block_list *block_state_read(struct block_state *state, struct kiln_error *error)
{
    uint64_t generation = watch_refresh();
    pthread_mutex_lock(&state->lock);
    if (!is_current(state, generation)) {
        state->generation = generation;
        state->changes = changes;
        state->read_ms = clock_monotonic_ms();
        block_list_release(&state->list);
        state->list = load(state, error);
    }
    struct block_list *list = block_list_share(state->list);
    pthread_mutex_unlock(&state->lock);
    return list;
}

/* ---- Changing ---- */

/* Removes the records that cover the fingerprints, and adds them to `lifted` unless that is NULL.
 * Returns whether there were any. */
static bool remove_covering(json_t *records, const struct fingerprints *fingerprints,
                            struct block_list *lifted)
{
    size_t before = json_array_size(records);
    for (size_t i = 0; i < json_array_size(records);) {
        struct block block = block_from_json(json_array_get(records, i));
        bool covers = block_covers(&block, fingerprints);
        codec_clear(&block_codec, &block);
        if (covers && lifted)
            block_list_add(lifted, json_array_get(records, i));
        if (covers)
            json_array_remove(records, i);
        else
            i++;
    }
    return json_array_size(records) < before;
}

/* Two daemons need no lock to append. */
static bool register_own_file(const struct block_state *state, struct kiln_error *error)
{
    json_auto_t *known = block_files_list(state->in_cache, state->in_cache, NULL);
    if (json_array_has_string(known, state->own))
        return true;
    AUTO_FREE char *path = must(block_files_register(state->in_cache));
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    bool is_written = fd >= 0 && file_write_all(fd, state->own, strlen(state->own) + 1);
    if (!is_written)
        error_from_errno(error, "this affects only the cache's other clients: cannot write %s",
                         path);
    if (fd >= 0)
        close(fd);
    return is_written;
}

bool block_state_has_unsaved(void)
{
    pthread_mutex_lock(&unsaved_lock);
    bool has_any = json_array_size(unsaved) > 0;
    pthread_mutex_unlock(&unsaved_lock);
    return has_any;
}

bool block_state_add(struct block_state *state, const struct block *block, struct kiln_error *error)
{
    struct fingerprints same_key = {.of[FINGERPRINT_KEY] = block->fingerprints.of[FINGERPRINT_KEY]};
    AUTO_BLOCK_EDIT edit = {0};
    bool is_saved = block_edit_begin(&edit, state->own, error);
    if (is_saved) {
        remove_covering(edit.records, &same_key, NULL);
        json_array_append_new(edit.records, codec_write(&block_codec, block));
        is_saved = block_edit_save(&edit, error) && register_own_file(state, error);
    }
    pthread_mutex_lock(&unsaved_lock);
    remove_covering(unsaved, &same_key, NULL);
    if (!is_saved) {
        unsaved = unsaved ? unsaved : json_array();
        json_array_append_new(unsaved, codec_write(&block_codec, block));
    }
    pthread_mutex_unlock(&unsaved_lock);
    changes++;
    return is_saved;
}

/* A file that has no such block is not even locked, since it may be read-only. */
static bool lift_from_file(const char *path, const struct fingerprints *fingerprints,
                           struct block_list *lifted, struct kiln_error *error)
{
    json_auto_t *records = block_file_read(path, error);
    if (!remove_covering(records, fingerprints, lifted))
        return records != NULL;
    AUTO_BLOCK_EDIT edit = {0};
    return block_edit_begin(&edit, path, error) &&
           (!remove_covering(edit.records, fingerprints, lifted) || block_edit_save(&edit, error));
}

/* The cache's file comes first, or its blocks would be copied back to the other. */
struct block_list *block_state_lift(struct block_state *state,
                                    const struct fingerprints *fingerprints,
                                    struct kiln_error *error)
{
    AUTO_BLOCK_LIST *lifted = block_list_new();
    json_auto_t *paths = list_files(state, error);
    bool is_done = paths && lift_from_file(state->in_cache, fingerprints, lifted, error);
    for (size_t i = 0; is_done && i < json_array_size(paths); i++)
        is_done = lift_from_file(json_string_value(json_array_get(paths, i)), fingerprints, lifted,
                                 error);
    pthread_mutex_lock(&unsaved_lock);
    remove_covering(unsaved, fingerprints, lifted);
    pthread_mutex_unlock(&unsaved_lock);
    changes++;
    return is_done ? block_list_share(lifted) : NULL;
}
