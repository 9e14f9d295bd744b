/* Uses precompiled headers. precompiled_build.c makes them. */
#include "daemon/backend/cc/precompiled.h"

#include "cache/keys/facts.h"
#include "daemon/backend/cc/device_calls.h"
#include "daemon/worker/trace.h"

void precompiled_clear(struct precompiled *precompiled)
{
    heads_clear(&precompiled->heads);
    json_decref(precompiled->inputs);
    free(precompiled->log);
    entry_unref(precompiled->entry);
    *precompiled = (struct precompiled){0};
}

/* ---- Choosing a header ---- */

/* These options have their value in the next word, and count only through a head's digest. */
static bool only_steers_preprocessor(const char *option)
{
    return text_matches(option, "-@(D|U|I|include|iquote|idirafter|*isystem|main-file-name)");
}

static json_t *list_inputs(const struct compilation *compilation, const struct frontend *frontend)
{
    json_t *options = json_array();
    for (size_t i = 0; i < frontend->arguments.count; i++) {
        const char *option = frontend->arguments.items[i];
        if (only_steers_preprocessor(option))
            i++;
        else if (!text_equals(option, "-sys-header-deps"))
            json_array_append_new(options, json_string(option));
    }
    json_t *inputs = backend_key_fields(compilation->backend, compilation->unit);
    json_object_set_new(inputs, "options", options);
    return inputs;
}

bool precompiled_find_heads(struct precompiled *precompiled, struct compilation *compilation,
                            const struct frontend *frontend)
{
    struct blob text = command_read_output(compilation);
    precompiled_clear(precompiled);
    if (text.data)
        *precompiled = (struct precompiled){heads_find(text), list_inputs(compilation, frontend),
                                            .log = must_copy(compilation->report.log)};
    return text.data != NULL;
}

json_t *precompiled_inputs(const struct precompiled *precompiled, const struct head *head)
{
    json_t *inputs = json_copy(precompiled->inputs);
    json_object_set_new(inputs, "head", digest_to_json(&head->digest));
    return inputs;
}

struct entry *precompiled_find(const struct compilation *compilation, const json_t *inputs)
{
    struct lookup lookup = {.request = digest_of_json(inputs),
                            .target = &compilation->unit->target,
                            .user_roots = compilation->dependencies.user_roots,
                            .toolchain = &compilation->toolchain->identity,
                            .may_compile = true};
    return tiers_search(compilation->tiers, &lookup, REACH_CACHE).entry;
}

bool precompiled_skip_head(struct compilation *compilation, const struct head *head,
                           struct string_map *texts)
{
    for (size_t i = 0; i < head->open_count; i++) {
        const struct open_file *file = &head->open_files[i];
        AUTO_FREE char *text = dependencies_read_file(&compilation->dependencies, file->path);
        AUTO_FREE char *rest = text ? head_skip_lines(text, file->next_line, i > 0) : NULL;
        if (!rest)
            return false;
        map_set(texts, file->path, rest);
    }
    return true;
}

/* A header holds the macros of the command that it was built for. Returns the directives that turn
 * those into this command's, or NULL if the head rests on one that differs. */
static char *restore_macros(const struct heads *heads, const struct head *head,
                            const struct entry *pch)
{
    AUTO_MAP all = {0};
    map_set_all(&all, &pch->report.names);
    map_set_all(&all, &heads->macros);
    map_remove(&all, PRECOMPILED_COUNTING);
    struct buffer directives = {0};
    buffer_printf(&directives, "%s", map_get(&pch->report.names, PRECOMPILED_COUNTING));
    MAP_FOR_EACH (macro, &all) {
        const char *own = map_get(&heads->macros, macro->key);
        if (text_equals(own, map_get(&pch->report.names, macro->key)))
            continue;
        if (head_rests_on_macro(heads, head, macro->key)) {
            free(directives.text);
            return NULL;
        }
        buffer_printf(&directives, "#undef %s\n#line 1 \"<command line>\"\n%s\n", macro->key,
                      own ? own : "");
    }
    return buffer_finish(&directives);
}

bool precompiled_choose(struct precompiled *precompiled, struct compilation *compilation)
{
    const struct heads *heads = &precompiled->heads;
    for (size_t i = heads->count; i-- > 0;) {
        const struct head *head = &heads->items[i];
        json_auto_t *inputs = precompiled_inputs(precompiled, head);
        AUTO_ENTRY *pch = precompiled_find(compilation, inputs);
        AUTO_FREE char *macros =
            pch && !entry_failure(pch) ? restore_macros(heads, head, pch) : NULL;
        AUTO_MAP texts = {0};
        if (macros && precompiled_skip_head(compilation, head, &texts)) {
            precompiled->entry = entry_ref(pch);
            precompiled->head = head;
            return true;
        }
    }
    return false;
}

/* ---- Compiling with it ---- */

bool precompiled_request(struct compilation *compilation, const struct frontend *frontend,
                         const char *path, const char *source, const struct string_map *texts,
                         struct worker_request *request)
{
    /* The header holds the command's macros and the files that its options include. */
    struct frontend rest = {.prelude = frontend->prelude};
    for (size_t i = 0; i < frontend->arguments.count; i++) {
        const char *option = frontend->arguments.items[i];
        if (text_matches(option, "-@([DU]|include)"))
            i++;
        else
            strings_add(&rest.arguments, option);
    }
    bool is_ready = command_run_frontend(compilation, &rest, ACTION_COMPILE, source, request);
    strings_clear(&rest.arguments);
    STRINGS_ADD(&request->options, "-include-pch", path, "-fno-validate-pch");
    MAP_FOR_EACH (text, texts)
        is_ready = is_ready && command_replace_file(compilation, text->key, text->value, request);
    return is_ready;
}

bool precompiled_compile(const struct precompiled *precompiled, struct compilation *compilation,
                         const struct frontend *frontend, struct worker_request *request)
{
    const struct entry *pch = precompiled->entry;
    AUTO_MAP texts = {0};
    if (!precompiled_skip_head(compilation, precompiled->head, &texts))
        return error_set(&compilation->fault, KILN_IO_ERROR, "the source is being changed");
    AUTO_FREE char *path = pch_show(pch, compilation->tiers->cache, request);
    AUTO_FREE char *macros = restore_macros(&precompiled->heads, precompiled->head, pch);
    return precompiled_request(compilation, frontend, path, command_source(compilation->unit),
                               &texts, request) &&
           command_include_text(compilation, macros, request);
}

/* ---- Its outcome ---- */

/* A precompiled header stores the path "./a.h" as "a.h", and an assert() would show that. */
static bool holds_shortened_path(const struct entry *pch, struct blob object)
{
    MAP_FOR_EACH (fact, &pch->files) {
        const char *relative = text_after(fact->key, TRACE_CURRENT_ROOT "/");
        AUTO_FREE char *framed = must_format("/%s", relative ? relative : fact->key + 1);
        if (!fact_is_file(fact->value) || (!strstr(framed, "/./") && !strstr(framed, "//")))
            continue;
        AUTO_FREE char *single = must(text_replace(framed, "//", "/"));
        AUTO_FREE char *shortened = must(text_replace(single, "/./", "/"));
        const char *path = shortened + (relative != NULL);
        if (memmem(object.data, object.size, path, strlen(path) + 1))
            return true;
    }
    return false;
}

/* Adds a line of a log, with the user's own place for one in the head's file. */
static void add_line(struct buffer *log, const char *line, const struct head *head)
{
    static const char included[] = "In file included from ";
    const char *place = *line == ' ' ? NULL : strstr(line, PRECOMPILED_HEAD_FILE ":");
    char *rest = NULL;
    size_t index = place ? strtoul(strchr(place, ':') + 1, &rest, 10) - 1 : SIZE_MAX;
    if (index >= head->places.count) {
        buffer_printf(log, "%s\n", line);
        return;
    }
    buffer_printf(log, "%s%s%s%s\n", head->include_stacks.items[index],
                  text_starts_with(line, included) ? included : "", head->places.items[index],
                  rest);
}

/* Joins the header's log and the compile's, which each end with a count of their warnings. */
static char *join_logs(const char *first, const char *second, const struct head *head)
{
    AUTO_FREE char *both = must_format("%s%s", first, second);
    struct buffer log = {0};
    long warnings = 0;
    const char *ending = NULL;
    for (char *rest = both; rest && *rest;) {
        const char *line = strsep(&rest, "\n");
        if (text_matches(line, "+([0-9]) warning?(s) generated*")) {
            warnings += strtol(line, NULL, 10);
            ending = strstr(line, " generated");
        } else {
            add_line(&log, line, head);
        }
    }
    if (ending)
        buffer_printf(&log, "%ld warning%s%s\n", warnings, warnings == 1 ? "" : "s", ending);
    return buffer_finish(&log);
}

/* Returns whether each warning of the log `source` that fits the pattern is in `holder` too. */
static bool has_warnings_of(const char *holder, const char *source, const char *pattern)
{
    AUTO_FREE char *lines = must_copy(source);
    for (char *rest = lines; rest;) {
        const char *line = strsep(&rest, "\n");
        const char *warning = *line == ' ' ? NULL : strstr(line, ": warning: ");
        if (warning && text_matches(warning, pattern) && !strstr(holder, warning))
            return false;
    }
    return true;
}

bool precompiled_keeps_warnings(const char *plain_log, const char *header_log, const char *log)
{
    AUTO_FREE char *both = must_format("%s%s", header_log, log);
    return has_warnings_of(both, plain_log, "*") && has_warnings_of(plain_log, both, "*");
}

bool precompiled_finish(const struct precompiled *precompiled, struct compilation *compilation,
                        struct blob object)
{
    const struct entry *pch = precompiled->entry;
    bool is_for_host = compilation->unit->target.arch->vendor == VENDOR_CPU;
    AUTO_FREE char *own_log = compilation->report.log;
    compilation->report.log = join_logs(pch->report.log, own_log, precompiled->head);
    /* A #warning leaves nothing in a head's digest, so other macros may have led to other ones. */
    return has_warnings_of(compilation->report.log, precompiled->log, "*") &&
           has_warnings_of(precompiled->log, pch->report.log, "*-W@(#*|macro-redefined)]") &&
           !holds_shortened_path(pch, object) &&
           !(is_for_host && device_calls_may_be_in(object, precompiled->heads.text.data));
}
