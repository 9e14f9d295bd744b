/* The back end for NVIDIA's GPUs. CUDA is NVRTC's own language, so it needs no shims. */
#pragma once

#include "daemon/backend/backend.h"

extern const struct backend backend_nvrtc;
extern const struct toolchain_kind toolchain_cuda;

/* Gives a report the reason for the first error in its log. */
void nvrtc_diagnose(struct report *report);
