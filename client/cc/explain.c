#include "client/cc/explain.h"

#include "client/connection/client.h"
#include "client/protocol/cc_spec.h"

/* The daemon's account of each pass so far, or NULL before the first. */
static json_t *passes;

bool explain_is_wanted(void)
{
    return variable_get(EXPLAIN_VARIABLE) != NULL;
}

/* Returns the fields of the result that a pass would get, as far as a dry run can know them. */
static json_t *ask_why(struct kiln_client *client, json_t *spec)
{
    AUTO_FREE char *folder = getcwd(NULL, 0);
    json_auto_t *command = json_pack("{s:s, s:O, s:o*}", "command", "why", "spec", spec, "folder",
                                     text_to_json(folder));
    struct kiln_error error = {KILN_IO_ERROR, .message = "the daemon has not looked the pass up"};
    json_auto_t *answer = client_command(client, command, &error);
    json_t *rung = json_array_get(json_object_get(answer, "rungs"), 0);
    if (!rung)
        return json_pack("{s:o}", "reason", error_to_json(&error));

    bool has_shims = json_get_boolean(json_object_get(spec, "cc"), "shims");
    json_object_set_new(rung, "shims", json_boolean(has_shims));
    json_object_set(rung, "arch", json_object_get(answer, "arch"));
    json_object_set(rung, "notice", json_object_get(answer, "notice"));
    json_object_del(rung, "template");
    json_object_del(rung, "variant");
    passes = passes ? passes : json_array();
    json_array_append(passes, rung);
    return json_incref(rung);
}

static struct kiln_result *make_result(const json_t *fields)
{
    AUTO_FREE char *text = must(json_dumps(fields, JSON_COMPACT));
    bool fails = json_is_object(json_object_get(fields, "reason"));
    struct wire_frame reply = {.status = fails ? KILN_ERROR : KILN_OK,
                               .json = text,
                               .json_size = strlen(text),
                               .data = ""};
    return must(result_new(&reply));
}

static bool is_probe(const char *text)
{
    json_auto_t *spec = json_loads(text, 0, NULL);
    const json_t *command = json_object_get(json_object_get(spec, "cc"), "command");
    return !cc_runs_frontend(json_string_value(json_array_get(command, 1)));
}

bool explain_batch(struct kiln_client *client, const char *const *specs, size_t count,
                   struct kiln_result **results, struct kiln_error *error)
{
    /* The probe that lists the driver's jobs needs a real answer. The daemon does not count it. */
    if (is_probe(specs[0]))
        return kiln_compile_batch(client, specs, count, results, error);
    for (size_t i = 0; i < count; i++) {
        json_auto_t *spec = json_loads(specs[i], 0, NULL);
        json_auto_t *fields = ask_why(client, spec);
        results[i] = make_result(fields);
    }
    return true;
}

void explain_finish(const struct pass *pass)
{
    bool misses = false;
    for (size_t i = 0; i < json_array_size(passes); i++)
        misses |= text_equals(json_get_string(json_array_get(passes, i), "cache"), "miss");
    json_t *passed =
        pass ? json_pack("{s:s, s:o}", "reason", pass->reason, "detail", text_to_json(pass->detail))
             : json_null();
    json_t *report = json_pack("{s:b, s:o, s:o}", "misses", misses, "passes",
                               passes ? passes : json_array(), "passed", passed);
    _exit(json_dumpfd(report, EXPLAIN_FD, JSON_COMPACT) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}
