"""kiln show and kiln disasm."""

import hashlib
import json
import re

import pytest

from rig import store, wire
from rig.kiln import CASES
from rig.manifests import TINY_FAMILY
from rig.sources import kernel, write

pytestmark = [pytest.mark.core, pytest.mark.seeded("toolchain")]

SOURCE = """#include <stdint.h>
#include "tile.h"
#warning mind the gap
template <class T> __global__ void sum(T *x, int n) {
    __shared__ volatile T tile[TILE];
    for (int i = 0; i < n; i++)
        x[i] += tile[i] * K;
}
__device__ __attribute__((noinline)) int helper(int *x) { return x[0] * x[1]; }
extern "C" __global__ void other(int *x) { x[0] = helper(x) + 0x1234567; }
"""
HEADER = "#define TILE 256\n"


@pytest.fixture
def compiled(kiln, tmp_path):
    write(tmp_path / "sum.hip", SOURCE)
    write(tmp_path / "inc" / "tile.h", HEADER)
    line = "sum.hip --arch gfx942 -I inc -D K=3 --name sum<float> -o sum.co -- -O2"
    return kiln.compile(*line.split())


def test_show_needs_no_daemon_and_tells_all(kiln, compiled, tmp_path):
    kiln.stop()
    kiln.env["KILN_AUTOSTART"] = "0"
    shown = kiln.json("show", compiled["key"][:6], "-o", "again.co")
    assert (tmp_path / "again.co").read_bytes() == (tmp_path / "sum.co").read_bytes()
    assert shown["toolchain"] == compiled["toolchain"]
    assert list(shown["spec"]) == ["arch", "file", "defines", "options", "names", "dialect"]
    assert shown["spec"] == {
        "arch": "gfx942",
        "file": "sum.hip",
        "defines": {"K": "3"},
        "options": ["-O2"],
        "names": ["sum<float>"],
        "dialect": "hip",
    }
    digest = hashlib.sha256(HEADER.encode()).hexdigest()
    assert {"path": "I0/tile.h", "origin": "disk", "digest": digest} in shown["headers"]
    assert "mind the gap" in shown["log"]
    assert shown["source"].index("#define K 3") < shown["source"].index(SOURCE)
    assert kiln.run("show", compiled["key"], "--source").stdout == shown["source"]

    text = kiln.run("show", compiled["key"]).stdout
    assert re.search(r"sum<float> +\d+ +\d+ +1024 +0 +0/0 +8 of 8\n", text)
    assert "I0/tile.h" in text
    assert "mind the gap" in text


def test_a_templates_spec_leads_back_to_its_entry(shared_kiln):
    key = shared_kiln.compile("scaled_residual_add", "dtype=f16", "--arch", "gfx942")["key"]
    assert shared_kiln.spec(shared_kiln.json("show", key)["spec"])["key"] == key


def test_disasm_prints_each_function(kiln, compiled):
    answer = kiln.json("disasm", compiled["key"][:6])
    functions = {function["name"]: function for function in answer["functions"]}
    assert set(functions) == {"sum<float>", "other", "_Z6helperPi"}
    loop = functions["sum<float>"]["instructions"]
    offsets = {instruction["offset"] for instruction in loop}
    branches = [instruction for instruction in loop if "target" in instruction]
    assert all(branch["target"] in offsets for branch in branches)
    assert any(branch["target"] < branch["offset"] for branch in branches)
    assert not any(instruction["text"].startswith(".long") for instruction in loop)

    text = kiln.run("disasm", compiled["key"], "--kernel", "other").stdout
    assert "0x1234567" in text
    assert "s_endpgm" in text
    assert "sum<float>" not in text
    assert "'other'" in kiln.run("disasm", compiled["key"], "--kernel", "othre", code=2).stderr
    kiln.run("disasm", compiled["key"], KILN_ROCM="none", code=1)
    assert kiln.stats()["compiles"] == 1


def test_both_read_a_bundle(kiln, make_kiln):
    key = kiln.spec({"source": kernel(), "arch": "gfx1100"})["key"]
    kiln.run("export", "all.db")
    empty = make_kiln()
    assert empty.json("show", key[:4], KILN_BUNDLES="all.db")["bundle"].endswith("/all.db")
    assert empty.json("show", key, "--bundle", "all.db")["kernels"][0]["wave_size"] == 32
    assert "global_store_b32" in empty.run("disasm", key, "--bundle", "all.db").stdout
    assert "none.db" in empty.run("show", key, "--bundle", "none.db", code=3).stderr


def test_a_failure_a_damaged_entry_and_one_that_has_gone(kiln):
    key = kiln.compile(CASES / "fail" / "ptx_float.cu", "--arch", "gfx942", code=1)["key"]
    assert re.search(r"reason +ptx_on_amd", kiln.run("show", key).stdout)
    assert "holds no code" in kiln.run("disasm", key, code=1).stderr
    kiln.run("rm", key)
    assert "was removed by 'kiln rm'" in kiln.run("show", key[:8], code=2).stderr
    key = kiln.spec({"source": kernel()})["key"]
    store.damage(kiln, key)
    assert "is damaged" in kiln.run("show", key, code=3).stderr


# Each kernel asks for the most waves, so the compiler warns with the number that it gets instead.
GREEDY = """
#define KERNEL(name, lds, ...) extern "C" \\
    __attribute__((global, amdgpu_flat_work_group_size(256, 256), amdgpu_waves_per_eu(N, N))) \\
    void name(float *y) { \\
        __attribute__((shared)) volatile char bytes[lds]; \\
        *y = bytes[(int)*y]; \\
        asm volatile("" ::: __VA_ARGS__); \\
    }
KERNEL(fill, 1, "v0")
KERNEL(v70, 1, "v70")
KERNEL(v99, 1, "v99")
KERNEL(v170, 1, "v170")
KERNEL(v250, 1, "v250")
KERNEL(s92, 1, "s92")
KERNEL(s99, 1, "s99")
KERNEL(lds, 30000, "v0")
KERNEL(much_lds, 60000, "v0")
"""


def test_occupancy_is_the_compilers_on_every_processor(kiln, tmp_path):
    write(tmp_path / "families" / "tiny" / "manifest.json", json.dumps(TINY_FAMILY))
    write(tmp_path / "families" / "tiny" / "fast.hip", GREEDY)
    write(tmp_path / "families" / "tiny" / "reference.hip", "")
    known = kiln.json("doctor")["processors"]
    with wire.connect(kiln, template_path=[str(tmp_path / "families")]) as connection:
        for arch in [row["name"] for row in kiln.json("arches") if row["name"] in known]:
            most = {"gfx90a": 8, "gfx94": 8, "gfx95": 8, "gfx9": 10, "gfx101": 20, "gfx1": 16}
            waves = next(count for start, count in most.items() if arch.startswith(start))
            spec = {"template": "tiny", "arch": arch, "params": {"n": waves}}
            result = connection.ask(spec).fields
            said = dict(
                re.findall(r"in '(\w+)': desired .* final occupancy is (\d+)", result["log"])
            )
            assert "v250" in said, (arch, result)
            for shown in kiln.json("show", result["key"])["kernels"]:
                expected = int(said.get(shown["name"], waves))
                assert shown["occupancy"]["waves"] == expected, (arch, shown)
