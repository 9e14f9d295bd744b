/* Guesses from a text which kernels and namespaces it declares, without a preprocessor. The guesses
 * only choose what the compiler is asked, so a wrong one costs time and nothing else. */
#pragma once

#include "client/base/base.h"

/* These add qualified names, such as "outer::inner", to a list. Templates are left out. */
void scan_kernels(const char *text, struct strings *kernels);
void scan_namespaces(const char *text, struct strings *namespaces);
