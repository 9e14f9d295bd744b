#include "daemon/backend/workdir.h"

#include "arch/embedded.h"
#include "arch/ptx/instructions/instructions.h"
#include "daemon/backend/wrapper.h"

#include <pthread.h>

#define DEVICE_SHIMS "kiln/@(device|matrix|eager|scalar|blank|freestanding|nvrtc)[./]*"

static struct {
    const char *folder;
    const char *pattern; /* It chooses among the paths of the embedded shims. */
    struct digest digest;
} shim_sets[SHIM_SET_COUNT] = {
    [SHIMS_NONE] = {"no-shims", .pattern = ""},
    [SHIMS_DEVICE] = {"device-shims", .pattern = DEVICE_SHIMS},
    [SHIMS_ALL] = {"shims", .pattern = "*"},
};

/* These rows are C++ that is compiled with the shims, so they count among them. */
static void digest_ptx_tables(struct hasher *hasher)
{
    for (const struct ptx_table *const *table = ptx_tables; *table; table++) {
        for (size_t i = 0; i < (*table)->count; i++) {
            const struct ptx_row *row = &(*table)->rows[i];
            digest_add(hasher, row->syntax, strlen(row->syntax) + 1);
            digest_add(hasher, row->operands, strlen(row->operands) + 1);
            digest_add(hasher, row->meaning, strlen(row->meaning) + 1);
        }
    }
}

static void digest_shim_sets(void)
{
    for (enum shim_set set = 0; set < SHIM_SET_COUNT; set++) {
        struct hasher *hasher = digest_begin();
        for (size_t i = 0; i < embedded_shims.count; i++) {
            const struct embedded_file *file = &embedded_shims.files[i];
            if (!text_matches(file->path, shim_sets[set].pattern))
                continue;
            uint64_t size = file->size;
            digest_add(hasher, file->path, strlen(file->path) + 1);
            digest_add(hasher, &size, sizeof size);
            digest_add(hasher, file->data, file->size);
        }
        if (set == SHIMS_ALL)
            digest_ptx_tables(hasher);
        shim_sets[set].digest = digest_finish(hasher);
    }
}

struct digest workdir_digest_shims(enum shim_set set)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, digest_shim_sets);
    return shim_sets[set].digest;
}

static bool write_with_folder(const char *path, const char *data, size_t size,
                              struct kiln_error *error)
{
    AUTO_FREE char *parent = must(path_parent(path));
    return (file_is_folder(parent) || file_make_folder(parent, error)) &&
           file_write(path, data, size, error);
}

/* Every shim is checked each time, since one that is missing would let another header in. Programs
 * that clean /tmp remove single files, and a full disk cuts them short. */
static bool write_shims(const char *workdir, enum shim_set set, struct kiln_error *error)
{
    for (size_t i = 0; i < embedded_shims.count; i++) {
        const struct embedded_file *file = &embedded_shims.files[i];
        if (!text_matches(file->path, shim_sets[set].pattern))
            continue;
        AUTO_FREE char *path = must_format("%s/%s/%s", workdir, shim_sets[set].folder, file->path);
        struct stamp stamp = stamp_of_path(path);
        bool is_whole = stamp.kind == STAMP_FILE && (size_t)stamp.size == file->size;
        if (!is_whole && !write_with_folder(path, file->data, file->size, error))
            return false;
    }
    return true;
}

char *workdir_empty_folder(const char *workdir)
{
    return must_format("%s/empty", workdir);
}

bool workdir_prepare(const char *workdir, enum shim_set set, struct kiln_error *error)
{
    AUTO_FREE char *in_memory = must_format("%s/mem", workdir);
    AUTO_FREE char *empty = workdir_empty_folder(workdir);
    file_remove_tree(in_memory);
    /* "mem" is on the search path even when it is empty, and a missing folder draws a warning. */
    return write_shims(workdir, set, error) && file_make_folder(in_memory, error) &&
           (file_is_folder(empty) || file_make_folder(empty, error));
}

bool workdir_add_files(const char *workdir, const struct unit *unit, struct kiln_error *error)
{
    for (size_t i = 0; i < unit->file_count; i++) {
        const struct unit_file *file = &unit->files[i];
        AUTO_FREE char *path = must_format("%s/mem/%s", workdir, file->name);
        if (!write_with_folder(path, file->data, file->size, error))
            return false;
    }
    return true;
}

void workdir_show(const char *workdir, enum shim_set set, struct worker_request *request)
{
    AUTO_FREE char *shims = must_format("%s/%s", workdir, shim_sets[set].folder);
    AUTO_FREE char *in_memory = must_format("%s/mem", workdir);
    map_set(&request->sealed, "shims", shims);
    map_set(&request->sealed, "mem", in_memory);
}

/* Such a file is WORKDIR/comgr-RANDOM/KIND/NAME, or lies higher up. NAME may hold slashes too. */
char *workdir_hide_paths(const char *workdir, const char *log)
{
    struct buffer tidy = {0};
    for (const char *path = strstr(log, workdir); path; path = strstr(log, workdir)) {
        buffer_add(&tidy, log, (size_t)(path - log));
        log = path + strlen(workdir);
        for (int slashes = 0; slashes < 3; slashes++) {
            size_t length = strcspn(log, "/\n :'\"");
            log += log[length] == '/' ? length + 1 : 0;
        }
    }
    buffer_add(&tidy, log, strlen(log));
    return buffer_finish(&tidy);
}

/* Notes about clang's scratch space are left out because their line numbers depend on whether a
 * precompiled header was used, and equal compiles must give equal entries. Notes about the
 * macros that stand in for `asm` would only bury an error. */
static bool starts_noise(const char *line)
{
    return text_starts_with(line, "In file included from " WRAPPER_NAME ":") ||
           text_matches(line,
                        "@(<scratch space>|" VIEW_PREFIX "shims/kiln/ptx/keywords.h):*: note: *");
}

char *workdir_collect_log(const char *workdir, const char *log)
{
    AUTO_FREE char *path = must_format("%s/" WORKER_STDERR_FILE, workdir);
    AUTO_FREE char *stderr_text = file_read(path, WORKER_MAX_LOG_BYTES, NULL, NULL);
    AUTO_FREE char *whole = must_format("%s\n%s", log, stderr_text ? stderr_text : "");
    AUTO_FREE char *lines = workdir_hide_paths(workdir, whole);
    struct buffer tidy = {0};
    bool is_noise = false;
    for (char *rest = lines; rest;) {
        const char *line = strsep(&rest, "\n");
        if (*line != ' ') /* An indented line quotes the source for the line above it. */
            is_noise = starts_noise(line);
        if (*line && !is_noise)
            buffer_printf(&tidy, "%s\n", line);
    }
    return buffer_finish(&tidy);
}
