"""A result says which kernels need a cooperative launch."""

import pytest

from rig.kiln import ROOT

pytestmark = pytest.mark.core

KERNELS = (ROOT / "tests/daemon/grid_kernels.cu").read_text()
CUDA = {"name": "a.cu", "source": "#include <cooperative_groups.h>\n" + KERNELS}
HIP = {"name": "a.hip", "source": "#include <hip/hip_cooperative_groups.h>\n" + KERNELS}


def cooperative_kernels(result):
    return {kernel["name"] for kernel in result["kernels"] if kernel.get("cooperative")}


@pytest.mark.parametrize("level", ["-O3", "-O0"])
@pytest.mark.parametrize(
    ("source", "arch", "count"),
    [(CUDA, "gfx942", 4), (CUDA, "gfx1100", 4), (HIP, "gfx942", 2)],
    ids=["cuda-gfx942", "cuda-gfx1100", "hip"],
)
def test_only_kernels_that_sync_their_grid_are_cooperative(plain_kiln, source, arch, count, level):
    result = plain_kiln.spec({**source, "arch": arch, "options": [level]})
    syncing = {kernel["name"] for kernel in result["kernels"] if kernel["name"].startswith("syncs")}
    assert cooperative_kernels(result) == syncing
    assert len(syncing) == count


def test_a_sync_in_a_virtual_function_is_found(plain_kiln):
    source = """#include <cooperative_groups.h>
    struct Step { virtual __device__ void run() { cooperative_groups::this_grid().sync(); } };
    __global__ void makes(void *to) { Step step; memcpy(to, &step, sizeof step); }
    __global__ void runs(Step *step) { step->run(); }
    """
    assert cooperative_kernels(plain_kiln.spec({"name": "a.cu", "source": source})) == {"runs"}
