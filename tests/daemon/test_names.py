"""A name expression gives a symbol that a runtime can find in the object, or an error."""

import subprocess

import pytest

pytestmark = pytest.mark.core

SOURCE = """
__device__ const int limit = 7;
__device__ constexpr int fixed = 8;
constexpr int everywhere = 9;
static __device__ int counter;
static __constant__ const float weights[2] = {1, 2};
__constant__ float table[4];
__device__ int *pointer;
template <class T> __device__ const T three = 3;
namespace outer { namespace { __device__ int hidden; } }
int on_host;
__device__ int helper() { return 1; }
template <class T> static __global__ void copy(T *) {}
__global__ void fill(float *x) { x[0] = limit; }
__global__ void fill(int *x) { x[0] = limit; }
"""

SYMBOLS = {
    "&limit": "_ZL5limit",
    "limit": "_ZL5limit",
    "&fixed": "_ZL5fixed",
    "&everywhere": "_ZL10everywhere",
    "&counter": "_ZL7counter",
    "&weights": "_ZL7weights",
    "table": "table",
    "&table": "table",
    "pointer": "pointer",
    "&three<int>": "_Z5threeIiE",
    "&outer::hidden": "_ZN5outer12_GLOBAL__N_16hiddenE",
    "copy<int>": "_ZL4copyIiEvPT_",
    " & copy< int > ": "_ZL4copyIiEvPT_",
    "(&copy<decltype(1)>)": "_ZL4copyIiEvPT_",
    "static_cast<void(*)(int*)>(fill)": "_Z4fillPi",
    "(void (*)(float *))&fill": "_Z4fillPf",
}


@pytest.mark.parametrize(
    "fields", [{"name": "a.cu"}, {"arch": "gfx1100", "options": ["-O0", "-DT=T", "-Werror"]}]
)
def test_each_expression_gives_an_exported_symbol(plain_kiln, tmp_path, fields):
    spec = {"source": SOURCE, "names": [*SYMBOLS, "&limit"], **fields}
    result = plain_kiln.spec(spec, "-o", tmp_path / "object")
    assert (result["names"], result["log"]) == (SYMBOLS, "")
    listing = ["readelf", "--dyn-syms", "--wide", tmp_path / "object"]
    assert set(SYMBOLS.values()) <= set(subprocess.check_output(listing, text=True).split())


@pytest.mark.parametrize("expression", ["absent", "fill", "helper", "&table[1]", "&on_host"])
def test_an_expression_with_no_symbol_is_an_error_that_names_it(shared_kiln, expression):
    reason = shared_kiln.spec({"source": SOURCE, "names": ["&table", expression]}, code=1)["reason"]
    assert reason["class"] == "compile_error"
    assert f"the name expression '{expression}'" in reason["message"]


def test_a_verbatim_spec_gets_what_hiprtc_gives(shared_kiln):
    result = shared_kiln.spec({"source": SOURCE, "names": ["&limit", "&table"], "verbatim": True})
    assert result["names"] == {"&table": "table"}
