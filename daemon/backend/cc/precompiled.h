/*
 * Precompiled headers for passes. Each stands for one head under one toolchain and one set of
 * options. A pass preprocesses its source first, and so learns exactly which heads it has. clang is
 * told to check nothing. Calls may wait for the disk.
 */
#pragma once

#include "daemon/backend/cc/command.h"
#include "daemon/backend/cc/head.h"

/* The file beside the source from which a head is compiled. Only the compiler sees it. */
#define PRECOMPILED_HEAD_FILE ".kiln-head"

/* One pass's use of precompiled headers. It starts as all zeros, and owns its members. */
struct precompiled {
    struct heads heads;
    json_t *inputs;          /* The first step of the key of its headers, but for their heads. */
    char *log;               /* What the preprocessor said of the source. */
    struct entry *entry;     /* The header that the last request used, or NULL. */
    const struct head *head; /* The head that it stands for. */
};

void precompiled_clear(struct precompiled *precompiled);

/* Takes in the result of ACTION_PREPROCESS. Returns false if it has set the `fault`. */
bool precompiled_find_heads(struct precompiled *precompiled, struct compilation *compilation,
                            const struct frontend *frontend);

/* Chooses the longest head that has a header. Returns false if none has. */
bool precompiled_choose(struct precompiled *precompiled, struct compilation *compilation);

/* Fills in a request that compiles with that header. Returns false if it has set the `fault`. */
bool precompiled_compile(const struct precompiled *precompiled, struct compilation *compilation,
                         const struct frontend *frontend, struct worker_request *request);

/* After that request has given an object, adds the header's warnings to the log. Returns false if
 * the object or the log may differ from a plain compile's. */
bool precompiled_finish(const struct precompiled *precompiled, struct compilation *compilation,
                        struct blob object);

/* After any compile has given an object, plans the headers that would speed up later ones. */
void precompiled_plan(const struct precompiled *precompiled, struct compilation *compilation,
                      const struct frontend *frontend, struct blob object);

/* ---- What the files of this module share ---- */

/* What the build of a header is given. */
struct precompiled_plan {
    struct unit *unit;
    struct frontend frontend;
    struct string_map roots;
    json_t *inputs;
    struct digest head;
    char *head_text;
    struct string_map rest; /* The source's open files, without the head. */
    struct digest object;   /* What the source compiles to. */
};

/* Returns the task that builds a header. It copies the plan, and takes the back end, the toolchain
 * and the cache from `like`. */
struct task *precompiled_build_new(const struct precompiled_plan *plan,
                                   const struct compilation *like);

/* An entry's `names` are its command's macros, as in `struct heads`, and this one more. Its value
 * is a text that uses __COUNTER__ as often as the head did, since clang starts again from 0. */
#define PRECOMPILED_COUNTING "<counting>"

/* Returns the first step of the key of a head's header. The caller releases it. */
json_t *precompiled_inputs(const struct precompiled *precompiled, const struct head *head);

/* Returns the entry that has these inputs, which may be a failure, or NULL. */
struct entry *precompiled_find(const struct compilation *compilation, const json_t *inputs);

/* Maps the path of each of a head's open files to its text without the head. Fails if one has lines
 * that cannot be left out. */
bool precompiled_skip_head(struct compilation *compilation, const struct head *head,
                           struct string_map *texts);

/* Returns whether a header and a compile with it have given the warnings of a plain compile. */
bool precompiled_keeps_warnings(const char *plain_log, const char *header_log, const char *log);

/* Fills in a request that compiles a source with the header at `path`, as the compiler sees that,
 * and with `texts` in place of their files. Returns false if it has set the `fault`. */
bool precompiled_request(struct compilation *compilation, const struct frontend *frontend,
                         const char *path, const char *source, const struct string_map *texts,
                         struct worker_request *request);
