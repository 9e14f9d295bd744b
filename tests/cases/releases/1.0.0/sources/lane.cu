extern "C" __global__ void lane(float *y) { asm("ex2.approx.f32 %0, %1;" : "=f"(*y) : "f"(*y)); }
