"""Verbatim specs, as the drop-in hipRTC sends them. tests/client/hiprtc compares their objects."""

import pytest

from rig import wire
from rig.kiln import CASES

pytestmark = [pytest.mark.core, pytest.mark.seeded("toolchain")]

SPEC = {"verbatim": True, "source": (CASES / "hiprtc/butterfly.hip").read_text()}


@pytest.mark.parametrize(
    ("fields", "kind", "words"),
    [
        ({"options": ["-fplugin=x.so"]}, "forbidden", "-fplugin=x.so"),
        ({"options": ["-Xclang", "-load"]}, "forbidden", "-Xclang"),
        ({"options": ["-mllvm", "-info-output-file=x"]}, "forbidden", "-mllvm"),
        ({"options": ["-save-temps"]}, "forbidden", "-save-temps"),
        ({"options": ["-Wl,-Map=x"]}, "forbidden", "-Wl,"),
        ({"options": ["-include", "relative.h"]}, "forbidden", "-include"),
        ({"options": ["-DX=--offload-arch=gfx90a"]}, "forbidden", "-DX="),
        ({"headers": [["../up.h", "x"]]}, "forbidden", "../up.h"),
        ({"headers": [["/top.h", "x"]]}, "forbidden", "/top.h"),
        ({"name": "../up.hip"}, "forbidden", "../up.hip"),
        ({"headers": ["a.h"]}, "bad_spec", "[NAME, TEXT]"),
        ({"source": ""}, "bad_spec", "neither may be empty"),
        ({"defines": {"X": 1}}, "bad_spec", "'defines' does not go with 'verbatim'"),
        ({"fallback": {"source": "x"}}, "bad_spec", "no fallback"),
        ({"arch": "GFX942"}, "unknown_arch", "as hipRTC spells"),
        ({"arch": "sm_90"}, "unknown_arch", "as hipRTC spells"),
    ],
)
def test_refusals(shared_kiln, fields, kind, words):
    reason = shared_kiln.spec({**SPEC, **fields}, code=2)["reason"]
    assert reason["class"] == kind
    assert words in reason["message"]


def test_a_client_in_another_container_may_have_another_toolchain(shared_kiln):
    with wire.connect(shared_kiln, file_view="another container") as connection:
        result = connection.ask({**SPEC, "arch": "gfx942"}).fields
    assert result["reason"]["class"] == "forbidden"


def test_a_compatible_target_is_not_the_same_one(kiln):
    kiln.spec(SPEC)
    assert kiln.spec({**SPEC, "arch": "gfx942:xnack-"})["cache"] == "miss"


def test_the_time_in_an_option_is_not_cached(kiln):
    source = SPEC["source"] + "__device__ char now[] = NOW;\n"
    spec = {**SPEC, "source": source, "options": ["-DNOW=__TIME__"]}
    assert [kiln.spec(spec)["cache"] for _ in range(2)] == ["miss", "miss"]


def test_the_precompiled_header_serves_only_where_it_is_the_same(make_kiln, tmp_path):
    kiln = make_kiln(KILN_PCH="1")
    kiln.spec(SPEC)
    kiln.settle()

    def uses_it(*options, **fields):
        return kiln.spec({**SPEC, "options": options, **fields}, code=None).get("pch", False)

    assert uses_it("-DUNMENTIONED=1", "-I", str(tmp_path), "-Irelative")
    assert not uses_it("-DN=1")
    assert not uses_it("-DAGAIN=1", "-DAGAIN=2")
    assert not uses_it("-iquote", str(tmp_path))
    assert not uses_it("-fgpu-rdc")
    assert not uses_it(source="__device__ void f() {} __global__ void k(void (**p)()) { *p = f; }")
    assert not uses_it(headers=[["hiprtc_runtime.h", "//"]], source="//")
    assert kiln.stats()["pchs"] == 1

    # A macro that the header answers to gets a header of its own.
    assert not uses_it("-DNDEBUG")
    kiln.settle()
    assert uses_it("-DNDEBUG", "-DUNMENTIONED=2")
