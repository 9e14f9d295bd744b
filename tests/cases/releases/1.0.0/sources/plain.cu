extern "C" __global__ void lane(float *y) { *y = 1; }
