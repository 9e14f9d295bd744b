/*
 * A head is a run of #include and #define lines that a source starts with. It may go on inside one
 * of the user's headers, so that it holds the headers which that one starts with.
 *
 * Heads are found in the preprocessor's output, and named by a digest of their part of it. Two
 * heads with one digest mean the same, whatever macros, folders and files have led to them.
 */
#pragma once

#include "cache/entry/blob.h"

/* A file in which a head ends, or which leads to that file. */
struct open_file {
    char *path;
    long next_line; /* The first line that the head does not stand for. */
};

enum { HEAD_MAX_OPEN_FILES = 3 };

struct head {
    struct digest digest;
    size_t size; /* How much of the preprocessor's output it covers. */

    /* The three lists run in step. The directives give the head from a file beside the source. */
    struct strings directives;
    struct strings places;         /* Where the user wrote each one, as "FILE:LINE". */
    struct strings include_stacks; /* clang's "In file included from" lines for that FILE. */

    struct open_file open_files[HEAD_MAX_OPEN_FILES]; /* The source comes first. */
    size_t open_count;
};

/* The heads of a source, the shortest first. That one holds only the headers that options include.
 */
struct heads {
    struct head *items;
    size_t count;
    struct string_map macros; /* The #define or #undef line for each macro of the command. */
    struct blob text;         /* The output, with the lines for those macros blanked. */
};

/* Takes over the output of ACTION_PREPROCESS. If that has an unknown form, there are no heads. */
struct heads heads_find(struct blob text);
void heads_clear(struct heads *heads);

/* Returns whether a head defines or undefines one of the command's macros, or may use it in a
 * #pragma, which the preprocessor does not expand. Any other use shows in the head's digest. */
bool head_rests_on_macro(const struct heads *heads, const struct head *head, const char *name);

/* Returns an open file's text without the lines before `next_line`, or NULL if they cannot be left
 * out. The other lines keep their numbers. The caller frees the text. */
char *head_skip_lines(const char *text, long next_line, bool is_header);
