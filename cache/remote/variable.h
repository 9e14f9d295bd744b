/* The environment variables that name a remote. One that is empty counts as unset. */
#ifndef KILN_CACHE_REMOTE_VARIABLE_H
#define KILN_CACHE_REMOTE_VARIABLE_H

#include "client/kiln.h"

/* Lent, or NULL. */
const char *variable_get(const char *name);

/* Without the white space around it, or NULL. The caller frees it. */
char *variable_copy(const char *name);

/*
 * Replaces *value with the variable NAME, or with the one line of the file that NAME_FILE names,
 * if either is set. No error quotes the secret.
 */
bool variable_read_secret(const char *name, char **value, struct kiln_error *error);

#endif
