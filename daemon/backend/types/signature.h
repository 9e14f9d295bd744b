/* Reads C++ types as a compiler or a demangler prints them, which is without typedefs, and gives
 * them the short names that docs/specs.md lists. */
#pragma once

#include "client/base/base.h"
#include "client/protocol/report.h"

/* Returns the types of the parameters in a text such as "void fill<int>(int*, Mode)". It has none
 * if it is NULL or does not end with a list of parameters. */
struct strings signature_split(const char *signature);

/* Returns whether an argument's size and kind allow it to have this type. */
bool signature_fits(const char *type, const struct kernel_argument *argument);

/* Returns whether a type from a mangled name may stand for another. A mangled name does not tell an
 * enum from a struct, and a template's has its types unresolved, as in `Traits<float>::type`. */
bool signature_is_vague(const char *type, const struct kernel_argument *argument,
                        const char *kernel_name, bool is_aggregate);

/* Returns false if the argument is already known to be a number or a pointer of another type. */
bool signature_agrees(const char *type, const struct kernel_argument *argument);

/* Sets an argument's type and constness, and its kind unless the object has given that. */
void signature_apply(const char *type, struct kernel_argument *argument);
