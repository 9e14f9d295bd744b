/* What nearly every file of Kiln needs: errors, memory, text, files, JSON, time and the log. */
#pragma once

#include "client/base/clock.h"
#include "client/base/error.h"
#include "client/base/fields.h"
#include "client/base/file.h"
#include "client/base/log.h"
#include "client/base/memory.h"
#include "client/base/strings.h"
#include "client/base/text.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
