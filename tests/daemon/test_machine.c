#include "client/base/file.h"
#include "client/base/memory.h"
#include "daemon/runtime/config.h"
#include "tests/unit.h"

static void put(const char *root, const char *name, const char *text)
{
    AUTO_FREE char *path = must_format("%s/%s", root, name);
    AUTO_FREE char *folder = path_parent(path);
    assert_true(file_make_folder(folder, NULL) && file_write(path, text, strlen(text), NULL));
}

static int make_root(void **root)
{
    *root = must_copy("/tmp/kiln-test-XXXXXX");
    return mkdtemp(*root) == NULL;
}

static int remove_root(void **root)
{
    file_remove_tree(*root);
    free(*root);
    return 0;
}

static void test_the_tightest_limit_above_a_group_holds(void **root)
{
    put(*root, "proc/self/cgroup", "0::/pod/job\n");
    put(*root, "sys/fs/cgroup/pod/job/cpu.max", "50000 100000\n");
    put(*root, "sys/fs/cgroup/pod/job/memory.max", "max\n");
    put(*root, "sys/fs/cgroup/pod/memory.max", "3000000\n");
    put(*root, "sys/fs/cgroup/memory.max", "4000000\n");
    struct machine machine = machine_measure(*root);
    assert_int_equal(machine.cores, 1);
    assert_int_equal(machine.memory_bytes, 3000000);
}

static void test_a_container_of_version_1_sees_its_group_at_the_top(void **root)
{
    put(*root, "proc/self/cgroup", "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n");
    put(*root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "5000000\n");
    put(*root, "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n");
    put(*root, "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    struct machine machine = machine_measure(*root);
    assert_int_equal(machine.cores, 1);
    assert_int_equal(machine.memory_bytes, 5000000);
}

static void test_no_limit_leaves_the_whole_machine(void **root)
{
    struct machine whole = machine_measure(*root);
    put(*root, "proc/self/cgroup", "0::/\n");
    put(*root, "sys/fs/cgroup/cpu.max", "max 100000\n");
    put(*root, "sys/fs/cgroup/memory.max", "max\n");
    struct machine machine = machine_measure(*root);
    assert_true(whole.cores > 0 && whole.memory_bytes > 0);
    assert_memory_equal(&machine, &whole, sizeof whole);
}

#define WITH_ROOT(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_ROOT(test_the_tightest_limit_above_a_group_holds),
        WITH_ROOT(test_a_container_of_version_1_sees_its_group_at_the_top),
        WITH_ROOT(test_no_limit_leaves_the_whole_machine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
