/* What every source sees before its first line. */
#ifndef KILN_PRELUDE_H
#define KILN_PRELUDE_H

#ifdef KILN_HOST_CODE
#include <__clang_hip_runtime_wrapper.h>
#include <hip/hip_runtime.h>
#endif

#endif
