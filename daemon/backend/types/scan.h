/* Guesses from a text which kernels and namespaces it declares, without a preprocessor. The guesses
 * only choose what the compiler is asked, so a wrong one costs time or leaves a type unknown. */
#pragma once

#include "templates/unit/unit.h"

struct scanned_kernel {
    char *scope; /* "" or "outer::inner::" */
    char *name;
    char *parameters; /* The text between its parentheses, or NULL. */
    bool is_extern_c;
};

/* A list starts as all zeros. */
struct scanned_kernels {
    struct scanned_kernel *items;
    size_t count;
};

void scanned_kernels_clear(struct scanned_kernels *kernels);

/* Adds the kernels of a unit's main file, whose text is given, and of the first headers that it
 * includes in quotes. Templates are left out. May wait for the disk. */
void scan_kernels(const struct unit *unit, const char *text, struct scanned_kernels *kernels);

/* Adds scopes, such as "outer::inner::", to a list. */
void scan_namespaces(const char *text, struct strings *namespaces);
