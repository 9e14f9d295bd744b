/* One command of a build, as far as the stand-in must understand it. clang's driver does the rest.
 */
#pragma once

#include "client/protocol/pass.h"

/* In the driver's jobs, these stand for the output, the current folder and, with a number, each -D
 * option's macro. The jobs are then the same for many commands. */
#define INVOCATION_OUTPUT "/proc/kiln/output.o"
#define INVOCATION_FOLDER "/proc/kiln/folder"
#define INVOCATION_MACRO "__kiln_macro_"

enum invocation_kind {
    INVOCATION_QUERY, /* It has no input, as with --version. hipcc starts each run with one. */
    INVOCATION_PROBE, /* It tries options on /dev/null. */
    INVOCATION_COMPILE,
};

/* The dependency file that a command asks for. */
struct depfile {
    char *path;             /* NULL if it asks for none. */
    struct strings targets; /* They are quoted for make. */
    bool has_phony_targets;
    bool omits_system_headers;
};

struct invocation {
    enum invocation_kind kind;
    struct strings command;  /* The real compiler, and the build's arguments. */
    bool names_this_machine; /* An option such as --offload-arch=native looks at the hardware. */

    /* The rest is for a compile. */
    struct strings ask_for_jobs; /* The command that has the driver list its jobs. */
    struct strings macros;
    char *output;
    struct depfile depfile;
    bool chooses_cuid;
};

/* Returns false for a command that Kiln does not serve. Clear the invocation either way. */
bool invocation_read(struct invocation *invocation, const char *compiler, char *const *arguments,
                     struct pass *pass);
void invocation_clear(struct invocation *invocation);
