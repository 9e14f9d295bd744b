#include "arch/ptx/rows.h"

#include "arch/ptx/instructions/instructions.h"
#include "arch/ptx/types.h"
#include "client/base/base.h"

/* One try of a row. The code is kept only if the whole row fits. */
struct attempt {
    struct string_map types; /* Maps a name such as `Type` to the type that it stands for. */
    struct strings form;     /* The C++ names of the qualifiers that the meaning can test. */
    size_t vector_length;
    struct buffer before; /* The declarations of the operands' variables. */
    struct buffer after;  /* The stores of the results. */
};

/* ---- The syntax ---- */

static bool place_lists(const char *place, const char *qualifier)
{
    const char *equals = strchr(place, '=');
    AUTO_STRINGS choices = strings_split(equals ? equals + 1 : place, "[]()|");
    return strings_contain(&choices, qualifier);
}

static void fill_place(struct attempt *attempt, const char *place, const char *qualifier)
{
    AUTO_FREE char *type_name = must_copy_bytes(place, strcspn(place, "="));
    AUTO_FREE char *name = must(text_replace(qualifier, "::", "__"));
    if (strchr(place, '='))
        map_set(&attempt->types, type_name, qualifier);
    else if (*place != '(')
        strings_addf(&attempt->form, "struct dot_%s", name);
    if (text_matches(qualifier, "[vx][1-9]"))
        attempt->vector_length = (size_t)(qualifier[1] - '0');
}

static bool fit_qualifiers(struct attempt *attempt, const char *syntax, const struct strings *words)
{
    AUTO_STRINGS places = strings_split(syntax, " ");
    AUTO_FREE const char **given = (const char **)must_alloc(places.count * sizeof *given);
    size_t last_type = 0;
    for (size_t word = 1; word < words->count; word++) {
        size_t i = 1;
        while (i < places.count && (given[i] || !place_lists(places.items[i], words->items[word])))
            i++;
        if (i == places.count)
            return false;
        given[i] = words->items[word];
        if (!strchr(places.items[i], '='))
            continue;
        if (i < last_type)
            return false;
        last_type = i;
    }
    for (size_t i = 1; i < places.count; i++) {
        if (given[i])
            fill_place(attempt, places.items[i], given[i]);
        else if (!strchr("[(", *places.items[i]))
            return false;
    }
    return true;
}

/* ---- The operands ---- */

static bool register_fits(const struct ptx_value *value, const struct ptx_type *type)
{
    return value->kind == PTX_VALUE_REGISTER && value->bits >= type->bits &&
           (value->bits == 1) == (type->kind == PTX_PREDICATE);
}

static bool write_source(struct buffer *code, const struct ptx_value *value,
                         const struct ptx_type *type)
{
    bool is_integer = value->kind == PTX_VALUE_INTEGER;
    /* NVIDIA's assembler rounds a double to a float, but takes only a float's bits for a double. */
    bool is_float = value->kind == PTX_VALUE_FLOAT && value->bits >= type->bits;
    if ((is_integer && type->kind == PTX_PREDICATE) || (is_float && type->kind == PTX_FLOAT))
        buffer_printf(code, "%s(%s)", type->name, value->text);
    else if (register_fits(value, type) ||
             (is_integer && (type->kind == PTX_INTEGER || type->kind == PTX_BITS)))
        buffer_printf(code, "from_register<%s>(%s)", type->name, value->text);
    else if (is_float && type->kind == PTX_BITS && type->bits == value->bits)
        buffer_printf(code, "to_register<%s>(%s)", type->name, value->text);
    else
        return false;
    return true;
}

static bool write_result(struct buffer *code, const struct ptx_value *value,
                         const struct ptx_type *type, const char *variable)
{
    if (value->kind == PTX_VALUE_SINK)
        return true;
    if (!value->is_writable || !register_fits(value, type))
        return false;
    buffer_printf(code, " %s = to_register<decltype(%s)>(%s);", value->text, value->text, variable);
    return true;
}

/* An item of a row's operands, such as "=Type d[4]". */
struct parameter {
    bool is_result;
    const struct ptx_type *type;
    const char *name;
    bool is_vector;
    size_t length;
};

static bool fit_values(struct attempt *attempt, const struct parameter *parameter,
                       const struct ptx_value *values)
{
    struct buffer *before = &attempt->before;
    buffer_printf(before, " %s %s", parameter->type->name, parameter->name);
    if (parameter->is_vector)
        buffer_printf(before, "[%zu]", parameter->length);
    bool has_braces = parameter->is_vector || parameter->is_result;
    buffer_printf(before, has_braces ? " = {" : " = ");
    for (size_t i = 0; i < parameter->length; i++) {
        struct short_text variable =
            short_text_format(parameter->is_vector ? "%s[%zu]" : "%s", parameter->name, i);
        buffer_printf(before, "%s", i > 0 && !parameter->is_result ? ", " : "");
        if (parameter->is_result
                ? !write_result(&attempt->after, &values[i], parameter->type, variable.text)
                : !write_source(before, &values[i], parameter->type))
            return false;
    }
    buffer_printf(before, has_braces ? "};" : ";");
    return true;
}

static bool fit_address(struct attempt *attempt, const char *name,
                        const struct ptx_operand *operand)
{
    const struct ptx_value *value = operand->values;
    if (operand->shape != PTX_SHAPE_ADDRESS ||
        !(value->kind == PTX_VALUE_INTEGER || register_fits(value, ptx_type_find("u32"))))
        return false;
    buffer_printf(&attempt->before, " u64 %s = %s;", name, value->text);
    return true;
}

/* `operand` is NULL if the instruction has no more. */
static bool fit_operand(struct attempt *attempt, const char *item,
                        const struct ptx_operand *operand)
{
    static const struct ptx_value zero = {PTX_VALUE_INTEGER, .text = (char *)"0ll"};
    static const struct ptx_value sink = {.kind = PTX_VALUE_SINK};
    AUTO_STRINGS words = strings_split(item, " =[]|?");
    if (words.count == 1)
        return operand && fit_address(attempt, words.items[0], operand);

    const char *type_name = map_get(&attempt->types, words.items[0]);
    struct parameter parameter = {
        .is_result = strchr(item, '='),
        .type = ptx_type_find(type_name ? type_name : words.items[0]),
        .name = words.items[1],
        .is_vector = strchr(item, '['),
        .length = strstr(item, "[]") ? attempt->vector_length : 1,
    };
    assert(parameter.type);
    if (parameter.is_vector && words.count > 2)
        parameter.length = strtoul(words.items[2], NULL, 10);
    if (!operand)
        return strchr(item, '?') && fit_values(attempt, &parameter, &zero);

    bool takes_pair = strchr(item, '|');
    bool is_pair = operand->shape == PTX_SHAPE_PAIR;
    if (is_pair ? !takes_pair
                : operand->shape != PTX_SHAPE_LIST || operand->count != parameter.length)
        return false;
    struct parameter second = {true, ptx_type_find("pred"), strings_get(&words, 2), .length = 1};
    return fit_values(attempt, &parameter, operand->values) &&
           (!takes_pair || fit_values(attempt, &second, is_pair ? &operand->values[1] : &sink));
}

static bool fit_operands(struct attempt *attempt, const char *row_operands,
                         const struct ptx_operands *operands)
{
    AUTO_STRINGS items = strings_split(row_operands, ",");
    for (size_t i = 0; i < items.count; i++) {
        if (!fit_operand(attempt, items.items[i], i < operands->count ? &operands->items[i] : NULL))
            return false;
    }
    return operands->count <= items.count;
}

/* ---- The rows ---- */

static void write_block(struct attempt *attempt, const char *meaning, struct buffer *code)
{
    AUTO_FREE char *form = strings_join(&attempt->form, ", ");
    buffer_printf(code, "{ using Form = Qualifiers<%s>;", form);
    MAP_FOR_EACH (type, &attempt->types)
        buffer_printf(code, " using %s = %s;", type->key, type->value);
    buffer_printf(code, "%s { %s; }%s }\n", attempt->before.text ? attempt->before.text : "",
                  meaning, attempt->after.text ? attempt->after.text : "");
}

static enum ptx_fit try_row(const struct ptx_row *row, const struct strings *words,
                            const struct ptx_operands *operands, struct buffer *code)
{
    const char *rest = text_after(row->syntax, words->items[0]);
    if (!rest || (*rest && *rest != ' '))
        return PTX_FIT_NOTHING;
    struct attempt attempt = {.vector_length = 1};
    enum ptx_fit fit = PTX_FIT_OPCODE;
    if (fit_qualifiers(&attempt, row->syntax, words))
        fit = operands && fit_operands(&attempt, row->operands, operands) ? PTX_FIT_WHOLE
                                                                          : PTX_FIT_QUALIFIERS;
    if (fit == PTX_FIT_WHOLE)
        write_block(&attempt, row->meaning, code);
    map_clear(&attempt.types);
    strings_clear(&attempt.form);
    free(attempt.before.text);
    free(attempt.after.text);
    return fit;
}

enum ptx_fit ptx_write_instruction(const struct strings *words, const struct ptx_operands *operands,
                                   struct buffer *code)
{
    enum ptx_fit best = PTX_FIT_NOTHING;
    for (const struct ptx_table *const *table = ptx_tables; *table; table++) {
        for (size_t i = 0; i < (*table)->count && best != PTX_FIT_WHOLE; i++) {
            enum ptx_fit fit = try_row(&(*table)->rows[i], words, operands, code);
            best = MAX(best, fit);
        }
    }
    return best;
}
