/* Kiln reads control groups itself, because libuv reads their limits only from 1.49 on, and never
 * those of a parent group. */
#include "daemon/runtime/config.h"

#include <sched.h>
#include <uv.h>

enum { MAX_FILE_BYTES = 64 << 10 };

/* Returns the first or second number in a file. "max", -1 and a missing file, which all mean no
 * limit, give 0 or less. */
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

/* Applies one group's limits. The files of both versions of control groups are tried, and the
 * missing ones set no limit. */
static void apply_folder(struct machine *machine, const char *folder)
{
    limit_cores(machine, read_number(folder, "cpu.max", false),
                read_number(folder, "cpu.max", true));
    limit_cores(machine, read_number(folder, "cpu.cfs_quota_us", false),
                read_number(folder, "cpu.cfs_period_us", false));
    limit_memory(machine, read_number(folder, "memory.max", false));
    limit_memory(machine, read_number(folder, "memory.limit_in_bytes", false));
}

/* Applies the limits of a group and of all groups above it. `line` is "ID:CONTROLLERS:PATH". */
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

/* The call fails only if the machine has more processors than a cpu_set_t holds. */
static int allowed_cores(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
}

struct machine machine_measure(const char *root)
{
    struct machine machine = {allowed_cores(), (int64_t)uv_get_total_memory()};
    AUTO_FREE char *path = must_format("%s/proc/self/cgroup", root);
    AUTO_FREE char *groups = file_read(path, MAX_FILE_BYTES, NULL, NULL);
    for (char *rest = groups; rest && *rest;)
        apply_group(&machine, root, strsep(&rest, "\n"));
    return machine;
}
