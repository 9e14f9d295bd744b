/* Reads a cc spec into a unit. */
#include "daemon/backend/cc/cc.h"

#include "client/protocol/cc_spec.h"

/* The trace shows what any other option reads or writes. These run code that it cannot see, or give
 * an outcome that depends on more than files. */
static const char *const refused_options[] = {
    "-@(load|plugin|add-plugin|fplugin=*|fpass-plugin=*)",
    "?(-)-@(load|load-pass-plugin)=*",
    "-@(fmodules|fmodule-file=*|fimplicit-module-maps|working-directory*|ivfsoverlay)",
    "-@(ftime-report*|print-stats|fdiagnostics-absolute-paths)",
};

bool cc_is_probe(const struct unit *unit)
{
    return !cc_runs_frontend(strings_get(&unit->options, 1));
}

bool cc_names_include_folder(const char *option)
{
    return text_equals(option, "-I") || text_equals(option, "-isystem");
}

struct strings cc_read_list(const struct unit *unit, const char *field)
{
    struct strings list = {0};
    codec_read(&strings_codec, json_object_get(unit->form_inputs, field), &list, NULL);
    return list;
}

static bool check_options(const struct strings *command, struct kiln_error *error)
{
    STRINGS_FOR_EACH (option, command) {
        /* Most options are folders or macros, for which the patterns would be a waste of time. */
        bool is_common = option[0] != '-' || strchr("DIW", option[1]);
        for (size_t i = 0; !is_common && i < COUNT_OF(refused_options); i++) {
            if (text_matches(option, refused_options[i]))
                return error_set(error, KILN_FORBIDDEN, "the option '%s' cannot be cached", option);
        }
    }
    return true;
}

static bool check_environment(const struct strings *environment, struct kiln_error *error)
{
    STRINGS_FOR_EACH (variable, environment) {
        if (!cc_variable_steers_clang(variable))
            return error_set(error, KILN_FORBIDDEN, "clang is not given the variable %.*s",
                             (int)strcspn(variable, "="), variable);
    }
    return true;
}

static bool check_spec(const json_t *json, const struct cc_spec *spec, struct kiln_error *error)
{
    static const char *const fields[] = {"cc",         "arch",        "dialect", "ptx",
                                         "timeout_ms", "cached_only", "wait_ms", NULL};
    if (json_object_get(json, "background"))
        return error_set(error, KILN_FORBIDDEN, "a cc spec runs a program, so no manifest has one");
    if (spec->command.count == 0 || spec->command.items[0][0] != '/')
        return error_set(error, KILN_BAD_SPEC, "'command' must start with a compiler's full path");
    return fields_check(json, fields, error) && check_options(&spec->command, error) &&
           check_options(&spec->link, error) && check_environment(&spec->environment, error);
}

/* The macros are among the options already. Listings show them from here. */
static void note_macros(struct unit *unit)
{
    for (size_t i = 0; i + 1 < unit->options.count; i++) {
        const char *macro = unit->options.items[i + 1];
        if (!text_equals(unit->options.items[i], "-D") || macro[0] == '_')
            continue;
        AUTO_FREE char *name = must_copy_bytes(macro, strcspn(macro, "="));
        map_set(&unit->defines, name, macro[strlen(name)] ? macro + strlen(name) + 1 : "1");
    }
}

static bool have_narrow_waves(const struct strings *gpus)
{
    struct target target;
    STRINGS_FOR_EACH (gpu, gpus) {
        if (!target_parse(gpu, &target, NULL) || target.arch->wave_size != 32)
            return false;
    }
    return gpus->count > 0;
}

/* The shims must come before an SDK's own headers, so the scan needs the include folders. */
static bool read_for_shims(struct unit *unit, const struct cc_spec *spec, const char *folder,
                           struct kiln_error *error)
{
    unit->prelude = PRELUDE_SHIMS;
    /* The key has no more of the other passes than this, so that a target can be added. */
    if (have_narrow_waves(&spec->gpus))
        json_object_set_new(unit->form_inputs, "wave_size", json_integer(32));
    for (size_t i = 0; i + 1 < spec->command.count; i++) {
        if (cc_names_include_folder(spec->command.items[i]) &&
            !unit_add_include(unit, folder, spec->command.items[i + 1], error))
            return false;
    }
    return true;
}

static bool read_pass(struct unit *unit, const json_t *json, const struct cc_spec *spec,
                      const char *folder, struct kiln_error *error)
{
    const struct strings *command = &spec->command;
    if (!cc_is_whole_pass(command))
        return error_set(error, KILN_BAD_SPEC, "a pass has -emit-obj, and ends with -x hip SOURCE");
    if (unit->target.arch->vendor != (spec->link.count > 0 ? VENDOR_AMD : VENDOR_CPU))
        return error_set(error, KILN_BAD_SPEC, "a pass is for cpu, or for AMD and has a 'link'");
    AUTO_FREE char *source = unit_resolve_path(folder, command->items[command->count - 1], error);
    const char *dialect_name = dialect_names[DIALECT_AUTO];
    size_t dialect = 0;
    if (!source || !fields_string(json, "dialect", &dialect_name, error) ||
        !fields_choose("dialect", dialect_name, dialect_names, &dialect, error))
        return false;
    free(unit->name);
    unit->name = must_copy(path_name(source));
    unit->folder = must(path_parent(source));
    unit->dialect = (enum dialect)dialect;
    note_macros(unit);
    return (!spec->shims || read_for_shims(unit, spec, folder, error)) &&
           unit_read_ptx_mode(unit, json, error);
}

static bool add_rung(const json_t *json, const struct cc_spec *spec, const struct target *target,
                     const char *folder, struct ladder *ladder, struct kiln_error *error)
{
    if (!folder)
        return error_set(error, KILN_BAD_SPEC, "a cc spec needs the folder that it runs in");
    struct unit *unit = unit_new(target, "probe", "source");
    ladder_add(ladder, unit);
    unit->prelude = PRELUDE_VERBATIM;
    unit->library_path = must_copy(spec->library_path);
    strings_add_all(&unit->options, &spec->command);
    strings_add(&unit->pre_dirs, folder); /* See TRACE_CURRENT_ROOT. */
    unit->form_inputs = codec_write(
        &cc_spec_codec, &(struct cc_spec){.link = spec->link, .environment = spec->environment});
    if (cc_is_probe(unit))
        unit_add_file(unit, unit->name, "", 0); /* Every unit has a main file. */
    return cc_is_probe(unit) || read_pass(unit, json, spec, folder, error);
}

static bool build_ladder(const json_t *json, const struct target *target,
                         const struct spec_scope *scope, struct ladder *ladder,
                         struct kiln_error *error)
{
    struct cc_spec spec = {0};
    bool built = spec_scope_allows_paths(scope, error) &&
                 codec_read(&cc_spec_codec, json_object_get(json, "cc"), &spec, error) &&
                 check_spec(json, &spec, error) &&
                 add_rung(json, &spec, target, scope->folder, ladder, error);
    codec_clear(&cc_spec_codec, &spec);
    return built;
}

const struct spec_form spec_form_cc = {"cc", build_ladder, .is_build_step = true};
