/* Each reason has a file, which grows by one byte for each pass. An append needs no lock. */
#include "client/protocol/pass_counts.h"

#include <dirent.h>
#include <fcntl.h>

/* No reason has a dot in its name. */
#define LAST_DETAIL "last.txt"
#define HITS "hits.count"
#define MISSES "misses.count"

enum { MAX_DETAIL_BYTES = 4096 };

/* A failure that Kiln remembers is caused by the source, so the real library would only repeat it
 * or crash. ROCm 6 also crashes on a processor that Kiln knows and the toolchain does not. */
bool pass_counts_includes(enum kiln_class reason)
{
    return reason != KILN_CLASS_NONE && reason != KILN_UNKNOWN_ARCH &&
           failure_class(reason)->remembered == REMEMBERED_NEVER;
}

static bool count(const char *folder, const char *name)
{
    AUTO_FREE char *counter = folder ? path_resolve(folder, name) : NULL;
    if (!counter || (!file_is_folder(folder) && !file_make_folder(folder, NULL)))
        return false;
    int fd = open(counter, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    bool is_counted = file_write_all(fd, ".", 1);
    close(fd);
    return is_counted;
}

void pass_counts_add(const char *cache_folder, const char *tool, const char *reason,
                     const char *detail)
{
    AUTO_FREE char *folder = path_resolve(cache_folder, tool);
    AUTO_FREE char *last = count(folder, reason) ? path_resolve(folder, LAST_DETAIL) : NULL;
    if (last)
        file_write(last, detail, strlen(detail), NULL);
}

void pass_counts_add_served(const char *cache_folder, const char *tool, bool is_hit)
{
    AUTO_FREE char *folder = path_resolve(cache_folder, tool);
    count(folder, is_hit ? HITS : MISSES);
}

static json_int_t read_count(const char *folder, const char *name)
{
    AUTO_FREE char *path = folder ? path_resolve(folder, name) : NULL;
    return path ? stamp_of_path(path).size : 0;
}

static json_int_t read_counts(const char *folder, json_t *by_reason)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return 0;
    json_int_t total = 0;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        json_int_t passes =
            text_is_identifier(entry->d_name) ? read_count(folder, entry->d_name) : 0;
        if (passes > 0)
            json_object_set_new(by_reason, entry->d_name, json_integer(passes));
        total += passes;
    }
    closedir(listing);
    return total;
}

json_t *pass_counts_read(const char *cache_folder, const char *tool)
{
    AUTO_FREE char *folder = path_resolve(cache_folder, tool);
    AUTO_FREE char *last = folder ? path_resolve(folder, LAST_DETAIL) : NULL;
    AUTO_FREE char *detail = last ? file_read(last, MAX_DETAIL_BYTES, NULL, NULL) : NULL;
    json_t *by_reason = json_object();
    json_int_t total = folder ? read_counts(folder, by_reason) : 0;
    json_int_t hits = read_count(folder, HITS);
    return json_pack("{s:I, s:I, s:I, s:o, s:o?}", "served", hits + read_count(folder, MISSES),
                     "hits", hits, "passed", total, "passed_by_reason", by_reason, "last_passed",
                     detail ? text_to_json(detail) : NULL);
}
