/* The back end for NVIDIA's GPUs. NVRTC knows CUDA, so it gets only Kiln's own device headers. */
#pragma once

#include "daemon/backend/backend.h"

extern const struct backend backend_nvrtc;
extern const struct toolchain_kind toolchain_cuda;
