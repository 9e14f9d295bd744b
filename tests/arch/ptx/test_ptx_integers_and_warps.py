"""What the value cases cannot show about PTX's integer, warp and barrier instructions."""

from pathlib import Path

import numpy as np
import pytest

import emulator
from rig.sources import kernel

pytestmark = [pytest.mark.once, pytest.mark.core]

CASES = Path(__file__).parent / "cases"


def spec_of(source):
    return {"source": source, "name": "statement.cu", "arch": "gfx942"}


# Each statement has the most vector instructions that it may take.
BUDGETS = {
    "lop3.b32 %0, %1, %2, %3, 0xea": 1,
    "lop3.b32 %0, %1, %2, %3, 0xca": 1,
    "lop3.b32 %0, %1, %2, %3, 0x6a": 2,
    "lop3.b32 %0, %1, %2, %3, 0x96": 2,
    "lop3.b32 %0, %1, 0x000f000f, 0x64006400, 0xea": 2,
    "prmt.b32 %0, %1, %2, 0x5140": 1,
    "shf.r.wrap.b32 %0, %1, %2, %3": 1,
    "shf.l.clamp.b32 %0, %1, %2, 7": 1,
    "bfe.s32 %0, %1, 8, 5": 1,
    "bfi.b32 %0, %1, %2, 8, 5": 2,
    "mad24.lo.u32 %0, %1, %2, %3": 1,
    "dp4a.u32.u32 %0, %1, %2, %3": 1,
    "add.cc.u32 %0, %1, %2; addc.u32 %0, %0, %3": 2,
}
FUNCTION = """
extern "C" __device__ __attribute__((used))
unsigned f{number}(unsigned a, unsigned b, unsigned c) {{
    unsigned d;
    asm("{text};" : "=&r"(d) : "r"(a), "r"(b), "r"(c));
    return d;
}}
"""


def test_constant_operands_fold_to_the_native_instructions(shared_kiln):
    source = "".join(FUNCTION.format(number=n, text=text) for n, text in enumerate(BUDGETS))
    key = shared_kiln.spec(spec_of(source + kernel()))["key"]
    code = {
        function["symbol"]: [i["text"] for i in function["instructions"] if i["text"][0] == "v"]
        for function in shared_kiln.json("disasm", key)["functions"]
    }
    for number, (text, budget) in enumerate(BUDGETS.items()):
        assert 0 < len(code[f"f{number}"]) <= budget, (text, code[f"f{number}"])


def repeat(*values):
    return pytest.param(*values, marks=pytest.mark.matrix)


@pytest.mark.parametrize(
    ("name", "arch", "arguments"),
    [
        # A warp of PTX's has 32 lanes even where the dialect's has 64.
        ("warp", "gfx942", "--dialect hip"),
        repeat("warp_all", "gfx942", "--dialect hip"),
        # These options make AMD's GPUs flush denormals, but have no bearing on inline PTX.
        repeat("atomics_denormal", "gfx942", "-- --use_fast_math"),
        repeat("atomics_denormal", "gfx1100", "-- -ftz=true"),
        repeat("warp", "gfx942", "-- -O0"),
    ],
)
def test_the_words_do_not_depend_on_the_build(shared_kiln, name, arch, arguments):
    code = emulator.build(shared_kiln, CASES / f"{name}.cu", arch, *arguments.split())
    assert emulator.probe_words(code) == (CASES / f"{name}.expected").read_text().split()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("bar.sync 1", "named barriers"),
        ("bar.sync %0", "named barriers"),
        ("bar.sync 0, 64", "bar.sync 0, 64"),
        ("ld.const.u32 %0, [%0+4]", "64 bits"),
        repeat("barrier.red.popc.u32 %0, 2, 1", "named barriers"),
        repeat("cp.async.ca.shared.global [%0], [%1], 12", "4, 8 or 16"),
        repeat("ld.shared::cluster.u32 %0, [%0]", "shared::cluster"),
        repeat("{ .reg .b128 q; atom.exch.b128 q, [%1], q; }", "atom.exch.b128"),
    ],
)
def test_what_amd_cannot_do_is_refused(shared_kiln, text, cause):
    source = kernel(body=f'asm volatile("{text};" : "+r"(x[0]) : "l"(x));')
    reason = shared_kiln.spec(spec_of(source), code=1)["reason"]
    assert reason["class"] == "ptx_on_amd"
    assert cause in reason["message"]


CONTROL = """
__device__ inline void sync(int barrier) { asm volatile("bar.sync %0;" ::"r"(barrier)); }
template <int barrier> __device__ void sync_if_wanted(bool wanted) {
    if (wanted)
        sync(barrier);
}
extern "C" __global__ void control(int *x) {
    sync_if_wanted<0>(true);
    sync_if_wanted<1>(false);
    asm volatile("setmaxnreg.inc.sync.aligned.u32 64; setmaxnreg.dec.sync.aligned.u32 32;");
    if (*x == 1)
        asm volatile("trap;");
    if (*x == 2)
        asm volatile("brkpt;");
    *x = 9;
}"""


def test_a_kernel_stops_only_at_a_trap_that_it_reaches(shared_kiln):
    code = emulator.build(shared_kiln, spec_of(CONTROL), "gfx942")
    word = np.zeros(1, np.int32)
    emulator.launch(code, "control", [word], block=1)
    assert word[0] == 9
    for choice in (1, 2):
        with pytest.raises(emulator.Trap):
            emulator.launch(code, "control", [np.int32([choice])], block=1)
