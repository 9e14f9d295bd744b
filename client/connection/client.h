/* What the rest of Kiln needs of a client, a queue and a result, beyond kiln.h. */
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

enum queue_mode {
    QUEUE_WAITS,  /* kiln_queue_take() waits for a reply, if one is owed. */
    QUEUE_POLLED, /* The queue behaves as kiln.h describes. */
};

/* The settings must outlive the queue. Returns NULL, with errno set, on failure. */
struct kiln_queue *queue_new(const struct settings *settings, enum queue_mode mode);

/* Copies a request and gives it an id, but does not send it yet. */
bool queue_add(struct kiln_queue *queue, const struct wire_frame *request, void *tag,
               struct kiln_error *error);

/* Works like kiln_queue_submit(), for any request. */
bool queue_submit_frame(struct kiln_queue *queue, const struct wire_frame *request, void *tag,
                        struct kiln_error *error);

/* Copies a reply into a new result. Returns NULL when memory runs out. */
struct kiln_result *result_new(const struct wire_frame *reply);

/* Returns the result's JSON, which the first call parses and the result owns. May return NULL. */
json_t *result_fields(struct kiln_result *result);
