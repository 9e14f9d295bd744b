"""PTX's orders, scopes and cache operators become the right cache bits and fences.

An emulator completes every access at once, so it cannot show a missing fence. The tests of fences
therefore read the machine code.
"""

import re

import numpy as np
import pytest

import emulator

pytestmark = [pytest.mark.once, pytest.mark.core]

# Each statement has its accesses and cache instructions for gfx942, and then for gfx1100. `wait`
# stands for a wait for the accesses before it, and `inv` for gfx1100's invalidation of both caches.
SEQUENCES = {
    "ld.global.u32 %0, [%4]": ("load", "load"),
    "ld.global.nc.v4.u32 FOUR, [%4]": ("load", "load"),
    "ld.global.cs.u32 %0, [%4]": ("load nt", "load slc dlc"),
    "ld.global.cg.u32 %0, [%4]": ("load sc1", "load glc"),
    "ld.global.cg.v4.u32 FOUR, [%4]": ("load sc0 sc1", "load glc dlc"),
    "ld.global.cv.u32 %0, [%4]": ("load sc0 sc1", "load glc dlc"),
    "ld.volatile.global.u32 %0, [%4]": ("load sc0 sc1", "load glc dlc"),
    "ld.mmio.relaxed.sys.u32 %0, [%4]": ("load sc0 sc1", "load glc dlc"),
    "ld.relaxed.cta.global.u32 %0, [%4]": ("load sc0", "load glc"),
    "ld.relaxed.cluster.global.u32 %0, [%4]": ("load sc1", "load glc"),
    "ld.relaxed.sys.global.v2.u32 {%0, %1}, [%4]": ("load sc0 sc1", "load glc"),
    "ld.acquire.gpu.global.u32 %0, [%4]": ("load sc1, wait, inv sc1", "load glc, wait, inv"),
    "ld.acquire.sys.v4.u32 FOUR, [%4]": (
        "load sc0 sc1, wait, inv sc0 sc1",
        "load glc dlc, wait, inv",
    ),
    "st.global.u32 [%4], %0": ("store", "store"),
    "st.global.cs.u32 [%4], %0": ("store nt", "store glc slc dlc"),
    "st.global.wt.u32 [%4], %0": ("store sc0 sc1", "store dlc"),
    "st.volatile.global.v4.u32 [%4], FOUR": ("store sc0 sc1", "store dlc"),
    "st.relaxed.gpu.global.u32 [%4], %0": ("store sc1", "store"),
    "BEFORE st.release.gpu.global.u32 [%4], %0": (
        "store, wbl2 sc1, wait, store sc1",
        "store, wait, store",
    ),
    "BEFORE st.release.sys.global.v4.u32 [%4], FOUR": (
        "store, wbl2 sc0 sc1, wait, store sc0 sc1",
        "store, wait, store dlc",
    ),
    "red.global.add.u32 [%4], %0": ("atomic", "atomic"),
    "red.sys.global.add.u32 [%4], %0": ("atomic sc1", "atomic"),
    "BEFORE red.release.gpu.global.add.u32 [%4], %0": (
        "store, wbl2 sc1, wait, atomic",
        "store, wait, atomic",
    ),
    "atom.acquire.sys.global.cas.b32 %0, [%4], %1, %2": (
        "atomic sc0 sc1, wait, inv sc0 sc1",
        "atomic glc, wait, inv",
    ),
    "BEFORE atom.acq_rel.gpu.global.inc.u32 %0, [%4], %1": (
        "store, wbl2 sc1, wait, atomic sc0, wait, inv sc1",
        "store, wait, atomic glc, wait, inv",
    ),
    "BEFORE fence.acq_rel.gpu": ("store, wbl2 sc1, wait, inv sc1", "store, wait, inv"),
    "BEFORE fence.sc.sys": ("store, wbl2 sc0 sc1, wait, inv sc0 sc1", "store, wait, inv"),
    "BEFORE fence.release.gpu AFTER": ("store, wbl2 sc1, wait, store", "store, wait, store"),
    "ld.relaxed.gpu.u32 %0, [%4]; fence.acquire.gpu": (
        "load sc1, wait, inv sc1",
        "load glc, wait, inv",
    ),
    "BEFORE membar.gl": ("store, wbl2 sc1, wait, inv sc1", "store, wait, inv"),
    "BEFORE membar.sys": ("store, wbl2 sc0 sc1, wait, inv sc0 sc1", "store, wait, inv"),
    "BEFORE membar.cta": ("store", "store, wait, gl0_inv"),
}
ABBREVIATIONS = {
    "FOUR": "{%0, %1, %2, %3}",
    "BEFORE": "st.global.u32 [%4+64], %1;",
    "AFTER": "; st.global.u32 [%4], %0",
}

# The operands come from and go to LDS, so the statement makes the kernel's only global accesses.
KERNEL = """
extern "C" __global__ void k{number}(uint4 *words) {{
    extern __shared__ uint4 registers[];
    uint4 &r = registers[threadIdx.x];
    asm volatile("{text};" : "+r"(r.x), "+r"(r.y), "+r"(r.z), "+r"(r.w) : "l"(words + threadIdx.x));
}}"""


def code_of(kiln, statements, arch):
    """Compiles a kernel for each statement, and gives its instructions, one to a line."""
    texts = [re.sub("|".join(ABBREVIATIONS), lambda m: ABBREVIATIONS[m[0]], s) for s in statements]
    source = "".join(KERNEL.format(number=n, text=text) for n, text in enumerate(texts))
    result = kiln.spec({"source": source, "name": "model.cu", "arch": arch})
    functions = {
        function["symbol"]: "\n".join(line["text"] for line in function["instructions"])
        for function in kiln.json("disasm", result["key"])["functions"]
    }
    return {statement: functions[f"k{n}"] for n, statement in enumerate(statements)}


def step_of(instruction):
    if re.match(r"s_waitcnt.*(vmcnt\(0\)|vscnt null, 0x0)", instruction):
        return "wait"
    found = re.match(r"(?:global|flat)_(load|store|atomic)|buffer_(\w+)", instruction)
    bits = re.findall(r"\b(?:sc[01]|nt|glc|slc|dlc)\b", instruction)
    return found and " ".join([found[1] or found[2], *bits])


def sequence_of(code):
    text = ", ".join(filter(None, map(step_of, code.splitlines())))
    text = re.sub(r"gl[01]_inv, gl[01]_inv", "inv", re.sub(r"wait(, wait)+", "wait", text))
    return text.removesuffix(", wait")


@pytest.mark.parametrize("arch", emulator.ARCHES)
def test_an_access_has_its_cache_bits_and_fences(shared_kiln, arch):
    found = {
        text: sequence_of(code) for text, code in code_of(shared_kiln, SEQUENCES, arch).items()
    }
    assert found == {text: row[emulator.ARCHES.index(arch)] for text, row in SEQUENCES.items()}


WIDE_ACCESSES = {
    "ld.global.v4.u32 FOUR, [%4]": ["global_load_dwordx4"],
    "ld.global.nc.L1::no_allocate.v4.f32 FOUR, [%4+32]": ["global_load_dwordx4"],
    "ld.relaxed.gpu.global.v4.u32 FOUR, [%4]": ["global_load_dwordx4"],
    "st.global.v4.u32 [%4], FOUR": ["global_store_dwordx4"],
    "cp.async.cg.shared.global [%0], [%4], 16": ["global_load_dwordx4"],
    "{ .reg .pred p; .reg .u32 n; setp.eq.u32 p, %1, 0; selp.u32 n, 16, 0, p;"
    "cp.async.cg.shared.global [%0], [%4], 16, n; }": ["global_load_dwordx4"],
    "red.global.add.noftz.v4.f16x2 [%4], FOUR": ["global_atomic_pk_add_f16"] * 4,
}


def test_a_wide_access_is_one_instruction(shared_kiln):
    for text, code in code_of(shared_kiln, WIDE_ACCESSES, "gfx942").items():
        assert re.findall(r"^(?:global|flat|scratch)_\w+", code, re.M) == WIDE_ACCESSES[text], text
        assert not re.search(r"ds_write_(b8|b16|b32|b64)", code), text


SPINNING_LOADS = ["volatile", "relaxed.cta", "acquire.gpu", "global.cg", "global.cv"]
SPIN = """
extern "C" __global__ void k{number}(unsigned *flag) {{
    unsigned seen;
    if (threadIdx.x == 0) {{
        do
            asm volatile("ld.{form}.u32 %0, [%1];" : "=r"(seen) : "l"(flag));
        while (seen == 0);
        flag[1] = seen;
    }}
    if (threadIdx.x == 64)
        asm volatile("st.volatile.u32 [%0], 7;" ::"l"(flag));
}}"""


def test_a_spin_loop_sees_another_waves_store(shared_kiln):
    source = "".join(SPIN.format(number=n, form=form) for n, form in enumerate(SPINNING_LOADS))
    code = emulator.build(shared_kiln, {"source": source, "name": "spin.cu"}, "gfx942")
    for number, form in enumerate(SPINNING_LOADS):
        words = np.zeros(2, np.uint32)
        emulator.launch(code, f"k{number}", [words], block=128, step_limit=100_000)
        assert list(words) == [7, 7], form


COPY = """
extern "C" __global__ void copy(uint4 *out, const char *source, unsigned size) {
    __shared__ uint4 tile;
    unsigned to = __cvta_generic_to_shared(&tile);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2; cp.async.wait_all;"
                 ::"r"(to), "l"(source), "r"(size) : "memory");
    *out = tile;
}"""


def test_a_copy_reads_nothing_past_its_source(shared_kiln):
    """The emulator raises an error for a read of any byte outside the array."""
    code = emulator.build(shared_kiln, {"source": COPY, "name": "copy.cu"}, "gfx942")
    for size in range(17):
        out, source = np.ones(16, np.uint8), np.arange(10, 10 + size, dtype=np.uint8)
        emulator.launch(code, "copy", [out, source, np.uint32(size)], block=1)
        assert list(out) == [*source, *[0] * (16 - size)]
