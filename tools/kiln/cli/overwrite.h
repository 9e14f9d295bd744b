/* Keeps a slip on the command line, such as `-o k.hip`, from destroying a file. */
#pragma once

/* Ends the program if `path` is a file with contents that start with none of `signatures`, which
 * end with NULL. `kind` names what is to be written, as in "JUnit report". `path` may be NULL. */
void overwrite_refuse_other_kinds(const char *path, const char *kind,
                                  const char *const *signatures);
