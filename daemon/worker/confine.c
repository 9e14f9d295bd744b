#include "daemon/worker/confine.h"

#include "daemon/worker/protocol.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

/* These flags and struct ruleset are missing from the kernel headers of older systems. */
enum {
    FS_REFER = 1 << 13,
    FS_TRUNCATE = 1 << 14,
    NET_BIND_AND_CONNECT_TCP = 1 << 0 | 1 << 1,
    SCOPE_ABSTRACT_SOCKET_AND_SIGNAL = 1 << 0 | 1 << 1,
};

struct ruleset {
    uint64_t files;
    uint64_t network;
    uint64_t scopes;
};

#define FS_WRITE_IN_FOLDER                                                                        \
    (LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |                              \
     LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG | \
     LANDLOCK_ACCESS_FS_MAKE_SYM)
#define FS_NOWHERE                                                                               \
    (LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK | \
     LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO)

/* Each version of Landlock can deny more than the one before. */
static struct ruleset deniable_in(long version)
{
    struct ruleset denied = {.files = FS_WRITE_IN_FOLDER | FS_NOWHERE};
    if (version >= 2)
        denied.files |= FS_REFER;
    if (version >= 3)
        denied.files |= FS_TRUNCATE;
    if (version >= 4)
        denied.network = NET_BIND_AND_CONNECT_TCP;
    if (version >= 6)
        denied.scopes = SCOPE_ABSTRACT_SOCKET_AND_SIGNAL;
    return denied;
}

static bool allow(int ruleset_fd, const char *path, uint64_t access)
{
    struct landlock_path_beneath_attr rule = {access, open(path, O_PATH | O_CLOEXEC)};
    if (rule.parent_fd < 0)
        return false;
    long status = syscall(SYS_landlock_add_rule, ruleset_fd, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    close(rule.parent_fd);
    return status == 0;
}

/* Returns the version of Landlock that is now in force, or 0. */
static int apply_landlock(const char *folder, char *const *programs)
{
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    if (version <= 0)
        return 0;
    struct ruleset denied = deniable_in(version);
    int fd = (int)syscall(SYS_landlock_create_ruleset, &denied, sizeof denied, 0);
    if (fd < 0)
        return 0;
    allow(fd, "/dev/null", LANDLOCK_ACCESS_FS_WRITE_FILE);
    for (; programs && *programs; programs++)
        allow(fd, *programs, LANDLOCK_ACCESS_FS_EXECUTE);
    bool applied = allow(fd, folder, denied.files & ~FS_NOWHERE) &&
                   syscall(SYS_landlock_restrict_self, fd, 0) == 0;
    close(fd);
    return applied ? (int)version : 0;
}

/* Landlock does not cover UDP or named sockets on most kernels, and some kernels lack it. */
static bool apply_seccomp(bool runs_programs)
{
    /* io_uring is refused because it can open sockets too. */
    static const int refused_calls[] = {SCMP_SYS(socket), SCMP_SYS(socketpair),
                                        SCMP_SYS(io_uring_setup), SCMP_SYS(execveat)};
    const uint32_t refuse = SCMP_ACT_ERRNO(EACCES);
    scmp_filter_ctx filter = must(seccomp_init(SCMP_ACT_ALLOW));
    /* Without this, older kernels turn on a defence against speculation that slows compiles. */
    seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
    /* Every call of a foreign architecture is refused, and x32 counts as one. */
    bool built = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, refuse) == 0;
    for (size_t i = 0; built && i < COUNT_OF(refused_calls); i++)
        built = seccomp_rule_add(filter, refuse, refused_calls[i], 0) == 0;
    built = built && (runs_programs || seccomp_rule_add(filter, refuse, SCMP_SYS(execve), 0) == 0);
    bool applied = built && seccomp_load(filter) == 0;
    seccomp_release(filter);
    return applied;
}

/* Only Kiln's own limit blames the source. If the machine has set a lower one, the signal kills. */
static void on_file_too_large(int number)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur == WORKER_MAX_FILE_BYTES)
        _exit(WORKER_STATUS_FILE_TOO_LARGE);
    raise(number);
}

/* One line of assembly can fill a disk without using memory, so files need their own limit. */
static void limit_file_size(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur <= WORKER_MAX_FILE_BYTES)
        return;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){WORKER_MAX_FILE_BYTES, WORKER_MAX_FILE_BYTES});
    struct sigaction once = {.sa_handler = on_file_too_large, .sa_flags = SA_RESETHAND};
    sigaction(SIGXFSZ, &once, NULL);
}

struct confinement confine_to_folder(const char *folder, char *const *programs)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    limit_file_size();
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    int landlock_version = apply_landlock(folder, programs);
    return (struct confinement){landlock_version, apply_seccomp(programs != NULL)};
}
