/* Finds out whether a compile under the neutral name has used that name: see
 * client/protocol/neutral_name.h. Calls may wait for the disk. */
#pragma once

#include "daemon/backend/backend.h"

enum name_use {
    NAME_MATTERS, /* The outcome may hold only for this name. */
    NAME_UNUSED,
    NAME_MENTIONED, /* The code could ask for the name, and only the compiler knows if it does. */
};

/* Judges a compile whose worker has answered. Any name but the neutral one matters. */
enum name_use name_use_find(const struct compilation *compilation);

/* Adds options with which a source fails to compile if it asks for a file's name. */
void name_use_forbid(struct strings *options);

/* Tells the drop-in, through the log, that the name was not used. */
void name_use_deny(struct report *report);
