/* An expression that parses gives a value or a reason, also for extreme operands. */
#include "client/launch/expr/parser.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>

static const struct {
    const char *name;
    enum value_type type;
    union value values[3];
} names[] = {
    {"a", VALUE_I64, {{7}, {INT64_MIN}, {INT64_MAX}}},
    {"b", VALUE_I64, {{0}, {-1}, {INT64_MAX}}},
    {"n", VALUE_I32, {{3}, {INT32_MIN}, {INT32_MAX}}},
    {"on", VALUE_BOOL, {{0}, {1}, {1}}},
    {"x", VALUE_REAL, {{.real = 0.5}, {.real = -INFINITY}, {.real = NAN}}},
};

static void evaluate(const struct expr *expr, size_t round)
{
    union value values[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        values[i] = names[i].values[round];
    struct kiln_error error = {0};
    struct evaluation evaluation = {.values = values};
    union value result = expr_eval(expr, &evaluation);
    if (!evaluation_check(&evaluation, &error))
        require_explained(&error);
    else if (expr->type == VALUE_BOOL && expr_is_never_true(expr, values))
        require(!result.integer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = must_copy_bytes(data, size);
    struct scope scope = {0};
    struct parser parser = {.scope = &scope};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        parser.at_call = i >= 1;
        require(parser_declare(&parser, names[i].name, NULL, names[i].type) == (int)i);
    }
    struct kiln_error error = {0};
    const struct expr *expr = expr_parse_text(&parser, text, EXPR_NUMBER);
    bool parsed = parser_finish(&parser, &error);
    if (!parsed)
        require_explained(&error);
    for (size_t round = 0; parsed && round < COUNT_OF(names[0].values); round++)
        evaluate(expr, round);
    scope_clear(&scope);
    return 0;
}
