#include "tools/kiln/cli/spec_arguments.h"

#include "client/kiln_launch.h"
#include "templates/options/option_words.h"
#include "tools/kiln/cli/command.h"

#include <math.h>

/* The options as the user wrote them. A process has only one command line. */
static struct {
    struct strings arches, devices, fallbacks, names, kernels, macros, folders;
    const char *spec_file, *output, *dialect, *ptx, *cuda_arch, *variant, *timeout, *wait_ms;
    bool exact, no_fallback;
} given;

static const struct flag flags[] = {
    {"arch", .values = &given.arches},
    {"device", .values = &given.devices},
    {"spec", .value = &given.spec_file},
    {"output", .value = &given.output, .letter = 'o'},
    {"name", .values = &given.names},
    {"kernel", .values = &given.kernels},
    {"dialect", .value = &given.dialect},
    {"ptx", .value = &given.ptx},
    {"cuda-arch", .value = &given.cuda_arch},
    {"variant", .value = &given.variant},
    {"exact", .is_given = &given.exact},
    {"fallback", .values = &given.fallbacks},
    {"no-fallback", .is_given = &given.no_fallback},
    {"timeout", .value = &given.timeout},
    {"wait", .value = &given.wait_ms},
    {.letter = 'D', .values = &given.macros},
    {.letter = 'I', .values = &given.folders},
    {0},
};

/* Returns a field that is a list or an object, and makes an empty one first if need be. */
static json_t *member(json_t *spec, const char *field, json_t *(*make)(void))
{
    if (!json_object_get(spec, field))
        json_object_set_new(spec, field, make());
    return json_object_get(spec, field);
}

/* A NULL text sets nothing. Whether texts are UTF-8 is checked later, for the whole spec. */
static void set_text(json_t *spec, const char *field, const char *text)
{
    json_object_set_new(spec, field, json_string_nocheck(text));
}

static void append_text(json_t *spec, const char *field, const char *text)
{
    json_array_append_new(member(spec, field, json_array), json_string_nocheck(text));
}

static json_t *full_path(const char *path)
{
    AUTO_FREE char *resolved = path_resolve(NULL, path);
    return json_string_nocheck(resolved ? resolved : path);
}

/* Adds NAME=VALUE to an object. A bare NAME gets `absent`, or is refused if that is NULL. */
static void add_pair(json_t *pairs, const char *word, const char *absent)
{
    size_t length = strcspn(word, "=");
    if (length == 0 || (!word[length] && !absent))
        command_refuse("expected name=value, not '%s'", word);
    AUTO_FREE char *name = must(strndup(word, length));
    if (!absent && json_object_get(pairs, name))
        command_refuse("'%s' is given twice", name);
    json_object_set_new_nocheck(pairs, name,
                                json_string_nocheck(word[length] ? word + length + 1 : absent));
}

/* A -D with a comma may be a list of macros, as for nvcc. That depends on the dialect, so the
 * daemon gets it as a compiler option. So does every later -D, so that the last still wins. */
static void add_macros(json_t *spec, const char *word)
{
    if (strpbrk(word, ",\\") || json_object_get(spec, "options")) {
        append_text(spec, "options", "-D");
        append_text(spec, "options", word);
    } else {
        add_pair(member(spec, "defines", json_object), word, "1");
    }
}

static void add_folders(json_t *spec)
{
    AUTO_FREE char *folder = getcwd(NULL, 0);
    STRINGS_FOR_EACH (list, &given.folders) {
        AUTO_STRINGS paths = option_split_paths(list, folder);
        STRINGS_FOR_EACH (path, &paths)
            json_array_append_new(member(spec, "include_dirs", json_array), full_path(path));
    }
}

static void set_timeout(json_t *spec, const char *text)
{
    char *end = NULL;
    double seconds = strtod(text, &end);
    if (*end || !(seconds > 0 && seconds <= 86400))
        command_refuse("--timeout is '%s'; expected seconds, up to a day", text);
    json_object_set_new(spec, "timeout_ms", json_integer((json_int_t)ceil(seconds * 1000)));
}

static void set_device(json_t *spec, const char *device)
{
    char target[64];
    int version = 0;
    struct kiln_error error;
    command_require(kiln_device_target(device, target, sizeof target, &error), &error);
    command_require(kiln_device_code_object_version(device, &version, &error), &error);
    set_text(spec, "arch", target);
    if (version > 0)
        json_object_set_new(spec, "code_object_version", json_integer(version));
}

static void take_options(json_t *spec)
{
    if (given.arches.count + given.devices.count > 1)
        command_refuse("give one --arch or --device; 'kiln prebuild' takes several targets");
    if (given.fallbacks.count + given.no_fallback > 1)
        command_refuse("give one --fallback, or --no-fallback");

    set_text(spec, "arch", strings_get(&given.arches, 0));
    set_text(spec, "dialect", given.dialect);
    set_text(spec, "ptx", given.ptx);
    set_text(spec, "variant", given.variant);
    set_text(spec, "cuda_arch", given.cuda_arch);
    set_text(spec, "wait_ms", given.wait_ms);
    STRINGS_FOR_EACH (name, &given.names)
        append_text(spec, "names", name);
    STRINGS_FOR_EACH (kernel, &given.kernels)
        append_text(spec, "kernels", kernel);
    if (given.exact)
        json_object_set_new(spec, "exact", json_true());
    if (given.no_fallback)
        json_object_set_new(spec, "fallback", json_false());
    STRINGS_FOR_EACH (path, &given.fallbacks)
        json_object_set_new(spec, "fallback", json_pack("{s:o}", "file", full_path(path)));
    add_folders(spec);
    STRINGS_FOR_EACH (word, &given.macros)
        add_macros(spec, word);
    if (given.timeout)
        set_timeout(spec, given.timeout);
    STRINGS_FOR_EACH (device, &given.devices)
        set_device(spec, device);
}

static void take_operands(json_t *spec, char **words)
{
    if (!given.spec_file && !*words)
        command_refuse("name a template (see 'kiln templates'), a source file, or --spec FILE");
    bool is_file = !given.spec_file && !text_is_identifier(words[0]);
    if (is_file && words[1])
        command_refuse("unexpected '%s': give one file, and its macros as -D NAME=VALUE", words[1]);
    if (!given.spec_file)
        set_text(spec, is_file ? "file" : "template", *words++);
    for (; *words; words++)
        add_pair(member(spec, "params", json_object), *words, NULL);
}

/* Reads --spec's file. The command line adds to its lists and objects, and overrides the rest. */
static void merge_with_file(struct spec_arguments *line, const char *path)
{
    bool is_stdin = text_equals(path, "-") || text_starts_with(path, "/dev/");
    struct kiln_error error;
    json_t *spec = fields_read(text_equals(path, "-") ? "/dev/stdin" : path, &error);
    command_require(spec, &error);
    if (!json_is_object(spec))
        command_refuse("%s: expected an object: {...}", path);
    const char *field = NULL;
    json_t *value = NULL;
    json_object_foreach (line->spec, field, value) {
        json_t *own = json_object_get(spec, field);
        if (json_array_extend(own, value) != 0 &&
            (text_equals(field, "fallback") || json_object_update(own, value) != 0))
            json_object_set(spec, field, value);
    }
    json_decref(line->spec);
    line->spec = spec;
    AUTO_FREE char *full = is_stdin ? NULL : path_resolve(NULL, path);
    if (full) {
        free(line->folder);
        line->folder = must(path_parent(full));
    }
}

bool spec_names_source(const json_t *spec, const char *folder, const char *path)
{
    const char *file = json_get_string(spec, "file");
    AUTO_FREE char *source = file && path ? path_resolve(folder, file) : NULL;
    return (source && stamp_is_same_file(path, source)) ||
           (spec && spec_names_source(json_object_get(spec, "fallback"), folder, path));
}

static void check(const struct spec_arguments *line)
{
    AUTO_FREE char *text = json_dumps(line->spec, 0);
    if (!text)
        command_refuse("an argument or a path is not UTF-8 text");
    if (!json_object_get(line->spec, "arch"))
        command_refuse("no target is given; pass --arch, such as gfx942 (see 'kiln arches'), or "
                       "--device hip:0");
    if ((given.spec_file && stamp_is_same_file(given.spec_file, line->output)) ||
        spec_names_source(line->spec, line->folder, line->output))
        command_refuse("-o would write over the input %s", line->output);
}

struct spec_arguments spec_arguments_parse(int argc, char **argv)
{
    int own = 1; /* The words after "--" are the compiler's options, and not the command's own. */
    while (own < argc && !text_equals(argv[own], "--"))
        own++;
    argv[own] = NULL;
    char **operands = command_parse(own, argv, flags);

    struct spec_arguments line = {json_object(), getcwd(NULL, 0), given.output};
    take_options(line.spec);
    for (int i = own + 1; i < argc; i++)
        append_text(line.spec, "options", argv[i]);
    take_operands(line.spec, operands);
    if (given.spec_file)
        merge_with_file(&line, given.spec_file);
    check(&line);
    return line;
}

void spec_arguments_clear(struct spec_arguments *line)
{
    json_decref(line->spec);
    free(line->folder);
}
