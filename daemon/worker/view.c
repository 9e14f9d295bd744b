#include "daemon/worker/view.h"

#include "client/base/base.h"
#include "client/base/clock.h"
#include "client/base/stamp.h"
#include "daemon/worker/protocol.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdatomic.h>
#include <sys/uio.h>

/*
 * Each step of a compile starts with clang's driver, which looks around for tools. None of that is
 * the source's doing, and it differs from one machine to the next.
 */
enum phase {
    PHASE_BEFORE_SOURCE,
    PHASE_SOURCE,
    PHASE_AFTER_SOURCE, /* Only assembly can still take in a file. */
};

static struct {
    const json_t *order; /* NULL between orders, when every call passes straight through. */
    const char *folder;
    int trace_fd;
    atomic_int trace_errno;
    _Atomic enum phase phase;
} view;

struct place {
    const char *path; /* The real one, or NULL if the compiler may not go there. */
    bool traced;
    size_t root_length; /* Of "/kiln/NAME"; 0 for a path that is not in a root. */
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

static bool find_in_root(const char *path, const char *group, struct place *place)
{
    const char *name = text_after(path, VIEW_PREFIX);
    if (!name)
        return false;
    size_t length = strcspn(name, "/");
    json_t *root = json_object_getn(json_object_get(view.order, group), name, length);
    if (!root)
        return false;
    size_t size = (size_t)snprintf(place->buffer, sizeof place->buffer, "%s%s",
                                   json_string_value(root), name + length);
    place->path = size < sizeof place->buffer ? place->buffer : NULL;
    place->root_length = strlen(VIEW_PREFIX) + length;
    place->traced = true;
    return true;
}

/* What the compiler asks of the machine for its own sake, whatever the source. */
static bool is_machinery(const char *path)
{
    static const char *const patterns[] = {
        "/dev/null",
        "/dev/urandom",
        "/proc/cpuinfo",
        "/kiln",
        "*/scratch-*/[0-9]*/comgr-*", /* A precompiled header names its own worker's files. */
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        if (fnmatch(patterns[i], path, 0) == 0)
            return true;
    }
    return false;
}

/* What a driver opens. While a source is compiled, only the source can be asking for them. */
static bool is_for_drivers(const char *path)
{
    return fnmatch("@(/etc/*-release|*/.hipVersion|*/share/hip/version)", path, FNM_EXTMATCH) == 0;
}

/* hipRTC writes the headers that it is given in FOLDER/comgr-XXXXXX/include. */
static bool stays_among_headers(const char *path)
{
    const char *rest = text_after(path, view.folder);
    rest = rest ? text_after(rest, "/comgr-") : NULL;
    rest = rest ? text_after(rest + strcspn(rest, "/"), "/include/") : NULL;
    return rest && !climbs_out(rest);
}

static void find_place(const char *path, bool opening, struct place *place)
{
    place->path = path;
    place->traced = false;
    place->root_length = 0;
    if (!view.order || find_in_root(path, "roots", place))
        return;
    if (find_in_root(path, "sealed", place)) {
        if (climbs_out(path + place->root_length))
            place->path = NULL;
    } else if (path[0] != '/' || text_starts_with(path, view.folder)) {
        /* The compiler's own temporary files are here; a source has no business beyond them. */
        if (strstr(path, "../") && !stays_among_headers(path))
            place->path = NULL;
    } else {
        /* A driver's first act is to seek its configuration. */
        if (!opening && view.phase == PHASE_SOURCE && text_ends_with(path, "clang.cfg"))
            view.phase = PHASE_AFTER_SOURCE;
        bool is_assembled = view.phase == PHASE_AFTER_SOURCE && opening && !is_for_drivers(path);
        place->traced = !is_machinery(path) && (view.phase == PHASE_SOURCE || is_assembled);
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

/* Once the wait is over, any write to the file gives it another stamp than this one. */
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

int view_open(const char *path, int flags, unsigned mode)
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
    /*
     * The compiler drops an include folder that it has seen under another name, and the trace would
     * then say nothing of a folder that may differ next time. So each root is a device of its own.
     */
    for (size_t i = 0; result == 0 && S_ISDIR(status->st_mode) && i < place.root_length; i++)
        status->st_dev = status->st_dev * 257 + (unsigned char)path[i];
    return result;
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

void view_note_clock(void)
{
    if (view.order)
        trace(VIEW_CLOCK, &(struct stamp){.kind = STAMP_UNKNOWABLE});
}

bool view_begin(const char *folder, const json_t *order, struct kiln_error *error)
{
    AUTO_FREE char *path = must_format("%s/" WORKER_TRACE_FILE, folder);
    view.trace_fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
    if (view.trace_fd < 0)
        return error_from_errno(error, "cannot write %s", path);
    view.folder = folder;
    view.trace_errno = 0;
    view.phase = PHASE_BEFORE_SOURCE;
    view.order = order;
    return true;
}

bool view_end(struct kiln_error *error)
{
    view.order = NULL;
    struct stat status;
    if (fstat(view.trace_fd, &status) == 0 && status.st_nlink == 0)
        view.trace_errno = ENOENT;
    close(view.trace_fd);
    errno = view.trace_errno;
    return errno == 0 || error_from_errno(error, "cannot write in %s", view.folder);
}
