#include "client/base/base.h"
#include "tools/bench/bench.h"
#include "tools/bench/report.h"
#include "tools/bench/rig.h"

#include <getopt.h>

static const struct suite {
    const char *name;
    const char *summary;
    void (*run)(void);
} suites[] = {
    {"cold", "new kernels, beside a warm process that calls hipRTC", bench_cold},
    {"first", "the very first request, beside a new process that calls hipRTC", bench_first},
    {"hits", "hits, beside a socket echo and comgr's own cache", bench_hits},
    {"busy", "hits while every worker compiles", bench_busy},
    {"disk", "hits from a large store, beside hits from a small one", bench_disk},
    {"prebuild", "a manifest on all cores, beside a loop that calls hipRTC", bench_prebuild},
    {"drop-in", "a caller of hipRTC on the drop-in, beside the real library", bench_drop_in},
    {"inspect", "ls and stats on a large store, beside a bare start of kiln", bench_inspect},
};

static bool is_quick;

void bench_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("kiln-bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(1);
}

int bench_size(int full, int quick)
{
    return is_quick ? quick : full;
}

static int usage(FILE *stream, int exit_code)
{
    fputs("Usage: kiln-bench [--json] [--quick] [SUITE...]\n\n"
          "Run it from the top of the source tree. --quick times one round of each row.\n\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(suites); i++)
        fprintf(stream, "  %-9s %s\n", suites[i].name, suites[i].summary);
    fputs("\nExample:\n  make bench BENCH_ARGS='hits busy'\n", stream);
    return exit_code;
}

/* Marks the suites that are named, or all if none is. False for an unknown name. */
static bool choose_suites(char **names, bool chosen[COUNT_OF(suites)])
{
    for (size_t i = 0; i < COUNT_OF(suites); i++)
        chosen[i] = !*names;
    for (; *names; names++) {
        size_t i = 0;
        while (i < COUNT_OF(suites) && !text_equals(suites[i].name, *names))
            i++;
        if (i == COUNT_OF(suites))
            return false;
        chosen[i] = true;
    }
    return true;
}

static void run_suites(const bool chosen[COUNT_OF(suites)])
{
    for (size_t i = 0; i < COUNT_OF(suites); i++) {
        if (!chosen[i])
            continue;
        if (isatty(STDERR_FILENO))
            fprintf(stderr, "Timing %s\n", suites[i].summary);
        rig_reset();
        suites[i].run();
    }
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"help", no_argument, NULL, 'h'},
        {"json", no_argument, NULL, 'j'},
        {"quick", no_argument, NULL, 'q'},
        {0},
    };
    must_allocate_json();
    bool as_json = false;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'h' || option == '?')
            return option == 'h' ? usage(stdout, 0) : usage(stderr, 2);
        as_json = as_json || option == 'j';
        is_quick = is_quick || option == 'q';
    }
    bool chosen[COUNT_OF(suites)];
    if (!choose_suites(argv + optind, chosen))
        return usage(stderr, 2);

    rig_open();
    run_suites(chosen);
    report_finish(as_json);
    return 0;
}
