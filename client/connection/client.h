/* What the rest of Kiln needs of a client and a queue, beyond kiln.h. */
#pragma once

#include "client/connection/settings.h"
#include "client/protocol/wire.h"

const struct settings *client_settings(const struct kiln_client *client);

/* Sends any request and waits for its reply. */
struct kiln_result *client_ask(struct kiln_client *client, const struct wire_frame *request,
                               struct kiln_error *error);

/* Sends {"command": ...} and returns the answer, which the caller releases. */
json_t *client_command(struct kiln_client *client, const json_t *command, struct kiln_error *error);

/* Returns a frame that borrows a spec. Relative paths in the spec start from `folder`, or are
 * refused if that is NULL. */
struct wire_frame client_spec_frame(const char *spec, const char *folder);

/* Works like kiln_queue_submit(), for any request. */
bool queue_submit_frame(struct kiln_queue *queue, const struct wire_frame *request, void *tag,
                        struct kiln_error *error);
