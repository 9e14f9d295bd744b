#include "shift.h"

SHIFT(shift_plain)
