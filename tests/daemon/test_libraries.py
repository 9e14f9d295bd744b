"""A source that calls nothing in the device libraries is compiled without them, to the same end."""

import re

import pytest

from rig.kiln import CASES
from rig.sources import kernel, names, write

pytestmark = pytest.mark.core

# To name one of the libraries' own functions brings them in.
WITH_LIBRARIES = "// __ockl_get_local_id\n"


def build(kiln, source, *options, arch="gfx942"):
    """The result, whether the libraries were linked, and the instructions."""
    path = write(kiln.cwd / "a.hip", source)
    result = kiln.compile(path, "--arch", arch, *options)
    assert (result["status"], result["log"]) == ("ok", "")
    linked = "KILN_NO_LIBRARIES" not in kiln.run("show", result["key"], "--source").stdout
    return result, linked, kiln.run("disasm", result["key"]).stdout.splitlines()[1:]


@pytest.mark.parametrize("arch", ["gfx942", "gfx1100"])
def test_the_instructions_are_the_same(shared_kiln, arch):
    source = (CASES / "bench/saxpy.hip").read_text()
    spared, linked, code = build(shared_kiln, source, arch=arch)
    whole, also_linked, same_code = build(shared_kiln, source + WITH_LIBRARIES, arch=arch)
    assert (linked, also_linked) == (False, True)
    assert (code, spared["kernels"]) == (same_code, whole["kernels"])


@pytest.mark.parametrize("axis", "xyz")
@pytest.mark.parametrize("name", ["threadIdx", "blockIdx", "blockDim", "gridDim"])
def test_each_id_comes_from_the_same_place(shared_kiln, name, axis):
    source = kernel(body=f"x[0] = {name}.{axis};")
    _, linked, code = build(shared_kiln, source)
    assert not linked
    assert code == build(shared_kiln, source + WITH_LIBRARIES)[2]


def test_what_counts_as_plain_needs_no_library(shared_kiln):
    body = """
        float f = fmaf(sqrtf(x[0]), expf(x[1]), x[2]);
        f += floorf(x[3] * .1f) + ceilf(x[4] * .1f);
        f = fminf(fabsf(f), fmaxf(make_float2(f, 1).x, __int_as_float(max(x[5], min(x[6], 2)))));
        __syncthreads();
        __threadfence();
        atomicAdd(x, __float_as_int(__shfl_xor(f, 1) + __shfl_down(f, 2) + __shfl(f, 3)));
        atomicMax(x, atomicMin(x + 1, atomicCAS(x + 2, 1, 2)));
        x[7] = __half2float(__float2half(f));
    """
    assert not build(shared_kiln, kernel(body=body))[1]


@pytest.mark.parametrize(
    "source",
    [
        kernel(body="x[0] = sinf(x[1]);"),
        "#define BLOCKS __ockl_get_num_groups(3)\n" + kernel(body="x[0] = BLOCKS;"),
        "template <int N> __device__ int wave(int x) { return sinf(N * x); }\n"
        + kernel(body="x[0] = wave<3>(x[1]);"),
        kernel(body='printf("%d", x[0]);'),
        "#define WAVE sinf(x[1])\n" + kernel(body="x[0] = WAVE;"),
        '#define START extern "C" __global__ void\nSTART first() {}\n'
        "START probe(float *x) { x[0] = tanhf(x[1]); }\n",
    ],
    ids=["math", "by name", "in a template", "printf", "behind a macro", "kernels by macro"],
)
def test_a_source_that_needs_them_gets_them(shared_kiln, source):
    result, linked, _ = build(shared_kiln, source)
    assert linked
    assert "probe" in names(result)


@pytest.mark.parametrize("option", ["-O0", "-fno-offload-uniform-block"])
def test_an_option_that_may_change_their_meaning_brings_them_in(shared_kiln, option):
    assert build(shared_kiln, kernel(body="x[0] = blockDim.x;"), "--", option)[1]


def test_a_function_that_nobody_defines_is_still_named(shared_kiln):
    source = "__device__ int absent();\n#define CALL absent()\n" + kernel(body="x[0] = CALL;")
    result = shared_kiln.spec({"source": source, "arch": "gfx942"}, code=1)
    assert re.search("undefined.*absent", result["log"])
