extern "C" __global__ void gate_halves(float *y, long y_stride, const float *x, long x_stride,
                                       long half, long pad)
{
    y += blockIdx.x * y_stride;
    x += blockIdx.x * x_stride;
    for (long i = threadIdx.x; i < half + pad; i += blockDim.x)
        y[i] = i < half ? (TWICE ? 2 : 1) * x[i] * x[half + i] : 0;
}
