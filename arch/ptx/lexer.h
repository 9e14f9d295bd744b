/* Splits the text of an asm statement into PTX's tokens, and steps through them. */
#pragma once

#include "arch/ptx/asm_statement.h"

/* A token is a word, such as `ld.global.u32`, `%tid.x`, `%0` or `1.5e-3`, or else punctuation. */
struct ptx_token {
    char *text;
    size_t offset; /* Its place in the text. */
    /* The innermost braces around it, as the index of the token after the opening one. */
    size_t block;
};

struct ptx_lexer {
    char *text; /* The statement's text, with its escapes undone and its comments blanked. */
    struct ptx_token *tokens; /* The last is empty, and stands for the end of the text. */
    size_t count;
    size_t next;
    bool is_balanced; /* Every brace has its partner. */
};

void ptx_lexer_init(struct ptx_lexer *lexer, const struct asm_statement *statement);
void ptx_lexer_clear(struct ptx_lexer *lexer);

/* These return the next token, which is empty at the end. The second moves past it. */
const char *ptx_peek(const struct ptx_lexer *lexer);
const char *ptx_next(struct ptx_lexer *lexer);

/* Moves past the next token if it is this one. */
bool ptx_take(struct ptx_lexer *lexer, const char *token);

/* Returns whether what a block declares can be seen from the next token. */
bool ptx_block_is_visible(const struct ptx_lexer *lexer, size_t block);

bool ptx_is_name(const char *token);
