/* Edits the ELF object of a host pass, in the ways that make it one command's own. */
#pragma once

#include "client/base/base.h"

/* Returns the object with a bundle in place of the one byte that it was compiled with. Its sections
 * are laid out as clang would have. The caller frees the text, which is NULL for a strange object.
 */
struct buffer host_object_embed(const char *object, size_t size, const char *bundle,
                                size_t bundle_size);

/* Two objects with one CUID do not link. This gives the object a CUID that is made from a text. */
void host_object_change_cuid(char *object, size_t size, const char *origin);
