"""Code for 32-lane warps and code for 64-lane warps are never mixed without a word."""

import numpy as np
import pytest

import emulator
from rig.kiln import CASES
from rig.sources import kernel, names

pytestmark = pytest.mark.core

SUM = """
    template <int width> __device__ int sum(int value) {
        for (int distance = width / 2; distance; distance /= 2)
            value += __shfl_xor_sync(~0u, value, distance, width);
        return value;
    }"""


def on_third_line(body):
    return "\n" + kernel(body=f"\n{body}\n")


def run(code, name="probe", *scalars):
    """Runs one thread block of 64 on the words 0 to 63, and returns the words that it leaves."""
    words = np.arange(64, dtype=np.int32)
    emulator.launch(code, name, [words, *map(np.int32, scalars)], block=64)
    return list(words)


@pytest.mark.parametrize(
    ("dialect", "body"),
    [
        ("hip", "*x = __ballot_sync(0xffffffff, *x);"),
        ("hip", "*x = __any_sync(0xffffffffull, *x);"),
        ("hip", "*x = __shfl_xor_sync(0xffffffff, *x, 16);"),
        ("hip", "*x = __shfl_sync(0xffffffffUL, *x, 1);"),
        ("hip", "unsigned long mask = ~0u; *x = __shfl_down_sync(mask, *x, 1);"),
        ("hip", "*x = __reduce_add_sync(0xffffffffull, *x);"),
        ("hip", "unsigned long mask = ~0u; *x = __reduce_add_sync(mask, *x);"),
        ("hip", "*x = __popc(__ballot(x[threadIdx.x]));"),
        ("hip", "*x = __popc(__ballot(x[threadIdx.x]) & ((1u << threadIdx.x % 32) - 1));"),
        ("hip", "*x = __match_any(x[threadIdx.x]);"),
        ("hip", "auto votes = __ballot(x[threadIdx.x]); *x = __ffs((int)votes);"),
        ("hip", "*x = __ballot_sync(~0ull, x[threadIdx.x]);"),
        ("hip", "*x = __match_any_sync(~0ull, x[threadIdx.x]);"),
        ("hip", "if (x[threadIdx.x]) *x = __activemask();"),
        ("cuda", "for (int d = 32; d; d /= 2) *x += __shfl_xor(*x, d);"),
        (
            "cuda",
            "for (int d = 1; d < 64; d *= 2) x[threadIdx.x] += __shfl_xor(x[threadIdx.x], d);",
        ),
        ("cuda", "if (blockIdx.x < x[1]) *x = __shfl(*x, 0, 64);"),
        ("cuda", "x[1] = __shfl(*x, 0); if (x[threadIdx.x]) *x = __shfl(*x, 0, 64);"),
        ("cuda", "*x = __popcll(__ballot(*x));"),
    ],
)
def test_the_error_gives_the_line_and_the_other_dialect(shared_kiln, dialect, body):
    spec = {"source": on_third_line(body), "dialect": dialect}
    reason = shared_kiln.spec(spec, code=1)["reason"]
    assert reason["message"].startswith("two warp widths")
    assert ("--dialect cuda" if dialect == "hip" else "--dialect hip") in reason["message"]
    assert (reason["file"], reason["line"]) == ("source.hip", 3)


def test_each_kernel_of_a_file_is_reported(shared_kiln):
    path = CASES / "quiet/narrow_masks.hip"
    log = shared_kiln.compile(path, "--arch", "gfx942", code=1)["log"]
    assert f"{path}:4:1: error: two warp widths" in log
    assert f"{path}:9:1: error: two warp widths" in log
    assert shared_kiln.compile(path, "--arch", "gfx1100")["log"] == ""


def test_the_place_may_be_in_a_header(shared_kiln, tmp_path):
    header = tmp_path / "wide.h"
    header.write_text("\n__device__ int wide(int v) { return __shfl_sync(~0u, v, 0, 64); }\n")
    source = "#include <wide.h>\n" + kernel(body="*x = wide(*x);")
    spec = {"source": source, "name": "a.cu", "include_dirs": [str(tmp_path)]}
    reason = shared_kiln.spec(spec, code=1)["reason"]
    assert (reason["file"], reason["line"]) == (str(header), 2)


def test_a_narrow_mask_is_refused_without_the_optimiser_too(shared_kiln):
    spec = {"source": on_third_line("*x = __any_sync(~0u, *x);"), "options": ["-O0"]}
    reason = shared_kiln.spec(spec, code=1)["reason"]
    assert reason["message"].startswith("two warp widths")
    assert reason["line"] == 3


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("__popcll(__ballot(t % 4 == 0))", lambda t: 16),
        ("__ballot(t % 2) & 0xff", lambda t: 0xAA),
        ("unsigned(__ballot(t == 3 || t == 36) >> (t & 32))", lambda t: 16 if t >= 32 else 8),
        ("__popc(__ballot(t < 40))\n + __popc(__ballot(t < 40) >> 32)", lambda t: 40),
        ("threadIdx.x < 32 ? __popc(__ballot(t % 2)) : 0", lambda t: 16 * (t < 32)),
        ("threadIdx.x < 32 ? __shfl_sync(0xffffffffull, t, 5) : 0", lambda t: 5 * (t < 32)),
        ("__shfl_xor_sync(0xffffffff, t, 1, 32)", lambda t: t ^ 1),
        ("__shfl_sync(0xffffffffUL, t, 2, 32)", lambda t: t & 32 | 2),
        ("warpSize == 32 ? __any_sync(~0u, t) : __popcll(__activemask())", lambda t: 64),
        ("__popcll(__match_any_sync(~0ull, t % 3))", lambda t: 21 + (t % 3 == 0)),
        ("__reduce_add_sync(~0ull, 1)", lambda t: 64),
    ],
)
def test_hip_that_is_right_for_64_lanes_compiles(shared_kiln, value, expected):
    source = kernel(body=f"int t = x[threadIdx.x]; x[threadIdx.x] = {value};")
    code = emulator.build(shared_kiln, {"source": source}, "gfx942")
    assert code.result["log"] == ""
    assert run(code) == [expected(t) for t in range(64)]


def test_a_block_of_32_threads_needs_no_more_lanes(shared_kiln):
    source = """
        extern "C" __global__ __launch_bounds__(32) void probe(int *x) {
            int t = x[threadIdx.x];
            x[t] = __popc(__ballot(t % 2)) + __shfl_xor_sync(0xffffffffull, t, 1);
        }"""
    code, words = emulator.build(shared_kiln, {"source": source}, "gfx942"), np.int32(range(32))
    emulator.launch(code, "probe", [words], block=32)
    assert (list(words), code.result["log"]) == ([16 + (t ^ 1) for t in range(32)], "")


def test_checking_a_ballot_costs_no_instruction(shared_kiln):
    def instructions(ballot):
        body = f"x[threadIdx.x] = __popcll({ballot}(x[threadIdx.x] > 0) >> threadIdx.x);"
        key = shared_kiln.spec({"source": kernel(body=body)})["key"]
        return len(shared_kiln.json("disasm", key)["functions"][0]["instructions"])

    assert instructions("__ballot") == instructions("__builtin_amdgcn_ballot_w64")


def test_a_narrow_mask_that_only_shows_at_run_time_traps(shared_kiln):
    source = kernel(body="x[threadIdx.x] = __any_sync((1ull << x[32]) - 1, 1);")
    with pytest.raises(emulator.Trap):
        run(emulator.build(shared_kiln, {"source": source}, "gfx942"))


def test_of_two_kernels_for_two_widths_the_wrong_one_is_left_out(shared_kiln):
    source = f"""{SUM}
        template <int width> __global__ void add(int *x) {{
            x[threadIdx.x] = sum<width>(x[threadIdx.x]);
        }}
        template __global__ void add<32>(int *);
        template __global__ void add<64>(int *);"""
    code = emulator.build(shared_kiln, {"source": source, "name": "a.cu"}, "gfx942")
    assert names(code.result) == ["add<32>"]
    assert "a.cu:4:1: warning: 'add<64>' is left out" in code.result["log"]
    assert run(code, "add<32>") == [496] * 32 + [1520] * 32

    wanted = {"source": source, "name": "a.cu", "names": ["add<64>"], "kernels": ["add<64>"]}
    assert shared_kiln.spec(wanted, code=1)["reason"]["class"] == "no_kernel"


@pytest.mark.parametrize("pair", [("count_w32", "count_w64"), ("count_wave32", "count")])
def test_the_same_holds_for_hip_and_for_plain_names(shared_kiln, pair):
    source = kernel(pair[0], "*x = __popc(__ballot(x[threadIdx.x]));")
    source += kernel(pair[1], "*x = __popcll(__ballot(x[threadIdx.x]));")
    assert names(shared_kiln.spec({"source": source})) == [pair[1]]


@pytest.mark.parametrize("pair", [("narrow", "wide"), ("sum_f32", "sum_f64")])
def test_an_unrelated_kernel_is_no_excuse(shared_kiln, pair):
    source = SUM + kernel(pair[0], "*x = sum<32>(*x);") + kernel(pair[1], "*x = sum<64>(*x);")
    reason = shared_kiln.spec({"source": source, "name": "a.cu"}, code=1)["reason"]
    assert reason["message"].startswith("two warp widths")


@pytest.mark.parametrize("arch", emulator.ARCHES)
def test_a_kernel_may_choose_its_width_at_run_time(shared_kiln, arch):
    source = f"""{SUM}
        extern "C" __global__ void probe(int *x, int lanes) {{
            int &mine = x[threadIdx.x];
            mine = lanes == 64 ? sum<64>(mine) : sum<32>(mine);
        }}"""
    code = emulator.build(shared_kiln, {"source": source, "name": "a.cu"}, arch)
    assert "warning: 'probe' traps if it comes here" in code.result["log"]
    assert run(code, "probe", 32) == [496] * 32 + [1520] * 32
    with pytest.raises(emulator.Trap):
        run(code, "probe", 64)


@pytest.mark.parametrize(("arch", "lanes"), [("gfx942", 64), ("gfx1100", 32)])
def test_hip_has_its_macros_for_the_wave_size(shared_kiln, arch, lanes):
    assert (
        run(emulator.build(shared_kiln, CASES / "quiet/wavefront_macro.hip", arch), "lanes")[0]
        == lanes
    )
    source = kernel(body="*x = __AMDGCN_WAVEFRONT_SIZE__;")
    assert run(emulator.build(shared_kiln, {"source": source}, arch))[0] == lanes
