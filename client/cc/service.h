/* Has the daemon answer a probe or compile a source, and passes on what the compiler said. */
#pragma once

#include "client/cc/invocation.h"

/* How a command was served. */
struct served {
    int status;  /* The compiler's exit code. */
    bool is_hit; /* No compiler ran, here or for another request. */
};

/* Returns false if the real compiler is to run the command. Nothing has then been printed. */
bool service_run(struct kiln_client *client, const struct invocation *invocation,
                 struct served *served, struct pass *pass);
