#include "daemon/recipe/workshop.h"

#include "arch/embedded.h"
#include "client/base/file.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "daemon/recipe/wrapper.h"
#include "daemon/worker/order.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool write_below(const char *folder, const char *root, const char *name, const char *data,
                        size_t size, struct kiln_error *error)
{
    AUTO_FREE char *path = must_format("%s/%s/%s", folder, root, name);
    AUTO_FREE char *parent = must(path_parent(path));
    return (file_is_folder(parent) || file_make_folder(parent, error)) &&
           file_write(path, data, size, error);
}

char *workshop_empty_folder(const char *folder)
{
    return must_format("%s/empty", folder);
}

/* What cleans /tmp by age takes single files, and a missing shim would let another header in. */
static bool has_all_shims(const char *folder)
{
    AUTO_FREE char *root = must_format("%s/shims", folder);
    int root_fd = open(root, O_PATH | O_CLOEXEC);
    if (root_fd < 0)
        return false;
    size_t found = 0;
    while (found < embedded_shims.count &&
           faccessat(root_fd, embedded_shims.files[found].path, F_OK, 0) == 0)
        found++;
    close(root_fd);
    return found == embedded_shims.count;
}

/* The empty folder comes last, so it also shows that the rest was written whole. */
static bool write_shims(const char *folder, struct kiln_error *error)
{
    AUTO_FREE char *empty = workshop_empty_folder(folder);
    if (file_is_folder(empty) && has_all_shims(folder))
        return true;
    rmdir(empty);
    for (size_t i = 0; i < embedded_shims.count; i++) {
        const struct embedded_file *file = &embedded_shims.files[i];
        if (!write_below(folder, "shims", file->path, file->data, file->size, error))
            return false;
    }
    return file_make_folder(empty, error);
}

bool workshop_prepare(const char *folder, const struct unit *unit, struct kiln_error *error)
{
    AUTO_FREE char *in_memory = must_format("%s/mem", folder);
    file_remove_tree(in_memory);
    /* It is on the search path even when empty, and -Wmissing-include-dirs would object. */
    if (!write_shims(folder, error) || !file_make_folder(in_memory, error))
        return false;
    /* hipRTC writes those of a verbatim unit itself. */
    for (size_t i = 0; unit && unit->prelude != PRELUDE_VERBATIM && i < unit->file_count; i++) {
        const struct unit_file *file = &unit->files[i];
        if (!write_below(folder, "mem", file->name, file->data, file->size, error))
            return false;
    }
    return true;
}

json_t *workshop_roots(const char *folder)
{
    return json_pack("{s:s+, s:s+}", "shims", folder, "/shims", "mem", folder, "/mem");
}

/* Of each path inside `folder`, only the last name stays. */
static void write_without_folder(FILE *stream, const char *line, const char *folder)
{
    for (const char *path = strstr(line, folder); path; path = strstr(line, folder)) {
        fwrite(line, 1, (size_t)(path - line), stream);
        line = path + strlen(folder);
        const char *slash = memrchr(line, '/', strcspn(line, " :'\""));
        line = slash ? slash + 1 : line;
    }
    fprintf(stream, "%s\n", line);
}

/* A place in clang's scratch space differs with a precompiled header, and so would a bundle. */
static bool starts_noise(const char *line)
{
    return text_starts_with(line, "In file included from " WRAPPER_NAME ":") ||
           (text_starts_with(line, "<scratch space>:") && strstr(line, ": note: "));
}

char *workshop_collect_log(const char *folder, const char *log)
{
    AUTO_FREE char *path = must_format("%s/" WORKER_STDERR_FILE, folder);
    AUTO_FREE char *last_words = file_read(path, WORKER_MAX_LOG_BYTES, NULL, NULL);
    AUTO_FREE char *whole = must_format("%s\n%s", log ? log : "", last_words ? last_words : "");
    char *tidy = NULL;
    size_t size = 0;
    FILE *stream = must(open_memstream(&tidy, &size));
    bool is_noise = false;
    for (char *rest = whole; rest;) {
        const char *line = strsep(&rest, "\n");
        if (*line != ' ') /* A quotation goes with the line above it. */
            is_noise = starts_noise(line);
        if (*line && !is_noise)
            write_without_folder(stream, line, folder);
    }
    fclose(stream);
    return must(tidy);
}
