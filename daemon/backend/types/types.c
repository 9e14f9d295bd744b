#include "daemon/backend/types/types.h"

#include "cache/keys/facts.h"
#include "daemon/backend/types/signature.h"

/* A round of questions has about this many at most, so that it stays short beside any compile. */
enum { MAX_QUESTIONS = 4096, MAX_REPEATS = 4 };

void types_clear(struct type_search *search)
{
    codec_clear(&worker_request_codec, &search->request);
    questions_clear(&search->questions);
    map_clear(&search->signatures);
    scanned_kernels_clear(&search->scanned);
    search->repeats = 0;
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
        fits = signature_fits(types->items[i], &kernel->args.items[i]) &&
               signature_agrees(types->items[i], &kernel->args.items[i]);
    return fits;
}

static void read_mangled_name(const struct worker_answer *answer, struct kernel_info *kernel)
{
    AUTO_STRINGS types = signature_split(map_get(&answer->signatures, kernel->symbol));
    if (!fits_kernel(&types, kernel))
        return;
    for (size_t i = 0; i < types.count; i++) {
        struct kernel_argument *argument = &kernel->args.items[i];
        AUTO_FREE char *parameter = must_format(WORKER_PARAMETER, kernel->symbol, i);
        bool is_aggregate = map_find(&answer->aggregates, parameter);
        if (!signature_is_vague(types.items[i], argument, kernel->name, is_aggregate))
            signature_apply(types.items[i], argument);
    }
}

/* A name expression is tied to its kernel by its lowered name, and a question about an extern "C"
 * kernel by its proof. Any other kernel is among the overloads of its qualified name, and a name
 * with several has no answer. */
static struct kernel_info *find_subject(const struct report *report,
                                        const struct question *question)
{
    const char *lowered =
        question->is_extern_c ? question->subject : map_get(&report->names, question->subject);
    for (size_t i = 0; i < report->kernels.count; i++) {
        struct kernel_info *kernel = &report->kernels.items[i];
        bool has_name = text_equals(kernel->name, question->subject) ||
                        text_equals(kernel->symbol, question->subject);
        if (lowered ? text_equals(kernel->symbol, lowered) : has_name && !is_extern_c(kernel))
            return kernel;
    }
    return NULL;
}

static void read_answers(const struct questions *questions, const struct worker_answer *answer,
                         struct report *report)
{
    for (size_t i = 0; i < questions->count; i++) {
        const struct question *question = &questions->items[i];
        const char *signature = questions_answer(questions, i, answer);
        struct kernel_info *kernel = signature ? find_subject(report, question) : NULL;
        AUTO_STRINGS types = signature_split(signature);
        if (!kernel)
            continue;
        if (question->parameter != ALL_PARAMETERS) {
            struct kernel_argument *argument = &kernel->args.items[question->parameter];
            if (types.count == 1 && signature_fits(types.items[0], argument))
                signature_apply(types.items[0], argument);
        } else if (fits_kernel(&types, kernel)) {
            for (size_t j = 0; j < types.count; j++)
                signature_apply(types.items[j], &kernel->args.items[j]);
        }
    }
}

/* Tells these apart from the parameters of an older entry, for which nobody looked. */
static void mark_unknown(struct kernel_list *kernels)
{
    for (size_t i = 0; i < kernels->count; i++) {
        for (size_t j = 0; j < kernels->items[i].args.count; j++) {
            struct kernel_argument *argument = &kernels->items[i].args.items[j];
            if (!argument->type)
                argument->type = must_copy(ARGUMENT_UNKNOWN);
        }
    }
}

/* ---- The compile ---- */

/* Programs that generate kernels often name them by a macro, as in -DNAME=scale. */
static const char *expand_name(const struct unit *unit, const char *name)
{
    const char *value = map_get(&unit->defines, name);
    return value && text_is_identifier(value) ? value : name;
}

static void ask_about_scanned(struct type_search *search, const struct unit *unit)
{
    AUTO_MAP asked = {0};
    for (size_t i = 0; i < search->scanned.count && i < MAX_QUESTIONS; i++) {
        const struct scanned_kernel *kernel = &search->scanned.items[i];
        AUTO_FREE char *name = must_format("%s%s", kernel->scope, expand_name(unit, kernel->name));
        if (!map_find(&asked, name))
            questions_add_name(&search->questions, name, kernel->is_extern_c);
        map_set(&asked, name, NULL);
    }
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
    scan_kernels(compilation->unit, compilation->text, &search->scanned);

    /* Expressions come first, since a question about a name declares an overload of it. */
    STRINGS_FOR_EACH (expression, &request->names)
        questions_add_expression(&search->questions, expression);
    ask_about_scanned(search, compilation->unit);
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
        read_mangled_name(answer, &kernels->items[i]);
    read_answers(&search->questions, answer, &answer->report);
    map_set_all(&search->signatures, &answer->signatures);
}

/* ---- Asking again ---- */

/* A lambda has no name by which to ask for it, but neither is it a number. */
static void accept_lambdas(const struct type_search *search, const struct kernel_info *kernel)
{
    AUTO_STRINGS types = signature_split(map_get(&search->signatures, kernel->symbol));
    for (size_t i = 0; types.count == kernel->args.count && i < types.count; i++) {
        if (!kernel->args.items[i].type && text_matches(types.items[i], "*@({|$_|'lambda)*"))
            signature_apply(types.items[i], &kernel->args.items[i]);
    }
}

static void ask_about_each_type(struct type_search *search, const struct kernel_info *kernel)
{
    AUTO_STRINGS types = signature_split(map_get(&search->signatures, kernel->symbol));
    for (size_t i = 0; types.count == kernel->args.count && i < types.count; i++) {
        if (!kernel->args.items[i].type)
            questions_add_demangled(&search->questions, kernel->symbol, i, types.items[i]);
    }
}

/* The name finds nothing if a template overloads it, and then the source's own text may serve. */
static void ask_about_extern_c(struct type_search *search, const struct unit *unit,
                               const struct kernel_info *kernel)
{
    if (search->questions.count == 0)
        questions_add_scope(&search->questions, "");
    questions_add_symbol(&search->questions, kernel, "");
    for (size_t i = 0; i < search->scanned.count; i++) {
        const struct scanned_kernel *scanned = &search->scanned.items[i];
        if (scanned->parameters && text_equals(expand_name(unit, scanned->name), kernel->symbol))
            questions_add_declaration(&search->questions, kernel->symbol, scanned->scope,
                                      scanned->parameters);
    }
}

static bool may_ask(const struct type_search *search, const struct kernel_info *kernel)
{
    return lacks_types(kernel) && search->questions.count < MAX_QUESTIONS;
}

/* Questions about mangled names come last, because they undefine macros. */
static void ask_by_name(struct type_search *search, const struct compilation *compilation)
{
    const struct kernel_list *kernels = &compilation->report.kernels;
    for (size_t i = 0; i < kernels->count; i++) {
        if (may_ask(search, &kernels->items[i]) && is_extern_c(&kernels->items[i]))
            ask_about_extern_c(search, compilation->unit, &kernels->items[i]);
    }
    for (size_t i = 0; i < kernels->count; i++) {
        const struct kernel_info *kernel = &kernels->items[i];
        accept_lambdas(search, kernel);
        if (may_ask(search, kernel) && !is_extern_c(kernel))
            questions_add_demangled(&search->questions, kernel->symbol, ALL_PARAMETERS,
                                    kernel->name);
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

static void ask_last_resort(struct type_search *search, struct compilation *compilation)
{
    const struct kernel_list *kernels = &compilation->report.kernels;
    AUTO_STRINGS namespaces = {0};
    bool are_listed = false;
    for (size_t i = 0; i < kernels->count; i++) {
        if (!may_ask(search, &kernels->items[i]) || !is_extern_c(&kernels->items[i]))
            continue;
        if (!are_listed) {
            namespaces = list_namespaces(compilation);
            STRINGS_FOR_EACH (scope, &namespaces)
                questions_add_scope(&search->questions, scope);
        }
        are_listed = true;
        STRINGS_FOR_EACH (scope, &namespaces)
            questions_add_symbol(&search->questions, &kernels->items[i], scope);
    }
    for (size_t i = 0; i < kernels->count; i++) {
        if (may_ask(search, &kernels->items[i]) && !is_extern_c(&kernels->items[i]))
            ask_about_each_type(search, &kernels->items[i]);
    }
}

static bool request_answers(const struct type_search *search, const struct compilation *compilation,
                            struct worker_request *next)
{
    log_line("%s is parsed again for the types of %s", compilation->unit->name,
             search->questions.items[search->questions.count - 1].subject);
    codec_copy(&worker_request_codec, &search->request, next);
    strings_clear(&next->names);
    next->only_answers = true;
    questions_put(&search->questions, next);
    return true;
}

/* Fills in the request for the next step that has questions, if one has. */
static bool ask_again(struct type_search *search, struct compilation *compilation,
                      struct worker_request *next)
{
    questions_clear(&search->questions);
    if (search->step == TYPES_COMPILED) {
        search->step = TYPES_BY_NAME;
        ask_by_name(search, compilation);
    }
    if (search->step == TYPES_BY_NAME && search->questions.count == 0) {
        search->step = TYPES_LAST_RESORT;
        ask_last_resort(search, compilation);
    }
    if (search->questions.count > 0)
        return request_answers(search, compilation, next);
    mark_unknown(&compilation->report.kernels);
    return false;
}

static bool resume_asking(struct type_search *search, struct compilation *compilation,
                          const struct worker_result *last, struct worker_request *next)
{
    compilation->elapsed_ms += last->elapsed_ms;
    if (last->end != WORKER_ANSWERED) {
        /* The object is served, but not stored if another try might find all of its types. */
        compilation->dependencies.are_incomplete |= last->end != WORKER_CRASHED;
        mark_unknown(&compilation->report.kernels);
        return false;
    }
    dependencies_read_trace(&compilation->dependencies, compilation->workdir);
    read_answers(&search->questions, &last->answer, &compilation->report);
    if (questions_withdraw_errors(&search->questions, &last->answer) &&
        search->repeats++ < MAX_REPEATS)
        return request_answers(search, compilation, next);
    return ask_again(search, compilation, next);
}

bool types_resume(struct type_search *search, struct compilation *compilation,
                  struct worker_result *last, struct worker_request *next,
                  bool (*resume_compile)(struct compilation *, struct worker_result *,
                                         struct worker_request *))
{
    if (search->step == TYPES_BY_NAME || search->step == TYPES_LAST_RESORT)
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
