/*
 * hipRTC reads -D before its built-in header, but a precompiled header stands before any -D. That
 * is the same only for a macro which the header does not mention. One that it is meant to answer to
 * is built into it instead; with any other, there is no precompiled header.
 */
#include "client/base/fields.h"
#include "client/base/file.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "daemon/compile/subject.h"
#include "daemon/recipe/verbatim.h"
#include "templates/verbatim_options.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#define BUILT_IN_HEADER "hiprtc_runtime.h"

enum {
    MAX_LIBRARY_BYTES = 16 << 20
};

/* The header's text is somewhere in the library, so a word that is not there is not in it. */
struct library {
    const char *path;
    char *bytes; /* Read when first needed. */
    size_t size;
};

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static bool holds_word(const struct library *library, const char *word)
{
    const char *end = library->bytes + library->size;
    size_t length = strlen(word);
    for (const char *at = library->bytes + 1;
         at < end && (at = memmem(at, (size_t)(end - at), word, length)); at++) {
        if (!is_word_character(at[-1]) && !is_word_character(at[length]))
            return true;
    }
    return false;
}

/* The header pastes some names together from parts, but none in capitals. */
static bool header_may_mention(struct library *library, const char *macro)
{
    if (!library->bytes)
        library->bytes = file_read(library->path, MAX_LIBRARY_BYTES, &library->size, NULL);
    return fnmatch("+([A-Z0-9_])", macro, FNM_EXTMATCH) != 0 || !library->bytes ||
           !holds_word(library, "__hip_builtin_threadIdx_t") || holds_word(library, macro);
}

static bool is_for_the_header(const struct verbatim_option *option)
{
    return option->kind == VERBATIM_MACRO &&
           fnmatch("@(_*|NDEBUG?(=*)|HIP_*|OCML_*)", option->value, FNM_EXTMATCH) == 0;
}

static bool macro_permits_pch(const struct verbatim_option *option, json_t *seen,
                              struct library *library)
{
    AUTO_FREE char *name = must_copy_bytes(option->value, strcspn(option->value, "=("));
    /* After a precompiled header, only a macro's last -D counts, and hipRTC's own come again. */
    bool is_repeated =
        json_object_get(seen, name) ||
        fnmatch("@(__HIPCC_RTC__|__CLANG_RDC__|HIP_VERSION_*)", name, FNM_EXTMATCH) == 0;
    json_object_set_new(seen, name, json_true());
    return !is_repeated && (is_for_the_header(option) || !header_may_mention(library, name));
}

static bool permits_pch(const struct unit *unit, const struct layout *layout)
{
    struct library library = {.path = json_string_value(json_array_get(layout->libraries, 1))};
    json_auto_t *seen = json_object();
    bool permits = true;
    for (size_t i = 0; permits && i < unit->file_count; i++)
        permits = !text_ends_with(unit->files[i].name, BUILT_IN_HEADER);
    for (size_t i = 0; permits && i < json_array_size(unit->options);) {
        struct verbatim_option option;
        verbatim_option_take(unit->options, &i, &option, NULL);
        permits = option.kind != VERBATIM_NO_PCH && option.kind != VERBATIM_QUOTE_FOLDER &&
                  (option.kind != VERBATIM_MACRO || macro_permits_pch(&option, seen, &library));
    }
    free(library.bytes);
    return permits;
}

static json_t *choose_options(const json_t *options, bool (*wanted)(const struct verbatim_option *))
{
    json_t *chosen = json_array();
    for (size_t i = 0; i < json_array_size(options);) {
        struct verbatim_option option;
        verbatim_option_take(options, &i, &option, NULL);
        if (!wanted(&option))
            continue;
        json_array_append_new(chosen, json_string(option.flag));
        if (option.value)
            json_array_append_new(chosen, json_string(option.value));
    }
    return chosen;
}

static bool is_for_building(const struct verbatim_option *option)
{
    return is_for_the_header(option) ||
           (option->kind == VERBATIM_PLAIN && !text_starts_with(option->flag, VERBATIM_PREFIX_MAP));
}

/* The header may have changed a macro that is built in, and a second -D would undo that. */
static bool is_for_using(const struct verbatim_option *option)
{
    return !is_for_the_header(option);
}

json_t *verbatim_pch_choices(const struct unit *unit, const struct survey *survey,
                             const struct layout *layout)
{
    (void)survey;
    if (!permits_pch(unit, layout))
        return json_array();
    json_t *inputs = subject_kiln_inputs();
    json_object_set_new(inputs, "head", json_string("\n"));
    json_object_set_new(inputs, "options", choose_options(unit->options, is_for_building));
    return json_pack("[o]", inputs);
}

/* A header that includes nothing depends on no folder, and no other file can mention a macro. */
static bool includes_nothing(const struct entry *pch)
{
    const char *place = NULL;
    json_t *fact = NULL;
    json_object_foreach (pch->files, place, fact) {
        if (text_starts_with(place, "early/"))
            return false;
    }
    return true;
}

bool verbatim_pch_apply(const struct entry *pch, struct cache *cache, const struct unit *unit,
                        const struct survey *survey, struct findings *findings, json_t *order)
{
    json_auto_t *plain = json_incref(json_object_get(order, "options"));
    json_object_set_new(order, "options", choose_options(plain, is_for_using));
    if (includes_nothing(pch) && pch_apply(pch, cache, unit, survey, findings, order))
        return true;
    json_object_set(order, "options", plain);
    return false;
}

/*
 * Two things show that a header was precompiled: how the log says that it was included, and the
 * order of those of its functions that were not inlined.
 */
bool verbatim_pch_is_suspect(enum kiln_class failure, const char *log, const struct ending *ending)
{
    size_t kernels = json_array_size(json_object_get(ending->answer, "kernels"));
    return pch_is_suspect(failure, log, ending) || strstr(log, BUILT_IN_HEADER) ||
           (!failure && pch_count_functions(&ending->data, "*") != kernels);
}
