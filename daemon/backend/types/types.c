#include "daemon/backend/types/types.h"

#include "cache/keys/facts.h"
#include "daemon/backend/types/scan.h"
#include "daemon/backend/types/signature.h"

/* A round of questions has about this many at most, so that it stays short beside any compile. */
enum { MAX_QUESTIONS = 4096 };

void types_clear(struct type_search *search)
{
    codec_clear(&worker_request_codec, &search->request);
    questions_clear(&search->questions);
    map_clear(&search->signatures);
    search->step = TYPES_IDLE;
}

static bool is_extern_c(const struct kernel_info *kernel)
{
    return !text_starts_with(kernel->symbol, "_Z");
}

static bool lacks_types(const struct kernel_info *kernel)
{
    for (size_t i = 0; i < kernel->args.count; i++) {
        if (!kernel->args.items[i].type)
            return true;
    }
    return false;
}

/* ---- Reading answers ---- */

static bool fits_kernel(const struct strings *types, const struct kernel_info *kernel)
{
    bool fits = types->count == kernel->args.count;
    for (size_t i = 0; fits && i < types->count; i++)
        fits = signature_fits(types->items[i], &kernel->args.items[i]);
    return fits;
}

static void read_mangled_name(const char *demangled, struct kernel_info *kernel)
{
    AUTO_STRINGS types = signature_split(demangled);
    if (!fits_kernel(&types, kernel))
        return;
    for (size_t i = 0; i < types.count; i++) {
        struct kernel_argument *argument = &kernel->args.items[i];
        if (!signature_is_vague(types.items[i], argument, kernel->name))
            signature_apply(types.items[i], argument);
    }
}

/* The name of an extern "C" kernel leaves out its namespace, so that match is tried last. */
static struct kernel_info *find_subject(const struct report *report, const char *subject)
{
    const char *lowered = map_get(&report->names, subject);
    const char *colon = strrchr(subject, ':');
    struct kernel_info *found = NULL;
    for (size_t i = 0; i < report->kernels.count; i++) {
        struct kernel_info *kernel = &report->kernels.items[i];
        if (text_equals(kernel->symbol, lowered ? lowered : subject))
            return kernel;
        bool may_be_extern_c = !found && colon && text_equals(kernel->symbol, colon + 1);
        if (!lowered && (text_equals(kernel->name, subject) || may_be_extern_c))
            found = kernel;
    }
    return found;
}

/* Functions in two namespaces may have a kernel's name and sizes. If their types differ, neither is
 * believed. `agreed` maps a kernel's symbol to its signature, or to NULL after such a clash. */
static void note_signature(struct string_map *agreed, const char *symbol, const char *signature)
{
    const struct string_pair *earlier = map_find(agreed, symbol);
    map_set(agreed, symbol, !earlier || text_equals(earlier->value, signature) ? signature : NULL);
}

static void read_answers(const struct questions *questions, const struct worker_answer *answer,
                         struct report *report)
{
    AUTO_MAP agreed = {0};
    for (size_t i = 0; i < questions->count; i++) {
        const struct question *question = &questions->items[i];
        const char *signature = questions_answer(answer, i);
        struct kernel_info *kernel = signature ? find_subject(report, question->subject) : NULL;
        AUTO_STRINGS types = signature_split(signature);
        if (!kernel || !lacks_types(kernel))
            continue;
        if (question->parameter == ALL_PARAMETERS) {
            if (fits_kernel(&types, kernel))
                note_signature(&agreed, kernel->symbol, signature);
            continue;
        }
        struct kernel_argument *argument = &kernel->args.items[question->parameter];
        if (types.count == 1 && signature_fits(types.items[0], argument))
            signature_apply(types.items[0], argument);
    }
    MAP_FOR_EACH (pair, &agreed) {
        struct kernel_info *kernel = find_subject(report, pair->key);
        AUTO_STRINGS types = signature_split(pair->value);
        for (size_t i = 0; i < types.count; i++)
            signature_apply(types.items[i], &kernel->args.items[i]);
    }
}

/* ---- The compile ---- */

/* Questions would leave their namespaces in an object's debug information. */
static bool has_debug_information(const struct worker_request *request)
{
    STRINGS_FOR_EACH (option, &request->options) {
        if (text_matches(option, "@(-g|-g[2-3]|-ggdb*|-gdwarf*|-G|--device-debug)"))
            return true;
    }
    return false;
}

void types_ask(struct type_search *search, const struct compilation *compilation,
               struct worker_request *request)
{
    types_clear(search);
    /* A built-in family's kernels each take one struct, so there is nothing to learn. */
    if (unit_is_built_in(compilation->unit))
        return;
    search->step = TYPES_COMPILING;
    codec_copy(&worker_request_codec, request, &search->request);
    if (has_debug_information(request))
        return;

    /* Expressions come first, since a question about a name declares an overload of it. */
    STRINGS_FOR_EACH (expression, &request->names)
        questions_add_expression(&search->questions, expression, expression);
    AUTO_STRINGS names = {0};
    scan_kernels(compilation->text, &names);
    for (size_t i = 0; i < names.count && i < MAX_QUESTIONS; i++) {
        /* Programs that generate kernels often name them by a macro, as in -DNAME=scale. */
        const char *value = map_get(&compilation->unit->defines, names.items[i]);
        const char *name = value && text_is_identifier(value) ? value : names.items[i];
        questions_add_name(&search->questions, name, name, ALL_PARAMETERS);
    }
    questions_put(&search->questions, request);
}

static bool questions_disturbed(const struct type_search *search, const struct worker_result *last)
{
    const char *log = last->answer.report.log;
    return search->questions.count > 0 && log &&
           (strstr(log, WORKER_QUESTIONS_FILE) || strstr(log, WORKER_QUESTION_PREFIX));
}

static void read_compile(struct type_search *search, struct worker_answer *answer)
{
    struct kernel_list *kernels = &answer->report.kernels;
    for (size_t i = 0; i < kernels->count; i++)
        read_mangled_name(map_get(&answer->signatures, kernels->items[i].symbol),
                          &kernels->items[i]);
    read_answers(&search->questions, answer, &answer->report);
    map_set_all(&search->signatures, &answer->signatures);
}

/* ---- Asking again ---- */

static void ask_about_mangled(struct type_search *search, const struct kernel_info *kernel)
{
    AUTO_STRINGS types = signature_split(map_get(&search->signatures, kernel->symbol));
    if (!fits_kernel(&types, kernel)) {
        questions_add_expression(&search->questions, kernel->symbol, kernel->name);
        return;
    }
    for (size_t i = 0; i < types.count; i++) {
        struct kernel_argument *argument = &kernel->args.items[i];
        /* A lambda has no name by which to ask for it, but neither is it a number. */
        if (!argument->type && text_matches(types.items[i], "*@({|$_|'lambda)*"))
            signature_apply(types.items[i], argument);
        else if (!argument->type)
            questions_add_type(&search->questions, kernel->symbol, i, types.items[i]);
    }
}

static void ask_about_extern_c(struct type_search *search, const struct kernel_info *kernel,
                               const char *qualified_name)
{
    questions_undefine(&search->questions, kernel->symbol);
    questions_add_name(&search->questions, kernel->symbol, qualified_name, kernel->args.count);
}

static void ask_by_symbol(struct type_search *search, const struct kernel_list *kernels)
{
    for (size_t i = 0; i < kernels->count && search->questions.count < MAX_QUESTIONS; i++) {
        const struct kernel_info *kernel = &kernels->items[i];
        if (lacks_types(kernel) && is_extern_c(kernel))
            ask_about_extern_c(search, kernel, kernel->symbol);
        else if (lacks_types(kernel))
            ask_about_mangled(search, kernel);
    }
}

static struct strings list_namespaces(struct compilation *compilation)
{
    struct strings namespaces = {0};
    for (size_t i = 0; i < compilation->unit->file_count; i++)
        scan_namespaces(compilation->unit->files[i].data, &namespaces);
    MAP_FOR_EACH (fact, &compilation->dependencies.files) {
        AUTO_FREE char *path =
            must_format("%s%s", fact->key[0] == '/' ? "" : VIEW_PREFIX, fact->key);
        AUTO_FREE char *text = fact_is_file(fact->value)
                                   ? dependencies_read_file(&compilation->dependencies, path)
                                   : NULL;
        if (text)
            scan_namespaces(text, &namespaces);
    }
    return namespaces;
}

static void ask_in_namespaces(struct type_search *search, struct compilation *compilation)
{
    const struct kernel_list *kernels = &compilation->report.kernels;
    AUTO_STRINGS namespaces = {0};
    for (size_t i = 0; i < kernels->count && search->questions.count < MAX_QUESTIONS; i++) {
        const struct kernel_info *kernel = &kernels->items[i];
        if (!is_extern_c(kernel) || !lacks_types(kernel))
            continue;
        if (namespaces.count == 0)
            namespaces = list_namespaces(compilation);
        if (namespaces.count == 0)
            return;
        STRINGS_FOR_EACH (scope, &namespaces) {
            AUTO_FREE char *name = must_format("%s::%s", scope, kernel->symbol);
            ask_about_extern_c(search, kernel, name);
        }
    }
}

/* Fills in the request for the next step that has questions, if one has. */
static bool ask_again(struct type_search *search, struct compilation *compilation,
                      struct worker_request *next)
{
    questions_clear(&search->questions);
    if (search->step == TYPES_COMPILED) {
        search->step = TYPES_BY_SYMBOL;
        ask_by_symbol(search, &compilation->report.kernels);
    }
    if (search->step == TYPES_BY_SYMBOL && search->questions.count == 0) {
        search->step = TYPES_IN_NAMESPACES;
        ask_in_namespaces(search, compilation);
    }
    if (search->questions.count == 0)
        return false;
    log_line("%s is parsed again for the types of %s", compilation->unit->name,
             search->questions.items[0].subject);
    codec_copy(&worker_request_codec, &search->request, next);
    strings_clear(&next->names);
    next->only_answers = true;
    questions_put(&search->questions, next);
    return true;
}

static bool resume_asking(struct type_search *search, struct compilation *compilation,
                          const struct worker_result *last, struct worker_request *next)
{
    compilation->elapsed_ms += last->elapsed_ms;
    if (last->end != WORKER_ANSWERED) {
        /* The object is served, but not stored if another try might find all of its types. */
        compilation->dependencies.are_incomplete |= last->end != WORKER_CRASHED;
        return false;
    }
    dependencies_read_trace(&compilation->dependencies, compilation->workdir);
    read_answers(&search->questions, &last->answer, &compilation->report);
    return ask_again(search, compilation, next);
}

bool types_resume(struct type_search *search, struct compilation *compilation,
                  struct worker_result *last, struct worker_request *next,
                  bool (*resume_compile)(struct compilation *, struct worker_result *,
                                         struct worker_request *))
{
    if (search->step == TYPES_BY_SYMBOL || search->step == TYPES_IN_NAMESPACES)
        return resume_asking(search, compilation, last, next);
    if (search->step == TYPES_COMPILING && questions_disturbed(search, last)) {
        compilation->elapsed_ms += last->elapsed_ms;
        log_line("%s is compiled again without questions about types", compilation->unit->name);
        questions_clear(&search->questions);
        codec_copy(&worker_request_codec, &search->request, next);
        return true;
    }
    bool has_object = search->step == TYPES_COMPILING && last->answer.compiled;
    if (has_object)
        read_compile(search, &last->answer);
    search->step = TYPES_IDLE;
    if (resume_compile(compilation, last, next))
        return true;
    if (!has_object || compilation->fault.kind || compilation->report.reason.class)
        return false;
    search->step = TYPES_COMPILED;
    return ask_again(search, compilation, next);
}
