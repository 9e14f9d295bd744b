#include "value.h"

template <class T> __global__ void fill(T *y) { *y = VALUE + N; }
