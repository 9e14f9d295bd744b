/* Finding and using a precompiled header. pch_build.c makes them. */
#include "daemon/pch/pch.h"

#include "cache/keys/watch.h"
#include "client/base/elf.h"
#include "client/base/fields.h"
#include "client/base/file.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "daemon/compile/subject.h"
#include "daemon/recipe/wrapper.h"
#include "daemon/worker/order.h"

#include <fnmatch.h>
#include <string.h>

static json_t *list_inputs(const struct unit *unit, const struct survey *survey, bool with_leading,
                           const struct layout *layout)
{
    AUTO_FREE char *head = wrapper_head(unit, survey, with_leading);
    json_t *inputs = subject_kiln_inputs();
    json_object_set_new(inputs, "head", json_string(head));
    json_object_set_new(inputs, "options", recipe_options(unit, survey, layout));
    return inputs;
}

json_t *pch_choices(const struct unit *unit, const struct survey *survey,
                    const struct layout *layout)
{
    json_t *choices = json_array();
    /* All of a header's functions stay in such an object: see pch_is_suspect(). */
    if (json_array_has_string(unit->options, "-O0"))
        return choices;
    if (json_array_size(survey->leading) > 0)
        json_array_append_new(choices, list_inputs(unit, survey, true, layout));
    json_array_append_new(choices, list_inputs(unit, survey, false, layout));
    return choices;
}

struct search {
    struct cache *cache;
    struct toolchain *toolchain;
};

/* The target is among the options, so only the exact one is ever offered. */
static enum fit judge(const struct entry *pch, void *context)
{
    const struct search *search = context;
    struct digest toolchain = toolchain_digest(search->toolchain);
    bool fits = digest_equals(&pch->toolchain, &toolchain) &&
                toolchain_system_holds(search->toolchain, &pch->system, watch_refresh()) &&
                (pch->failure || entry_has_its_file(pch, cache_pch_folder(search->cache)));
    return fits ? FIT_GOOD : FIT_NONE;
}

struct entry *pch_find(struct cache *cache, struct toolchain *toolchain, const json_t *inputs,
                       const struct target *target)
{
    struct search search = {cache, toolchain};
    struct query query = {digest_of_json(inputs), target, judge, &search, NULL, FIT_NONE};
    cache_search(cache, &query);
    return query.best;
}

static bool unit_holds(const struct unit *unit, const char *name)
{
    for (size_t i = 0; i < unit->file_count; i++) {
        if (path_below(unit->files[i].name, name))
            return true;
    }
    return false;
}

/* Adds the facts that a compile without the header would have found, if they are the same. */
static bool roots_lack(const json_t *roots, const char *name, const json_t *user_roots,
                       json_t *facts)
{
    for (size_t i = 0; i < json_array_size(roots); i++) {
        const char *root = json_string_value(json_array_get(roots, i));
        const char *folder = json_get_string(user_roots, root);
        AUTO_FREE char *path = must_format("%s/%s", folder, name);
        AUTO_FREE char *place = must_format("%s/%s", root, name);
        if (stamp_of_path(path).kind != STAMP_ABSENT)
            return false;
        if (file_is_folder(folder))
            json_object_set_new(facts, place, json_null());
    }
    return true;
}

static bool is_unshadowed(const struct entry *pch, const struct unit *unit,
                          const struct survey *survey, const json_t *user_roots, json_t *facts)
{
    const char *place = NULL;
    json_t *fact = NULL;
    json_object_foreach (pch->files, place, fact) {
        const char *early = text_after(place, "early/");
        const char *late = text_after(place, "late/");
        if (early &&
            (unit_holds(unit, early) || !roots_lack(survey->early_roots, early, user_roots, facts)))
            return false;
        if (late && !roots_lack(survey->late_roots, late, user_roots, facts))
            return false;
    }
    return true;
}

bool pch_apply(const struct entry *pch, struct cache *cache, const struct unit *unit,
               const struct survey *survey, struct findings *findings, json_t *order)
{
    json_auto_t *absences = json_object();
    json_auto_t *system = pch->failure ? NULL : cache_system_facts(cache, &pch->system);
    json_auto_t *folder = json_string(cache_pch_folder(cache));
    if (!system || !folder || !is_unshadowed(pch, unit, survey, findings->user_roots, absences))
        return false;
    json_object_update_missing(findings->files, absences);
    json_object_update_missing(findings->system, system);

    AUTO_FREE char *real_path = cache_pch_path(cache, &pch->key);
    AUTO_FREE char *path = must_format(VIEW_PREFIX "pch/%s", path_name(real_path));
    json_object_set(json_object_get(order, "sealed"), "pch", folder);
    recipe_add_options(order, (const char *const[]){"-Xclang", "-include-pch", "-Xclang", path,
                                                    "-Xclang", "-fno-validate-pch", NULL});
    /* It holds hipRTC's header and macros. But a caller of hipRTC is owed hipRTC itself. */
    json_object_set_new(order, "direct", json_boolean(unit->prelude != PRELUDE_VERBATIM));
    cache_note_use(cache, &pch->key);
    return true;
}

size_t pch_count_functions(const struct blob *object, const char *pattern)
{
    struct elf_symbols symbols = elf_find_symbols(object->data, object->size, SHT_SYMTAB);
    struct elf_symbol symbol;
    size_t count = 0;
    for (size_t i = 0; elf_get_symbol(&symbols, i, &symbol); i++)
        count += ELF64_ST_TYPE(symbol.entry.st_info) == STT_FUNC &&
                 fnmatch(pattern, symbol.name, FNM_EXTMATCH) == 0;
    return count;
}

bool pch_is_suspect(enum kiln_class failure, const char *log, const struct ending *ending)
{
    /* The few functions that HIP's header defines outright come out of one in another order. */
    if (!failure)
        return pch_count_functions(&ending->data, "__@(assert|cxa_)*") > 1;
    /* One forgets which of its inline functions call the host's, and leaves that to the linker. */
    static const char *const signs[] = {"PCH", "precompiled", "AST file", "redefinition",
                                        "lld: error: undefined"};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (strstr(log, signs[i]))
            return true;
    }
    return failure == KILN_COMPILER_CRASH;
}
