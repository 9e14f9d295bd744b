#include "daemon/backend/wrapper.h"

#include "daemon/worker/protocol.h"

/* Says whether a macro configures system headers. Any other is the user's own, and a header may
 * well use its name for something else. */
static bool is_for_headers(const char *macro)
{
    /* These macros name the compiler. The source must see them, but they would mislead headers. */
    if (text_matches(macro, "__@(CUDA_ARCH_*|CUDACC*|NVCC__|HIPCC__|HIP_PLATFORM_*)"))
        return false;
    return text_matches(macro, "@(_*|NDEBUG|HIP_*|OCML_*|CUDA_NO_*)");
}

/* The macros are written in order of name, since their order in a spec is no part of the key. */
static void add_macros(struct buffer *wrapper, const struct unit *unit, bool for_headers)
{
    AUTO_MAP macros = {0};
    MAP_FOR_EACH (macro, &unit->defines) {
        if (is_for_headers(macro->key) == for_headers)
            map_set(&macros, macro->key, macro->value);
    }
    map_sort(&macros);
    MAP_FOR_EACH (macro, &macros) {
        buffer_printf(wrapper, "#undef %.*s\n", (int)strcspn(macro->key, "("), macro->key);
        if (macro->value)
            buffer_printf(wrapper, "#define %s %s\n", macro->key, macro->value);
    }
}

void wrapper_add_header_macros(struct buffer *wrapper, const struct unit *unit)
{
    add_macros(wrapper, unit, true);
}

static char *include_main_file(const struct unit *unit)
{
    return must_format("#include \"" VIEW_PREFIX "%s/%s\"", unit->folder ? "src" : "mem",
                       unit->name);
}

void wrapper_add_source(struct buffer *wrapper, const struct unit *unit)
{
    buffer_printf(wrapper, "#line 1 \"<defines>\"\n");
    add_macros(wrapper, unit, false);
    buffer_printf(wrapper, "#line 1 \"" WRAPPER_NAME "\"\n");
    STRINGS_FOR_EACH (option, &unit->options) {
        const char *header = text_after(option, OPTIONS_PRE_INCLUDE);
        if (header && header[0] == '/')
            buffer_printf(wrapper, "#include \"" VIEW_PREFIX "%s\"\n", header + 1);
        else if (header)
            buffer_printf(wrapper, "#include \"%s\"\n", header);
    }
    /* The worker appends the name expressions, whose errors then say "<names>". */
    AUTO_FREE char *include = include_main_file(unit);
    buffer_printf(wrapper, "%s\n#line 1 \"<names>\"\n", include);
}

char *wrapper_expand(const char *wrapper, const struct unit *unit, const char *text)
{
    AUTO_FREE char *include = include_main_file(unit);
    AUTO_FREE char *body = must_format("#line 1 \"%s\"\n%s", unit->name, text_skip_bom(text));
    return must(text_replace(wrapper, include, body));
}
