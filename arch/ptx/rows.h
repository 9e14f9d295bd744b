/* Finds the row that fits an instruction, and writes its C++. Thread-safe.
 * instructions/instructions.h explains the rows. */
#pragma once

#include "arch/ptx/operands.h"

/* How far the best row fitted. */
enum ptx_fit {
    PTX_FIT_NOTHING,
    PTX_FIT_OPCODE,
    PTX_FIT_QUALIFIERS,
    PTX_FIT_WHOLE,
};

/* `words` are the opcode and then its qualifiers. If a row fits whole, this adds a block of C++ to
 * `code`. With NULL for `operands` it only tries the words. */
enum ptx_fit ptx_write_instruction(const struct strings *words, const struct ptx_operands *operands,
                                   struct buffer *code);
