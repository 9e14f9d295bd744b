/* Chooses the bytes of an object that a block's `code` is the digest of. The daemon and the drop-in
 * both use it, and the drop-in links no libelf. No release may change the choice. Thread-safe. */
#pragma once

#include "client/base/base.h"

#include <elf.h>

/* Returns how many sections there are, and finds their table. What is not ELF has none. */
size_t code_sections_find(const char *object, size_t size, const char **table);

/* Calls `take` with each section of instructions, constants or metadata, in order. If there is no
 * such section, as in bitcode, it gives the whole object. Any bytes are safe to pass. */
void code_sections_visit(const char *object, size_t size,
                         void (*take)(void *context, const void *bytes, size_t size),
                         void *context);
