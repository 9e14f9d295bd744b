/* What the stand-in for clang and the daemon agree on: the field `cc` of a spec, and the parts of
 * its result. docs/protocol.md describes them. */
#pragma once

#include "client/base/codec.h"

/* Where the stand-in is installed, and the folder of links by which hipcc finds it. */
#define CC_STAND_IN "libexec/kiln-cc"
#define CC_STAND_IN_FOLDER "libexec/kiln/clang"

struct cc_spec {
    struct strings command;     /* A probe, or a pass without the options that name its outputs. */
    struct strings link;        /* For a GPU's pass: the command that makes its code object. */
    struct strings environment; /* For a probe: NAME=VALUE, for each variable that steers clang. */
    char *library_path;         /* LD_LIBRARY_PATH, or NULL. */
    bool shims;                 /* Compile the pass behind Kiln's shims. */
    /* For the host's pass: the targets of the other passes, if they have their usual wave size. */
    struct strings gpus;
};

extern const struct codec cc_spec_codec;

/* Returns whether a command runs clang's front end, as a pass does and a probe does not. */
bool cc_runs_frontend(const char *second_word);

/* Returns whether a command has the form of a pass: CLANG -cc1 ... -emit-obj ... -x hip SOURCE. */
bool cc_is_whole_pass(const struct strings *command);

/* In `link`, these stand for the pass's object and for the code object that is made from it. */
#define CC_OBJECT "<object>"
#define CC_CODE "<code>"

/* A pass has the first of these parts: the files that it read, as cc_paths_pack() gives them. A
 * probe has the other, and its code is its standard output. The result's `log` is the standard
 * error of either.
 */
#define CC_PART_DEPENDENCIES "dependencies"
#define CC_PART_STATUS "status"

/* Packs paths into lines of the form "N REST", where N counts the bytes that a path shares with the
 * one before. Parsing whole paths as JSON would be a large part of a hit. The caller frees the
 * text. */
char *cc_paths_pack(const struct strings *paths);
struct strings cc_paths_unpack(const char *text);

/* Returns whether NAME=VALUE is one of the variables that clang's driver reads. */
bool cc_variable_steers_clang(const char *variable);
