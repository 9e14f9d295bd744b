#include "daemon/worker/view.h"

#include "client/protocol/neutral_name.h"
#include "daemon/worker/copies.h"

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
ssize_t view_readlink(const char *path, char *target, size_t size) NAMED("readlink");
ssize_t view_checked_readlink(const char *path, char *target, size_t size)
    ALSO_NAMED("__readlink_chk", "readlink");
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
    atomic_bool was_asked; /* The compiler has called one of these functions. */
    atomic_bool has_led_to_root;
} view;

/* Where a path that the compiler gave leads. */
struct place {
    const char *path;   /* The real path, or NULL if the compiler may not go there. */
    const char *name;   /* Its name in the trace, or NULL if it is not traced. */
    size_t root_length; /* The length of VIEW_PREFIX and a root's name, if the path starts so. */
    char path_buffer[PATH_MAX];
    char beside_buffer[PATH_MAX];
    char name_buffer[PATH_MAX + sizeof TRACE_CURRENT_ROOT];
};

static void trace(const struct trace_record *record, const char *name)
{
    int saved_errno = errno;
    struct iovec parts[] = {{(void *)record, sizeof *record}, {(void *)name, strlen(name) + 1}};
    ssize_t written = writev(view.trace_fd, parts, COUNT_OF(parts));
    if (written != (ssize_t)(parts[0].iov_len + parts[1].iov_len))
        view.trace_errno = written < 0 ? errno : ENOSPC;
    /* Nobody calls view_end() in a program, so it must not go on with a gap in its trace. */
    if (view.trace_errno && view.rules->is_program)
        _exit(VIEW_STATUS_NOT_TRACED);
    errno = saved_errno;
}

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

static void lead_to(struct place *place, const char *folder, const char *separator,
                    const char *rest)
{
    size_t size = (size_t)snprintf(place->path_buffer, sizeof place->path_buffer, "%s%s%s", folder,
                                   separator, rest);
    place->path = size < sizeof place->path_buffer ? place->path_buffer : NULL;
}

static bool find_in_root(const char *path, const struct string_map *roots, struct place *place)
{
    const char *rest = text_after(path, VIEW_PREFIX);
    AUTO_FREE char *name = rest ? must_copy_bytes(rest, strcspn(rest, "/")) : NULL;
    const char *root = name ? map_get(roots, name) : NULL;
    if (!root)
        return false;
    place->root_length = strlen(VIEW_PREFIX) + strlen(name);
    lead_to(place, root, "", path + place->root_length);
    if (!atomic_exchange(&view.has_led_to_root, true))
        trace(&(struct trace_record){.event = TRACE_WORKS}, "");
    return true;
}

static bool stays_among_headers(const char *path)
{
    const char *rest = view.rules->header_name ? text_after(path, view.folder) : NULL;
    const char *name = rest ? view.rules->header_name(rest) : NULL;
    return name && !climbs_out(name);
}

/* A plain request's source and headers are written below one temporary folder in the worker's.
 * Returns the part of a path that is below such a folder, or NULL. */
static const char *below_temporary_folder(const char *path)
{
    const char *rest = view.request->plain ? path_below(path, view.folder) : NULL;
    return rest && *rest ? strchr(rest + 1, '/') : NULL;
}

static bool stays_among_inputs(const char *path)
{
    const char *rest = below_temporary_folder(path);
    return rest && !text_starts_with(path + strlen(view.folder), "/.") && !climbs_out(rest);
}

/* hipRTC writes the source below "input", under the folders and the name that its caller gave. */
static void trace_search_for_source(const char *path)
{
    const char *rest = below_temporary_folder(path);
    const char *name = rest && view.phase == PHASE_SOURCE ? strstr(rest, "/input/") : NULL;
    if (name && !text_equals(rest, "/input" NEUTRAL_NAME) &&
        (strstr(rest, "/..") || text_matches(name, NEUTRAL_STANDS_FOR)))
        trace(&(struct trace_record){.event = TRACE_LOOKED}, VIEW_SOUGHT_SOURCE);
}

/* Says whether the source, and not the compiler, asks for a path that lies outside all roots. */
static bool is_for_source(const char *path, bool opening)
{
    /* Any compiler may ask for these, whatever the source. */
    if (text_matches(path, "@(/dev/null|/dev/urandom|/proc/cpuinfo)") ||
        (!view.request->plain && path_below(VIEW_PREFIX, path)) ||
        text_matches(path, view.rules->never_traced))
        return false;
    if (view.phase == PHASE_AFTER_SOURCE)
        return opening && !text_matches(path, view.rules->driver_reads);
    return view.phase == PHASE_SOURCE;
}

/* A plain request's relative path leads where it would for the caller's own compiler. */
static bool is_in_callers_folder(const char *path, bool opening)
{
    return view.request->plain && path[0] != '/' && path[0] != '\0' && is_for_source(path, opening);
}

static void find_in_callers_folder(const char *path, struct place *place)
{
    lead_to(place, must((char *)map_get(&view.request->roots, TRACE_CURRENT_ROOT)), "/", path);
    snprintf(place->name_buffer, sizeof place->name_buffer, TRACE_CURRENT_ROOT "/%s", path);
    place->name = place->name_buffer;
}

static void find_named_place(const char *path, bool opening, struct place *place)
{
    place->path = path;
    place->name = NULL;
    place->root_length = 0;
    view.was_asked = true;
    if (!view.request)
        return;
    if (!view.request->plain && find_in_root(path, &view.request->roots, place)) {
        place->name = text_after(path, VIEW_PREFIX);
    } else if (find_in_root(path, &view.request->sealed, place)) {
        if (climbs_out(path + place->root_length))
            place->path = NULL;
    } else if (text_matches(path, view.request->hidden)) {
        place->path = NULL;
    } else if (is_in_callers_folder(path, opening)) {
        find_in_callers_folder(path, place);
    } else if (path[0] != '/' || text_starts_with(path, view.folder)) {
        /* The compiler's temporary files are here, and a source may not climb out of them. */
        if (strstr(path, "../") && !stays_among_headers(path) && !stays_among_inputs(path))
            place->path = NULL;
        trace_search_for_source(path);
    } else {
        if (!opening && view.phase == PHASE_SOURCE && text_matches(path, view.rules->driver_start))
            view.phase = PHASE_AFTER_SOURCE;
        place->name = is_for_source(path, opening) ? path : NULL;
    }
}

/*
 * clang asks /proc for the real path of each file that it opens, and #embed looks beside that. The
 * true answer would tie an entry to the place of its source tree, or name a copy. So clang is told
 * that the file is in a folder below BESIDE_FOLDER. That folder's name is the path that was opened,
 * with line breaks for its slashes so that clang does not simplify it.
 */
#define BESIDE_FOLDER VIEW_PREFIX "<beside>/"

static _Thread_local struct {
    char link[32]; /* The name in /proc of the last file that was opened, if it is traced. */
    char path[PATH_MAX];
} last_opened;

ssize_t view_readlink(const char *path, char *target, size_t size)
{
    if (!view.request || !text_equals(path, last_opened.link))
        return readlinkat(AT_FDCWD, path, target, size);
    AUTO_FREE char *folder = must(text_replace(last_opened.path, "/", "\n"));
    AUTO_FREE char *told = must_format(BESIDE_FOLDER "%s/%s", folder, path_name(last_opened.path));
    return stpncpy(target, told, size) - target;
}

static void find_place(const char *path, bool opening, struct place *place)
{
    /* Bazel names the current folder so. To the daemon, that path would be its own. */
    const char *in_current = view.request ? path_below(path, "/proc/self/cwd") : NULL;
    if (in_current && view.request->plain) {
        snprintf(place->beside_buffer, sizeof place->beside_buffer, ".%s", in_current);
        find_named_place(place->beside_buffer, opening, place);
        return;
    }
    const char *folder = view.request ? text_after(path, BESIDE_FOLDER) : NULL;
    if (!folder) {
        find_named_place(path, opening, place);
        return;
    }
    AUTO_FREE char *name = must_copy_bytes(folder, strcspn(folder, "/"));
    AUTO_FREE char *file = must(text_replace(name, "\n", "/"));
    snprintf(place->beside_buffer, sizeof place->beside_buffer, "%s" PATH_BESIDE "%s", file,
             folder + strlen(name));
    find_named_place(place->beside_buffer, opening, place);
    AUTO_FREE char *real = place->path ? must(path_follow_beside(place->path)) : NULL;
    if (real)
        lead_to(place, real, "", "");
}

static int fail(int number)
{
    errno = number;
    return -1;
}

/* Opens a place that is traced. What comes back may be a copy: see copies.h. */
static int open_traced(const struct place *place, int flags, unsigned mode)
{
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    int fd = openat(AT_FDCWD, place->path, flags | O_NONBLOCK, mode);
    struct stat status;
    struct trace_record record = {
        TRACE_LOOKED, stamp_from_status(fd >= 0 && fstat(fd, &status) == 0 ? &status : NULL)};
    if (record.stamp.kind == STAMP_FILE) {
        fd = copies_substitute(view.folder, fd, &record);
        if (fd < 0)
            view.trace_errno = errno;
    } else if (fd >= 0 && record.stamp.kind == STAMP_UNKNOWABLE) {
        close(fd);
        fd = fail(ENOTSUP);
    }
    trace(&record, place->name);
    return fd;
}

/* No entry could repeat a write to one of the user's files. */
static bool writes_elsewhere(const char *path, int flags)
{
    return view.request && view.rules->is_program && (flags & O_ACCMODE) != O_RDONLY &&
           !path_below(path, view.folder) && !text_equals(path, "/dev/null");
}

static int open_file(const char *path, int flags, unsigned mode)
{
    if (writes_elsewhere(path, flags)) {
        trace(&(struct trace_record){.event = TRACE_WROTE}, "");
        return fail(EACCES);
    }
    struct place place;
    find_place(path, true, &place);
    if (!place.path)
        return fail(ENOENT);
    if (place.root_length > 0 && !text_starts_with(path, VIEW_PREFIX "pch/"))
        view.phase = PHASE_SOURCE;
    last_opened.link[0] = '\0';
    if (!place.name)
        return openat(AT_FDCWD, place.path, flags, mode);
    int fd = open_traced(&place, flags, mode);
    if (fd >= 0) {
        snprintf(last_opened.link, sizeof last_opened.link, "/proc/self/fd/%d", fd);
        snprintf(last_opened.path, sizeof last_opened.path, "%s", path);
    }
    return fd;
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

/* NVRTC reads its sources through fopen(), and takes a byte order mark for a stray token. */
static void skip_byte_order_mark(int fd)
{
    char start[sizeof TEXT_BOM] = "";
    if (pread(fd, start, strlen(TEXT_BOM), 0) > 0 && text_equals(start, TEXT_BOM))
        lseek(fd, (off_t)strlen(TEXT_BOM), SEEK_SET);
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
    if (fd >= 0 && view.request && flags == O_CLOEXEC)
        skip_byte_order_mark(fd);
    FILE *file = fd >= 0 ? fdopen(fd, mode) : NULL;
    if (fd >= 0 && !file)
        close(fd);
    return file;
}

/* Whether a plain request's options name a folder, perhaps with slashes at its end. */
static bool is_on_search_path(const char *folder)
{
    STRINGS_FOR_EACH (option, &view.request->options) {
        const char *rest = text_after(option, folder);
        if (rest && rest[strspn(rest, "/")] == '\0')
            return view.request->plain;
    }
    return false;
}

void view_trace_listing(const char *path)
{
    AUTO_FREE char *listing = must_format("%s" PATH_LISTING, path);
    struct place place;
    find_place(listing, false, &place);
    if (place.path && place.name)
        trace(&(struct trace_record){TRACE_LOOKED, stamp_of_path(place.path)}, place.name);
}

/* A file's status is that of what an open() would give, since the compiler compares the two. */
static int stat_traced(const char *path, const struct place *place, struct stat *status)
{
    int result = fstatat(AT_FDCWD, place->path, status, 0);
    struct trace_record record = {TRACE_LOOKED, stamp_from_status(result == 0 ? status : NULL)};
    if (record.stamp.kind == STAMP_FOLDER && is_on_search_path(path))
        record.event = TRACE_SEARCHED;
    if (record.stamp.kind != STAMP_FILE) {
        trace(&record, place->name);
        return result;
    }
    if (view.rules->is_driver) {
        view_trace_listing(path);
        return result;
    }
    int fd = open_traced(place, O_RDONLY | O_CLOEXEC, 0);
    if (fd >= 0) {
        result = fstat(fd, status);
        close(fd);
    }
    return result;
}

int view_stat(const char *path, struct stat *status)
{
    struct place place;
    find_place(path, false, &place);
    if (!place.path)
        return fail(ENOENT);
    if (view.request && strcmp(path, VIEW_PREFIX VIEW_START_ROOT) == 0)
        view.phase = PHASE_SOURCE;
    int result =
        place.name ? stat_traced(path, &place, status) : fstatat(AT_FDCWD, place.path, status, 0);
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
    if (place.name && (place.name[0] != '/' || view.rules->is_program))
        stat_traced(path, &place, &(struct stat){0});
    return faccessat(AT_FDCWD, place.path, mode, 0);
}

/* A compiler calls this to expand __TIME__ and the like, whose result must not be cached. */
struct tm *view_localtime(const time_t *time)
{
    static _Thread_local struct tm parts;
    if (view.request)
        trace(&(struct trace_record){.event = TRACE_CLOCK}, "");
    return localtime_r(time, &parts);
}

static bool open_trace(const char *folder, int flags, const struct view_rules *rules,
                       const struct worker_request *request, struct kiln_error *error)
{
    AUTO_FREE char *path = must_format("%s/" WORKER_TRACE_FILE, folder);
    view.trace_fd = open_file(path, flags | O_WRONLY | O_APPEND | O_CLOEXEC, 0600);
    if (view.trace_fd < 0)
        return error_from_errno(error, "cannot write %s", path);
    view.folder = folder;
    view.was_asked = false;
    view.has_led_to_root = false;
    view.trace_errno = 0;
    view.phase = PHASE_BEFORE_SOURCE;
    view.rules = rules;
    view.request = request;
    return true;
}

bool view_begin(const char *folder, const struct view_rules *rules,
                const struct worker_request *request, struct kiln_error *error)
{
    copies_clear(folder);
    return open_trace(folder, O_CREAT | O_TRUNC, rules, request, error);
}

bool view_join(const char *folder, const struct view_rules *rules,
               const struct worker_request *request)
{
    if (!open_trace(folder, 0, rules, request, NULL))
        return false;
    view.phase = PHASE_SOURCE;
    trace(&(struct trace_record){.event = TRACE_WORKS}, "");
    return true;
}

bool view_was_asked(void)
{
    return view.was_asked;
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
