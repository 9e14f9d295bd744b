/* Runs a program to its end. Like strings.h, this is not for libkiln itself. Thread-safe. */
#pragma once

#include "client/base/strings.h"

/* Returns what a program writes to one of its descriptors, or NULL unless it exits with 0. The
 * command starts with the program's path. The caller frees the bytes. `size` may be NULL. */
char *process_read(const struct strings *command, char *const *variables, int fd, size_t *size);
