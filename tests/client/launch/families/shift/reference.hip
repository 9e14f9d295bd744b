#include "shift.h"

SHIFT(shift_eager)
