"""Launching on the stand-in runtime: the right device, the caller's stream, and narrow errors."""

import ctypes
import struct

import numpy as np
import pytest

import kiln
from kiln import _native

from .hip import Array, Bare, new_edition, raises, ramp

SHIFT = {"template": "shift"}


def test_each_device_has_its_own_target(hip):
    assert kiln.device_target("hip:0") == "gfx942:sramecc+:xnack-"
    assert kiln.device_target("hip:1") == "gfx1100"
    with raises("device_error", "no hip:2: the runtime sees 2 devices"):
        kiln.device_target("hip:2")


@pytest.mark.parametrize("name", ["hip", "hip:", "hip:-1", "hip:1x", "gpu:0", "", "hip:9999999999"])
def test_a_device_is_always_explicit(name):
    with raises("bad_spec", "is no device"):
        kiln.Kernel(SHIFT, name)


@pytest.mark.parametrize(("device", "current"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_works_on_the_named_device_and_leaves_the_current_one(hip, device, current):
    hip.library.hipSetDevice(current)
    kernel = kiln.Kernel(SHIFT, f"hip:{device}", verify=True)
    assert kernel.result.arch == ["gfx942:sramecc+:xnack-", "gfx1100"][device]
    assert kernel(x=ramp(3, device), amount=0.5).tolist() == [0.5, 1.5, 2.5]
    kernel.close()
    work = [call for call in hip.calls() if not call["call"].startswith(("hipGet", "hipSet"))]
    assert {call["device"] for call in work} == {device}
    assert hip.current_device == current


def test_a_family_opens_a_kernel_for_each_device(hip):
    add = kiln.Family("scaled_residual_add")
    x = np.arange(24, dtype=np.float16).reshape(2, 3, 4)
    residual, scale = np.ones(x.shape, np.float32), np.float32([1, 2, 3, 4])
    for device in 0, 1, 0:
        y = add(residual=Array(residual, device), x=Array(x, device), scale=Array(scale, device))
        assert y.device == device
        assert np.array_equal(y.array, 1 + x * scale)
    assert [kernel.result.variant for kernel in add.kernels] == ["tuned", "tuned"]
    assert [launch["device"] for launch in hip.launches()] == [0, 1, 0]


def test_a_launch_is_one_call_on_the_callers_stream(hip):
    kernel, x = kiln.Kernel(SHIFT, "hip:1"), ramp(10_000, 1)
    hip.library.hipSetDevice(1)
    hip.calls()
    kernel(x=x, stream=0x1234)
    (launch,) = hip.calls()
    assert (launch["stream"], x.streams) == (0x1234, [0x1234])
    assert (launch["grid"], launch["block"], launch["lds_bytes"]) == ([48, 1, 1], [64, 1, 1], 512)


def test_waits_where_the_tensors_stream_is_unknown(hip):
    kiln.Kernel(SHIFT, "hip:0")(x=ramp())
    assert hip.calls()[-1] == {"call": "hipStreamSynchronize", "device": 0, "stream": 0}


@pytest.mark.parametrize(
    ("arguments", "kind", "words"),
    [
        ({"x": ramp(device=1)}, "bad_spec", "'x' is on hip:1; the kernel was opened for hip:0"),
        ({"y": np.zeros(5, np.float32)}, "bad_spec", "'y' is on cpu"),
        ({"y": ramp(4)}, "bad_spec", r"'y' has shape \[4\]; expected \[count\], where count is 5"),
        ({"x": Array(np.zeros(5, np.float16))}, "dtype_mismatch", "'x' is f16; expected f32"),
        ({"x": Array(np.zeros(9, np.float32)[::2])}, "bad_spec", "last axis must be dense"),
        ({"workspace": ramp(4)}, "bad_spec", "'workspace' has 4 elements; this call needs 5"),
        ({"amonut": 1}, "bad_spec", "'amonut'.*'amount'"),
        ({"amount": float("inf")}, "bad_spec", "expected a finite f32"),
        ({"amount": "1"}, "bad_spec", "'amount' is a str"),
        ({"x": None}, "bad_spec", "'x' is missing"),
        ({"x": Bare(np.zeros(5, np.float32))}, "bad_spec", r"pass 'y', as f32 with shape \[5\]"),
    ],
)
def test_a_wrong_call_launches_nothing(hip, arguments, kind, words):
    kernel = kiln.Kernel(SHIFT | {"variant": "plain"}, "hip:0")
    with raises(kind, words):
        kernel(**{"x": ramp()} | arguments)
    assert hip.launches() == []


def test_an_empty_tensor_launches_nothing(hip):
    assert kiln.Kernel(SHIFT, "hip:0")(x=ramp(0)).shape == (0,)
    assert hip.launches() == []


@pytest.mark.parametrize(("code", "kind"), [(2, "out_of_memory"), (719, "device_error")])
@pytest.mark.parametrize(
    "call",
    [
        "hipGetDeviceCount",
        "hipGetDevicePropertiesR0600",
        "hipSetDevice",
        "hipModuleLoadData",
        "hipModuleGetFunction",
        "hipModuleLaunchKernel",
        "hipStreamSynchronize",
        "hipMalloc",
        "hipMemsetD8",
        "hipMemcpyHtoD",
        "hipMemcpyDtoH",
    ],
)
def test_a_drivers_error_keeps_its_code_and_never_falls_back(hip, call, code, kind):
    shift = kiln.Family("shift", eager=lambda x: pytest.fail("it fell back"), verify=True)
    hip.inject(**{call: code})
    with raises(kind, rf"hip:1: .*hipError\w+ \({code}\)") as caught:
        shift(x=ramp(device=1))
    assert caught.value.driver_code == code
    assert (hip.current_device, hip.library.hipGetLastError()) == (0, 0)
    names = [call["call"] for call in hip.calls()]
    assert names.count("hipMalloc") - (call == "hipMalloc") == names.count("hipFree")

    hip.heal(call)
    result = kiln.Kernel(SHIFT, "hip:1").result
    assert (result.status, result.variant) == ("ok", "fast")


def test_a_drivers_error_in_a_later_call_reaches_the_caller_too(hip):
    shift = kiln.Family("shift", eager=lambda x: pytest.fail("it fell back"), gate=False)
    shift(x=ramp())
    hip.calls()
    hip.inject(hipModuleLaunchKernel=719)
    with raises("device_error", "719"):
        shift(x=ramp())
    assert len(hip.launches()) == 1


def test_the_code_object_suits_an_older_runtime(hip):
    hip.inject(VERSION=60241134)
    kiln.Kernel(SHIFT | {"params": new_edition()}, "hip:0")
    assert [load["version"] for load in hip.calls("hipModuleLoadData")] == [5]


def test_a_spec_for_another_processor_is_refused(hip):
    with raises("bad_spec", "the spec is for gfx942, but the device is gfx1100"):
        kiln.Kernel(SHIFT | {"arch": "gfx942"}, "hip:1")


SOURCE = """
struct Pair { short low, high; };
template <int N> __global__ void mix(char c, float *out, double d, float f, Pair pair, long n)
{ out[0] = c + d + f + pair.high + n + N; }
"""


@pytest.fixture
def mix(hip):
    return kiln.Kernel({"source": SOURCE, "names": ["mix<2>"]}, "hip:1")


def test_a_source_kernel_gets_its_arguments_as_c_lays_them_out(hip, mix):
    out, pair = ramp(device=1), (ctypes.c_short * 2)(3, 4)
    arguments = -1, out, 0.25, np.float32(1.5), pair, 1 << 40
    mix.launch("mix<2>", *arguments, grid=(2, 3), block=32, lds_bytes=64, stream=7)
    (launch,) = hip.launches()
    expected = struct.pack("bPdfhhq", -1, out.ctypes.data, 0.25, 1.5, 3, 4, 1 << 40)
    assert launch["args"] == expected.hex()
    assert (launch["grid"], launch["block"]) == ([2, 3, 1], [32, 1, 1])
    assert (launch["lds_bytes"], launch["stream"], launch["device"]) == (64, 7, 1)


@pytest.mark.parametrize("two", [2, 2.0, np.int32(2), np.float16(2), ctypes.c_double(2)], ids=repr)
def test_a_source_kernel_gets_a_number_as_the_type_that_it_takes(hip, mix, two):
    mix.launch("mix<2>", two, ctypes.c_void_p(64), two, two, b"abcd", two, grid=1, block=1)
    assert hip.launches()[0]["args"] == struct.pack("bPdf4sq", 2, 64, 2, 2, b"abcd", 2).hex()


def test_a_source_kernel_refuses_a_tensor_of_another_type(hip, mix):
    halves = Array(np.zeros(4, np.float16), 1)
    with raises("dtype_mismatch", "argument 1.*f32.*f16"):
        mix.launch("mix<2>", 0, halves, 0, 0, b"abcd", 0, grid=1, block=1)


@pytest.mark.parametrize(
    ("index", "value", "words"),
    [
        (0, 256, "takes i8, and 256 is out of its range"),
        (0, np.uint8(255), "takes i8, and 255 is out of its range"),
        (1, 5, "takes a pointer to f32, not a number"),
        (1, ramp(device=0), "is on hip:0"),
        (1, Array(np.zeros(8, np.float32)[::2], 1), "not contiguous"),
        (3, b"12345678", "takes a value of 4 bytes, not 8"),
        (5, 2.5, "takes i64"),
        (5, 2**63, "takes i64"),
        (5, ramp(device=1), "takes i64, not a tensor"),
        (5, "1", "is a str"),
    ],
)
def test_a_source_kernels_arguments_are_checked(hip, mix, index, value, words):
    arguments = [0, None, 0.0, 0.0, b"abcd", 0]
    arguments[index] = value
    with raises("bad_spec", f"argument {index}.*{words}"):
        mix.launch("mix<2>", *arguments, grid=1, block=1)
    assert hip.launches() == []


GRID_SOURCE = """
#include <cooperative_groups.h>
namespace cg = cooperative_groups;
__device__ double sink;
extern "C" __global__ void syncs(char c, double d, int n) { cg::this_grid().sync(); sink = d; }
extern "C" __global__ void ranks(char c, double d, int n) { sink = cg::this_grid().thread_rank(); }
"""
COOPERATIVE, ORDINARY = "hipModuleLaunchCooperativeKernel", "hipModuleLaunchKernel"


def all_launches(hip):
    return [call for call in hip.calls() if call["call"] in (COOPERATIVE, ORDINARY)]


@pytest.fixture
def grid_kernels(hip):
    return kiln.Kernel({"source": GRID_SOURCE, "name": "grid.cu"}, "hip:1")


def test_a_kernel_that_syncs_its_grid_gets_a_cooperative_launch(hip, grid_kernels):
    for name in "syncs", "ranks":
        grid_kernels.launch(name, 1, 0.5, 3, grid=(2, 3), block=64, lds_bytes=16, stream=7)
    launch, other = all_launches(hip)
    assert (launch["call"], launch["symbol"], launch["args"]) == (COOPERATIVE, "syncs", [1, 0.5, 3])
    assert (launch["grid"], launch["block"]) == ([2, 3, 1], [64, 1, 1])
    assert (launch["lds_bytes"], launch["stream"], launch["device"]) == (16, 7, 1)
    assert (other["call"], other["symbol"]) == (ORDINARY, "ranks")


def test_the_c_function_launches_cooperatively_too(hip, grid_kernels):
    integer, real = struct.Struct("PiqN"), struct.Struct("PidN")
    args = integer.pack(0, 1, 1, 0) + real.pack(0, 2, 0.5, 0) + integer.pack(0, 1, 3, 0)
    launch = _native.library().kiln_launch_source
    launch.restype = ctypes.c_bool
    launch.argtypes = [ctypes.c_void_p] * 4 + [ctypes.c_size_t] + [ctypes.c_void_p] * 2
    geometry = (ctypes.c_uint32 * 7)(2, 1, 1, 64, 1, 1, 0)
    assert launch(grid_kernels._handle, b"syncs", geometry, args, 3, None, None)
    assert [launch["call"] for launch in all_launches(hip)] == [COOPERATIVE]


def test_the_caller_can_choose_the_kind_of_launch(hip, grid_kernels):
    grid_kernels.launch("ranks", 1, 0.5, 3, grid=2, block=64, cooperative=True)
    grid_kernels.launch("syncs", 1, 0.5, 3, grid=2, block=64, cooperative=False)
    assert [launch["call"] for launch in all_launches(hip)] == [COOPERATIVE, ORDINARY]


def test_a_grid_that_cannot_run_at_once_is_an_error_that_gives_the_limit(hip, grid_kernels):
    grid_kernels.launch("syncs", 1, 0.5, 3, grid=384, block=256)
    with raises("device_error", "grid 385x1x1.*720.*all blocks at once.*holds 384 of them"):
        grid_kernels.launch("syncs", 1, 0.5, 3, grid=385, block=256)
    assert len(hip.calls(COOPERATIVE)) == 1


def test_a_source_kernels_name_count_and_grid_are_checked(mix):
    with raises("bad_spec", "no kernel 'max'"):
        mix.launch("max", grid=1, block=1)
    with raises("bad_spec", "takes 6 arguments, and 1 were given"):
        mix.launch("mix<2>", 1, grid=1, block=1)
    with raises("bad_spec", "grid is -1"):
        mix.launch("mix<2>", grid=-1, block=1)
    mix.close()
    with raises("bad_spec", "closed"):
        mix.launch("mix<2>", grid=1, block=1)
