/* Addresses and credentials, from the variables and files that people paste them into. */
#pragma once

#include "client/kiln.h"

/* A variable without the white space around it, or NULL. The caller frees it. */
char *secret_trim_variable(const char *name);

/*
 * Replaces *value with the variable NAME, or with the one pool of the file that NAME_FILE names,
 * if either is set. No error quotes the secret.
 */
bool secret_read(const char *name, char **value, struct kiln_error *error);
