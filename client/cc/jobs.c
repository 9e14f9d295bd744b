#include "client/cc/jobs.h"

#define IS_BANNER                                                                           \
    "@(*clang version |Target: |Thread model: |InstalledDir: |*onfiguration file*: |Build " \
    "config: )*"

struct commands {
    struct strings *items;
    size_t count;
};

/* Reads a line of words in double quotes, and moves past it. */
static struct strings take_command(const char **listing)
{
    struct strings command = {0};
    const char *at = *listing;
    while (text_starts_with(at, " \"")) {
        struct buffer word = {0};
        for (at += 2; *at && *at != '"';) {
            at += at[0] == '\\' && at[1];
            size_t length = 1 + strcspn(at + 1, "\"\\");
            buffer_add(&word, at, length);
            at += length;
        }
        at += *at == '"';
        AUTO_FREE char *text = buffer_finish(&word);
        strings_add(&command, text);
    }
    *listing = at + (*at == '\n');
    return command;
}

static struct commands split_listing(const char *listing, struct buffer *warnings)
{
    struct commands commands = {0};
    while (*listing) {
        if (text_starts_with(listing, " \"")) {
            APPEND(commands.items, commands.count, take_command(&listing));
            continue;
        }
        AUTO_FREE char *line = must_copy_bytes(listing, strcspn(listing, "\n"));
        listing += strlen(line) + (listing[strlen(line)] == '\n');
        if (!text_matches(line, IS_BANNER) && !text_equals(line, " (in-process)"))
            buffer_printf(warnings, "%s\n", line);
    }
    return commands;
}

/* Returns the word after an option, or NULL. */
static const char *find_value(const struct strings *command, const char *option)
{
    for (size_t i = 0; i < command->count; i++) {
        if (text_equals(command->items[i], option))
            return strings_get(command, i + 1);
    }
    return NULL;
}

static bool has_option(const struct strings *command, const char *start)
{
    STRINGS_FOR_EACH (word, command) {
        if (text_starts_with(word, start))
            return true;
    }
    return false;
}

/* ---- Passes ---- */

/* The current folder goes into a pass, and so into its key, only if the object records it. */
static void add_word(struct strings *command, const char *word, bool records_folder)
{
    bool names_folder = text_ends_with(word, "-dir=" INVOCATION_FOLDER);
    AUTO_FREE char *folder = names_folder && records_folder ? get_current_dir_name() : NULL;
    AUTO_FREE char *real = folder ? must(text_replace(word, INVOCATION_FOLDER, folder)) : NULL;
    strings_add(command, real ? real : word);
}

static bool add_pass(struct jobs *jobs, const char *target, const struct strings *frontend,
                     const struct invocation *invocation, struct pass *pass)
{
    size_t count = frontend->count;
    if (!cc_is_whole_pass(frontend) || has_option(frontend, "-fgpu-rdc") ||
        has_option(frontend, "-dependency-file"))
        return pass_set(pass, "jobs", "a pass does not compile HIP to an ordinary object");
    bool records_folder = has_option(frontend, "-debug-info-kind") ||
                          has_option(frontend, "-fcoverage-mapping") ||
                          has_option(frontend, "-fprofile-");
    struct job *job = APPEND(jobs->items, jobs->count, (struct job){.target = must_copy(target)});
    struct strings *command = &job->spec.command;
    for (size_t i = 0; i < count; i++) {
        const char *word = frontend->items[i];
        if (text_equals(word, "-o") || text_equals(word, "-fcuda-include-gpubinary"))
            i++;
        else if (strstr(word, "/proc/kiln/output"))
            return pass_set(pass, "option", "the compile has another output: %s", word);
        else if (text_starts_with(word, INVOCATION_MACRO))
            STRINGS_ADD(command, strings_get(&invocation->macros,
                                             strtoul(word + strlen(INVOCATION_MACRO), NULL, 10)));
        else
            add_word(command, word, records_folder);
    }
    if (!invocation->depfile.omits_system_headers)
        strings_insert(command, 2, "-sys-header-deps");
    return true;
}

static bool add_gpu_pass(struct jobs *jobs, const struct strings *frontend,
                         const struct strings *linker, const struct invocation *invocation,
                         struct pass *pass)
{
    const char *id = strings_get(&jobs->bundle_ids, jobs->count + 1);
    const char *target = id ? strstr(id, "-amdhsa--") : NULL;
    const char *object = find_value(frontend, "-o");
    const char *code = find_value(linker, "-o");
    if (!target || !object || !code || !strings_contain(linker, object))
        return pass_set(pass, "jobs", "a GPU's code is not linked as usual");
    if (!add_pass(jobs, target + strlen("-amdhsa--"), frontend, invocation, pass))
        return false;
    STRINGS_FOR_EACH (word, linker) {
        const char *file = text_equals(word, object) ? CC_OBJECT : NULL;
        file = text_equals(word, code) ? CC_CODE : file;
        strings_add(&jobs->items[jobs->count - 1].spec.link, file ? file : word);
    }
    return true;
}

/* ---- The whole list ---- */

static void read_bundler(struct jobs *jobs, const struct strings *bundler)
{
    STRINGS_FOR_EACH (word, bundler) {
        AUTO_FREE char *ids = must_copy(text_after(word, "-targets="));
        for (char *rest = ids; rest;)
            strings_add(&jobs->bundle_ids, strsep(&rest, ","));
        if (!text_starts_with(word, "-input=") && !text_starts_with(word, "-output="))
            strings_add(&jobs->bundler, word);
    }
}

/* The driver compiles and links for each GPU, bundles their code, and compiles for the host. */
static bool read_commands(struct jobs *jobs, const struct commands *commands,
                          const struct invocation *invocation, struct pass *pass)
{
    const struct strings *items = commands->items;
    size_t count = commands->count;
    if (count == 0 || !find_value(&items[0], "-aux-triple"))
        return pass_set(pass, "not_hip", "the source has no pass for a GPU");
    size_t gpu_count = count / 2 - 1;
    if (count >= 4 && count % 2 == 0)
        read_bundler(jobs, &items[count - 2]);
    if (jobs->bundle_ids.count < 2 || jobs->bundle_ids.count != gpu_count + 1 ||
        !find_value(&items[count - 1], "-fcuda-include-gpubinary") ||
        !text_equals(find_value(&items[count - 1], "-o"), INVOCATION_OUTPUT))
        return pass_set(pass, "jobs", "the driver has other jobs than usual, as with -fgpu-rdc");
    for (size_t i = 0; i < gpu_count; i++) {
        if (!add_gpu_pass(jobs, &items[2 * i], &items[2 * i + 1], invocation, pass))
            return false;
    }
    if (!add_pass(jobs, "cpu", &items[count - 1], invocation, pass))
        return false;
    for (size_t i = 0; i < gpu_count && !strings_contain(&items[0], "+wavefrontsize64"); i++)
        strings_add(&jobs->items[gpu_count].spec.gpus, jobs->items[i].target);
    return true;
}

bool jobs_read(struct jobs *jobs, const char *listing, const struct invocation *invocation,
               struct pass *pass)
{
    struct commands commands = split_listing(listing, &jobs->warnings);
    bool is_read = jobs->warnings.text && strstr(jobs->warnings.text, "error: ")
                       ? pass_set(pass, "rejected", "%s", jobs->warnings.text)
                       : read_commands(jobs, &commands, invocation, pass);
    for (size_t i = 0; i < commands.count; i++)
        strings_clear(&commands.items[i]);
    free(commands.items);
    return is_read;
}

void jobs_clear(struct jobs *jobs)
{
    for (size_t i = 0; i < jobs->count; i++) {
        free(jobs->items[i].target);
        codec_clear(&cc_spec_codec, &jobs->items[i].spec);
    }
    free(jobs->items);
    strings_clear(&jobs->bundler);
    strings_clear(&jobs->bundle_ids);
    free(jobs->warnings.text);
}
