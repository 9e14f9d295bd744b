#include "daemon/backend/workdir.h"

#include "arch/embedded.h"
#include "daemon/backend/wrapper.h"

#include <fcntl.h>
#include <pthread.h>

#define WHOLE_MARKER                                                             \
    ".whole" /* This file is written last, so it shows that all shims are whole. \
              */

static struct {
    const char *folder;
    const char *pattern; /* It chooses among the paths of the embedded shims. */
    struct digest digest;
} shim_sets[SHIM_SET_COUNT] = {
    [SHIMS_NONE] = {"no-shims", .pattern = ""},
    [SHIMS_DEVICE] = {"device-shims",
                      .pattern =
                          "kiln/@(device|matrix|eager|scalar|blank|freestanding|nvrtc)[./]*"},
    [SHIMS_ALL] = {"shims", .pattern = "*"},
};

static bool is_in_set(const struct embedded_file *file, enum shim_set set)
{
    return text_matches(file->path, shim_sets[set].pattern);
}

static void digest_shim_sets(void)
{
    for (enum shim_set set = 0; set < SHIM_SET_COUNT; set++) {
        struct hasher *hasher = digest_begin();
        for (size_t i = 0; i < embedded_shims.count; i++) {
            const struct embedded_file *file = &embedded_shims.files[i];
            if (!is_in_set(file, set))
                continue;
            uint64_t size = file->size;
            digest_add(hasher, file->path, strlen(file->path) + 1);
            digest_add(hasher, &size, sizeof size);
            digest_add(hasher, file->data, file->size);
        }
        shim_sets[set].digest = digest_finish(hasher);
    }
}

struct digest workdir_digest_shims(enum shim_set set)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, digest_shim_sets);
    return shim_sets[set].digest;
}

static bool write_below(const char *folder, const char *name, const char *data, size_t size,
                        struct kiln_error *error)
{
    AUTO_FREE char *path = must_format("%s/%s", folder, name);
    AUTO_FREE char *parent = must(path_parent(path));
    return (file_is_folder(parent) || file_make_folder(parent, error)) &&
           file_write(path, data, size, error);
}

/* Programs that clean /tmp remove single files, and a missing shim would let another header in. */
static bool has_all_shims(const char *folder, enum shim_set set)
{
    int folder_fd = open(folder, O_PATH | O_CLOEXEC);
    if (folder_fd < 0)
        return false;
    bool has_all = faccessat(folder_fd, WHOLE_MARKER, F_OK, 0) == 0;
    for (size_t i = 0; has_all && i < embedded_shims.count; i++) {
        const struct embedded_file *file = &embedded_shims.files[i];
        has_all = !is_in_set(file, set) || faccessat(folder_fd, file->path, F_OK, 0) == 0;
    }
    close(folder_fd);
    return has_all;
}

static bool write_shims(const char *folder, enum shim_set set, struct kiln_error *error)
{
    file_remove_tree(folder);
    for (size_t i = 0; i < embedded_shims.count; i++) {
        const struct embedded_file *file = &embedded_shims.files[i];
        if (is_in_set(file, set) && !write_below(folder, file->path, file->data, file->size, error))
            return false;
    }
    return write_below(folder, WHOLE_MARKER, "", 0, error);
}

char *workdir_empty_folder(const char *workdir)
{
    return must_format("%s/empty", workdir);
}

bool workdir_prepare(const char *workdir, enum shim_set set, struct kiln_error *error)
{
    AUTO_FREE char *shims = must_format("%s/%s", workdir, shim_sets[set].folder);
    AUTO_FREE char *in_memory = must_format("%s/mem", workdir);
    AUTO_FREE char *empty = workdir_empty_folder(workdir);
    file_remove_tree(in_memory);
    /* "mem" is on the search path even when it is empty, and a missing folder draws a warning. */
    return (has_all_shims(shims, set) || write_shims(shims, set, error)) &&
           file_make_folder(in_memory, error) &&
           (file_is_folder(empty) || file_make_folder(empty, error));
}

bool workdir_add_files(const char *workdir, const struct unit *unit, struct kiln_error *error)
{
    AUTO_FREE char *in_memory = must_format("%s/mem", workdir);
    for (size_t i = 0; i < unit->file_count; i++) {
        const struct unit_file *file = &unit->files[i];
        if (!write_below(in_memory, file->name, file->data, file->size, error))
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

/* Adds a line of a log, with only the last name of each path inside the workdir. */
static void add_without_workdir(struct buffer *log, const char *line, const char *workdir)
{
    for (const char *path = strstr(line, workdir); path; path = strstr(line, workdir)) {
        buffer_add(log, line, (size_t)(path - line));
        line = path + strlen(workdir);
        const char *slash = memrchr(line, '/', strcspn(line, " :'\""));
        line = slash ? slash + 1 : line;
    }
    buffer_printf(log, "%s\n", line);
}

/* Notes about clang's scratch space are left out because their line numbers depend on whether a
 * precompiled header was used, and equal compiles must give equal entries. */
static bool starts_noise(const char *line)
{
    return text_starts_with(line, "In file included from " WRAPPER_NAME ":") ||
           (text_starts_with(line, "<scratch space>:") && strstr(line, ": note: "));
}

char *workdir_collect_log(const char *workdir, const char *log)
{
    AUTO_FREE char *path = must_format("%s/" WORKER_STDERR_FILE, workdir);
    AUTO_FREE char *last_words = file_read(path, WORKER_MAX_LOG_BYTES, NULL, NULL);
    AUTO_FREE char *whole = must_format("%s\n%s", log, last_words ? last_words : "");
    struct buffer tidy = {0};
    bool is_noise = false;
    for (char *rest = whole; rest;) {
        const char *line = strsep(&rest, "\n");
        if (*line != ' ') /* An indented line quotes the source for the line above it. */
            is_noise = starts_noise(line);
        if (*line && !is_noise)
            add_without_workdir(&tidy, line, workdir);
    }
    return buffer_finish(&tidy);
}
