/* From KILN_REMOTE to a backend, its address and its credentials. */
#pragma once

#include "cache/remote/options.h"

/* libcurl must be loaded. A password that the options hold already wins over the URL's. */
bool address_read(struct remote_options *options, const char *url, struct kiln_error *error);
