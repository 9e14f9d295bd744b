#include "daemon/worker/processor.h"

#include "arch/arch.h"

#include <regex.h>

enum { MORE_LDS_THAN_ANY_GPU = 16 << 20 };

/* Each item is a processor and one of its features, as in "gfx801:xnack". */
static struct strings features;

void processor_add_feature(const char *processor, const char *feature)
{
    strings_addf(&features, "%s:%s", processor, feature);
}

static bool has_feature(const struct arch *arch, const char *feature)
{
    AUTO_FREE char *item = must_format("%s:%s", arch->name, feature);
    return strings_contain(&features, item);
}

/* clang writes "local memory (N) exceeds limit (M)", and ptxas "shared data (N bytes, M max)". */
static long read_lds_limit(const char *log)
{
    regex_t expression;
    regmatch_t groups[3];
    int status = regcomp(&expression, "(exceeds limit [(]|shared data .* bytes, )([0-9a-fx]+)",
                         REG_EXTENDED | REG_NEWLINE);
    assert(status == 0);
    status = regexec(&expression, log, COUNT_OF(groups), groups, 0);
    regfree(&expression);
    return status == 0 ? strtol(log + groups[2].rm_so, NULL, 0) : 0;
}

static bool compile_with_lds(const struct compiler *compiler, struct exchange *exchange, long bytes,
                             struct kiln_error *error)
{
    struct strings *options = &exchange->request.options;
    AUTO_STRINGS original = {0};
    strings_add_all(&original, options);
    strings_addf(options, "-DKILN_MOST_LDS_BYTES=%ld", bytes);
    bool tried = compiler->compile(exchange, error);
    strings_clear(options);
    strings_add_all(options, &original);
    return tried;
}

/* A compiler states its limit of LDS only when it refuses a kernel, so this compiles twice. comgr
 * has a figure too, but that is wrong for some GPUs. */
static bool compile_with_facts(const struct compiler *compiler, struct exchange *exchange,
                               const struct arch *facts, struct kiln_error *error)
{
    struct strings *options = &exchange->request.options;
    strings_remove(options, ARCH_DEFINE_FACTS);
    strings_addf(options, "-DKILN_HAS_XNACK=%d", facts->has_xnack);
    strings_addf(options, "-DKILN_HAS_SRAMECC=%d", facts->has_sramecc);
    if (!compile_with_lds(compiler, exchange, MORE_LDS_THAN_ANY_GPU, error))
        return false;
    long limit = read_lds_limit(exchange->answer.report.log);
    if (limit == 0 && !exchange->answer.compiled)
        return true; /* The source failed for another reason, which the log gives. */
    codec_clear(&worker_answer_codec, &exchange->answer);
    return compile_with_lds(compiler, exchange, limit, error);
}

bool processor_compile(const struct compiler *compiler, struct exchange *exchange,
                       struct kiln_error *error)
{
    struct target target;
    if (!target_parse(exchange->request.arch, &target, error))
        return false;
    struct arch facts = *target.arch;
    if (facts.is_unlisted && !strings_contain(compiler->processors, facts.name)) {
        arch_refuse(facts.name, compiler->processors, error);
        return error_set(error, error->kind, "%s; if it is a new GPU, it needs a newer compiler",
                         error->message);
    }
    if (facts.is_unlisted) {
        facts.has_xnack = has_feature(&facts, "xnack");
        facts.has_sramecc = has_feature(&facts, "sramecc");
    }
    /* A feature that the processor lacks would crash the compiler, or fail it without a message. */
    if (!target_check_features(&target, &facts, error))
        return false;
    if (strings_contain(&exchange->request.options, ARCH_DEFINE_FACTS))
        return compile_with_facts(compiler, exchange, &facts, error);
    return compiler->compile(exchange, error);
}
