// A row of a two-dimensional array is indexed past its end, into the rows that follow.
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ unsigned tile[8][16];
    unsigned t = threadIdx.x, sum = 0;
    tile[0][t] = t * t + out[t];
    __syncthreads();
    for (int i = 0; i < 20; i++)
        sum = sum * 3 + tile[t % 4][i];
    out[t] = sum + (&tile[7][15])[-int(t)];
}
