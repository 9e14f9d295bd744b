#include "daemon/backend/verbatim/verbatim.h"

#include "templates/options/option_table.h"

#define NUMBER "+([0-9])"

/* These options take a value: the next word or, if `joins` is set, the rest of this one. */
static const struct valued {
    const char *flag;
    const char *values;
    enum verbatim_kind kind;
    bool joins;
} valued[] = {
    {"-D", "[A-Za-z_]*", VERBATIM_MACRO, true},
    {"-U", "[A-Za-z_]*", VERBATIM_MACRO, true},
    {"-I", "[!-=]*", VERBATIM_FOLDER, true},
    {"-isystem", "[!-=]*", VERBATIM_FOLDER, true},
    {"-cxx-isystem", "[!-=]*", VERBATIM_FOLDER, true},
    {"-idirafter", "[!-=]*", VERBATIM_FOLDER, true},
    {"-iquote", "[!-=]*", VERBATIM_QUOTE_FOLDER, true},
    /* The path must be absolute, since a relative one is first sought in the caller's folder. */
    {"-include", "/*", VERBATIM_NO_PCH, false},
    {"-x", "hip", VERBATIM_PLAIN, true},
    {"-Xclang", "-f@(allow-half-arguments-and-returns|native-half-type)", VERBATIM_PLAIN, false},
    /* Only switches and numbers are allowed, since some of LLVM's options name files. */
    {"-mllvm", "?(-)-+([a-z0-9-])?(=@(true|false|" NUMBER "))", VERBATIM_PLAIN, false},
};

/* Options of one word, beyond those that templates/options passes to hipRTC unchanged. */
static const struct {
    const char *pattern;
    enum verbatim_kind kind;
} words[] = {
    {"@(-fgpu-rdc|--hiprtc-no-builtin-header)", VERBATIM_NO_PCH},
    {"-g?([0-3]|line-tables-only|dwarf-[45])", VERBATIM_NO_PCH},
    {"@(-O0|-fno-inline-functions)", VERBATIM_NO_PCH},
    {"@(--hip-device-lib-path|-resource-dir)=/*", VERBATIM_TOOLCHAIN_FOLDER},
    {"?(-hip-pch)", VERBATIM_PLAIN},
    {"?(-)-std=@(c|gnu)++@(11|14|17|2[036abc])", VERBATIM_PLAIN},
    {"-O?(fast|g)", VERBATIM_PLAIN},
    {"@(-w|-pedantic|-fno-gpu-rdc|-fPIC|-fpic|-nogpuinc|-nostdinc?(++))", VERBATIM_PLAIN},
    {"-R@(pass|pass-missed|pass-analysis)=*", VERBATIM_PLAIN},
    {"-f@(error-limit|template-backtrace-limit|macro-backtrace-limit)=" NUMBER, VERBATIM_PLAIN},
    {"-f?(no-)@(exceptions|rtti|threadsafe-statics|builtin|inline-functions|vectorize)",
     VERBATIM_PLAIN},
    {"-f?(no-)@(cuda-flush-denormals-to-zero|associative-math|approx-func|signed-char)",
     VERBATIM_PLAIN},
    {"-fuse-cuid=@(none|hash)", VERBATIM_PLAIN},
    {"-mcode-object-version=[4-6]", VERBATIM_PLAIN},
};

static bool matches(const char *pattern, const char *text)
{
    if (!text || (strstr(pattern, "+(") && strlen(text) > OPTION_MAX_BYTES))
        return false;
    /* hipRTC takes its target from any word that holds --offload-arch=, even a macro's value. */
    return !strstr(text, VERBATIM_TARGET) && text_matches(text, pattern);
}

static bool take_valued(const struct strings *options, size_t *index,
                        struct verbatim_option *option)
{
    for (const struct valued *row = valued; row < valued + COUNT_OF(valued); row++) {
        const char *joined = text_after(option->flag, row->flag);
        if (!joined || (*joined && !row->joins))
            continue;
        const char *value = *joined ? joined : strings_get(options, *index);
        if (!matches(row->values, value))
            return false;
        *index += !*joined;
        *option = (struct verbatim_option){row->kind, row->flag, value};
        return true;
    }
    return false;
}

static bool take_word(struct verbatim_option *option)
{
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (matches(words[i].pattern, option->flag)) {
            option->kind = words[i].kind;
            return true;
        }
    }
    const struct option_rule *rule = option_table_find(option->flag);
    return rule && text_equals(rule->amd, OPTION_AS_GIVEN);
}

bool verbatim_option_take(const struct strings *options, size_t *index,
                          struct verbatim_option *option, struct kiln_error *error)
{
    const char *word = strings_get(options, (*index)++);
    *option = (struct verbatim_option){VERBATIM_PLAIN, word, NULL};
    return take_valued(options, index, option) || take_word(option) ||
           error_set(error, KILN_FORBIDDEN, "the option '%s' is not allowed", word);
}
