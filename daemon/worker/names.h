/*
 * Name expressions for AMD targets. hipRTC's own way takes only a plain name, and finds nothing for
 * a variable with internal linkage. Kiln instead appends one pointer for each expression to the
 * source, and reads from the object which symbol it points to.
 */
#pragma once

#include <jansson.h>

/* The source with those pointers after it. The caller frees it. */
char *names_append_pointers(const char *source, const json_t *expressions);

/*
 * clang never exports a variable that is both const and local to its file, so a runtime could not
 * find it. If `object`, which `source` gave, has such a variable for an expression, this returns a
 * source that exports it, for the caller to compile and free. Otherwise it returns NULL.
 */
char *names_append_exports(const char *source, const char *object, size_t size,
                           const json_t *expressions);

/* The compiler's log, in which each error in an expression quotes it. The caller frees it. */
char *names_explain_errors(const char *log, const json_t *expressions);

/* Maps each expression to its symbol, but for those that point to no symbol that a runtime can
 * find. */
json_t *names_find_symbols(const char *object, size_t size, const json_t *expressions);
