/* A back end is one way to turn a unit into an object. It says how to make a key, how to run a
 * compile, and how to read its failure. Each lives in a folder below this one, and has a row in
 * daemon/compile/request_key.c. docs/architecture.md says how to add one. */
#pragma once

#include "daemon/backend/dependencies.h"
#include "daemon/backend/workdir.h"
#include "daemon/jobs/task.h"
#include "templates/unit/ladder.h"

/* One compile of a unit, which may take several requests to a worker. It belongs to one thread at a
 * time, and that thread may wait for the disk. */
struct compilation {
    /* The back end is lent these. */
    const struct backend *backend;
    const struct unit *unit;
    char *text; /* The text of the main file. */
    const char *workdir;
    enum shim_set shims;
    struct toolchain *toolchain;
    const struct tiers *tiers;
    bool may_use_pch;
    void *state; /* The back end's own `state_size` bytes, which start as zeros. */

    /* The back end fills in the rest, mostly through compilation_take_result(). */
    struct dependencies dependencies;
    struct kiln_error fault; /* If it has a class, the machine failed and nothing is recorded. */
    struct report report;
    struct blob code;
    struct string_map text_parts; /* The entry's parts besides its code, by name. */
    char *source;                 /* All that was compiled, as `kiln show` prints it. */
    int64_t elapsed_ms;
    int64_t timeout_ms; /* The time limit that the compile ran into, or 0. */
    bool used_pch;
    struct task *pch_builds; /* A list of tasks that are submitted when the compile is done. */
};

struct backend {
    /* A unit goes to the back end that has its spec's form, or with none, its target's vendor. */
    enum vendor vendor;
    const struct spec_form *form;

    /* The client's settings choose a toolchain of this kind. If it is NULL, each unit names its own
     * compiler, and `find_toolchain` fails with no_toolchain unless that is there. */
    const struct toolchain_kind *toolchain;
    struct toolchain *(*find_toolchain)(const struct unit *unit, struct cache *cache,
                                        struct kiln_error *error);

    /* Whether a unit only asks the compiler a question, and so makes no code. May be NULL. */
    bool (*is_probe)(const struct unit *unit);

    bool needs_own_toolchain; /* An object of another toolchain will never do. */
    bool traces_clock;        /* The compiler asks for the time only to expand __TIME__ or such. */
    bool disassembles;        /* Its toolchain's workers answer WORKER_DISASSEMBLE. */

    /* These two go into the key. The recipe is a name that no other back end has, and a number to
     * raise with any change that could alter an object. */
    const char *recipe;
    enum shim_set shims;

    /* Fills in the first request, or sets the compilation's `fault` and returns false. */
    bool (*start)(struct compilation *compilation, struct worker_request *request);

    /* Reads what came of the last request. Returns true if it has filled in another. */
    bool (*resume)(struct compilation *compilation, struct worker_result *last,
                   struct worker_request *next);

    /* Only a back end whose clients run its compiler has this, and it has no `start`. It reads the
     * result that a spec may bring, for `resume`, and then leaves `answer.fields` set. */
    bool (*read_client_result)(const json_t *spec, struct worker_result *result,
                               struct kiln_error *error);

    size_t state_size;
    void (*clear_state)(void *state); /* May be NULL. */
};

struct toolchain *backend_find_toolchain(const struct backend *backend, const struct unit *unit,
                                         struct context *context, struct kiln_error *error);

bool backend_is_probe(const struct backend *backend, const struct unit *unit);

/* Returns the back end's shims, or fewer if the unit's prelude needs no more. */
enum shim_set backend_shims(const struct backend *backend, const struct unit *unit);

/* Returns the fields of a key that stand for what Kiln adds to a unit. The caller releases them. */
json_t *backend_key_fields(const struct backend *backend, const struct unit *unit);

/* Lets a request read the user's folders, the toolchain's, and those in the workdir. */
void compilation_show_folders(const struct compilation *compilation,
                              struct worker_request *request);

/* Lets a plain request's relative paths start from the first of the unit's `pre_dirs`. Returns
 * false if it has set the compilation's `fault`. */
bool compilation_show_current_folder(struct compilation *compilation,
                                     struct worker_request *request);

/* Moves the report and the output of a request into the compilation, in place of the last ones, and
 * adds the files that the compiler read. Returns false if it has set the compilation's `fault`. */
bool compilation_take_result(struct compilation *compilation, struct worker_result *result);

/* Returns the place in a log where LLVM says why it gave up, or NULL. */
const char *log_find_fatal_error(const char *log);

/* Tidies the report's log, and gives the report a reason if the compiler died or found no kernel.
 * Returns whether the compiler rejected the source, which it is for the back end to explain. */
bool compilation_explain_result(struct compilation *compilation,
                                const struct worker_result *result);

/* Frees the texts, the results and the dependencies, but not the back end's state or the tasks. */
void compilation_clear(struct compilation *compilation);
