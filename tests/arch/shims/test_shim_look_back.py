"""CUB's scan across thread blocks, and other things that need HIP's headers for host code."""

import numpy as np
import pytest

import emulator

pytestmark = pytest.mark.once

# The operator composes the maps x -> scale * x + shift, so the order of its operands shows.
SCAN = """
#include <cub/cub.cuh>
struct Map { unsigned scale, shift; };
struct Compose {
    __device__ Map operator()(Map a, Map b) {
        return {a.scale * b.scale, a.shift * b.scale + b.shift};
    }
};
using State = cub::ScanTileState<Map>;
using Prefix = cub::TilePrefixCallbackOp<Map, Compose, State>;

extern "C" __global__ void prepare(void *memory, const Map *totals, int tiles) {
    State state;
    state.Init(tiles, memory, 0);
    state.InitializeStatus(tiles);
    if (threadIdx.x == 0)
        state.SetInclusive(0, totals[0]);
    else if (threadIdx.x < tiles - 2)
        state.SetPartial(threadIdx.x, totals[threadIdx.x]);
}

extern "C" __global__ void scan(void *memory, const Map *totals, int tile, Map *out) {
    __shared__ Prefix::TempStorage storage;
    State state;
    state.Init(tile + 1, memory, 0);
    Prefix prefix(state, storage, Compose(), tile);
    if (threadIdx.x < warpSize)
        prefix(totals[tile]);
    __syncthreads();
    out[0] = prefix.GetExclusivePrefix();
    out[1] = prefix.GetInclusivePrefix();
}"""


@pytest.mark.parametrize("arch", ["gfx942", pytest.param("gfx1100", marks=pytest.mark.matrix)])
def test_a_tile_looks_back_over_several_windows(shared_kiln, arch):
    tiles = 80
    totals = np.random.default_rng(1).integers(0, 2**32, (tiles, 2), np.uint32) | np.uint32(1)
    prefixes = [[1, 0]]
    for scale, shift in totals.tolist():
        before = prefixes[-1]
        prefixes.append([before[0] * scale % 2**32, (before[1] * scale + shift) % 2**32])
    code = emulator.build(shared_kiln, {"source": SCAN, "name": "a.cu"}, arch)
    memory, out = np.zeros(2 * tiles, np.uint64), np.zeros((2, 2), np.uint32)
    emulator.launch(code, "prepare", [memory, totals, np.int32(tiles)], block=tiles)
    # The first of these passes over 77 partial totals, and the second finds its whole prefix.
    for tile in [tiles - 2, tiles - 1]:
        emulator.launch(code, "scan", [memory, totals, np.int32(tile), out], block=64)
        assert out.tolist() == prefixes[tile : tile + 2]


def test_host_code_of_engines_parses(shared_kiln):
    source = """
        #include <cub/cub.cuh>
        #include <cublasLt.h>
        #include <cuda.h>
        #include <cuda/barrier>
        #include <sanitizer/asan_interface.h>
        template <class Handle, cublasStatus_t (*destroy)(Handle *)> struct Owner {};
        Owner<cublasLtMatmulDescOpaque_t, &cublasLtMatmulDescDestroy> owner;
        CUresult link(CUjit_option *, CUjitInputType);
        void use_clusters(CUfunction kernel, CUlaunchConfig config) {
            cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
            config.attrs->id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
            config.attrs->value.clusterDim.x = 2;
        }
        CUtensorMapDataType type = CUtensorMapDataType_enum::CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
        void poison(std::map<int, int> *map) { ASAN_POISON_MEMORY_REGION(map, 1); }
        __device__ void *unused(cuda::barrier<cuda::thread_scope_block> &barrier) {
            return cuda::device::barrier_native_handle(barrier);
        }
        __global__ void k() {}"""
    assert shared_kiln.spec({"source": source, "name": "a.cu"})["log"] == ""
