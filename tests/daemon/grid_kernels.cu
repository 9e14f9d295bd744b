/* The kernels whose names start with `syncs` need a cooperative launch, and the others do not. */
namespace cg = cooperative_groups;

__device__ __noinline__ void sync_the_grid()
{
    cg::this_grid().sync();
}

__device__ __noinline__ int depth(int *x, int n)
{
    return n < 2 ? x[n] : depth(x, n - 1) * depth(x + 1, n - 2) + blockDim.x;
}

extern "C" __global__ void syncs_directly(int *x)
{
    cg::grid_group grid = cg::this_grid();
    x[grid.thread_rank()] = 1;
    grid.sync();
    x[0] += x[1];
}

extern "C" __global__ void syncs_in_a_call()
{
    sync_the_grid();
}

extern "C" __global__ void asks_for_its_rank(int *x)
{
    x[cg::this_grid().thread_rank()] = 1;
    cg::this_thread_block().sync();
}

extern "C" __global__ void recurses_and_prints(int *x)
{
    printf("%d\n", depth(x, x[1]));
}

extern "C" __global__ void calls_a_pointer(int *x, void (*function)(int *))
{
    function(x);
}

/* HIP's own header leaves no sign of these in the object. */
#ifdef __CUDACC__
__device__ __noinline__ void sync_any(cg::thread_group group)
{
    group.sync();
}

extern "C" __global__ void syncs_as_any_group()
{
    sync_any(cg::this_grid());
}

extern "C" __global__ void waits_for_its_block_as_any_group()
{
    sync_any(cg::this_thread_block());
}

extern "C" __global__ void syncs_and_calls_a_pointer(int *x, void (*function)(int *))
{
    function(x);
    cg::this_grid().sync();
}
#endif
