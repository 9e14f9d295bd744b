// An asynchronous copy to a 32-bit shared address, short copies filled with zeros, and ordered
// accesses.
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ __align__(16) unsigned tile[128];
    unsigned t = threadIdx.x, shared = __cvta_generic_to_shared(tile), a, b, c;
    asm volatile("st.release.gpu.global.u32 [%0], %1;" ::"l"(out + t), "r"(t * t + 1) : "memory");
    asm volatile("red.relaxed.gpu.global.add.u32 [%0], 7;" ::"l"(out + t) : "memory");
    tile[t] = 99;
    __threadfence();
    __syncthreads();
    if (t < 32)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared + 16 * t),
                     "l"(out + 4 * t), "r"(t % 4 == 3 ? 8 : 16));
    asm volatile("cp.async.commit_group;\ncp.async.wait_group 0;" ::: "memory");
    __syncthreads();
    asm volatile("ld.shared.v2.u32 {%0, %1}, [%2+8];"
                 : "=r"(a), "=r"(b)
                 : "r"(shared + (127 - t) / 4 * 16));
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(c) : "l"(out + (t ^ 1)) : "memory");
    __syncthreads();
    out[t] = a + 3 * b + 5 * c + 7 * tile[t];
}
