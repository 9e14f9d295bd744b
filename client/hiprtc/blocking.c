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

#define REFUSAL "the kernel is blocked"

static bool refuse(const json_t *block, struct kiln_error *error)
{
    const char *message = json_get_string(block, "message");
    return error_set(error, KILN_BLOCKED, REFUSAL "%s%.800s; 'kiln unblock %.12s' serves it again",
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

/* Returns the options that start with one of the flags, each joined to its value. `flags` is a
 * pattern for text_matches(). */
static json_t *list_options(const json_t *spec_or_inputs, const char *flags)
{
    const json_t *options = json_object_get(spec_or_inputs, "options");
    struct short_text with_value = short_text_format("%s*", flags);
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(options); i++) {
        const char *option = json_string_value(json_array_get(options, i));
        if (!option || !text_matches(option, with_value.text))
            continue;
        bool takes_next = text_matches(option, flags) && !text_equals(option, "-O");
        const char *value = takes_next ? json_string_value(json_array_get(options, ++i)) : NULL;
        AUTO_FREE char *joined = text_format("%s%s", option, value ? value : "");
        json_array_append_new(list, text_to_json(joined));
    }
    return list;
}

/* Macros and the level of optimisation choose among the kernels of one source. Adding any other
 * option must not be a way round a block. */
static bool has_same_choices(const json_t *inputs, const json_t *spec)
{
    json_auto_t *blocked = list_options(inputs, "-[DUO]");
    json_auto_t *asked = list_options(spec, "-[DUO]");
    return !blocked || !asked || json_equal(blocked, asked);
}

static bool has_all(const json_t *list, const json_t *wanted)
{
    for (size_t i = 0; i < json_array_size(wanted); i++) {
        const char *text = json_string_value(json_array_get(wanted, i));
        if (text && !json_array_has_string(list, text))
            return false;
    }
    return true;
}

/* A program that includes headers may be another kernel if it lacks a place where the blocked one
 * sought them. Only its code can then tell, as for a program that Kiln serves. */
static bool may_read_same_headers(const json_t *inputs, const json_t *spec)
{
    static const char flags[] = "-@(I|isystem|cxx-isystem|idirafter|iquote|include)";
    json_auto_t *blocked = list_options(inputs, flags);
    json_auto_t *asked = list_options(spec, flags);
    bool includes = strstr(json_get_string(spec, "source"), "include") ||
                    json_array_has_string(json_object_get(inputs, "options"), "-include");
    return !includes || !asked || has_all(asked, blocked);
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
            !may_read_same_headers(inputs, spec) ||
            !has_all(json_object_get(spec, "names"), json_object_get(inputs, "names")))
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

bool blocking_explain(struct kiln_result *result, struct kiln_error *error)
{
    bool is_blocked = kiln_result_reason(result, error) &&
                      failure_class(error->kind)->remembered == REMEMBERED_UNTIL_LIFTED;
    if (is_blocked)
        error_prefix(error, REFUSAL);
    return is_blocked;
}

/* Frees the result, which may be NULL. */
static bool check_result(struct kiln_result *result, struct kiln_error *error)
{
    bool is_blocked = result && blocking_explain(result, error);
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

/* Returns whether the block may be of this program, under another temporary path that the daemon
 * will not be asked about. */
static bool may_be_renamed(const json_t *block, const json_t *spec)
{
    const char *name = json_get_string(block, "name");
    return is_full_path(name) && is_full_path(json_get_string(spec, "name")) &&
           !text_equals(name, NEUTRAL_NAME) && may_be_same_processor(block, spec);
}

/* If the list cannot be read, the request that follows finds that out. */
bool blocking_allows_request(const struct real *library, const json_t *spec,
                             struct kiln_error *error)
{
    json_auto_t *blocks = read_blocks(error);
    /* Bitcode has another key and no code, so the daemon would match it with no block. */
    if (json_array_has_string(json_object_get(spec, "options"), "-fgpu-rdc") &&
        !check_list(blocks, spec, error))
        return false;
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        const json_t *block = json_array_get(blocks, i);
        if (!may_be_renamed(block, spec))
            continue;
        json_auto_t *question = make_question(spec);
        json_object_set(question, "name", json_object_get(block, "name"));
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

/* A daemon in the foreground has a list of its own, which it may be unable to read. */
static bool check_daemons_list(const struct pass *pass, struct kiln_error *error)
{
    return failure_class_find(pass->reason) != KILN_IO_ERROR ||
           !text_starts_with(pass->detail, BLOCKS_UNREADABLE_PREFIX) ||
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

static bool check_code(const json_t *blocks, const char *object, size_t size,
                       struct kiln_error *error)
{
    struct short_text code;
    if (!sha256_of_code(object, size, &code, error))
        return false;
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        if (text_equals(json_get_string(json_array_get(blocks, i), "code"), code.text))
            return refuse(json_array_get(blocks, i), error);
    }
    return true;
}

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
    return check_code(blocks, object, size, error);
}

bool blocking_allows_linked(const char *object, size_t size, struct kiln_error *error)
{
    json_auto_t *blocks = read_blocks(error);
    return blocks && (json_array_size(blocks) == 0 || check_code(blocks, object, size, error));
}
