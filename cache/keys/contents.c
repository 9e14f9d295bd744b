#include "cache/keys/contents.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>

enum { MAX_KNOWN_FILES = 20000, CHUNK_BYTES = 32 << 10, OVERLAP_BYTES = 16, READ_ATTEMPTS = 3 };

/* Files are found by their stamp and not their path, so one that has moved is not read again. */
struct known_file {
    struct contents contents;
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct known_file *known_files;

static bool recall(struct contents *contents)
{
    struct known_file *known = NULL;
    pthread_mutex_lock(&lock);
    HASH_FIND(hh, known_files, &contents->stamp, sizeof contents->stamp, known);
    if (known)
        *contents = known->contents;
    pthread_mutex_unlock(&lock);
    return known != NULL;
}

static void remember(const struct contents *contents)
{
    struct known_file *known = must_alloc(sizeof *known);
    struct known_file *dropped = NULL;
    known->contents = *contents;
    pthread_mutex_lock(&lock);
    HASH_REPLACE(hh, known_files, contents.stamp, sizeof contents->stamp, known, dropped);
    if (HASH_COUNT(known_files) > MAX_KNOWN_FILES) {
        dropped = known_files;
        HASH_DEL(known_files, dropped);
    }
    pthread_mutex_unlock(&lock);
    free(dropped);
}

/* Headers are full of underscores, so it is much quicker to look for the name's first letter. */
static bool holds_macro(const char *text, size_t size, const char *macro)
{
    const size_t underscores = strlen("__");
    size_t length = strlen(macro);
    for (size_t at = 0; at + length <= size; at++) {
        const char *letter =
            memchr(text + at + underscores, macro[underscores], size - length - at + 1);
        if (!letter)
            return false;
        at = (size_t)(letter - text) - underscores;
        if (memcmp(text + at, macro, length) == 0)
            return true;
    }
    return false;
}

bool contents_tell_time(const char *text, size_t size)
{
    return holds_macro(text, size, "__TIME__") || holds_macro(text, size, "__DATE__") ||
           holds_macro(text, size, "__TIMESTAMP__");
}

static bool hash_file(int fd, struct contents *contents)
{
    /* Each chunk is read in behind the end of the last one, so that a macro's name is found even if
     * it spans the two. */
    char window[OVERLAP_BYTES + CHUNK_BYTES];
    memset(window, 0, OVERLAP_BYTES);
    struct hasher *hasher = digest_begin();
    bool is_text = true;
    ssize_t count = 0;
    contents->tells_time = false;
    while ((count = read(fd, window + OVERLAP_BYTES, CHUNK_BYTES)) > 0) {
        digest_add(hasher, window + OVERLAP_BYTES, (size_t)count);
        is_text = is_text && !memchr(window + OVERLAP_BYTES, '\0', (size_t)count);
        if (is_text && contents_tell_time(window, OVERLAP_BYTES + (size_t)count))
            contents->tells_time = true;
        memmove(window, window + count, OVERLAP_BYTES);
    }
    contents->digest = digest_finish(hasher);
    return count == 0;
}

/* Hashes a file. Fails if its stamp is no longer the one in `contents`, since it then changed
 * during the read. */
static bool read_steadily(const char *path, struct contents *contents)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    contents->is_steady = file_watch_writes(fd, &contents->stamp);
    struct stat status;
    bool complete = hash_file(fd, contents) && fstat(fd, &status) == 0;
    close(fd);
    struct stamp after = complete ? stamp_from_status(&status) : (struct stamp){0};
    return stamp_equals(&after, &contents->stamp);
}

/* Hashes the names in a folder, and fails as read_steadily() does. */
static bool read_listing(const char *listing, struct contents *contents)
{
    AUTO_FREE char *folder = must(path_parent(listing));
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    bool complete = count >= 0 || errno == ENOTDIR;
    struct hasher *hasher = digest_begin();
    for (int i = 0; i < count; i++) {
        digest_add(hasher, entries[i]->d_name, strlen(entries[i]->d_name) + 1);
        free(entries[i]);
    }
    contents->digest = digest_finish(hasher);
    contents->is_steady = stamp_is_settled(&contents->stamp);
    struct stamp after = stamp_of_path(listing);
    return complete && stamp_equals(&after, &contents->stamp);
}

struct contents contents_of_path(const char *path)
{
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        struct contents contents = {.stamp = stamp_of_path(path)};
        if (contents.stamp.kind != STAMP_FILE || recall(&contents))
            return contents;
        bool is_listing = text_ends_with(path, PATH_LISTING);
        if (!(is_listing ? read_listing : read_steadily)(path, &contents))
            continue;
        if (contents.is_steady)
            remember(&contents);
        return contents;
    }
    return (struct contents){.stamp.kind = STAMP_UNKNOWABLE};
}

struct contents contents_of_copy(const char *copy, const struct stamp *stamp)
{
    struct contents contents = {.stamp = *stamp};
    int fd = open(copy, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || !hash_file(fd, &contents))
        contents.stamp.kind = STAMP_UNKNOWABLE;
    if (fd >= 0)
        close(fd);
    return contents;
}
