#include "daemon/recipe/libraries.h"

#include "client/base/memory.h"
#include "client/base/text.h"

#include <fnmatch.h>
#include <string.h>

enum {
    FIRST_VERSION_WITH_BLOCK_COUNTS = 5 /* Among a kernel's hidden arguments. */
};

/* What may stand before a bracket, and is a keyword, a type (T is likely one) or one of the
 * compiler's builtins. */
static const char *const plain_names[] = {
    "@(if|for|while|switch|return|sizeof|alignas|constexpr|static_assert|defined)",
    "@(bool|char|short|int|unsigned|long|size_t|float|double|[A-Z]|make_@(float|int|uint)[1-4])",
    "@(__launch_bounds__|__align__|__syncthreads|__threadfence|__shfl?(_up|_down|_xor)?(_sync))",
    "@(min|max|fminf|fmaxf|fabsf|fmaf|sqrtf|expf|floorf|ceilf|atomic@(Add|Max|Min|CAS))",
    "__@(half2float|float2half|bfloat162float|float2bfloat16|float_as_?(u)int|?(u)int_as_float)",
};

static bool is_plain(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(plain_names); i++) {
        if (fnmatch(plain_names[i], name, FNM_EXTMATCH) == 0)
            return true;
    }
    return false;
}

/* A name after `void` is not called but declared. */
static bool calls_only_plain_names(const char *text)
{
    bool follows_void = false;
    while (*(text += strcspn(text, TEXT_NAME_CHARACTERS))) {
        AUTO_FREE char *name = must_copy_bytes(text, strspn(text, TEXT_NAME_CHARACTERS));
        text += strlen(name);
        /* `f<3>(x)` shows as a call of 3, and `static_cast<float>(x)` as one of float. */
        bool is_called = text[strspn(text, "> \t\r\n")] == '(';
        if (is_called && !follows_void && !is_plain(name))
            return false;
        follows_void = text_equals(name, "void");
    }
    return true;
}

/* Up to the brace that closes the first one, or the end of the text. */
static size_t definition_length(const char *text)
{
    size_t length = strcspn(text, "{");
    for (long depth = 0; text[length]; length++) {
        depth += (text[length] == '{') - (text[length] == '}');
        if (depth == 0)
            break;
    }
    return length;
}

/* Other device functions show as calls from a kernel; only operators and macros can hide one. */
static bool has_only_plain_kernels(const char *text)
{
    const char *first = strstr(text, "__global__");
    for (text = first; text; text = strstr(text, "__global__")) {
        AUTO_FREE char *kernel = must_copy_bytes(text, definition_length(text));
        if (!calls_only_plain_names(kernel))
            return false;
        text += strlen(kernel);
    }
    return first != NULL;
}

/* An option that is not known here may change what the libraries do, or keep unused calls alive. */
static bool has_unusual_option(const struct unit *unit)
{
    for (size_t i = 0; i < json_array_size(unit->options); i++) {
        const char *option = json_string_value(json_array_get(unit->options, i));
        if (fnmatch("-@(O[23]|std=*|W*|ffast-math|ffp-contract=*)", option, FNM_EXTMATCH) != 0)
            return true;
    }
    return false;
}

bool libraries_may_be_needed(const struct unit *unit, const char *text)
{
    int version = unit->code_object_version;
    bool is_old = version > 0 && version < FIRST_VERSION_WITH_BLOCK_COUNTS;
    bool has_unseen_text = strstr(text, "include");
    bool names_library = strstr(text, "__ockl");
    return is_old || has_unseen_text || names_library || has_unusual_option(unit) ||
           !has_only_plain_kernels(text);
}

bool libraries_were_missed(const char *log)
{
    return strstr(log, "lld: error: undefined") || strstr(log, "work_items.h");
}
