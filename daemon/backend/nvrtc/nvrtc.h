/* The back end for NVIDIA's GPUs. CUDA is NVRTC's own language, so it needs no shims. */
#pragma once

#include "daemon/backend/backend.h"

extern const struct backend backend_nvrtc;
extern const struct toolchain_kind toolchain_cuda;
