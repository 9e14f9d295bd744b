/* libuv reads a control group's limits only from 1.49 on, and never those of its parents. */
#include "daemon/runtime/machine.h"

#include "client/base/base.h"

#include <uv.h>

enum { MAX_FILE_BYTES = 64 << 10 };

/* A file's first or second number. It is 0 or less for "max", -1, or no such file. */
static int64_t read_number(const char *folder, const char *name, bool second)
{
    AUTO_FREE char *path = must_format("%s/%s", folder, name);
    AUTO_FREE char *text = file_read(path, MAX_FILE_BYTES, NULL, NULL);
    return text ? strtoll(text + (second ? strcspn(text, " ") : 0), NULL, 10) : 0;
}

static void limit_cores(struct machine *machine, int64_t quota, int64_t period)
{
    if (quota > 0 && period > 0)
        machine->cores = MIN(machine->cores, (quota + period - 1) / period);
}

static void limit_memory(struct machine *machine, int64_t bytes)
{
    if (bytes > 0)
        machine->memory_bytes = MIN(machine->memory_bytes, bytes);
}

/* A folder has the files of one version of control groups; those of the other read as no limit. */
static void apply_folder(struct machine *machine, const char *folder)
{
    limit_cores(machine, read_number(folder, "cpu.max", false),
                read_number(folder, "cpu.max", true));
    limit_cores(machine, read_number(folder, "cpu.cfs_quota_us", false),
                read_number(folder, "cpu.cfs_period_us", false));
    limit_memory(machine, read_number(folder, "memory.max", false));
    limit_memory(machine, read_number(folder, "memory.limit_in_bytes", false));
}

/* `line` is "ID:CONTROLLERS:PATH". The limits of every group above that one hold too. */
static void apply_group(struct machine *machine, const char *root, char *line)
{
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    for (char *end = line ? line + strlen(line) : NULL; end; end = strrchr(line, '/')) {
        *end = '\0';
        AUTO_FREE char *folder = must_format("%s/sys/fs/cgroup/%s%s", root, controllers, line);
        apply_folder(machine, folder);
    }
}

struct machine machine_measure(const char *root)
{
    struct machine machine = {uv_available_parallelism(), (int64_t)uv_get_total_memory()};
    AUTO_FREE char *path = must_format("%s/proc/self/cgroup", root);
    AUTO_FREE char *groups = file_read(path, MAX_FILE_BYTES, NULL, NULL);
    for (char *rest = groups; rest && *rest;)
        apply_group(&machine, root, strsep(&rest, "\n"));
    return machine;
}
