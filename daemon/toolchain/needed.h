/* The shared libraries that one depends on. */
#ifndef KILN_DAEMON_NEEDED_H
#define KILN_DAEMON_NEEDED_H

#include <jansson.h>

/*
 * The names in a 64-bit ELF file's DT_NEEDED; none if it cannot be read. The caller releases them.
 */
json_t *needed_libraries(const char *path);

#endif
