#include "tools/kiln/cli/spec_arguments.h"

#include "client/kiln_launch.h"
#include "templates/options/option_words.h"
#include "tools/kiln/cli/command.h"

#include <math.h>

static const struct option options[] = {
    {"arch", required_argument, NULL, 'a'},     {"device", required_argument, NULL, 'd'},
    {"spec", required_argument, NULL, 's'},     {"output", required_argument, NULL, 'o'},
    {"name", required_argument, NULL, 'n'},     {"kernel", required_argument, NULL, 'k'},
    {"dialect", required_argument, NULL, 'l'},  {"cuda-arch", required_argument, NULL, 'c'},
    {"variant", required_argument, NULL, 'v'},  {"exact", no_argument, NULL, 'e'},
    {"fallback", required_argument, NULL, 'f'}, {"no-fallback", no_argument, NULL, 'F'},
    {"timeout", required_argument, NULL, 't'},  {"wait", required_argument, NULL, 'w'},
    {"json", no_argument, NULL, 'j'},           {0},
};

/* Returns a field that is a list or an object, and makes an empty one first if need be. */
static json_t *member(json_t *spec, const char *field, json_t *(*make)(void))
{
    if (!json_object_get(spec, field))
        json_object_set_new(spec, field, make());
    return json_object_get(spec, field);
}

/* These two do not check that the text is UTF-8. check_complete() does that for the whole spec. */
static bool set_text(json_t *spec, const char *field, const char *text)
{
    return json_object_set_new(spec, field, json_string_nocheck(text)) == 0;
}

static bool append_text(json_t *spec, const char *field, const char *text)
{
    return json_array_append_new(member(spec, field, json_array), json_string_nocheck(text)) == 0;
}

static json_t *full_path(const char *path)
{
    AUTO_FREE char *resolved = path_resolve(NULL, path);
    return json_string_nocheck(resolved ? resolved : path);
}

/* Adds NAME=VALUE to an object. A bare NAME gets `absent`, or is refused if that is NULL. */
static bool add_pair(json_t *pairs, const char *word, const char *absent, struct kiln_error *error)
{
    size_t length = strcspn(word, "=");
    if (length == 0 || (!word[length] && !absent))
        return error_set(error, KILN_BAD_SPEC, "expected name=value, not '%s'", word);
    if (!absent && json_object_getn(pairs, word, length))
        return error_set(error, KILN_BAD_SPEC, "'%.*s' is given twice", (int)length, word);
    json_object_setn_new_nocheck(pairs, word, length,
                                 json_string_nocheck(word[length] ? word + length + 1 : absent));
    return true;
}

/* The daemon reads a -D that may be one of nvcc's lists, since that depends on the dialect. Every
 * later -D goes the same way, so that the last definition of a macro still wins. */
static bool add_macros(json_t *spec, const char *word, struct kiln_error *error)
{
    if (!strpbrk(word, ",\\") && !json_object_get(spec, "options"))
        return add_pair(member(spec, "defines", json_object), word, "1", error);
    return append_text(spec, "options", "-D") && append_text(spec, "options", word);
}

static bool add_folders(json_t *spec, const char *word)
{
    AUTO_FREE char *folder = getcwd(NULL, 0);
    AUTO_STRINGS paths = option_split_paths(word, folder);
    STRINGS_FOR_EACH (path, &paths)
        json_array_append_new(member(spec, "include_dirs", json_array), full_path(path));
    return true;
}

static bool set_timeout(json_t *spec, const char *text, struct kiln_error *error)
{
    char *end = NULL;
    double seconds = strtod(text, &end);
    if (*end || !(seconds > 0 && seconds <= 86400))
        return error_set(error, KILN_BAD_SPEC, "--timeout is '%s'; expected seconds, up to a day",
                         text);
    json_object_set_new(spec, "timeout_ms", json_integer((json_int_t)ceil(seconds * 1000)));
    return true;
}

static bool set_device(json_t *spec, const char *device, struct kiln_error *error)
{
    char target[64];
    int version = 0;
    if (!kiln_device_target(device, target, sizeof target, error) ||
        !kiln_device_code_object_version(device, &version, error))
        return false;
    set_text(spec, "arch", target);
    if (version > 0)
        json_object_set_new(spec, "code_object_version", json_integer(version));
    return true;
}

static bool take_option(json_t *spec, int letter, struct kiln_error *error)
{
    if ((letter == 'a' || letter == 'd') && json_object_get(spec, "arch"))
        return error_set(error, KILN_BAD_SPEC,
                         "give one --arch or --device; 'kiln prebuild' takes several targets");
    if ((letter == 'f' || letter == 'F') && json_object_get(spec, "fallback"))
        return error_set(error, KILN_BAD_SPEC, "give one --fallback, or --no-fallback");
    switch (letter) {
    case 'a':
        return set_text(spec, "arch", optarg);
    case 'd':
        return set_device(spec, optarg, error);
    case 'l':
        return set_text(spec, "dialect", optarg);
    case 'v':
        return set_text(spec, "variant", optarg);
    case 'c':
        return set_text(spec, "cuda_arch", optarg);
    case 'w':
        return set_text(spec, "wait_ms", optarg);
    case 't':
        return set_timeout(spec, optarg, error);
    case 'n':
        return append_text(spec, "names", optarg);
    case 'k':
        return append_text(spec, "kernels", optarg);
    case 'D':
        return add_macros(spec, optarg, error);
    case 'I':
        return add_folders(spec, optarg);
    case 'e':
        return json_object_set_new(spec, "exact", json_true()) == 0;
    case 'f':
        return json_object_set_new(spec, "fallback",
                                   json_pack("{s:o}", "file", full_path(optarg))) == 0;
    case 'F':
        return json_object_set_new(spec, "fallback", json_false()) == 0;
    default:
        return true; /* command_run() has seen --json already. */
    }
}

static bool take_operands(json_t *spec, char **words, int count, bool has_spec_file,
                          struct kiln_error *error)
{
    if (!has_spec_file && count == 0)
        return error_set(error, KILN_BAD_SPEC,
                         "name a template (see 'kiln templates'), a source file, or --spec FILE");
    bool is_file = !has_spec_file && !text_is_identifier(words[0]);
    if (is_file && count > 1)
        return error_set(error, KILN_BAD_SPEC,
                         "unexpected '%s': give one file, and its macros as -D NAME=VALUE",
                         words[1]);
    if (!has_spec_file)
        set_text(spec, is_file ? "file" : "template", words[0]);
    for (int i = has_spec_file ? 0 : 1; i < count; i++) {
        if (!add_pair(member(spec, "params", json_object), words[i], NULL, error))
            return false;
    }
    return true;
}

/* Reads --spec's file. The command line adds to its lists and objects, and overrides the rest. */
static bool merge_with_file(struct spec_arguments *line, const char *path, struct kiln_error *error)
{
    bool is_stdin = text_equals(path, "-") || text_starts_with(path, "/dev/");
    json_auto_t *spec = fields_read(text_equals(path, "-") ? "/dev/stdin" : path, error);
    if (!spec)
        return false;
    if (!json_is_object(spec))
        return error_set(error, KILN_BAD_SPEC, "%s: expected an object: {...}", path);
    const char *field = NULL;
    json_t *value = NULL;
    json_object_foreach (line->spec, field, value) {
        json_t *own = json_object_get(spec, field);
        if (json_array_extend(own, value) != 0 &&
            (text_equals(field, "fallback") || json_object_update(own, value) != 0))
            json_object_set(spec, field, value);
    }
    json_decref(line->spec);
    line->spec = json_incref(spec);
    AUTO_FREE char *full = is_stdin ? NULL : path_resolve(NULL, path);
    if (full) {
        free(line->folder);
        line->folder = must(path_parent(full));
    }
    return true;
}

bool spec_names_source(const json_t *spec, const char *folder, const char *path)
{
    const char *file = json_get_string(spec, "file");
    AUTO_FREE char *source = file && path ? path_resolve(folder, file) : NULL;
    return (source && stamp_is_same_file(path, source)) ||
           (spec && spec_names_source(json_object_get(spec, "fallback"), folder, path));
}

static bool check_output(const struct spec_arguments *line, const char *spec_file,
                         struct kiln_error *error)
{
    bool is_input = (spec_file && stamp_is_same_file(spec_file, line->output)) ||
                    spec_names_source(line->spec, line->folder, line->output);
    return !is_input ||
           error_set(error, KILN_BAD_SPEC, "-o would write over the input %s", line->output);
}

static bool check_complete(const struct spec_arguments *line, struct kiln_error *error)
{
    AUTO_FREE char *text = json_dumps(line->spec, 0);
    if (!text)
        return error_set(error, KILN_BAD_SPEC, "an argument or a path is not UTF-8 text");
    return json_object_get(line->spec, "arch") ||
           error_set(error, KILN_BAD_SPEC,
                     "no target is given; pass --arch, such as gfx942 (see 'kiln arches'), or "
                     "--device hip:0");
}

bool spec_arguments_parse(struct spec_arguments *line, int argc, char **argv,
                          struct kiln_error *error)
{
    *line = (struct spec_arguments){.spec = json_object(), .folder = getcwd(NULL, 0)};
    int own = 1; /* The words after "--" are the compiler's options, and not the command's own. */
    while (own < argc && !text_equals(argv[own], "--"))
        own++;

    const char *spec_file = NULL;
    for (int letter; (letter = command_next_option(own, argv, "o:D:I:", options)) != -1;) {
        if (letter == 'o')
            line->output = optarg;
        else if (letter == 's')
            spec_file = optarg;
        else if (!take_option(line->spec, letter, error))
            return false;
    }
    for (int i = own + 1; i < argc; i++)
        append_text(line->spec, "options", argv[i]);
    return take_operands(line->spec, argv + optind, own - optind, spec_file, error) &&
           (!spec_file || merge_with_file(line, spec_file, error)) && check_complete(line, error) &&
           check_output(line, spec_file, error);
}

void spec_arguments_clear(struct spec_arguments *line)
{
    json_decref(line->spec);
    free(line->folder);
}
