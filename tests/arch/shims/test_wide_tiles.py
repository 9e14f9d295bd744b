"""Tiles wider than a warp, in thread blocks larger than that of the value case wide_tiles.cu."""

import numpy as np
import pytest

import emulator

pytestmark = [pytest.mark.once, pytest.mark.core]

START = """#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
namespace cg = cooperative_groups;
extern "C" __global__ void kernel(int *x) {
    cg::thread_block block = cg::this_thread_block();
    int &mine = x[block.thread_rank()];
"""


def spec(body, dialect="cuda"):
    return {"source": START + body + "}", "name": "a.cu", "dialect": dialect}


@pytest.mark.parametrize(
    ("arch", "dialect"),
    [
        ("gfx942", "cuda"),
        ("gfx1100", "cuda"),
        pytest.param("gfx942", "hip", marks=pytest.mark.matrix),
    ],
)
def test_tiles_take_their_own_paths(shared_kiln, arch, dialect):
    """Tile n scans n times, and the last tile is at the block's barrier while the others work."""
    body = """
        for (int round = 0; round < 2; round++) {
            auto half = cg::tiled_partition<256>(block);
            auto tile = cg::tiled_partition<128>(half);
            int number = half.meta_group_rank() * 2 + tile.meta_group_rank();
            for (int i = 0; i < 3 - number; i++)
                mine = cg::inclusive_scan(tile, mine) % 1000;
            if (half.meta_group_rank() == 0)
                mine += cg::reduce(half, mine, cg::greater<int>()) + half.shfl(mine, 200);
        }"""
    values = np.arange(512, dtype=np.int32) * 37 % 101
    expected = values.copy()
    for _ in range(2):
        for number, tile in enumerate(expected.reshape(4, 128)):
            for _ in range(3 - number):
                tile[:] = tile.cumsum() % 1000
        expected[:256] += expected[:256].max() + expected[200]
    code = emulator.build(shared_kiln, spec(body, dialect), arch)
    emulator.launch(code, "kernel", [values], block=(16, 32))
    assert values.tolist() == expected.tolist()


def test_the_warps_of_a_wave_cannot_meet_from_different_branches(shared_kiln):
    body = """
        auto tile = cg::tiled_partition<64>(block);
        if (tile.thread_rank() < 32) {
            tile.sync();
            mine = x[63 - tile.thread_rank()];
        } else {
            mine = 7;
            tile.sync();
        }"""
    values = np.zeros(64, np.int32)
    emulator.launch(emulator.build(shared_kiln, spec(body), "gfx1100"), "kernel", [values], 64)
    assert values.tolist() == [7] * 64
    with pytest.raises(emulator.Trap):
        emulator.launch(emulator.build(shared_kiln, spec(body), "gfx942"), "kernel", [values], 64)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("cg::tiled_partition<64>(cg::this_grid());", "must be a thread block or a wider tile"),
        ("cg::tiled_partition<2048>(block);", "at most a thread block"),
    ],
)
def test_an_impossible_tile_is_refused(shared_kiln, body, message):
    assert message in shared_kiln.spec(spec(body), code=1)["reason"]["message"]
