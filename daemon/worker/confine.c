#include "daemon/worker/confine.h"

#include "client/base/base.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* These and struct ruleset are newer than the headers of the systems that Kiln builds on. */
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

/* What each version of Landlock added that can be denied. */
static const struct ruleset added_in_version[] = {
    [1] = {.files = FS_WRITE_IN_FOLDER | FS_NOWHERE},
    [2] = {.files = FS_REFER},
    [3] = {.files = FS_TRUNCATE},
    [4] = {.network = NET_BIND_AND_CONNECT_TCP},
    [6] = {.scopes = SCOPE_ABSTRACT_SOCKET_AND_SIGNAL},
};

static struct ruleset deniable_in(size_t version)
{
    struct ruleset denied = {0};
    for (size_t i = 0; i < COUNT_OF(added_in_version) && i <= version; i++) {
        denied.files |= added_in_version[i].files;
        denied.network |= added_in_version[i].network;
        denied.scopes |= added_in_version[i].scopes;
    }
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

static int apply_landlock(const char *folder)
{
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    if (version <= 0)
        return 0;
    struct ruleset denied = deniable_in((size_t)version);
    int fd = (int)syscall(SYS_landlock_create_ruleset, &denied, sizeof denied, 0);
    if (fd < 0)
        return 0;
    allow(fd, "/dev/null", LANDLOCK_ACCESS_FS_WRITE_FILE);
    bool applied = allow(fd, folder, denied.files & ~FS_NOWHERE) &&
                   syscall(SYS_landlock_restrict_self, fd, 0) == 0;
    close(fd);
    return applied ? (int)version : 0;
}

#if defined(__aarch64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#elif defined(__x86_64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#endif

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define REFUSE BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES)
#define REFUSE_IF(test, value) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, 1), REFUSE
#define REFUSE_UNLESS(test, value) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 1, 0), REFUSE

/* Most kernels' Landlock knows no UDP and no named socket, and some have no Landlock at all. */
static bool apply_seccomp(void)
{
    const uint32_t first_x32_call = 1U << 30;
    struct sock_filter steps[] = {
        LOAD(arch),
        REFUSE_UNLESS(BPF_JEQ, OWN_ARCHITECTURE),
        LOAD(nr),
        REFUSE_IF(BPF_JGE, first_x32_call),
        REFUSE_IF(BPF_JEQ, SYS_socket),
        REFUSE_IF(BPF_JEQ, SYS_socketpair),
        REFUSE_IF(BPF_JEQ, SYS_io_uring_setup), /* It opens sockets too. */
        REFUSE_IF(BPF_JEQ, SYS_execve),
        REFUSE_IF(BPF_JEQ, SYS_execveat),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {COUNT_OF(steps), steps};
    /* Without the flag, older kernels turn on a defence against speculation that slows compiles. */
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter) ==
           0;
}

json_t *confine_to_folder(const char *folder)
{
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    int landlock = apply_landlock(folder);
    return json_pack("{s:i, s:b}", "landlock", landlock, "seccomp", apply_seccomp());
}
