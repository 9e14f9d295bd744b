/* The command line of kilnd, and its start as a daemon. server/server.c does the rest. */
#include "daemon/runtime/priority.h"
#include "daemon/server/server.h"

#include <fcntl.h>
#include <getopt.h>
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>

static const char help[] =
    "Usage: kilnd [--dir FOLDER] [--socket PATH] [--background]\n"
    "\n"
    "Serves kernels from a cache. The first client starts it, so there is seldom a need to.\n"
    "\n"
    "  --dir FOLDER    The cache, in place of KILN_DIR\n"
    "  --socket PATH   Where to listen, in place of KILN_SOCKET\n"
    "  --background    Detach, log to kilnd.log in the cache, and leave when idle\n"
    "  --version       Print the version\n"
    "\n"
    "Example:\n"
    "  KILN_WORKERS=4 KILN_MAX_SIZE=2G kilnd --dir /var/cache/kiln\n";

/* The thread pool has this many more threads than there are workers, so that a lookup never waits
 * behind compiles. */
enum { SPARE_THREADS = 5 };

/* Loads the config from the command line and the environment. A wrong argument ends the process. */
static bool configure(int argc, char **argv, struct config *config, struct kiln_error *error)
{
    static const struct option options[] = {
        {"dir", required_argument, NULL, 'd'},  {"socket", required_argument, NULL, 's'},
        {"background", no_argument, NULL, 'b'}, {"version", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},       {0},
    };
    const char *folder = NULL;
    const char *socket = NULL;
    bool background = false;
    for (int letter; (letter = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (letter == 'd')
            folder = optarg;
        else if (letter == 's')
            socket = optarg;
        else if (letter == 'b')
            background = true;
        else if (letter == 'h' || letter == 'v')
            exit(fputs(letter == 'h' ? help : "kilnd " KILN_VERSION "\n", stdout) < 0);
        else
            exit(2);
    }
    if (optind < argc) {
        fprintf(stderr, "kilnd: unexpected '%s'; try 'kilnd --help'\n", argv[optind]);
        exit(2);
    }
    if (background)
        priority_reset();
    return config_load(config, folder, socket, background, error);
}

/* Goes into the background. The client's descriptors are closed first, or a program that waits for
 * one of the client's pipes to close would wait for the daemon too. */
static bool detach(struct kiln_error *error)
{
    closefrom(STDERR_FILENO + 1);
    int null_fd = open("/dev/null", O_RDWR);
    pid_t child = null_fd >= 0 ? fork() : -1;
    if (child < 0)
        return error_from_errno(error, "cannot go into the background");
    if (child > 0)
        _exit(0);
    setsid();
    dup2(null_fd, STDIN_FILENO);
    dup2(null_fd, STDOUT_FILENO);
    close(null_fd);
    return true;
}

static bool prepare_process(const struct config *config, struct kiln_error *error)
{
    umask(0077);
    /* With a malloc arena of its own, every thread would keep the most memory it ever needed. */
    mallopt(M_ARENA_MAX, 1);
    /* Unless these thresholds are fixed, malloc() raises them after one large request, and from
     * then on keeps 64 MB that it does not need. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 2 << 20);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    AUTO_FREE char *threads = must_format("%d", (int)config->workers + SPARE_THREADS);
    setenv("UV_THREADPOOL_SIZE", threads, 1);
    return chdir("/") == 0 || error_from_errno(error, "cannot enter /");
}

/* Opens /dev/null for any standard stream that is closed. Otherwise the next file to be opened
 * would get its descriptor, and the log would be written into that file. */
static void open_missing_streams(void)
{
    int fd = 0;
    while (fd >= 0 && fd <= STDERR_FILENO)
        fd = open("/dev/null", O_RDWR);
    close(fd);
}

int main(int argc, char **argv)
{
    open_missing_streams();
    must_allocate_json();
    struct config config;
    struct kiln_error error;
    bool served = configure(argc, argv, &config, &error) &&
                  (!config.background || detach(&error)) && prepare_process(&config, &error) &&
                  server_run(&config, &error);
    config_clear(&config);
    if (served)
        return 0;
    fprintf(stderr, "kilnd: %s\n", error.message);
    return failure_class(error.kind)->exit_code;
}
