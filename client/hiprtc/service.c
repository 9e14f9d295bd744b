#include "client/hiprtc/service.h"

#include "client/base/base.h"
#include "client/base/paths.h"
#include "client/connection/client.h"
#include "client/hiprtc/real.h"
#include "client/protocol/pass_counts.h"

#include "client/base/variable.h"
#include <pthread.h>
#include <stdatomic.h>

static struct kiln_client *client;
static struct kiln_error client_error; /* If there is no client. */
static char *cache_folder;

bool pass_set(struct pass *pass, const char *reason, const char *format, ...)
{
    pass->reason = reason;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(pass->detail, sizeof pass->detail, format, arguments);
    va_end(arguments);
    return false;
}

bool pass_out_of_memory(struct pass *pass)
{
    return pass_set(pass, kiln_class_name(KILN_OUT_OF_MEMORY), "memory ran out");
}

/* ROCm 6's runtime has hipRTC built in, and the same build stands beside it as a library. */
static json_t *toolchain_settings(const struct real *real)
{
    AUTO_FREE char *library = text_replace(real->path, "/libamdhip64.so", "/libhiprtc.so");
    return json_pack("{s:s}", "KILN_ROCM", library);
}

static void open_client(void)
{
    cache_folder = paths_cache_folder(variable_get("KILN_DIR"), NULL, NULL);
    json_auto_t *settings = real_library() ? toolchain_settings(real_library()) : json_object();
    AUTO_FREE char *text = json_dumps(settings, JSON_COMPACT);
    if (text)
        client = kiln_client_open(text, &client_error);
    else
        error_set(&client_error, KILN_NO_TOOLCHAIN, "the path of hipRTC is not UTF-8");
}

static void prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_client);
}

/* Only the result of a spec that was accepted has an "arch". */
static bool is_final(struct kiln_result *result, enum kiln_class failure)
{
    return kiln_result_field(result, "arch") && !pass_counts_includes(failure);
}

/* Not in the program's log, which is hipRTC's own and seldom read after a success. */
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

struct kiln_result *service_compile(const json_t *spec, struct pass *pass)
{
    prepare();
    AUTO_FREE char *text = json_dumps(spec, JSON_COMPACT);
    if (!text) {
        pass_set(pass, "not_utf8", "a source, header, name or option is not UTF-8");
        return NULL;
    }
    struct kiln_error error = client_error;
    struct kiln_result *result = client ? kiln_compile(client, text, &error) : NULL;
    show_first_notice(result);
    if (result && (!kiln_result_reason(result, &error) || is_final(result, error.kind)))
        return result;
    bool is_refused = result || error.kind == KILN_TOO_LARGE;
    pass_set(pass, is_refused ? kiln_class_name(error.kind) : "no_daemon", "%s", error.message);
    kiln_result_free(result);
    return NULL;
}

void service_count_pass(const struct pass *pass)
{
    prepare();
    if (cache_folder)
        pass_counts_add(cache_folder, pass->reason, pass->detail);
}
