/* libkiln against the real daemon, in a cache of its own. */
#include "client/base/file.h"
#include "client/base/memory.h"
#include "client/connection/client.h"
#include "tests/unit.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define SPEC(name) \
    "{\"arch\": \"gfx942\", \"source\": \"__global__ void " name "(int *x) { *x = 1; }\"}"

enum {
    BATCH_SIZE = 5000, /* More than a socket holds, and than the daemon takes at once. */
    THREAD_COUNT = 4
};

static char folder[] = "/tmp/kiln-test-XXXXXX";
static struct kiln_client *client;

static json_int_t ask_pid(const char *name)
{
    json_auto_t *command = json_pack("{s:s}", "command", name);
    json_auto_t *answer = client_command(client, command, NULL);
    assert_non_null(answer);
    return json_integer_value(json_object_get(answer, "pid"));
}

/* The daemon is found on PATH, since this program is not where an installed one would be. */
static int open_client(void **state)
{
    (void)state;
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    AUTO_FREE char *tests = path_parent(self);
    AUTO_FREE char *path = must_format("%s/../../bin", tests);
    if (!mkdtemp(folder) || setenv("PATH", path, 1) != 0)
        return -1;
    AUTO_FREE char *settings =
        must_format("{\"KILN_DIR\": \"%s\", \"KILN_SOCKET\": \"%s/socket\", \"KILN_PCH\": \"0\"}",
                    folder, folder);
    client = kiln_client_open(settings, NULL);
    return client == NULL;
}

static int close_client(void **state)
{
    (void)state;
    ask_pid("stop");
    kiln_client_close(client);
    file_remove_tree(folder);
    return 0;
}

static bool serves(const char *spec, const char *name)
{
    struct kiln_result *result = kiln_compile(client, spec, NULL);
    bool found = result && kiln_result_symbol(result, name);
    kiln_result_free(result);
    return found;
}

static void test_a_result_has_code_and_symbols(void **state)
{
    (void)state;
    struct kiln_result *result = kiln_compile(client, SPEC("a"), NULL);
    size_t size = 0;
    assert_int_equal(kiln_result_status(result), KILN_OK);
    assert_memory_equal(kiln_result_code(result, &size), "\177ELF", 4);
    assert_true(size > 1000);
    assert_string_equal(kiln_result_symbol(result, "a"), "_Z1aPi");
    assert_null(kiln_result_symbol(result, "b"));
    assert_string_equal(kiln_result_field(result, "arch"), "gfx942");
    assert_false(kiln_result_reason(result, NULL));
    kiln_result_free(result);
}

static void test_a_failure_is_a_result(void **state)
{
    (void)state;
    struct kiln_result *result = kiln_compile(client, "{\"arch\": \"gfx1\"}", NULL);
    struct kiln_error reason;
    assert_int_equal(kiln_result_status(result), KILN_ERROR);
    assert_true(kiln_result_reason(result, &reason));
    assert_int_equal(reason.kind, KILN_UNKNOWN_ARCH);
    assert_null(kiln_result_code(result, NULL));
    kiln_result_free(result);
}

static void test_a_batch_keeps_its_order(void **state)
{
    (void)state;
    static const char *specs[BATCH_SIZE];
    static struct kiln_result *results[BATCH_SIZE];
    for (size_t i = 0; i < BATCH_SIZE; i++)
        specs[i] = i % 3 ? SPEC("a") : SPEC("b");
    assert_true(kiln_compile_batch(client, specs, BATCH_SIZE, results, NULL));
    for (size_t i = 0; i < BATCH_SIZE; i++) {
        assert_non_null(kiln_result_symbol(results[i], i % 3 ? "a" : "b"));
        kiln_result_free(results[i]);
    }
}

static void test_a_queue_is_driven_by_poll(void **state)
{
    (void)state;
    struct kiln_queue *queue = kiln_queue_open(client, NULL);
    char names[][2] = {"c", "a"};
    assert_true(kiln_queue_submit(queue, SPEC("c"), names[0], NULL));
    assert_true(kiln_queue_submit(queue, SPEC("a"), names[1], NULL));
    for (int taken = 0; taken < 2;) {
        struct pollfd ready = {.fd = kiln_queue_fd(queue), .events = POLLIN};
        assert_int_equal(poll(&ready, 1, 120000), 1);
        struct kiln_result *result = NULL;
        void *tag = NULL;
        for (; kiln_queue_take(queue, &result, &tag, NULL) && result; taken++) {
            assert_non_null(kiln_result_symbol(result, tag));
            kiln_result_free(result);
        }
    }
    kiln_queue_close(queue);
}

static bool serves_many(bool first)
{
    bool all = true;
    for (int i = 0; i < 200; i++)
        all = all && (first ? serves(SPEC("a"), "a") : serves(SPEC("b"), "b"));
    return all;
}

static void *ask_from_thread(void *first)
{
    return serves_many(first != NULL) ? client : NULL;
}

static void test_threads_share_a_client(void **state)
{
    (void)state;
    pthread_t threads[THREAD_COUNT];
    for (size_t i = 0; i < THREAD_COUNT; i++)
        pthread_create(&threads[i], NULL, ask_from_thread, i % 2 ? client : NULL);
    for (size_t i = 0; i < THREAD_COUNT; i++) {
        void *served = NULL;
        pthread_join(threads[i], &served);
        assert_non_null(served);
    }
}

static void test_both_sides_of_a_fork_get_their_own_replies(void **state)
{
    (void)state;
    assert_true(serves(SPEC("a"), "a"));
    pid_t child = fork();
    bool served = serves_many(child == 0);
    if (child == 0)
        _exit(!served);
    int status = -1;
    waitpid(child, &status, 0);
    assert_true(served);
    assert_int_equal(status, 0);
}

static void test_a_client_outlives_its_daemon(void **state)
{
    (void)state;
    json_int_t before = ask_pid("stats");
    assert_int_equal(kill((pid_t)before, SIGKILL), 0);
    assert_true(serves(SPEC("a"), "a"));
    assert_int_not_equal(ask_pid("stats"), before);
}

static void test_a_request_larger_than_a_socket_holds_arrives_whole(void **state)
{
    (void)state;
    AUTO_FREE char *padded = must_format("%*s", 3 << 20, SPEC("a"));
    const char *const specs[] = {padded, SPEC("b"), padded};
    struct kiln_result *results[COUNT_OF(specs)];
    assert_true(kiln_compile_batch(client, specs, COUNT_OF(specs), results, NULL));
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        assert_non_null(kiln_result_symbol(results[i], i == 1 ? "b" : "a"));
        kiln_result_free(results[i]);
    }
}

static void test_a_half_sent_request_goes_whole_to_the_next_daemon(void **state)
{
    (void)state;
    AUTO_FREE char *padded = must_format("%*s", 3 << 20, SPEC("a"));
    pid_t daemon = (pid_t)ask_pid("stats");
    struct kiln_queue *queue = kiln_queue_open(client, NULL);
    assert_int_equal(kill(daemon, SIGSTOP), 0);
    bool submitted = kiln_queue_submit(queue, padded, NULL, NULL);
    assert_int_equal(kill(daemon, SIGKILL), 0);
    assert_true(submitted);

    struct kiln_result *result = NULL;
    while (!result) {
        assert_int_equal(poll(&(struct pollfd){kiln_queue_fd(queue), .events = POLLIN}, 1, 120000),
                         1);
        assert_true(kiln_queue_take(queue, &result, NULL, NULL));
    }
    assert_non_null(kiln_result_symbol(result, "a"));
    kiln_result_free(result);
    kiln_queue_close(queue);
}

static void test_a_forked_child_may_not_use_a_queue(void **state)
{
    (void)state;
    struct kiln_queue *queue = kiln_queue_open(client, NULL);
    struct kiln_result *result = NULL;
    pid_t child = fork();
    if (child == 0)
        _exit(kiln_queue_submit(queue, SPEC("a"), NULL, NULL) ||
              kiln_queue_take(queue, &result, NULL, NULL));
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    kiln_queue_close(queue);
}

static void test_only_invalid_bytes_are_replaced_in_text(void **state)
{
    (void)state;
    json_auto_t *valid = text_to_json("\xc3\xa9 \xf4\x8f\xbf\xbd");
    json_auto_t *mended = text_to_json("\xc3\xa9\xe9 \xf4\x90\x80\x80!");
    assert_string_equal(json_string_value(valid), "\xc3\xa9 \xf4\x8f\xbf\xbd");
    assert_string_equal(json_string_value(mended), "é\uFFFD \uFFFD\uFFFD\uFFFD\uFFFD!");
}

static void test_bad_settings_are_named(void **state)
{
    (void)state;
    struct kiln_error error;
    assert_null(kiln_client_open("{\"KILN_FROZEN\": \"perhaps\"}", &error));
    assert_contains(error.message, "KILN_FROZEN is 'perhaps'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_result_has_code_and_symbols),
        cmocka_unit_test(test_a_failure_is_a_result),
        cmocka_unit_test(test_a_batch_keeps_its_order),
        cmocka_unit_test(test_a_queue_is_driven_by_poll),
        cmocka_unit_test(test_threads_share_a_client),
        cmocka_unit_test(test_both_sides_of_a_fork_get_their_own_replies),
        cmocka_unit_test(test_a_client_outlives_its_daemon),
        cmocka_unit_test(test_a_request_larger_than_a_socket_holds_arrives_whole),
        cmocka_unit_test(test_a_half_sent_request_goes_whole_to_the_next_daemon),
        cmocka_unit_test(test_a_forked_child_may_not_use_a_queue),
        cmocka_unit_test(test_only_invalid_bytes_are_replaced_in_text),
        cmocka_unit_test(test_bad_settings_are_named),
    };
    return cmocka_run_group_tests(tests, open_client, close_client);
}
