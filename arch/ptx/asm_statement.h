/* An asm statement of C++, taken apart: `asm("TEXT" : OUTPUTS : INPUTS : CLOBBERS)`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The name of each of AMD's instructions starts with one of these and an underscore. */
#define AMD_INSTRUCTION_KINDS "v|s|ds|global|buffer|tbuffer|flat|scratch|image"

/* Only PTX has these letters as constraints. It also has r and n. */
#define NVIDIAS_CONSTRAINTS "fhldqC"

struct asm_operand {
    char letter; /* The constraint's letter, as the r of "+r", or 0 unless it has just one. */
    bool is_input;
    bool is_output;
    char *expression; /* With its parentheses. */
};

struct asm_statement {
    const char *source; /* What stands between the statement's parentheses. It is borrowed. */
    char *text;
    bool is_extended; /* The statement has a colon, so that a % in its text starts an escape. */
    bool clobbers_memory;
    struct {
        struct asm_operand *items;
        size_t count;
    } operands;
};

#define AUTO_ASM_STATEMENT __attribute__((cleanup(asm_statement_clear))) struct asm_statement

/* Returns false if `source` is not of that form. Clear the statement whether this works or not. */
bool asm_statement_read(const char *source, struct asm_statement *statement);
void asm_statement_clear(struct asm_statement *statement);

/* Returns false for AMD's assembly, for most of the host's, and for the name of a symbol. */
bool asm_statement_is_for_nvidia(const struct asm_statement *statement);
