/* Checks the arguments of a kernel from source, and lays them out as the kernel takes them. */
#pragma once

#include "client/launch/driver/device.h"

bool pack_arguments(const struct device *device, const struct function *function,
                    const struct kiln_arg *args, size_t count,
                    unsigned char packed[DEVICE_MAX_ARGS_BYTES], struct kiln_error *error);
