/* The grammar of expressions and the rules for their types, as a recursive descent parser. */
#include "client/launch/expr/parser.h"

#include <ctype.h>

/* The length of an expression bounds how deep parsing and evaluation recurse. */
enum { MAX_TEXT_BYTES = 500 };

/* An operation on NUMBERS converts all its operands to reals if one of them is a real. */
enum operand_types { INTEGERS, NUMBERS, REALS };

struct operation {
    const char *token;
    enum expr_op op;
    int arity;
    enum operand_types takes;
    bool gives_bool;
    int precedence; /* Only infix operators have one. A higher one binds more tightly. */
};

/* The first token that matches is taken, so "<=" must come before "<". */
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

static const struct operation conditional = {"?:", EXPR_CHOOSE, 3, NUMBERS, false, 0};

/* ---- Nodes and their types ---- */

static const struct expr *make_node(struct parser *parser, struct expr contents)
{
    struct expr *expr = malloc(sizeof *expr);
    if (!expr) {
        error_no_memory(parser_error(parser));
        return &expr_zero;
    }
    *expr = contents;
    expr->text = parser->text;
    expr->older = parser->scope->newest_expr;
    parser->scope->newest_expr = expr;
    for (size_t i = 0; i < COUNT_OF(expr->operands) && expr->operands[i]; i++) {
        expr->at_call |= expr->operands[i]->at_call;
        expr->slot_end = MAX(expr->slot_end, expr->operands[i]->slot_end);
    }
    return expr;
}

static const struct expr *make_literal(struct parser *parser, const json_t *json)
{
    struct expr expr = {.op = EXPR_LITERAL, .type = json_is_real(json) ? VALUE_REAL : VALUE_I64};
    if (json_is_real(json))
        expr.literal.real = json_real_value(json);
    else
        expr.literal.integer = json_is_true(json) ? 1 : json_integer_value(json);
    return make_node(parser, expr);
}

/* Checks an expression against the flags of enum expr_need, and converts it where they say so. */
static const struct expr *meet_needs(struct parser *parser, const struct expr *expr, unsigned needs)
{
    if (expr->type == VALUE_POINTER && !(needs & EXPR_OR_POINTER))
        parser_fail(parser, "a tensor is not a number; use a member, such as .given");
    if (expr->type == VALUE_REAL && (needs & EXPR_INTEGER))
        parser_fail(parser, "it must be an integer");
    if (expr->at_call && (needs & EXPR_CONSTANT))
        parser_fail(parser, "it may use only what is known before a call, such as parameters");
    if (expr->type == VALUE_REAL || !(needs & EXPR_REAL))
        return expr;
    return make_node(parser, (struct expr){EXPR_TO_REAL, VALUE_REAL, .operands = {expr}});
}

/* An operation with fewer than three operands has NULL for the rest. */
static const struct expr *make_operation(struct parser *parser, const struct operation *operation,
                                         const struct expr *const operands[3])
{
    bool real = operation->takes == REALS;
    for (int i = 0; i < 3 && operands[i]; i++)
        real |= operands[i]->type == VALUE_REAL;
    struct expr expr = {.op = operation->op};
    expr.type = operation->gives_bool ? VALUE_BOOL : real ? VALUE_REAL : VALUE_I64;
    for (int i = 0; i < 3 && operands[i]; i++) {
        bool integer = operation->takes == INTEGERS || (operation->op == EXPR_CHOOSE && i == 0);
        if (integer && operands[i]->type == VALUE_REAL)
            parser_fail(parser, "'%.*s' needs an integer", (int)strcspn(operation->token, "("),
                        operation->token);
        unsigned needs = real && !integer ? EXPR_REAL : EXPR_NUMBER;
        expr.operands[i] = meet_needs(parser, operands[i], needs);
    }
    return make_node(parser, expr);
}

/* ---- The grammar ---- */

static const struct expr *parse_conditional(struct parser *parser);

static bool take(struct parser *parser, const char *token)
{
    while (isspace((unsigned char)*parser->next))
        parser->next++;
    bool found = strncmp(parser->next, token, strlen(token)) == 0;
    parser->next += found ? strlen(token) : 0;
    return found;
}

static void fail_expecting(struct parser *parser, const char *what)
{
    if (*parser->next)
        parser_fail(parser, "expected %s before '%s'", what, parser->next);
    else
        parser_fail(parser, "expected %s at the end", what);
}

/* Parses an expression and the token that must follow it. */
static const struct expr *parse_until(struct parser *parser, const char *token)
{
    const struct expr *expr = parse_conditional(parser);
    if (!take(parser, token))
        fail_expecting(parser, token);
    return expr;
}

/* Unlike strtod(), jansson reads a number alike in every locale. */
static const struct expr *parse_number(struct parser *parser)
{
    json_error_t end;
    json_auto_t *number = json_loads(parser->next, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &end);
    if (number)
        parser->next += end.position;
    else
        parser_fail(parser, "bad number at '%s'", parser->next);
    return make_literal(parser, number);
}

static const struct expr *parse_name(struct parser *parser)
{
    char name[MAX_TEXT_BYTES + 1];
    size_t length = 0;
    while (isalnum((unsigned char)*parser->next) || *parser->next == '_' || *parser->next == '.')
        name[length++] = *parser->next++;
    name[length] = '\0';
    if (length == 0)
        fail_expecting(parser, "a value");

    struct expr expr = {.op = EXPR_LITERAL};
    if (!value_from_name(name, &expr.type, &expr.literal)) {
        int slot = parser_find(parser, name, length);
        const struct symbol *symbol = &parser->scope->symbols[slot];
        expr = (struct expr){EXPR_SLOT, symbol->type, symbol->at_call, .slot_end = slot + 1};
    }
    return make_node(parser, expr);
}

static const struct expr *parse_call(struct parser *parser, const struct operation *function)
{
    const struct expr *operands[3] = {0};
    for (int i = 0; i < function->arity; i++)
        operands[i] = parse_until(parser, i + 1 < function->arity ? "," : ")");
    return make_operation(parser, function, operands);
}

static const struct expr *parse_operand(struct parser *parser)
{
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (take(parser, prefixes[i].token))
            return make_operation(parser, &prefixes[i],
                                  (const struct expr *[3]){parse_operand(parser)});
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

static const struct expr *parse_infixes(struct parser *parser, int min_precedence)
{
    const struct expr *left = parse_operand(parser);
    for (const struct operation *infix; (infix = take_infix(parser, min_precedence));) {
        const struct expr *right = parse_infixes(parser, infix->precedence + 1);
        left = make_operation(parser, infix, (const struct expr *[3]){left, right});
    }
    return left;
}

static const struct expr *parse_conditional(struct parser *parser)
{
    const struct expr *condition = parse_infixes(parser, 1);
    if (!take(parser, "?"))
        return condition;
    const struct expr *yes = parse_until(parser, ":");
    const struct expr *no = parse_conditional(parser);
    return make_operation(parser, &conditional, (const struct expr *[3]){condition, yes, no});
}

const struct expr *expr_parse_text(struct parser *parser, const char *text, unsigned needs)
{
    if (strlen(text) > MAX_TEXT_BYTES)
        parser_fail(parser, "an expression may have %d characters; split it with 'let'",
                    MAX_TEXT_BYTES);
    if (parser_failed(parser))
        return &expr_zero;
    parser->text = parser->next = text;
    const struct expr *expr = parse_conditional(parser);
    if (*parser->next)
        fail_expecting(parser, "an operator");
    expr = meet_needs(parser, expr, needs);
    if (parser_failed(parser))
        error_prefix(&parser->error, "'%s'", text);
    return expr;
}

const struct expr *expr_parse(struct parser *parser, const json_t *json, unsigned needs)
{
    if (json_is_string(json))
        return expr_parse_text(parser, json_string_value(json), needs);
    if (!json_is_number(json) && !json_is_boolean(json))
        parser_fail(parser, "expected an expression: a string, number or boolean");
    parser->text = json_is_false(json) ? "false" : "a literal";
    return meet_needs(parser, make_literal(parser, json), needs);
}

const struct expr *expr_parse_field(struct parser *parser, const json_t *json, const char *field,
                                    unsigned needs, const struct expr *otherwise)
{
    const json_t *source = json_object_get(json, field);
    if (!source && otherwise)
        return otherwise;
    if (!source)
        parser_fail(parser, "'%s' is missing", field);
    parser_enter(parser, field, NULL);
    const struct expr *expr = expr_parse(parser, source, needs);
    parser_leave(parser);
    return expr;
}
