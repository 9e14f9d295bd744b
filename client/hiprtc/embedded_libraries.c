/* comgr has no function that gives its device libraries, and a hit must not load it, so this reads
 * its file. Each library starts on a page there, in the order of comgr's table or in the reverse.
 * With any other layout no folder is found equal, and a folder is then keyed by its contents. */
#include "client/hiprtc/embedded_libraries.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <sys/mman.h>

#define BITCODE_MAGIC "BC\xc0\xde"
#define CONTROL_PREFIX "oclc_"

enum {
    ALIGNMENT = 4096,
    MAX_LIBRARIES = 256,
    NAMES_REACH_BYTES = 4 << 20, /* The names lie at most this far before the first library. */
    STRING_TABLE_HEADER = 0xc5d, /* This word starts the last block of a file of bitcode. */
};

/* ---- The folder ---- */

/* comgr's table has the control libraries in the order of their names, and then these. */
static const char *const last_names[] = {"ocml.bc", "ockl.bc", "opencl.bc", "hip.bc", "asanrtl.bc"};

/* Returns 0 for any name but those. */
static int rank(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(last_names); i++) {
        if (text_equals(name, last_names[i]))
            return (int)i + 1;
    }
    return 0;
}

/* The table is sorted by the libraries' sources, whose names have "10-1" for "10_1". */
static int sort_key(char letter)
{
    return letter == '_' ? '-' : letter;
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
    const char *first = (*a)->d_name;
    const char *second = (*b)->d_name;
    size_t same = 0;
    while (first[same] && first[same] == second[same])
        same++;
    int difference = rank(first) - rank(second);
    return difference ? difference : sort_key(first[same]) - sort_key(second[same]);
}

static int is_bitcode(const struct dirent *entry)
{
    return text_ends_with(entry->d_name, ".bc");
}

struct listing {
    const char *folder;
    struct dirent **entries; /* They are in the order of comgr's table. */
    int count;
};

static void listing_clear(struct listing *listing)
{
    for (int i = 0; i < listing->count; i++)
        free(listing->entries[i]);
    free(listing->entries);
}

/* ---- comgr's file ---- */

struct mapping {
    const char *bytes;
    size_t size;
    bool is_steady; /* Any later write will change the file's stamp. */
};

/* The mapping is empty if the file cannot be read. */
static struct mapping map_file(const char *path)
{
    struct mapping mapping = {0};
    struct stamp stamp = path ? stamp_of_path(path) : (struct stamp){0};
    int fd = stamp.kind == STAMP_FILE ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return mapping;
    bool is_steady = file_watch_writes(fd, &stamp);
    void *bytes = mmap(NULL, (size_t)stamp.size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    return bytes == MAP_FAILED ? mapping : (struct mapping){bytes, (size_t)stamp.size, is_steady};
}

static void unmap_file(struct mapping *mapping)
{
    if (mapping->bytes)
        munmap((void *)mapping->bytes, mapping->size);
}

#define AUTO_MAPPING __attribute__((cleanup(unmap_file))) struct mapping

/* Returns the comgr that a worker loads with this library, or NULL if that is in doubt. */
static char *find_comgr(const struct real *library)
{
    AUTO_FREE char *folder = path_parent(library->path);
    AUTO_FREE char *pattern = folder ? text_format("%s/libamd_comgr.so*", folder) : NULL;
    glob_t found;
    if (!pattern || glob(pattern, 0, NULL, &found) != 0)
        return NULL;
    const char *first = found.gl_pathv[0];
    bool is_certain = text_ends_with(first, ".so") ||
                      stamp_is_same_file(first, found.gl_pathv[found.gl_pathc - 1]);
    char *path = is_certain ? strdup(first) : NULL;
    globfree(&found);
    return path;
}

/* Returns the size of the bitcode at an offset, or 0. It is a magic number and a series of blocks,
 * each of which starts with a header and its length in words. */
static size_t measure_bitcode(const struct mapping *comgr, size_t start)
{
    uint32_t block[2] = {0};
    size_t end = start + strlen(BITCODE_MAGIC);
    while (block[0] != STRING_TABLE_HEADER && end + sizeof block <= comgr->size) {
        memcpy(block, comgr->bytes + end, sizeof block);
        end += sizeof block + block[1] * sizeof block[0];
    }
    return block[0] == STRING_TABLE_HEADER && end <= comgr->size ? end - start : 0;
}

static int find_bitcode(const struct mapping *comgr, size_t starts[MAX_LIBRARIES])
{
    int count = 0;
    for (size_t at = 0; at + ALIGNMENT <= comgr->size && count < MAX_LIBRARIES; at += ALIGNMENT) {
        if (memcmp(comgr->bytes + at, BITCODE_MAGIC, strlen(BITCODE_MAGIC)) == 0)
            starts[count++] = at;
    }
    return count;
}

/* ROCm 6 has the table's last two libraries the other way round. Their symbols tell them apart. */
static void put_sanitizer_last(const struct mapping *comgr, size_t *starts, int count)
{
    static const char prefix[] = "__asan_";
    size_t start = starts[count - 2];
    if (!memmem(comgr->bytes + start, measure_bitcode(comgr, start), prefix, strlen(prefix)))
        return;
    starts[count - 2] = starts[count - 1];
    starts[count - 1] = start;
}

/* ---- Comparing the two ---- */

static bool knows_names(const struct mapping *comgr, size_t end, const struct listing *listing)
{
    json_auto_t *names = json_array();
    const char *limit = comgr->bytes + end;
    for (const char *at = limit - MIN(end, NAMES_REACH_BYTES);
         (at = memmem(at, (size_t)(limit - at), CONTROL_PREFIX, strlen(CONTROL_PREFIX))); at++)
        json_array_append_new(names, json_stringn(at, strnlen(at, (size_t)(limit - at))));
    for (int i = 0; i < listing->count; i++) {
        const char *name = listing->entries[i]->d_name;
        if (rank(name) == 0 && !json_array_has_string(names, name))
            return false;
    }
    return true;
}

static bool holds_at(const struct mapping *comgr, size_t start, const struct mapping *file)
{
    return file->bytes && measure_bitcode(comgr, start) == file->size &&
           memcmp(comgr->bytes + start, file->bytes, file->size) == 0;
}

/* Clears `is_steady` if one of the folder's files could change and keep its stamp. */
static bool compare(const char *comgr_path, const struct listing *listing, bool *is_steady)
{
    AUTO_MAPPING comgr = map_file(comgr_path);
    size_t starts[MAX_LIBRARIES] = {0};
    int count = find_bitcode(&comgr, starts);
    if (!comgr.bytes || count < 2 || count != listing->count ||
        !knows_names(&comgr, starts[0], listing))
        return false;
    put_sanitizer_last(&comgr, starts, count);
    bool is_forward = true;
    bool is_backward = true;
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *path = path_resolve(listing->folder, listing->entries[i]->d_name);
        AUTO_MAPPING file = map_file(path);
        *is_steady = *is_steady && file.is_steady;
        is_forward = is_forward && holds_at(&comgr, starts[i], &file);
        is_backward = is_backward && holds_at(&comgr, starts[count - 1 - i], &file);
    }
    return is_forward || is_backward;
}

static json_t *describe_file(const char *path)
{
    struct stamp stamp = path ? stamp_of_path(path) : (struct stamp){0};
    return json_pack("[o, o]", json_string_nocheck(path),
                     json_stringn_nocheck((const char *)&stamp, sizeof stamp));
}

/* Returns the paths and stamps of all the files that the answer rests on, or NULL. */
static json_t *describe_files(const char *comgr_path, const struct listing *listing)
{
    json_auto_t *files = json_pack("[o]", describe_file(comgr_path));
    for (int i = 0; i < listing->count; i++) {
        AUTO_FREE char *path = path_resolve(listing->folder, listing->entries[i]->d_name);
        if (json_array_append_new(files, describe_file(path)) != 0)
            return NULL;
    }
    return json_incref(files);
}

/* Nobody waits for this lock, since a fork() may have left it held. */
static struct {
    pthread_mutex_t lock;
    json_t *files;
    bool are_equal;
} last = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool recall(const json_t *files, bool *are_equal)
{
    if (pthread_mutex_trylock(&last.lock) != 0)
        return false;
    bool is_known = json_equal(last.files, files);
    *are_equal = last.are_equal;
    pthread_mutex_unlock(&last.lock);
    return is_known;
}

static void remember(json_t *files, bool are_equal)
{
    if (pthread_mutex_trylock(&last.lock) != 0)
        return;
    json_decref(last.files);
    last.files = json_deep_copy(files);
    last.are_equal = are_equal;
    pthread_mutex_unlock(&last.lock);
}

bool embedded_libraries_equal(const struct real *library, const char *folder)
{
    __attribute__((cleanup(listing_clear))) struct listing listing = {.folder = folder};
    listing.count = scandir(folder, &listing.entries, is_bitcode, compare_entries);
    AUTO_FREE char *comgr = library && listing.count > 0 ? find_comgr(library) : NULL;
    if (!comgr)
        return false;
    json_auto_t *files = describe_files(comgr, &listing);
    bool are_equal = false;
    if (recall(files, &are_equal))
        return are_equal;
    bool is_steady = true;
    are_equal = compare(comgr, &listing, &is_steady);
    if (is_steady)
        remember(files, are_equal);
    return are_equal;
}
