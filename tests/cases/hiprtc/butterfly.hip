// One pass of a radix-2 FFT. It includes nothing, as hipRTC's own header is all that it needs.
template <class Complex> __device__ Complex turn(Complex value, float angle)
{
    float sine, cosine;
    sincosf(angle, &sine, &cosine);
    return {value.x * cosine - value.y * sine, value.x * sine + value.y * cosine};
}

extern "C" __global__ __launch_bounds__(128) void butterfly(float2 *data, unsigned span)
{
    __shared__ float2 row[256];
    row[threadIdx.x] = data[blockIdx.x * 256 + threadIdx.x];
    row[threadIdx.x + 128] = data[blockIdx.x * 256 + threadIdx.x + 128];
    __syncthreads();
    unsigned offset = threadIdx.x % span, low = threadIdx.x / span * 2 * span + offset;
    float2 turned = turn(row[low + span], -3.14159265f * offset / span);
    data[blockIdx.x * 256 + low] = row[low] + turned;
    data[blockIdx.x * 256 + low + span] = row[low] - turned;
}
