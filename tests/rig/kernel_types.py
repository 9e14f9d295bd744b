"""The types of the kernels in two files of tests/cases/, which every compiler must report."""

import re

from rig.kiln import ROOT

SPEC = {
    "file": str(ROOT / "tests/cases/typed_kernels.cu"),
    "names": ["named<half>", "named<Mode>"],
}
EXPECTED = [
    "bytes: const i8*, char*, i8, const u16*",
    "formats: const f16x2*, bf16*, bf16x2, f32x4*, u32x3, f8e4m3*, f8e5m2x4*, other, other",
    "instantiated<float>: f64, const f32*",
    "made_int: const i32*, i32",
    "made_real: const f32*, f32",
    "member<Traits>: const i16*",
    "named<Mode>: const u16*, f64*, u16",
    "named<__half>: const f16*, f64*, f16",
    "nested_c: u16, const f64*",
    "numbers: f32, u64, u16, i32, bool, i8, i64, f16",
    "outer::inner::nested: u16, u8*",
    "overloaded: const i32*, u16",
    "overloaded: f32*, other",
    "pointers: const f32*, i32*, const void*, pointer*, const pointer*, const f32*, other*, other*",
]


def signatures(result):
    """Each kernel of a result as a line like those above."""

    def spell(arg):
        is_known = arg.get("type", "unknown") != "unknown"
        star = {"pointer": "*", "value": ""}[arg["kind"]] if is_known else ""
        return "const " * arg.get("const", False) + arg.get("type", "?") + star

    return sorted(f"{k['name']}: {', '.join(map(spell, k['args']))}" for k in result["kernels"])


def check_hidden_kernels(kiln, **fields):
    """A kernel has its own types or none, and never those of another function."""
    result = kiln.spec({"file": str(ROOT / "tests/cases/hidden_kernels.cu")} | fields)
    found = [
        "attributed",
        "branch",
        "inside",
        "made",
        "moved",
        "reduce",
        "scale",
        "twin",
        "used",
        "wrapped",
    ]
    assert signatures(result) == sorted(
        [
            *(f"{name}: f32*, f32, i32" for name in found),
            "chosen<float>: f32, f32*",
            "late<double>: f64",
            "nameless: unknown, unknown, unknown",
            "renamed::moved: i32*, i32, f32",
            "twin: f32*, i32, f32",
        ]
    )
    assert "unknown, starting with argument 0 of nameless" in result["notice"]


# A scan of its text finds all of this source's kernels, or else their mangled names say enough.
USUAL = """
namespace app {
enum Mode : int { FAST };
struct Params { float values[8]; };
extern "C" __global__ void __launch_bounds__(64) plain(Mode, const float *x) { int unused; x == x; }
template <class T> __global__ void named(T *, Mode) {}
template <class T> __global__ void instantiated(T *, Params, Params *) {}
template __global__ void instantiated<double>(double *, Params, Params *);
}
extern "C" __global__ void NAME(long) {}
#include "outer.h"
#include <kiln/eager.h>
KILN_EAGER(pass, app::Params, params) {}
"""


def check_that_one_compile_is_enough(kiln, **fields):
    """The questions about types leave no trace in the names or the log."""
    name = "app::named<int>"
    spec = {"source": USUAL, "name": "usual.cu", "names": [name], "defines": {"NAME": "renamed"}}
    headers = {
        "outer.h": '#include "inner.h"',
        "inner.h": 'namespace app { extern "C" { __global__ void included(double) {} } }',
    }
    result = kiln.spec(spec | {"headers": headers} | fields)
    assert signatures(result) == [
        "app::instantiated<double>: f64*, other, other*",
        "app::named<int>: i32*, i32",
        "included: f64",
        "pass: other",
        "plain: i32, const f32*",
        "renamed: i64",
    ]
    assert list(result["names"]) == [name]
    assert not result.get("notice")
    assert "kiln_" not in (result["log"] or "")
    assert not re.search("usual.cu is .* again", kiln.log())
    return result
