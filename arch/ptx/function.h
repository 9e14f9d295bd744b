/* Translates one statement of PTX into a C++ function template, whose parameters are the
 * statement's operands. Registers become variables, a guard an `if`, and `bra` a `goto`. */
#pragma once

#include "arch/ptx/asm_statement.h"
#include "client/base/strings.h"
#include "client/protocol/ptx_mode.h"

/* It owns its members, and has either a head and a tail, or a refusal. */
struct ptx_function {
    char *head;                  /* The text before the function's name. */
    char *tail;                  /* The text after it. */
    struct strings instructions; /* Each opcode with its qualifiers. A blank statement has none. */
    char *refusal;               /* Quotes the PTX at fault, and says why and what to do. */
};

#define AUTO_PTX_FUNCTION __attribute__((cleanup(ptx_function_clear))) struct ptx_function

struct ptx_function ptx_function_write(const struct asm_statement *statement, enum ptx_mode mode);
void ptx_function_clear(struct ptx_function *function);
