#include "shift.h"

#if BROKEN
#error this variant is broken
#endif

SHIFT(shift_fast)
