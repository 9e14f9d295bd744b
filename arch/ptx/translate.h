/*
 * Translates the inline PTX of a source into C++, in three steps. Thread-safe.
 *
 * 1. The source is preprocessed behind the text of ptx_write_prelude(). That turns the Nth asm
 *    statement into a use of the macro KILN_ASSEMBLY_N, which is not yet defined.
 * 2. ptx_translate() finds those uses, and defines each macro. A statement becomes a call of its
 *    translation, or an error if a kernel reaches it, or stays as it is if it is not PTX.
 * 3. The source is compiled behind the same prelude and those definitions.
 *
 * For example, this statement
 *
 *     asm volatile("not.b32 %0, %1;" : "=r"(y) : "r"(x + 1));
 *
 * is preprocessed in step 1 to
 *
 *     kiln_asm KILN_ASSEMBLY_0(volatile, "not.b32 %0, %1;" : "=r"(y) : "r"(x + 1));
 *
 * and in step 3, but for a check of its digests, to the following, where kiln_asm is true:
 *
 *     kiln_asm ? kiln_ptx::statement0((y), (x + 1)) : void();
 */
#pragma once

#include "client/base/strings.h"
#include "client/protocol/ptx_mode.h"

/* The error for a statement that was not translated starts with these words. */
#define PTX_REFUSAL "kiln: PTX: "

/* It starts as all zeros, and owns its members. */
struct ptx_translation {
    char *definitions;           /* NULL until there is a translation. */
    struct strings instructions; /* Those that were translated, such as "lop3.b32", in order. */
};

/* Returns whether a source seems to hold PTX. It is only a guess, from the text. */
bool ptx_is_likely(const char *source);

/* Adds the text that must come just before the source, with the translation if there is one. */
void ptx_write_prelude(struct buffer *text, enum ptx_mode mode,
                       const struct ptx_translation *translation);

/* Fills in an empty translation, from the preprocessor's output without its line markers. Returns
 * false if no statement is NVIDIA's, and the source is then best compiled without the prelude. */
bool ptx_translate(const char *preprocessed, enum ptx_mode mode,
                   struct ptx_translation *translation);

void ptx_translation_clear(struct ptx_translation *translation);
