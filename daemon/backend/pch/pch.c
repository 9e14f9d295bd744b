#include "daemon/backend/pch/pch.h"

#include "arch/code_object.h"

#include <utlist.h>

#define PART_NAME "pch"

enum { RETRY_AFTER_MS = 10 * 60 * 1000 };

static void add_roots(struct strings *options, const char *flag, const struct strings *roots)
{
    STRINGS_FOR_EACH (root, roots) {
        strings_add(options, flag);
        strings_addf(options, VIEW_PREFIX "%s", root);
    }
}

void search_path_apply(const struct search_path *path, const struct compilation *compilation,
                       struct worker_request *request)
{
    request->name = must_copy("kiln.hip");
    STRINGS_ADD(&request->options, "-I", VIEW_PREFIX "mem");
    add_roots(&request->options, "-I", &path->early);
    /* ROCm 6 puts its own include folder ahead of every -isystem, and Kiln's hip/ must win. */
    if (compilation->shims == SHIMS_ALL)
        STRINGS_ADD(&request->options, "-I", VIEW_PREFIX "shims/kiln/ahead");
    add_roots(&request->options, "-idirafter", &path->late);
    compilation_show_folders(compilation, request);
}

/* ---- Building a header ---- */

void pch_request_build(struct worker_request *request)
{
    /* hipRTC hands over whatever the front end wrote if it is asked for bitcode, by -fgpu-rdc. That
     * option's macro is undefined, or it would reach every user of the header. */
    request->bitcode = true;
    STRINGS_ADD(&request->options, "-fgpu-rdc", "-U__CLANG_RDC__", "-Xclang", "-emit-pch",
                "-Xclang", "-fmodules-embed-all-files", "-Xclang", "-fno-pch-timestamp", "-Xclang",
                "-fpch-instantiate-templates");
}

struct build {
    struct task task;
    struct compilation compilation; /* This has no unit, and its text is the head. */
    struct tiers tiers;
    json_t *inputs; /* The first step of the header's key. */
    struct strings options;
    struct target target;
    struct string_map roots; /* "early" and "late", which both lead to an empty folder. */
};

/* Finds a header's entry, or a failure. The target is among the options, so it matches exactly. */
static struct entry *search(struct build *build)
{
    struct lookup lookup = {.request = digest_of_json(build->inputs),
                            .target = &build->target,
                            .toolchain = &build->task.toolchain->identity,
                            .may_compile = true};
    return tiers_search(&build->tiers, &lookup, REACH_CACHE).entry;
}

static void write_request(struct build *build, struct worker_request *request)
{
    AUTO_FREE char *empty = workdir_empty_folder(build->compilation.workdir);
    map_set(&build->roots, "early", empty);
    map_set(&build->roots, "late", empty);
    AUTO_STRINGS early = {0};
    AUTO_STRINGS late = {0};
    strings_add(&early, "early");
    strings_add(&late, "late");

    request->arch = must_copy(build->target.id);
    request->source = must_copy(build->compilation.text);
    strings_add_all(&request->options, &build->options);
    search_path_apply(&(struct search_path){early, late}, &build->compilation, request);
    pch_request_build(request);
}

/* Writes the header's file, and makes it a part of the entry. */
static bool add_file(struct entry *entry, const struct compilation *built, struct kiln_error *error)
{
    const struct cache *cache = built->tiers->cache;
    struct blob header = built->code;
    if (built->dependencies.are_incomplete || built->dependencies.read_clock)
        return error_set(error, KILN_IO_ERROR, "its headers changed as it was built");
    if ((int64_t)header.size > cache->max_bytes / 2)
        return error_set(error, KILN_TOO_LARGE, "it would take over half of KILN_MAX_SIZE");

    AUTO_FREE char *path = entry_part_path(cache->parts_folder, &entry->key, PART_NAME);
    if (!file_make_folder(cache->parts_folder, error) ||
        !file_replace(path, header.data, header.size, error))
        return false;
    struct digest digest = digest_of_bytes(header.data, header.size);
    entry_add_part(entry, PART_NAME, (struct blob){.size = header.size})->file_digest =
        must_copy(digest_to_hex(&digest).text);
    return true;
}

void pch_record(struct compilation *built, const json_t *inputs, const struct target *target,
                struct kiln_error failure)
{
    AUTO_ENTRY *entry = entry_new();
    entry->kind = ENTRY_PCH;
    entry->inputs = json_deep_copy(inputs);
    entry->target = *target;
    entry->labels.name = must_copy("precompiled header");
    entry->labels.toolchain = must_copy(built->toolchain->layout.name);
    entry->compile_ms = built->elapsed_ms;
    entry->report.log = must_copy(built->report.log);
    map_set_all(&entry->report.names, &built->report.names);
    dependencies_seal(&built->dependencies, entry);

    if (failure.kind != KILN_CLASS_NONE || !add_file(entry, built, &failure)) {
        /* The failure is kept in memory for a while, so that not every compile tries again. */
        log_line("no precompiled header for %s: %s", target->id, failure.message);
        reason_set(&entry->report.reason, &failure);
        entry->expires_ms = clock_monotonic_ms() + RETRY_AFTER_MS;
    }
    cache_put(built->tiers->cache, entry, &built->dependencies.system, built->text);
}

static void record(struct build *build)
{
    const struct report *report = &build->compilation.report;
    struct kiln_error failure = {0};
    if (report->reason.class)
        error_set(&failure, report->reason.class, "%s", report->reason.message);
    /* Whoever used a header that drew warnings would not get to see them. */
    else if (build->compilation.code.size == 0 || strstr(report->log, "warning: "))
        error_set(&failure, KILN_COMPILE_ERROR, "%.300s", report->log);
    pch_record(&build->compilation, build->inputs, &build->target, failure);
}

static enum task_need step(struct task *task, const char *workdir, struct worker_result *last,
                           struct worker_request *next)
{
    struct build *build = (struct build *)task;
    if (last) {
        if (compilation_take_result(&build->compilation, last))
            record(build);
        return TASK_DONE;
    }
    AUTO_ENTRY *built_meanwhile = search(build);
    if (built_meanwhile || !workdir_prepare(workdir, build->compilation.shims, NULL))
        return TASK_DONE;
    build->compilation.workdir = workdir;
    write_request(build, next);
    return TASK_NEEDS_COMPILER;
}

static void destroy(struct task *task)
{
    struct build *build = (struct build *)task;
    json_decref(build->inputs);
    strings_clear(&build->options);
    map_clear(&build->roots);
    compilation_clear(&build->compilation);
    free(build);
}

static struct build *build_new(const struct compilation *compilation, const char *head,
                               const struct strings *options)
{
    static const struct task_type type = {.step = step, .destroy = destroy};
    struct build *build = must_alloc(sizeof *build);
    *build = (struct build){
        .task = {&type, compilation->toolchain, .need = TASK_NEEDS_WORKER, .is_pch = true},
        .tiers = {.cache = compilation->tiers->cache},
        .inputs = backend_key_fields(compilation->backend, compilation->unit),
        .target = compilation->unit->target,
        .compilation = {.text = must_copy(head),
                        .shims = compilation->shims,
                        .toolchain = compilation->toolchain,
                        .tiers = &build->tiers,
                        .dependencies = {&build->roots, .toolchain = compilation->toolchain}},
    };
    strings_add_all(&build->options, options);
    json_object_set_new(build->inputs, "head", json_string(head));
    json_object_set_new(build->inputs, "options", codec_write(&strings_codec, options));
    json_auto_t *identity =
        json_pack("[O, I]", build->inputs, (json_int_t)(intptr_t)compilation->toolchain);
    build->task.identity = digest_of_json(identity);
    return build;
}

/* ---- Using a header ---- */

/* Returns the entry of a header, or else queues its build and returns NULL. */
static struct entry *find(struct compilation *compilation, const char *head,
                          const struct strings *options)
{
    struct build *build = build_new(compilation, head, options);
    struct entry *pch = search(build);
    if (pch)
        destroy(&build->task);
    else
        LL_APPEND(compilation->pch_builds, &build->task);
    return pch;
}

static bool unit_holds(const struct unit *unit, const char *name)
{
    for (size_t i = 0; i < unit->file_count; i++) {
        if (path_below(unit->files[i].name, name))
            return true;
    }
    return false;
}

/* Whether none of the roots holds `name`. Adds the facts that a plain compile would have found. */
static bool roots_lack(const struct strings *roots, const char *name,
                       const struct string_map *user_roots, struct string_map *absences)
{
    STRINGS_FOR_EACH (root, roots) {
        const char *folder = map_get(user_roots, root);
        AUTO_FREE char *path = must_format("%s/%s", folder, name);
        AUTO_FREE char *place = must_format("%s/%s", root, name);
        if (stamp_of_path(path).kind != STAMP_ABSENT)
            return false;
        if (file_is_folder(folder))
            map_set(absences, place, NULL);
    }
    return true;
}

static bool is_shadowed(const struct entry *pch, const struct compilation *compilation,
                        const struct search_path *path, struct string_map *absences)
{
    const struct string_map *user_roots = compilation->dependencies.user_roots;
    MAP_FOR_EACH (fact, &pch->files) {
        const char *early = text_after(fact->key, "early/");
        const char *late = text_after(fact->key, "late/");
        if (early && (!path || unit_holds(compilation->unit, early) ||
                      !roots_lack(&path->early, early, user_roots, absences)))
            return true;
        if (late && path && !roots_lack(&path->late, late, user_roots, absences))
            return true;
    }
    return false;
}

static void add_missing_facts(struct string_map *facts, const struct string_map *more)
{
    MAP_FOR_EACH (fact, more) {
        if (!map_find(facts, fact->key))
            map_set(facts, fact->key, fact->value);
    }
}

static char *show_file(const char *file, struct worker_request *request)
{
    AUTO_FREE char *folder = must(path_parent(file));
    map_set(&request->sealed, "pch", folder);
    return must_format(VIEW_PREFIX "pch/%s", path_name(file));
}

char *pch_show(const struct entry *pch, struct cache *cache, struct worker_request *request)
{
    AUTO_FREE char *file = entry_part_path(cache->parts_folder, &pch->key, PART_NAME);
    cache_note_use(cache, &pch->key);
    return show_file(file, request);
}

bool pch_can_be_shown(const struct cache *cache)
{
    json_auto_t *as_utf8 = json_string(cache->parts_folder);
    return as_utf8 != NULL;
}

static void include_header(struct worker_request *request, const char *path)
{
    STRINGS_ADD(&request->options, "-Xclang", "-include-pch", "-Xclang", path, "-Xclang",
                "-fno-validate-pch");
}

bool pch_use(struct compilation *compilation, const char *head, const struct strings *options,
             const struct search_path *path, struct worker_request *request)
{
    struct cache *cache = compilation->tiers->cache;
    AUTO_ENTRY *pch = find(compilation, head, options);
    AUTO_MAP absences = {0};
    AUTO_MAP system = {0};
    if (!pch || entry_failure(pch) || !pch_can_be_shown(cache) ||
        is_shadowed(pch, compilation, path, &absences) ||
        !cache_system_facts(cache, &pch->system, &system))
        return false;
    add_missing_facts(&compilation->dependencies.files, &absences);
    add_missing_facts(&compilation->dependencies.system, &system);

    AUTO_FREE char *shown = pch_show(pch, cache, request);
    include_header(request, shown);
    return true;
}

bool pch_use_own(struct compilation *compilation, struct worker_request *request)
{
    AUTO_FREE char *folder = must_format("%s/pch", compilation->workdir);
    AUTO_FREE char *file = must_format("%s/own." PART_NAME, folder);
    AUTO_FREE char *shown = show_file(file, request);
    include_header(request, shown);
    return file_make_folder(folder, &compilation->fault) &&
           file_write(file, compilation->code.data, compilation->code.size, &compilation->fault);
}

/* clang follows a deferred error with the calls that led to it. Indented lines quote the source. */
bool pch_may_forget_error(const char *log)
{
    AUTO_FREE char *lines = must_copy(log);
    bool is_in_header = false;
    for (char *rest = lines; rest;) {
        const char *line = strsep(&rest, "\n");
        if (text_matches(line, "[! ]*: error: *"))
            is_in_header = !text_matches(line, USERS_FILES);
        else if (is_in_header && text_matches(line, "[! ]*: note: called by *"))
            return true;
    }
    return false;
}

size_t pch_count_functions(struct blob code, const char *pattern)
{
    AUTO_ELF *object = code_object_open(code.data, code.size);
    size_t count = 0;
    SYMBOLS_FOR_EACH (symbol, object, SHT_SYMTAB) {
        if (GELF_ST_TYPE(symbol.entry.st_info) == STT_FUNC && text_matches(symbol.name, pattern))
            count++;
    }
    return count;
}

bool pch_is_suspect(const struct compilation *compilation)
{
    enum kiln_class failure = compilation->report.reason.class;
    if (!compilation->used_pch || failure == KILN_TIMEOUT)
        return false;
    /* The few functions that HIP's header defines outright change their order when it is
     * precompiled. */
    if (!failure)
        return pch_count_functions(compilation->code, "__@(assert|cxa_)*") > 1;

    /* A precompiled header does not record which of its inline functions call host code, so the
     * linker reports such a call where the compiler would have named it. */
    static const char *const signs[] = {"PCH", "precompiled", "AST file", "redefinition",
                                        "lld: error: undefined"};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (strstr(compilation->report.log, signs[i]))
            return true;
    }
    return failure == KILN_COMPILER_CRASH;
}
