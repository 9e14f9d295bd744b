/* A request's spec as a manifest holds it: for any target, wherever the tree is moved. Blocks. */
#ifndef KILN_DAEMON_PORTABLE_H
#define KILN_DAEMON_PORTABLE_H

#include <jansson.h>

/*
 * `folder` is where the spec's paths start, or NULL, and `home` is the manifest's folder. Full
 * paths below `folder` or `home` become relative. The caller releases the copy.
 */
json_t *portable_spec(const json_t *spec, const char *folder, const char *home);

#endif
