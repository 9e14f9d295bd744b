#include "daemon/server/endpoint.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>

static bool has_name(int fd, const char *path)
{
    struct stat opened;
    struct stat named;
    return fstat(fd, &opened) == 0 && stat(path, &named) == 0 && opened.st_ino == named.st_ino;
}

/* A daemon removes the lock file as it leaves, and a lock on a removed file keeps nobody out. So
 * the lock counts only if the file still has its name afterwards. */
static bool take_lock(struct endpoint *endpoint, struct kiln_error *error)
{
    for (;;) {
        int fd = open(endpoint->lock_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
        if (fd < 0)
            return error_from_errno(error, "cannot open %s", endpoint->lock_path);
        bool locked = flock(fd, LOCK_EX | LOCK_NB) == 0;
        if (locked && has_name(fd, endpoint->lock_path)) {
            endpoint->lock_fd = fd;
            return true;
        }
        if (!locked && errno == EWOULDBLOCK)
            error_set(error, KILN_BUSY, "a daemon already serves %s; 'kiln stop' ends it",
                      endpoint->path);
        else if (!locked)
            error_from_errno(error, "cannot lock %s", endpoint->lock_path);
        close(fd);
        if (!locked)
            return false;
    }
}

static bool start_listening(struct endpoint *endpoint, struct kiln_error *error)
{
    struct stat status;
    if (lstat(endpoint->path, &status) == 0 && !S_ISSOCK(status.st_mode))
        return error_set(error, KILN_IO_ERROR, "%s exists, and is no socket", endpoint->path);
    unlink(endpoint->path);

    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", endpoint->path);
    endpoint->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (endpoint->fd < 0 || bind(endpoint->fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(endpoint->fd, SOMAXCONN) != 0 || lstat(endpoint->path, &status) != 0)
        return error_from_errno(error, "cannot listen at %s", endpoint->path);
    endpoint->inode = status.st_ino;
    return true;
}

/* Takes the socket that systemd has passed, if it has. It is descriptor 3, and LISTEN_PID says
 * which process it is meant for. */
static bool take_from_systemd(struct endpoint *endpoint, const char *path)
{
    AUTO_FREE char *own_pid = must_format("%d", getpid());
    *endpoint = (struct endpoint){.path = path, .is_from_systemd = true, .fd = STDERR_FILENO + 1};
    return text_equals(getenv("LISTEN_PID"), own_pid) && text_equals(getenv("LISTEN_FDS"), "1") &&
           fcntl(endpoint->fd, F_SETFD, FD_CLOEXEC) == 0;
}

bool endpoint_claim(struct endpoint *endpoint, const char *path, struct kiln_error *error)
{
    if (take_from_systemd(endpoint, path))
        return true;
    *endpoint = (struct endpoint){
        .path = path, .lock_path = must_format("%s.lock", path), .lock_fd = -1, .fd = -1};
    AUTO_FREE char *folder = must(path_parent(path));
    if (file_make_folder(folder, error) && take_lock(endpoint, error) &&
        start_listening(endpoint, error))
        return true;
    endpoint_release(endpoint);
    return false;
}

bool endpoint_is_reachable(const struct endpoint *endpoint)
{
    struct stat status;
    return endpoint->is_from_systemd ||
           (lstat(endpoint->path, &status) == 0 && status.st_ino == endpoint->inode);
}

void endpoint_release(struct endpoint *endpoint)
{
    if (endpoint->is_from_systemd)
        return;
    if (endpoint_is_reachable(endpoint))
        unlink(endpoint->path);
    if (has_name(endpoint->lock_fd, endpoint->lock_path))
        unlink(endpoint->lock_path);
    if (endpoint->lock_fd >= 0)
        close(endpoint->lock_fd);
    free(endpoint->lock_path);
    endpoint->lock_path = NULL;
    endpoint->lock_fd = -1;
}
