/* Keeps clients' specs as a manifest, for KILN_RECORD. Thread-safe; may wait for the disk. */
#pragma once

#include "client/base/base.h"

/* Adds a valid spec and its canonical target to the manifest at `path`, unless they are there. The
 * file is whole at every moment, and one that is no manifest is left alone. `folder` is where the
 * spec's paths start, or NULL. */
bool recorder_add(const char *path, const json_t *spec, const char *arch, const char *folder,
                  struct kiln_error *error);
