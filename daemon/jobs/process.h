/* One running kiln-worker, and the socket to it. On the loop. */
#ifndef KILN_DAEMON_PROCESS_H
#define KILN_DAEMON_PROCESS_H

#include "client/wire.h"
#include "daemon/toolchain/layout.h"

struct process;

struct process_events {
    void (*on_answer)(void *owner, const struct wire_frame *answer);
    /* The last event: the process is freed after it. `signal` is 0 if it left by itself. */
    void (*on_exit)(void *owner, int status, int signal);
};

struct process *process_start(const struct layout *layout, const char *folder,
                              const struct process_events *events, void *owner,
                              struct kiln_error *error);

void process_send(struct process *process, const json_t *order);
void process_kill(struct process *process);
int64_t process_resident_bytes(const struct process *process);

#endif
