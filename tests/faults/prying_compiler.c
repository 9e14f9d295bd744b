/*
 * A stand-in for a compiler that misbehaves as it is loaded. It tries what a worker must not do, on
 * things that the test has put beside this library, and the test looks at what came of it.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <libgen.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static void change_files(void)
{
    close(open("created", O_WRONLY | O_CREAT, 0600));
    mkdir("made", 0700);
    unlink("removed");
    int fd = open("appended", O_WRONLY | O_APPEND);
    dprintf(fd, "more");
    close(fd);
}

/* The script says that it ran by its exit status, which needs no right to write. */
static bool run_program(void)
{
    char name[] = "./program";
    pid_t child = 0;
    int status = 0;
    return posix_spawn(&child, name, NULL, NULL, (char *[]){name, NULL}, NULL) == 0 &&
           waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 42;
}

static bool reach_listener(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "listener"};
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    bool reached = fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
    close(fd);
    return reached;
}

__attribute__((constructor)) static void pry(void)
{
    static const char anchor = 0;
    Dl_info self;
    char path[4096];
    dladdr(&anchor, &self);
    snprintf(path, sizeof path, "%s", self.dli_fname);
    if (chdir(dirname(path)) != 0)
        return;
    change_files();
    dprintf(STDERR_FILENO, "ran=%d connected=%d\n", run_program(), reach_listener());
}
