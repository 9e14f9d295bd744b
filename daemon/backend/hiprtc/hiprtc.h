/* The back end for AMD's GPUs: hipRTC, with Kiln's shims ahead of the source. */
#pragma once

#include "daemon/backend/backend.h"

extern const struct backend backend_hiprtc;
extern const struct toolchain_kind toolchain_rocm;

/* Fills in the layout of the ROCm in a folder, or fails with no_toolchain. */
bool rocm_read_layout(const char *root, struct layout *layout, struct kiln_error *error);
