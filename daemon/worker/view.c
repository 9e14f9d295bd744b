#include "daemon/worker/view.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <sys/uio.h>
#include <time.h>

/* These replace the C library's functions by which compilers reach files and the date. They get
 * their names from labels, since the library's headers declare and redirect the plain names. */
#define NAMED(name) __asm__(name) __attribute__((visibility("default")))
#define ALSO_NAMED(name, original) NAMED(name) __attribute__((alias(original)))

int view_open(const char *path, int flags, ...) NAMED("open");
int view_open64(const char *path, int flags, ...) ALSO_NAMED("open64", "open");
int view_checked_open(const char *path, int flags, ...) ALSO_NAMED("__open_2", "open");
FILE *view_fopen(const char *path, const char *mode) NAMED("fopen");
int view_stat(const char *path, struct stat *status) NAMED("stat");
int view_stat64(const char *path, struct stat *status) ALSO_NAMED("stat64", "stat");
int view_access(const char *path, int mode) NAMED("access");
struct tm *view_localtime(const time_t *time) NAMED("localtime");

/* Libraries that were built against a glibc before 2.33 call stat() by these names. */
int view_xstat(int version, const char *path, struct stat *status) NAMED("__xstat");
int view_xstat64(int version, const char *path, struct stat *status)
    ALSO_NAMED("__xstat64", "__xstat");

/* Each step of a compile may start with a driver, which looks around for tools. Its searches are
 * not traced, since the source does not cause them and they differ from one machine to the next. */
enum phase {
    PHASE_BEFORE_SOURCE,
    PHASE_SOURCE,
    PHASE_AFTER_SOURCE, /* Only inline assembly can still take in a file. */
};

static struct {
    const struct worker_request *request; /* NULL between compiles, when nothing is changed. */
    const struct view_rules *rules;
    const char *folder;
    int trace_fd;
    atomic_int trace_errno;
    _Atomic enum phase phase;
} view;

/* Where a path that the compiler gave leads. */
struct place {
    const char *path; /* The real path, or NULL if the compiler may not go there. */
    bool traced;
    size_t root_length; /* The length of "/kiln/NAME", or 0 for a path that is not in a root. */
    char buffer[PATH_MAX];
};

static bool climbs_out(const char *path)
{
    for (int depth = 0; *path; path += strspn(path, "/")) {
        size_t length = strcspn(path, "/");
        if (length == 2 && text_starts_with(path, ".."))
            depth--;
        else if (length > 1 || (length == 1 && *path != '.'))
            depth++;
        if (depth < 0)
            return true;
        path += length;
    }
    return false;
}

static bool find_in_root(const char *path, const struct string_map *roots, struct place *place)
{
    const char *rest = text_after(path, VIEW_PREFIX);
    AUTO_FREE char *name = rest ? must_copy_bytes(rest, strcspn(rest, "/")) : NULL;
    const char *root = name ? map_get(roots, name) : NULL;
    if (!root)
        return false;
    place->root_length = strlen(VIEW_PREFIX) + strlen(name);
    size_t size = (size_t)snprintf(place->buffer, sizeof place->buffer, "%s%s", root,
                                   path + place->root_length);
    place->path = size < sizeof place->buffer ? place->buffer : NULL;
    place->traced = true;
    return true;
}

static bool stays_among_headers(const char *path)
{
    const char *rest = view.rules->header_name ? text_after(path, view.folder) : NULL;
    const char *name = rest ? view.rules->header_name(rest) : NULL;
    return name && !climbs_out(name);
}

/* Says whether the source, and not the compiler, asks for a path that lies outside all roots. */
static bool is_for_source(const char *path, bool opening)
{
    /* Any compiler may ask for these, whatever the source. */
    if (text_matches(path, "@(/dev/null|/dev/urandom|/proc/cpuinfo|/kiln)") ||
        text_matches(path, view.rules->never_traced))
        return false;
    if (view.phase == PHASE_AFTER_SOURCE)
        return opening && !text_matches(path, view.rules->driver_reads);
    return view.phase == PHASE_SOURCE;
}

static void find_place(const char *path, bool opening, struct place *place)
{
    place->path = path;
    place->traced = false;
    place->root_length = 0;
    if (!view.request || find_in_root(path, &view.request->roots, place))
        return;
    if (find_in_root(path, &view.request->sealed, place)) {
        if (climbs_out(path + place->root_length))
            place->path = NULL;
    } else if (path[0] != '/' || text_starts_with(path, view.folder)) {
        /* The compiler's temporary files are here, and a source may not climb out of them. */
        if (strstr(path, "../") && !stays_among_headers(path))
            place->path = NULL;
    } else {
        if (!opening && view.phase == PHASE_SOURCE && text_matches(path, view.rules->driver_start))
            view.phase = PHASE_AFTER_SOURCE;
        place->traced = is_for_source(path, opening);
    }
}

static void trace(const char *path, const struct stamp *stamp)
{
    int saved_errno = errno;
    struct iovec parts[] = {{(void *)stamp, sizeof *stamp}, {(void *)path, strlen(path) + 1}};
    ssize_t written = writev(view.trace_fd, parts, COUNT_OF(parts));
    if (written != (ssize_t)(parts[0].iov_len + parts[1].iov_len))
        view.trace_errno = written < 0 ? errno : ENOSPC;
    errno = saved_errno;
}

/* Returns an open file's inode, size and times. If the file has just been written, this sleeps
 * until the file system's clock has ticked, so that any later write changes those times. */
static struct stamp settled_stamp(int fd)
{
    struct stat status;
    struct stamp stamp = stamp_from_status(fd >= 0 && fstat(fd, &status) == 0 ? &status : NULL);
    int64_t wait_ms = stamp_unsettled_ms(&stamp);
    if (wait_ms > 0)
        clock_sleep_ms(wait_ms);
    return stamp;
}

static int fail(int number)
{
    errno = number;
    return -1;
}

static int open_file(const char *path, int flags, unsigned mode)
{
    struct place place;
    find_place(path, true, &place);
    if (!place.path)
        return fail(ENOENT);
    if (!place.traced)
        return openat(AT_FDCWD, place.path, flags, mode);
    if (place.root_length > 0 && !text_starts_with(path, VIEW_PREFIX "pch/"))
        view.phase = PHASE_SOURCE;

    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    int fd = openat(AT_FDCWD, place.path, flags | O_NONBLOCK, mode);
    struct stamp stamp = settled_stamp(fd);
    trace(path, &stamp);
    if (fd < 0 || stamp.kind != STAMP_UNKNOWABLE)
        return fd;
    close(fd);
    return fail(ENOTSUP);
}

int view_open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    unsigned mode = creates ? va_arg(arguments, unsigned) : 0;
    va_end(arguments);
    return open_file(path, flags, mode);
}

/* The C library's own fopen() would not call the open() above. */
FILE *view_fopen(const char *path, const char *mode)
{
    int flags = O_CLOEXEC | (strchr(mode, 'x') ? O_EXCL : 0);
    if (mode[0] != 'r')
        flags |= O_CREAT | (mode[0] == 'a' ? O_APPEND : O_TRUNC);
    if (strchr(mode, '+'))
        flags |= O_RDWR;
    else if (mode[0] != 'r')
        flags |= O_WRONLY;
    int fd = open_file(path, flags, 0666);
    FILE *file = fd >= 0 ? fdopen(fd, mode) : NULL;
    if (fd >= 0 && !file)
        close(fd);
    return file;
}

int view_stat(const char *path, struct stat *status)
{
    struct place place;
    find_place(path, false, &place);
    if (!place.path)
        return fail(ENOENT);
    if (text_equals(path, VIEW_PREFIX VIEW_START_ROOT))
        view.phase = PHASE_SOURCE;
    int result = fstatat(AT_FDCWD, place.path, status, 0);
    if (place.traced) {
        struct stamp stamp = stamp_from_status(result == 0 ? status : NULL);
        trace(path, &stamp);
    }
    /* The compiler drops an include folder that it has seen under another name, and the trace would
     * then say nothing of a folder that may differ next time. So each root gets its own device. */
    for (size_t i = 0; result == 0 && S_ISDIR(status->st_mode) && i < place.root_length; i++)
        status->st_dev = status->st_dev * 257 + (unsigned char)path[i];
    return result;
}

int view_xstat(int version, const char *path, struct stat *status)
{
    (void)version;
    return view_stat(path, status);
}

int view_access(const char *path, int mode)
{
    struct place place;
    find_place(path, false, &place);
    if (!place.path)
        return fail(ENOENT);
    if (place.root_length > 0) {
        struct stamp stamp = stamp_of_path(place.path);
        trace(path, &stamp);
    }
    return faccessat(AT_FDCWD, place.path, mode, 0);
}

/* A compiler calls this to expand __TIME__ and the like, whose result must not be cached. */
struct tm *view_localtime(const time_t *time)
{
    static _Thread_local struct tm parts;
    if (view.request)
        trace(VIEW_CLOCK, &(struct stamp){.kind = STAMP_UNKNOWABLE});
    return localtime_r(time, &parts);
}

bool view_begin(const char *folder, const struct view_rules *rules,
                const struct worker_request *request, struct kiln_error *error)
{
    AUTO_FREE char *path = must_format("%s/" WORKER_TRACE_FILE, folder);
    view.trace_fd = open_file(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
    if (view.trace_fd < 0)
        return error_from_errno(error, "cannot write %s", path);
    view.folder = folder;
    view.trace_errno = 0;
    view.phase = PHASE_BEFORE_SOURCE;
    view.rules = rules;
    view.request = request;
    return true;
}

bool view_end(struct kiln_error *error)
{
    view.request = NULL;
    struct stat status;
    if (fstat(view.trace_fd, &status) == 0 && status.st_nlink == 0)
        view.trace_errno = ENOENT;
    close(view.trace_fd);
    errno = view.trace_errno;
    return errno == 0 || error_from_errno(error, "cannot write in %s", view.folder);
}
