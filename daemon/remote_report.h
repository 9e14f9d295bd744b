/* What clients are told of the daemon's remote. Thread-safe; nothing blocks. */
#ifndef KILN_DAEMON_REMOTE_REPORT_H
#define KILN_DAEMON_REMOTE_REPORT_H

#include "daemon/server.h"

/* The `remote` of an answer: an object, or JSON's null if none is named. The caller releases it. */
json_t *remote_report_state(const struct server *server);

/* Fails if that state has a problem. */
bool remote_report_is_well(const json_t *state, struct kiln_error *problem);

/* How the remote differs from what a hello asks for, or NULL. The caller frees it. */
char *remote_report_notice(const json_t *hello, const struct remote_options *options);

#endif
