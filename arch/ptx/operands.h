/* Reads the operands of a PTX instruction, and turns each of their values into C++. */
#pragma once

#include "arch/ptx/registers.h"

enum ptx_value_kind {
    PTX_VALUE_REGISTER, /* Also a register plus a constant, and a negated predicate. */
    PTX_VALUE_INTEGER,
    PTX_VALUE_FLOAT,
    PTX_VALUE_SINK, /* This is `_`, which takes a result that is not wanted. */
};

struct ptx_value {
    enum ptx_value_kind kind;
    char *text; /* A C++ expression. */
    int bits;   /* The width of a register or a float. */
    bool is_writable;
};

enum ptx_shape {
    PTX_SHAPE_LIST,    /* One value, or a vector of them. */
    PTX_SHAPE_PAIR,    /* Two results, as in `d|p`. */
    PTX_SHAPE_ADDRESS, /* One value in brackets. */
};

struct ptx_operand {
    enum ptx_shape shape;
    struct ptx_value *values;
    size_t count;
};

struct ptx_operands {
    struct ptx_operand *items;
    size_t count;
};

#define AUTO_PTX_OPERANDS __attribute__((cleanup(ptx_operands_clear))) struct ptx_operands

/* Reads the operands and the semicolon after them. After a failure, the lexer is at the token that
 * could not be read. Clear the operands whether this works or not. */
bool ptx_operands_read(struct ptx_operands *operands, struct ptx_lexer *lexer,
                       struct ptx_registers *registers);
void ptx_operands_clear(struct ptx_operands *operands);

/* Reads `p` or `!p`. Returns its C++, which the caller frees, or NULL. */
char *ptx_read_predicate(struct ptx_lexer *lexer, struct ptx_registers *registers);
