/* Each reason has a file, which grows by one byte for each pass. An append needs no lock. */
#include "client/protocol/pass_counts.h"

#include <dirent.h>
#include <fcntl.h>

#define FOLDER "%s/hiprtc"
#define LAST_DETAIL "last.txt"

enum { MAX_DETAIL_BYTES = 4096 };

/* A failure that Kiln remembers is caused by the source, so the real library would only repeat it
 * or crash. ROCm 6 also crashes on a processor that Kiln knows and the toolchain does not. */
bool pass_counts_includes(enum kiln_class reason)
{
    return reason != KILN_CLASS_NONE && reason != KILN_UNKNOWN_ARCH &&
           failure_class(reason)->remembered == REMEMBERED_NEVER;
}

void pass_counts_add(const char *cache_folder, const char *reason, const char *detail)
{
    AUTO_FREE char *folder = text_format(FOLDER, cache_folder);
    AUTO_FREE char *counter = text_format(FOLDER "/%s", cache_folder, reason);
    AUTO_FREE char *last = text_format(FOLDER "/" LAST_DETAIL, cache_folder);
    if (!folder || !counter || !last || !file_make_folder(folder, NULL))
        return;
    int fd = open(counter, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    if (file_write_all(fd, ".", 1))
        file_write(last, detail, strlen(detail), NULL);
    close(fd);
}

static json_int_t read_counts(const char *folder, json_t *by_reason)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return 0;
    json_int_t total = 0;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        AUTO_FREE char *path = path_resolve(folder, entry->d_name);
        int64_t count = path && text_is_identifier(entry->d_name) ? stamp_of_path(path).size : 0;
        if (count > 0)
            json_object_set_new(by_reason, entry->d_name, json_integer(count));
        total += count;
    }
    closedir(listing);
    return total;
}

json_t *pass_counts_read(const char *cache_folder)
{
    AUTO_FREE char *folder = text_format(FOLDER, cache_folder);
    AUTO_FREE char *last = text_format(FOLDER "/" LAST_DETAIL, cache_folder);
    AUTO_FREE char *detail = last ? file_read(last, MAX_DETAIL_BYTES, NULL, NULL) : NULL;
    json_t *by_reason = json_object();
    json_int_t total = folder ? read_counts(folder, by_reason) : 0;
    return json_pack("{s:i, s:i, s:I, s:o, s:o?}", "served", 0, "hits", 0, "passed", total,
                     "passed_by_reason", by_reason, "last_passed",
                     detail ? text_to_json(detail) : NULL);
}
