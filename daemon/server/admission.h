/* Decides whether this daemon can serve a client that has just sent its hello. A client's setting
 * is followed, or the client is turned away. For the event loop. */
#pragma once

#include "daemon/runtime/context.h"

enum admission {
    ADMISSION_GRANTED,
    ADMISSION_REFUSED,
    ADMISSION_HANDS_OVER, /* This daemon leaves, and the client starts one with its own settings. */
};

/* `fd` is the client's socket, and `is_remote_in_use` says that another client that is connected
 * uses the daemon's remote. Unless the client is admitted, `why` gives the reason. */
enum admission admission_decide(const struct context *context, const struct config *config, int fd,
                                bool is_remote_in_use, struct kiln_error *why);
