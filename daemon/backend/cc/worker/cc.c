/* clang as a compiler that is a program. Each request is one command, which runs with the view
 * preloaded. The worker is given comgr or "", and then the programs that it may run. */
#include "daemon/backend/cc/preload/preload.h"
#include "daemon/backend/hiprtc/worker/checks.h"
#include "daemon/worker/trace.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum {
    STATUS_REJECTED = 1,
    STATUS_FATAL_ERROR = 70,
    STATUS_NOT_STARTED = 127,
    LOWEST_PRIORITY = 19
};

static const char *comgr_path;
static struct strings processors;

/* Loading comgr takes as long as a probe does, so that waits until a code object is to be read. */
static bool load(char *const *libraries, struct kiln_error *error)
{
    (void)error;
    comgr_path = libraries[0];
    return true;
}

static struct strings list_variables(const struct worker_request *request, const char *folder)
{
    struct strings variables = {0};
    strings_add_all(&variables, &request->environment);
    /* clang is a few percent faster if its heap grows in large steps, and reuses more blocks. */
    strings_add(&variables, "GLIBC_TUNABLES=glibc.malloc.top_pad=33554432:"
                            "glibc.malloc.mmap_threshold=33554432:glibc.malloc.tcache_count=1000");
    strings_addf(&variables, "TMPDIR=%s", folder);
    strings_addf(&variables, PRELOAD_FOLDER "=%s", folder);
    strings_addf(&variables, PRELOAD_CURRENT "=%s", map_get(&request->roots, TRACE_CURRENT_ROOT));
    MAP_FOR_EACH (root, &request->sealed)
        strings_addf(&variables, PRELOAD_SEALED "%s=%s", root->key, root->value);
    return variables;
}

static bool redirect(int fd, const char *path, int flags)
{
    int opened = openat(AT_FDCWD, path, flags | O_CLOEXEC, 0600);
    return opened >= 0 && dup2(opened, fd) == fd;
}

/* A folder that has been removed has no path. The view still finds relative paths. */
static bool enter_removed_folder(void)
{
    return mkdir("removed", 0700) == 0 && chdir("removed") == 0 && rmdir("../removed") == 0;
}

/* This runs in the child. The worker's own current folder is just below the one it was given. */
static void become_program(const struct worker_request *request, char **variables)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (request->is_background)
        setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY);
    if (redirect(STDIN_FILENO, "/dev/null", O_RDONLY) &&
        redirect(STDOUT_FILENO, "../" WORKER_STDOUT_FILE, O_WRONLY | O_CREAT | O_TRUNC) &&
        (request->hides_own_folder ? enter_removed_folder()
                                   : chdir(map_get(&request->roots, TRACE_CURRENT_ROOT)) == 0))
        execve(request->options.items[0], request->options.items, variables);
    _exit(STATUS_NOT_STARTED);
}

/* Any end but success or a reported error is left for the real compiler to repeat and report. */
static bool run(const struct worker_request *request, bool *has_succeeded, struct kiln_error *error)
{
    const char *program = request->options.items[0];
    AUTO_STRINGS variables = list_variables(request, getenv("TMPDIR"));
    pid_t pid = fork();
    if (pid == 0)
        become_program(request, variables.items);
    int status = 0;
    if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) != pid)
        return error_from_errno(error, "cannot run %s", program);
    if (WIFSIGNALED(status))
        return error_set(error, KILN_COMPILER_CRASH, "%s died of SIG%s", program,
                         sigabbrev_np(WTERMSIG(status)));
    if (WEXITSTATUS(status) == STATUS_NOT_STARTED || WEXITSTATUS(status) == VIEW_STATUS_NOT_TRACED)
        return error_set(error, KILN_IO_ERROR, "a worker cannot run and trace %s", program);
    *has_succeeded = WEXITSTATUS(status) == 0;
    return WEXITSTATUS(status) <= STATUS_REJECTED || WEXITSTATUS(status) == STATUS_FATAL_ERROR ||
           error_set(error, KILN_COMPILER_CRASH, "%s quit with status %d", program,
                     WEXITSTATUS(status));
}

static bool read_code_object(struct exchange *exchange, struct kiln_error *error)
{
    struct blob *code = &exchange->output;
    code->data = file_read(exchange->request.name, WORKER_MAX_OBJECT_BYTES, &code->size, error);
    if (!code->data)
        return false;
    if (!*comgr_path) /* The object then has no list of kernels, which only `kiln show` misses. */
        return !exchange->request.check ||
               error_set(error, KILN_NO_TOOLCHAIN, "no comgr is beside the compiler");
    return (processors.count > 0 || comgr_load(comgr_path, &processors, error)) &&
           checks_examine(exchange, error);
}

static bool compile(struct exchange *exchange, struct kiln_error *error)
{
    exchange->answer.report.log = must_copy("");
    return run(&exchange->request, &exchange->answer.compiled, error) &&
           (!exchange->answer.compiled || !exchange->request.name ||
            read_code_object(exchange, error));
}

const struct compiler compiler_cc = {
    .name = "cc",
    .processors = &processors,
    .runs_programs = true,
    .load = load,
    .compile = compile,
};
