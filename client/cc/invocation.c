#include "client/cc/invocation.h"

#include "client/cc/depfile.h"

/* These options take the next word as their value. With one that is missing here, the value would
 * count as a second input, and the command would go to the real compiler. */
#define TAKES_NEXT_WORD                                                                     \
    "-@([oxBDILUl]|M[FQT]|X*|mllvm|target|include?(-pch)|imacros|iquote|idirafter|isystem|" \
    "isysroot|-param|-sysroot|-config)"

/* These print or write something that an entry does not hold. */
#define IS_NOT_SERVED                                                                       \
    "-@(M|MM|MG|MV|MJ*|Wp,*-M*|S|E|H|v|###|fsyntax-only|-output*|-verbose|?(-)save-temps*|" \
    "?([fg])record-@(command-line|gcc-switches)|ftime-trace*|fproc-stat-report*|ccc-*)"

#define ASKS_A_QUESTION "-@(v|-version|-help|?(-)print*|dump*)"

/* What the words of a command say. Each text is lent. */
struct words {
    size_t input_count;
    const char *input;
    bool has_real_input; /* An input is not /dev/null. */
    const char *output;
    const char *depfile;
    bool wants_depfile;
    bool compiles, stops_early, asks;
    const char *not_served;
};

/* Returns the value of a short option that is either joined to it or in the next word, or NULL. */
static const char *value_of(const char *option, const char *word, const char *next)
{
    const char *joined = text_after(word, option);
    return joined && !*joined ? next : joined;
}

/* Returns whether the option names an output, and so is kept from the driver. */
static bool take_output_option(struct invocation *invocation, struct words *words, const char *word,
                               const char *next)
{
    struct depfile *depfile = &invocation->depfile;
    const char *value = NULL;
    if (!text_matches(word, "-o@(bjc|bject|ffload)*") && (value = value_of("-o", word, next))) {
        words->output = value;
    } else if ((value = value_of("-MF", word, next))) {
        words->depfile = value;
    } else if ((value = value_of("-MT", word, next))) {
        strings_add(&depfile->targets, value);
    } else if ((value = value_of("-MQ", word, next))) {
        AUTO_FREE char *quoted = depfile_quote(value);
        strings_add(&depfile->targets, quoted);
    } else if (text_equals(word, "-MD") || text_equals(word, "-MMD")) {
        words->wants_depfile = true;
        depfile->omits_system_headers |= text_equals(word, "-MMD");
    } else if (text_equals(word, "-MP")) {
        depfile->has_phony_targets = true;
    } else {
        /* Colours would only make a second entry for the same object. */
        return text_matches(word, "-f?(no-)@(color-diagnostics|diagnostics-color?(=*))");
    }
    return true;
}

static void note_word(struct invocation *invocation, struct words *words, const char *word)
{
    if (word[0] != '-' || !word[1]) {
        words->input_count++;
        words->input = word;
        words->has_real_input |= !text_equals(word, "/dev/null");
        words->not_served = word[0] == '@' || word[0] == '-' ? word : words->not_served;
        return;
    }
    if (strchr("DI", word[1]))
        return;
    words->compiles |= text_equals(word, "-c");
    words->stops_early |= text_matches(word, "-@(c|E|S|fsyntax-only)");
    words->asks |= text_matches(word, ASKS_A_QUESTION);
    words->not_served = text_matches(word, IS_NOT_SERVED) ? word : words->not_served;
    invocation->names_this_machine |= text_matches(word, "*[=,]native?(,*)");
    invocation->chooses_cuid |= text_matches(word, "-@(cuid=*|fuse-cuid=none)");
}

/* The driver hands macros on unread. With a placeholder for each, new ones need no new probe. */
static void pass_on(struct invocation *invocation, const char *word, const char *next)
{
    const char *macro = value_of("-D", word, next);
    if (!macro) {
        STRINGS_ADD(&invocation->ask_for_jobs, word, next);
        return;
    }
    strings_addf(&invocation->ask_for_jobs, "-D" INVOCATION_MACRO "%zu", invocation->macros.count);
    strings_add(&invocation->macros, macro);
}

static char *with_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path_name(path), '.');
    return must_format("%.*s%s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path, extension);
}

static bool plan_compile(struct invocation *invocation, const struct words *words,
                         struct pass *pass)
{
    struct depfile *depfile = &invocation->depfile;
    bool describes_depfile = words->depfile || depfile->targets.count || depfile->has_phony_targets;
    if (words->not_served || words->asks)
        return pass_set(pass, "option", "%s", words->not_served ? words->not_served : "a question");
    if (!words->compiles)
        return pass_set(pass, "link", "Kiln does not link");
    if (words->input_count != 1)
        return pass_set(pass, "inputs", "the command has %zu inputs", words->input_count);
    if (text_equals(words->output, "-") || text_equals(words->depfile, "-") ||
        (describes_depfile && !words->wants_depfile))
        return pass_set(pass, "option", "an output is -, or -MD is missing");

    invocation->kind = INVOCATION_COMPILE;
    invocation->output =
        words->output ? must_copy(words->output) : with_extension(path_name(words->input), ".o");
    if (words->wants_depfile)
        depfile->path =
            words->depfile ? must_copy(words->depfile) : with_extension(invocation->output, ".d");
    AUTO_FREE char *target = depfile_quote(invocation->output);
    if (depfile->targets.count == 0)
        strings_add(&depfile->targets, target);

    /* clang makes a CUID from the whole command. With a fixed one, passes can be cached apart.
     * This one's hash has no letter, so no other symbol's name can share its bytes in the object.
     */
    if (!invocation->chooses_cuid)
        strings_add(&invocation->ask_for_jobs, "-cuid=kiln832");
    STRINGS_ADD(&invocation->ask_for_jobs, "-o", INVOCATION_OUTPUT, "-###");
    return true;
}

bool invocation_read(struct invocation *invocation, const char *compiler, char *const *arguments,
                     struct pass *pass)
{
    *invocation = (struct invocation){0};
    strings_add(&invocation->command, compiler);
    strings_add_array(&invocation->command, (const char *const *)arguments);
    STRINGS_ADD(&invocation->ask_for_jobs, compiler, "-ffile-compilation-dir=" INVOCATION_FOLDER);

    struct words words = {0};
    for (char *const *word = arguments; *word; word++) {
        const char *value = text_matches(*word, TAKES_NEXT_WORD) ? word[1] : NULL;
        if (!take_output_option(invocation, &words, *word, value)) {
            note_word(invocation, &words, *word);
            pass_on(invocation, *word, value);
        }
        word += value != NULL;
    }

    bool only_prints = !words.has_real_input && !words.wants_depfile &&
                       (!words.output || text_equals(words.output, "/dev/null"));
    if (!only_prints || !(words.input_count == 0 ? words.asks : words.stops_early))
        return plan_compile(invocation, &words, pass);
    invocation->kind = words.input_count == 0 ? INVOCATION_QUERY : INVOCATION_PROBE;
    return !invocation->names_this_machine || pass_set(pass, "option", "a probe for 'native'");
}

void invocation_clear(struct invocation *invocation)
{
    strings_clear(&invocation->command);
    strings_clear(&invocation->ask_for_jobs);
    strings_clear(&invocation->macros);
    free(invocation->output);
    free(invocation->depfile.path);
    strings_clear(&invocation->depfile.targets);
}
