/* The back end for AMD's GPUs: hipRTC, with Kiln's shims ahead of the source. */
#pragma once

#include "daemon/backend/backend.h"

extern const struct backend backend_hiprtc;
extern const struct toolchain_kind toolchain_rocm;
