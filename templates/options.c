#include "templates/options.h"

#include "client/base/memory.h"
#include "client/base/text.h"
#include "client/error.h"
#include "templates/arguments.h"

#include <fnmatch.h>
#include <string.h>

enum treatment {
    PASS,
    DEFINE,
    UNDEFINE,
    INCLUDE,
    LLVM,
};

/* A pattern for PASS. The others take a value, joined or as the next option. */
static const struct rule {
    const char *spelling;
    enum treatment treatment;
} rules[] = {
    {"-D", DEFINE},
    {"-U", UNDEFINE},
    {"-I", INCLUDE},
    {"-mllvm", LLVM},
    {"-O[0123sz]", PASS},
    {"-std=@(c|gnu)++[12][0-9a-z]", PASS},
    {"-w", PASS},
    {"-W+([a-z0-9+=-])", PASS},
    {"-f?(no-)@(fast-math|unroll-loops|strict-aliasing|finite-math-only)", PASS},
    {"-f?(no-)gpu-flush-denormals-to-zero", PASS},
    {"-ffp-contract=@(on|off|fast)", PASS},
    {"-f@(template-depth|constexpr-depth|constexpr-steps)=+([0-9])", PASS},
    {"-m?(no-)@(unsafe-fp-atomics|cumode|wavefrontsize64)", PASS},
};

static const struct rule *find_rule(const char *option)
{
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (rule->treatment == PASS ? fnmatch(rule->spelling, option, FNM_EXTMATCH) == 0
                                    : text_starts_with(option, rule->spelling))
            return rule;
    }
    return NULL;
}

static bool add_define(struct unit *unit, const char *definition, struct kiln_error *error)
{
    size_t length = strcspn(definition, "=");
    AUTO_FREE char *name = must_copy_bytes(definition, length);
    json_auto_t *value = json_string(definition[length] ? definition + length + 1 : "1");
    return argument_add_define(unit, name, value, error);
}

/* Only switches and numbers: some of LLVM's options name files or plug-ins. */
static bool add_llvm_option(struct unit *unit, const char *value, struct kiln_error *error)
{
    if (fnmatch("?(-)-+([a-z0-9-])?(=@(true|false|+([0-9])))", value, FNM_EXTMATCH) != 0)
        return error_set(error, KILN_FORBIDDEN, "the option '-mllvm %s' is not allowed", value);
    json_array_append_new(unit->options, json_string("-mllvm"));
    json_array_append_new(unit->options, json_string(value));
    return true;
}

static bool apply_value(struct unit *unit, enum treatment treatment, const char *value,
                        const char *folder, struct kiln_error *error)
{
    switch (treatment) {
    case DEFINE:
        return add_define(unit, value, error);
    case UNDEFINE:
        return argument_add_undefine(unit, value, error);
    case INCLUDE:
        return argument_add_include(unit, folder, value, error);
    default:
        return add_llvm_option(unit, value + (*value == '='), error);
    }
}

bool options_apply(struct unit *unit, const json_t *options, const char *folder,
                   struct kiln_error *error)
{
    for (size_t i = 0; i < json_array_size(options); i++) {
        const char *option = json_string_value(json_array_get(options, i));
        const struct rule *rule = find_rule(option);
        if (!rule)
            return error_set(error, KILN_FORBIDDEN, "the option '%s' is not allowed", option);
        if (rule->treatment == PASS) {
            json_array_append_new(unit->options, json_string(option));
            continue;
        }
        const char *value = option + strlen(rule->spelling);
        if (!*value)
            value = json_string_value(json_array_get(options, ++i));
        if (!value)
            return error_set(error, KILN_BAD_SPEC, "the option '%s' needs a value", option);
        if (!apply_value(unit, rule->treatment, value, folder, error))
            return false;
    }
    return true;
}
