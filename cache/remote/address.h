/* From KILN_REMOTE to a backend, its address and its credentials. */
#ifndef KILN_CACHE_REMOTE_ADDRESS_H
#define KILN_CACHE_REMOTE_ADDRESS_H

#include "cache/remote/options.h"

/* libcurl must be loaded. A password that the options hold already wins over the URL's. */
bool address_read(struct remote_options *options, const char *url, struct kiln_error *error);

#endif
