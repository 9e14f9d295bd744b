/* The grammar of expressions. */
#include "client/base/base.h"
#include "client/launch/expr/expr_build.h"

#include <ctype.h>

/* The length bounds how deep parsing and evaluation recurse. */
enum { MAX_TEXT_BYTES = 500 };

/* A token stands before any that it starts with. */
static const struct operation infixes[] = {
    {"||", EXPR_OR, 2, INTEGERS, true, 1},        {"&&", EXPR_AND, 2, INTEGERS, true, 2},
    {"==", EXPR_EQUAL, 2, NUMBERS, true, 3},      {"!=", EXPR_UNEQUAL, 2, NUMBERS, true, 3},
    {"<=", EXPR_AT_MOST, 2, NUMBERS, true, 4},    {">=", EXPR_AT_LEAST, 2, NUMBERS, true, 4},
    {"<", EXPR_LESS, 2, NUMBERS, true, 4},        {">", EXPR_GREATER, 2, NUMBERS, true, 4},
    {"+", EXPR_ADD, 2, NUMBERS, false, 5},        {"-", EXPR_SUBTRACT, 2, NUMBERS, false, 5},
    {"*", EXPR_MULTIPLY, 2, NUMBERS, false, 6},   {"/", EXPR_DIVIDE, 2, NUMBERS, false, 6},
    {"%", EXPR_REMAINDER, 2, INTEGERS, false, 6},
};

static const struct operation prefixes[] = {
    {"!", EXPR_NOT, 1, INTEGERS, true, 0},
    {"-", EXPR_NEGATE, 1, NUMBERS, false, 0},
};

static const struct operation functions[] = {
    {"min(", EXPR_MIN, 2, NUMBERS, false, 0},
    {"max(", EXPR_MAX, 2, NUMBERS, false, 0},
    {"ceil_div(", EXPR_CEIL_DIV, 2, INTEGERS, false, 0},
    {"round_up(", EXPR_ROUND_UP, 2, INTEGERS, false, 0},
    {"next_pow2(", EXPR_NEXT_POW2, 1, INTEGERS, false, 0},
    {"sqrt(", EXPR_SQRT, 1, REALS, false, 0},
    {"sizeof(", EXPR_SIZEOF, 1, INTEGERS, false, 0},
};

static const struct operation choice = {"?:", EXPR_CHOOSE, 3, NUMBERS, false, 0};

/* Each function that returns an expression returns NULL once it has filled the error. */
struct parser {
    struct builder builder;
    const char *next;
};

static struct expr *parse_choice(struct parser *parser);

static bool peek(struct parser *parser, const char *token)
{
    while (isspace((unsigned char)*parser->next))
        parser->next++;
    return strncmp(parser->next, token, strlen(token)) == 0;
}

static bool take(struct parser *parser, const char *token)
{
    bool found = peek(parser, token);
    parser->next += found ? strlen(token) : 0;
    return found;
}

static bool expected(struct parser *parser, const char *what)
{
    if (!*parser->next)
        return error_set(parser->builder.error, KILN_BAD_SPEC, "expected %s at the end", what);
    return error_set(parser->builder.error, KILN_BAD_SPEC, "expected %s before '%s'", what,
                     parser->next);
}

/* An expression and the token that must follow it. */
static struct expr *parse_until(struct parser *parser, const char *token)
{
    struct expr *expr = parse_choice(parser);
    return expr && (take(parser, token) || expected(parser, token)) ? expr : NULL;
}

/* Unlike strtod(), jansson reads a number alike in every locale. */
static struct expr *parse_number(struct parser *parser)
{
    json_error_t where;
    json_auto_t *number =
        json_loads(parser->next, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &where);
    if (!number) {
        error_set(parser->builder.error, KILN_BAD_SPEC, "bad number at '%s'", parser->next);
        return NULL;
    }
    parser->next += where.position;
    return builder_literal(&parser->builder, number);
}

static struct expr *parse_name(struct parser *parser)
{
    char name[MAX_TEXT_BYTES + 1];
    size_t length = 0;
    while (isalnum((unsigned char)*parser->next) || *parser->next == '_' || *parser->next == '.')
        name[length++] = *parser->next++;
    name[length] = '\0';

    struct expr expr = {.op = EXPR_LITERAL};
    if (scope_find_literal(name, &expr.type, &expr.literal))
        return builder_make(&parser->builder, expr);
    int slot = scope_find(parser->builder.scope, name, length);
    if (slot < 0) {
        if (length)
            scope_unknown(parser->builder.scope, name, length, parser->builder.error);
        else
            expected(parser, "a value");
        return NULL;
    }
    const struct symbol *symbol = &parser->builder.scope->symbols[slot];
    expr = (struct expr){EXPR_SLOT, symbol->type, symbol->at_call, .slot_end = slot + 1};
    return builder_make(&parser->builder, expr);
}

static struct expr *parse_call(struct parser *parser, const struct operation *function)
{
    struct expr *operands[3] = {0};
    for (int i = 0; i < function->arity && (i == 0 || operands[i - 1]); i++)
        operands[i] = parse_until(parser, i + 1 < function->arity ? "," : ")");
    return builder_apply(&parser->builder, function, operands);
}

static struct expr *parse_operand(struct parser *parser)
{
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (take(parser, prefixes[i].token))
            return builder_apply(&parser->builder, &prefixes[i],
                                 (struct expr *[3]){parse_operand(parser)});
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (take(parser, functions[i].token))
            return parse_call(parser, &functions[i]);
    if (take(parser, "("))
        return parse_until(parser, ")");
    return isdigit((unsigned char)*parser->next) ? parse_number(parser) : parse_name(parser);
}

static const struct operation *take_infix(struct parser *parser, int min_precedence)
{
    for (size_t i = 0; i < COUNT_OF(infixes); i++)
        if (infixes[i].precedence >= min_precedence && take(parser, infixes[i].token))
            return &infixes[i];
    return NULL;
}

static struct expr *parse_infixes(struct parser *parser, int min_precedence)
{
    struct expr *left = parse_operand(parser);
    const struct operation *infix = NULL;
    while (left && (infix = take_infix(parser, min_precedence))) {
        struct expr *right = parse_infixes(parser, infix->precedence + 1);
        left = builder_apply(&parser->builder, infix, (struct expr *[3]){left, right});
    }
    return left;
}

static struct expr *parse_choice(struct parser *parser)
{
    struct expr *condition = parse_infixes(parser, 1);
    if (!condition || !take(parser, "?"))
        return condition;
    struct expr *yes = parse_until(parser, ":");
    struct expr *no = yes ? parse_choice(parser) : NULL;
    return builder_apply(&parser->builder, &choice, (struct expr *[3]){condition, yes, no});
}

const struct expr *expr_parse_text(struct scope *scope, const char *text, unsigned needs,
                                   struct kiln_error *error)
{
    if (strlen(text) > MAX_TEXT_BYTES) {
        error_set(error, KILN_BAD_SPEC, "an expression may have %d characters; split it with 'let'",
                  MAX_TEXT_BYTES);
        return NULL;
    }
    struct parser parser = {{scope, error}, text};
    struct expr *expr = parse_choice(&parser);
    bool whole = expr && (!*parser.next || expected(&parser, "an operator"));
    expr = whole ? builder_meet_needs(&parser.builder, expr, needs) : NULL;
    if (expr)
        expr->text = text;
    else
        error_prefix(error, "'%s'", text);
    return expr;
}

const struct expr *expr_parse(struct scope *scope, const json_t *source, unsigned needs,
                              struct kiln_error *error)
{
    if (json_is_string(source))
        return expr_parse_text(scope, json_string_value(source), needs, error);
    if (!json_is_number(source) && !json_is_boolean(source)) {
        error_set(error, KILN_BAD_SPEC, "expected an expression: a string, number or boolean");
        return NULL;
    }
    struct builder builder = {scope, error};
    struct expr *expr = builder_literal(&builder, source);
    expr = expr ? builder_meet_needs(&builder, expr, needs) : NULL;
    if (expr)
        expr->text = json_is_false(source) ? "false" : "a literal";
    return expr;
}

bool expr_field(struct scope *scope, const json_t *object, const char *name, unsigned needs,
                const struct expr **expr, struct kiln_error *error)
{
    const json_t *source = json_object_get(object, name);
    if (!source)
        return !(needs & EXPR_REQUIRED) || error_set(error, KILN_BAD_SPEC, "'%s' is missing", name);
    *expr = expr_parse(scope, source, needs, error);
    return *expr || error_prefix(error, "%s", name);
}
