/* The variables that change what hipRTC compiles. A worker has none of them. */
#pragma once

#include "client/hiprtc/service.h"

/*
 * The caller's options amid those that the variables stand for. The caller releases the list.
 * NULL, with `pass` filled in, if a variable is set that no option can stand for.
 */
json_t *environment_apply(const json_t *options, struct pass *pass);
