#include "client/hiprtc/blocking.h"

#include "client/base/paths.h"
#include "client/hiprtc/naming.h"
#include "client/hiprtc/sha256.h"
#include "client/protocol/block_files.h"
#include "client/protocol/neutral_name.h"

/* hipRTC has made newer objects than this since ROCm 6. */
enum { OLDEST_CODE_OBJECT_VERSION = 4 };

/* ---- The blocks ---- */

/* Returns the client's blocks, which the caller releases, or NULL. It reads only the settings that
 * it needs, so that a mistake in another does not lift them. */
static json_t *read_blocks(struct kiln_error *error)
{
    AUTO_FREE char *cache_folder = paths_cache_folder(variable_get("KILN_DIR"), NULL, NULL);
    __attribute__((cleanup(block_files_clear))) struct block_files files = {0};
    /* A cache folder that cannot be had holds no blocks, but the user's own file still may. */
    if (!block_files_find(&files, variable_get("KILN_BLOCKS"),
                          cache_folder ? cache_folder : "/dev/null", error))
        return NULL;
    return block_files_read(&files, error);
}

static bool refuse(const json_t *block, struct kiln_error *error)
{
    const char *message = json_get_string(block, "message");
    return error_set(error, KILN_BLOCKED,
                     "the kernel is blocked%s%.800s; 'kiln unblock %.12s' serves it again",
                     message ? ": " : "", message ? message : "", json_get_string(block, "key"));
}

/* ---- Comparing a program with the one that was blocked ---- */

/* A program with no target is compiled for one that is not known here. */
static bool may_be_same_processor(const json_t *block, const json_t *spec)
{
    const char *blocked = json_get_string(block, "arch");
    const char *target = json_get_string(spec, "arch");
    if (!blocked || !target)
        return true;
    struct short_text processor = short_text_format("%.*s", (int)strcspn(blocked, ":"), blocked);
    const json_t *options = json_object_get(spec, "options");
    for (size_t i = 0; i < json_array_size(options); i++) {
        if (strstr(json_string_value(json_array_get(options, i)), processor.text))
            return true;
    }
    return strncasecmp(target, processor.text, strlen(processor.text)) == 0;
}

/* Returns the options that choose among the kernels of one source: macros, and the level of
 * optimisation. Adding any other option must not be a way round a block. */
static json_t *list_choices(const json_t *options)
{
    json_t *choices = json_array();
    for (size_t i = 0; i < json_array_size(options); i++) {
        const char *option = json_string_value(json_array_get(options, i));
        if (!option || option[0] != '-' || !option[1] || !strchr("DUO", option[1]))
            continue;
        bool takes_next = option[1] != 'O' && !option[2];
        const char *value = takes_next ? json_string_value(json_array_get(options, ++i)) : NULL;
        AUTO_FREE char *choice = text_format("%s%s", option, value ? value : "");
        json_array_append_new(choices, text_to_json(choice));
    }
    return choices;
}

static bool has_same_choices(const json_t *inputs, const json_t *spec)
{
    json_auto_t *blocked = list_choices(json_object_get(inputs, "options"));
    json_auto_t *asked = list_choices(json_object_get(spec, "options"));
    return !blocked || !asked || json_equal(blocked, asked);
}

static bool has_all_expressions(const json_t *inputs, const json_t *spec)
{
    const json_t *blocked = json_object_get(inputs, "names");
    for (size_t i = 0; i < json_array_size(blocked); i++) {
        const char *expression = json_string_value(json_array_get(blocked, i));
        if (expression && !json_array_has_string(json_object_get(spec, "names"), expression))
            return false;
    }
    return true;
}

static bool add_digest(json_t *digests, const json_t *text, struct kiln_error *error)
{
    struct short_text hex;
    return sha256_of_bytes(json_string_value(text), json_string_length(text), &hex, error) &&
           (json_array_append_new(digests, json_string(hex.text)) == 0 || error_no_memory(error));
}

/* Returns the digests of the source and the headers, which the caller releases, or NULL. */
static json_t *digest_texts(const json_t *spec, struct kiln_error *error)
{
    json_auto_t *digests = json_array();
    const json_t *headers = json_object_get(spec, "headers");
    bool added = add_digest(digests, json_object_get(spec, "source"), error);
    for (size_t i = 0; added && i < json_array_size(headers); i++)
        added = add_digest(digests, json_array_get(json_array_get(headers, i), 1), error);
    return added ? json_incref(digests) : NULL;
}

/* The inputs of a key list the source among the headers. */
static bool has_all_texts(const json_t *inputs, const json_t *digests)
{
    const char *name = NULL;
    json_t *digest = NULL;
    json_object_foreach (json_object_get(inputs, "headers"), name, digest) {
        if (json_is_string(digest) && !json_array_has_string(digests, json_string_value(digest)))
            return false;
    }
    return true;
}

static bool is_of_drop_in(const json_t *inputs)
{
    const char *recipe = json_get_string(inputs, "recipe");
    return recipe && text_starts_with(recipe, "verbatim ");
}

/* A block that has no inputs is compared by its name alone. */
static bool has_same_name(const json_t *block, const json_t *spec)
{
    const char *name = json_get_string(spec, "name");
    return text_equals(json_get_string(block, "name"), name ? name : "CompileSource");
}

static bool check_list(const json_t *blocks, const json_t *spec, struct kiln_error *error)
{
    json_auto_t *digests = NULL;
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        const json_t *block = json_array_get(blocks, i);
        const json_t *inputs = json_object_get(block, "inputs");
        if (json_get_string(block, "template") || !may_be_same_processor(block, spec))
            continue;
        if (!json_is_object(inputs) && has_same_name(block, spec))
            return refuse(block, error);
        if (!is_of_drop_in(inputs) || !has_same_choices(inputs, spec) ||
            !has_all_expressions(inputs, spec))
            continue;
        digests = digests ? digests : digest_texts(spec, error);
        if (!digests)
            return false;
        if (has_all_texts(inputs, digests))
            return refuse(block, error);
    }
    return true;
}

/* ---- Asking the daemon ---- */

/* Frees the result, which may be NULL. */
static bool check_result(struct kiln_result *result, struct kiln_error *error)
{
    bool is_blocked = result && kiln_result_reason(result, error) &&
                      failure_class(error->kind)->remembered == REMEMBERED_UNTIL_LIFTED;
    kiln_result_free(result);
    return !is_blocked;
}

/* Returns a spec that finds a block and nothing else, so that `kiln stats` counts no hit. */
static json_t *make_question(const json_t *spec)
{
    json_t *question = json_copy((json_t *)spec);
    json_object_set_new(question, "cached_only", json_true());
    json_object_set_new(question, "code_object_version", json_integer(OLDEST_CODE_OBJECT_VERSION));
    return question;
}

static bool is_full_path(const char *name)
{
    return name && name[0] == '/';
}

/* Returns whether the block may be of this program, under a name or a target that the daemon will
 * not be asked about: another temporary path, or other features of the same processor. */
static bool may_be_respelt(const json_t *block, const json_t *spec)
{
    const char *name = json_get_string(block, "name");
    const char *target = json_get_string(block, "arch");
    bool both_are_paths = is_full_path(name) && is_full_path(json_get_string(spec, "name"));
    if (!target || !(both_are_paths || has_same_name(block, spec)) ||
        !may_be_same_processor(block, spec))
        return false;
    return (both_are_paths && !text_equals(name, NEUTRAL_NAME)) ||
           !text_equals(target, json_get_string(spec, "arch"));
}

/* If the list cannot be read, the request that follows finds that out. */
bool blocking_allows_request(const struct real *library, const json_t *spec,
                             struct kiln_error *error)
{
    json_auto_t *blocks = read_blocks(error);
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        const json_t *block = json_array_get(blocks, i);
        if (!may_be_respelt(block, spec))
            continue;
        json_auto_t *question = make_question(spec);
        json_object_set(question, "name", json_object_get(block, "name"));
        json_object_set(question, "arch", json_object_get(block, "arch"));
        if (!check_result(service_compile(library, question, &(struct pass){0}), error))
            return false;
    }
    return true;
}

/* Returns a block that was made for a key of which nothing else was known, or NULL. */
static const json_t *find_bare_key(const json_t *blocks)
{
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        if (!json_get_string(json_array_get(blocks, i), "name"))
            return json_array_get(blocks, i);
    }
    return NULL;
}

/* Only a compile by Kiln tells a program's key. One that Kiln would never compile has none. */
static bool check_key(const struct real *library, const json_t *spec, const json_t *block,
                      struct kiln_error *error)
{
    struct pass pass = {0};
    struct kiln_result *result = naming_compile(library, spec, &pass);
    if (result || text_matches(pass.reason, "@(forbidden|not_utf8|too_large|bad_spec|unknown_arch|"
                                            "missing_header)"))
        return check_result(result, error);
    return error_set(error, KILN_BLOCKED,
                     "the kernel may be the one that is blocked as %.12s, and Kiln cannot tell "
                     "(%.700s); mend that, or run 'kiln unblock'",
                     json_get_string(block, "key"), pass.detail);
}

/* A daemon in the foreground has a list of its own. Only the words tell that it cannot read it. */
static bool check_daemons_list(const struct pass *pass, struct kiln_error *error)
{
    return failure_class_find(pass->reason) != KILN_IO_ERROR ||
           !strstr(pass->detail, " blocked kernels") ||
           error_set(error, KILN_IO_ERROR, "%s", pass->detail);
}

bool blocking_allows_pass(const struct real *library, const json_t *spec, const struct pass *pass,
                          struct kiln_error *error)
{
    json_auto_t *blocks = read_blocks(error);
    if (!blocks || !check_list(blocks, spec, error) || !check_daemons_list(pass, error))
        return false;
    if (!json_object_get(spec, "arch"))
        return true;
    if (find_bare_key(blocks))
        return check_key(library, spec, find_bare_key(blocks), error);
    /* A daemon can have blocks of its own, and for these two reasons it has not been asked yet. */
    if (!text_matches(pass->reason, "@(environment|recompile)") || !service_is_running(library))
        return true;
    json_auto_t *question = make_question(spec);
    struct pass answer = {0};
    return check_result(naming_compile(library, question, &answer), error) &&
           check_daemons_list(&answer, error);
}

/* ---- The real library's object ---- */

bool blocking_allows_code(const struct real *library, struct program *real_program,
                          struct kiln_error *error)
{
    json_auto_t *blocks = read_blocks(error);
    size_t size = 0;
    library->hiprtcGetCodeSize(real_program, &size);
    if (json_array_size(blocks) == 0 || size == 0)
        return blocks != NULL;
    AUTO_FREE char *object = calloc(size, 1);
    if (!object)
        return error_no_memory(error);
    library->hiprtcGetCode(real_program, object);
    struct short_text code;
    if (!sha256_of_code(object, size, &code, error))
        return false;
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        if (text_equals(json_get_string(json_array_get(blocks, i), "code"), code.text))
            return refuse(json_array_get(blocks, i), error);
    }
    return true;
}
