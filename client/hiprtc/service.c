#include "client/hiprtc/service.h"

#include "client/connection/client.h"
#include "client/hiprtc/outage.h"
#include "client/protocol/pass_counts.h"

#include <stdatomic.h>

/* Each library has the client of its number. The last is for a program that has no library. */
static struct kiln_client *_Atomic clients[MAX_REAL_LIBRARIES + 1];

/* Names the real library as the toolchain. ROCm 6's runtime has hipRTC built in, and then the
 * libhiprtc.so beside it, which is the same build, is named instead. */
static json_t *toolchain_settings(const struct real *real)
{
    AUTO_FREE char *library = text_replace(real->path, "/libamdhip64.so", "/libhiprtc.so");
    return json_pack("{s:s}", "KILN_ROCM", library);
}

static struct kiln_client *open_client(const struct real *library, struct kiln_error *error)
{
    json_auto_t *settings = library ? toolchain_settings(library) : json_object();
    /* The real library can take over, so the drop-in waits for no more than three missed pulses. */
    if (library && !variable_get("KILN_STALL_SECONDS"))
        json_object_set_new(settings, "KILN_STALL_SECONDS", json_string("3"));
    AUTO_FREE char *text = json_dumps(settings, JSON_COMPACT);
    if (!text)
        error_set(error, KILN_NO_TOOLCHAIN, "the path of hipRTC is not UTF-8");
    return text ? kiln_client_open(text, error) : NULL;
}

static struct kiln_client *find_client(const struct real *library, struct kiln_error *error)
{
    size_t number = library ? library->number : MAX_REAL_LIBRARIES;
    if (!clients[number]) {
        struct kiln_client *opened = open_client(library, error);
        struct kiln_client *none = NULL;
        if (!atomic_compare_exchange_strong(&clients[number], &none, opened))
            kiln_client_close(opened);
    }
    return clients[number];
}

static struct kiln_result *ask(const struct real *library, const char *spec,
                               struct kiln_error *error)
{
    struct kiln_client *client = find_client(library, error);
    if (!client || !outage_check(client_settings(client)->socket, error))
        return NULL;
    int64_t began_ms = clock_monotonic_ms();
    struct kiln_result *result = kiln_compile(client, spec, error);
    if (!result)
        outage_note_failure(client_settings(client)->socket, clock_monotonic_ms() - began_ms);
    return result;
}

/* A result has an "arch" only if the daemon accepted the spec. Any other spec is passed on. */
static bool is_final(struct kiln_result *result, enum kiln_class failure)
{
    return kiln_result_field(result, "arch") && !pass_counts_includes(failure);
}

/* A notice goes to stderr, since the program's log is seldom read after a success. */
static void show_first_notice(struct kiln_result *result)
{
    static atomic_flag shown = ATOMIC_FLAG_INIT;
    const char *notice = result ? kiln_result_field(result, "notice") : NULL;
    if (!notice || atomic_flag_test_and_set(&shown))
        return;
    AUTO_FREE char *line = text_format("kiln: warning: %s\n", notice);
    if (line)
        text_print(stderr, line);
}

struct kiln_result *service_compile(const struct real *library, const json_t *spec,
                                    struct pass *pass)
{
    AUTO_FREE char *text = json_dumps(spec, JSON_COMPACT);
    if (!text) {
        pass_set(pass, "not_utf8", "a source, header, name or option is not UTF-8");
        return NULL;
    }
    struct kiln_error error = {0};
    struct kiln_result *result = ask(library, text, &error);
    show_first_notice(result);
    if (result && (!kiln_result_reason(result, &error) || is_final(result, error.kind)))
        return result;
    bool is_refused = result || error.kind == KILN_TOO_LARGE;
    pass_set(pass, is_refused ? kiln_class_name(error.kind) : "no_daemon", "%s", error.message);
    kiln_result_free(result);
    return NULL;
}

bool service_is_fatal(struct kiln_result *result)
{
    struct kiln_error reason;
    return kiln_result_reason(result, &reason) &&
           failure_class(reason.kind)->remembered != REMEMBERED_UNTIL_INPUTS_CHANGE;
}

bool service_is_running(const struct real *library)
{
    const struct kiln_client *client = find_client(library, NULL);
    return client && outage_finds_listener(client_settings(client)->socket);
}
