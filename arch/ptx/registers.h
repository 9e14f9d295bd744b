/* The registers that a statement can name: its operands, those that it declares, and PTX's special
 * ones. Each becomes a C++ variable or expression, of an unsigned type of its width. */
#pragma once

#include "arch/ptx/lexer.h"
#include "client/base/strings.h"
#include "client/base/text.h"

enum { PTX_MAX_VECTOR_REGISTER = 4 };

struct ptx_register {
    struct short_text text; /* The C++ that stands for it. */
    int bits;               /* 1 for a predicate, and 0 for an operand that is a constant. */
    bool is_writable;
};

struct ptx_registers {
    const struct asm_statement *statement;
    struct {
        struct ptx_declaration *items;
        size_t count;
    } declarations;
    struct string_map variables; /* Maps the variable of each declared register to its type. */
};

void ptx_registers_clear(struct ptx_registers *registers);

/* Reads what follows the first word of a `.reg` declaration, which is `directive`. */
bool ptx_registers_declare(struct ptx_registers *registers, struct ptx_lexer *lexer,
                           const char *directive);

/* Finds what a name means at the lexer's place. Returns false for a vector, or an unknown name. */
bool ptx_registers_find(struct ptx_registers *registers, const struct ptx_lexer *lexer,
                        const char *name, struct ptx_register *found);

/* Returns the name of a vector register's element, such as `v.y`. */
struct short_text ptx_element_name(const char *vector, size_t index);

/* Returns the register of an operand. Its `bits` are negative if the constraint has no register. */
struct ptx_register ptx_operand_register(const struct asm_statement *statement, size_t index);
