// A vector whose last member was never set is passed and stored whole.
__device__ float length_squared(float4 v)
{
    return v.x * v.x + v.y * v.y + v.z * v.z;
}
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ float4 points[128];
    unsigned t = threadIdx.x;
    float4 point;
    point.x = t + out[t], point.y = 2, point.z = t % 5;
    points[t] = point;
    __syncthreads();
    out[t] = length_squared(points[127 - t]) + length_squared(point);
}
