"""Which PTX is translated and which is refused, and what becomes of other assembly beside it."""

import json
from pathlib import Path

import numpy as np
import pytest

import emulator
from rig.kiln import CASES

KERNEL = 'extern "C" __global__ void kernel(unsigned *out, unsigned n) {\n%s\n}\n'
LANE = 'asm("mov.u32 %0, %%laneid;" : "=r"(n));'
RECIPROCAL = CASES / "fail/ptx_float.cu"


def spec(body, before="", **fields):
    return {"name": "a.cu", "source": before + KERNEL % body, **fields}


def run(kiln, source, *arguments, threads=64):
    out = np.zeros(threads, np.uint32)
    code = emulator.build(kiln, source, "gfx942", *arguments)
    emulator.launch(code, "kernel", [out, np.uint32(3)], block=threads)
    return out.tolist()


# ---- The modes ----


@pytest.mark.core
def test_the_result_and_the_entry_list_what_was_translated(shared_kiln):
    body = LANE + 'asm("not.b32 %0, %0; mov.u32 %0, %0;" : "+r"(n)); *out = n;'
    results = [shared_kiln.spec(spec(body)) for _ in range(2)]
    assert [result["ptx"] for result in results] == [["mov.u32", "not.b32"]] * 2
    assert shared_kiln.json("show", results[0]["key"])["ptx"] == ["mov.u32", "not.b32"]
    assert "not.b32" in shared_kiln.run("show", results[0]["key"]).stdout


def test_a_source_without_ptx_is_compiled_without_the_translator(shared_kiln):
    result = shared_kiln.spec(spec('asm volatile("s_nop 0"); *out = n;'))
    assert "ptx" not in result
    assert "kiln/ptx" not in shared_kiln.run("show", result["key"], "--source").stdout


def test_ptx_that_the_preprocessor_removes_leaves_no_trace(shared_kiln):
    body = f"""
        #ifdef NEVER
        {LANE}
        #endif
        constexpr int first = __COUNTER__;
        asm volatile(".p2align 2 ; This is AMD's.");
        asm volatile("" ::: "memory");
        *out = __COUNTER__ - first;"""
    assert run(shared_kiln, spec(body), threads=1) == [1]


@pytest.mark.core
@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ('asm("{ .reg .b16 a, b; mov.b32 {a, b}, %0; mov.b32 %0, {b, a}; }" : "+r"(n));', 3 << 16),
        ('__int128 q = n; asm("mov.b128 %0, %0;" : "+q"(q)); n = q + 1;', 4),
        ('n += threadIdx.x; asm("" : "+r"(n));', 3),
        ('asm("add.u32 %0, %0, 1; bra s_end; not.b32 %0, %0; s_end: ;" : "+r"(n));', 4),
    ],
    ids=["braces", "constraint", "scalar", "label"],
)
def test_ptx_in_a_header_is_found_however_the_compiler_fails(shared_kiln, statement, expected):
    source = spec('#include "step.h"\n*out = n;', headers={"step.h": statement})
    assert run(shared_kiln, source, threads=1) == [expected]


@pytest.mark.parametrize("option", ["-ffast-math", "-ffp-contract=fast"])
def test_clangs_loose_options_leave_ptx_exact(shared_kiln, option):
    path = Path(__file__).parent / "cases/roundings_kept.cu"
    code = emulator.build(shared_kiln, path, "gfx942", "--", option)
    assert emulator.probe_words(code) == path.with_suffix(".expected").read_text().split()


def test_fast_math_that_is_taken_back_allows_no_approximation(shared_kiln):
    source = {"file": str(RECIPROCAL), "options": ["-ffast-math", "-fno-fast-math"]}
    assert shared_kiln.spec(source, code=1)["reason"]["class"] == "ptx_on_amd"


@pytest.mark.core
def test_an_approximation_falls_back_and_names_the_switch(shared_kiln):
    plain = CASES / "fail/plain.cu"
    result = shared_kiln.compile(RECIPROCAL, "--arch=gfx942", "--fallback", plain)
    assert (result["status"], result["reason"]["class"]) == ("fallback", "ptx_on_amd")
    assert "--ptx approximate" in result["reason"]["message"]
    assert "ptx" not in result


@pytest.mark.parametrize("switch", [("--ptx", "approximate"), ("--", "--use_fast_math")])
def test_an_approximation_is_translated_on_request(shared_kiln, switch):
    code = emulator.build(shared_kiln, RECIPROCAL, "gfx942", *switch)
    assert code.result["ptx"] == ["rcp.approx.f32"]
    values = np.array([4, -0.5], np.float32)
    emulator.launch(code, "reciprocal", [values], block=2)
    assert values.tolist() == [0.25, -2]


def test_refuse_holds_under_fast_math_and_why_names_the_difference(shared_kiln):
    source = spec(LANE + "*out = n + 7;", options=["--use_fast_math"])
    shared_kiln.spec(source)
    refusing = json.dumps({**source, "arch": "gfx942", "ptx": "refuse"})
    assert "--ptx" in shared_kiln.run("why", "--spec", "-", stdin=refusing, code=None).stdout
    assert shared_kiln.spec(source, "--ptx=refuse", code=1)["reason"]["class"] == "ptx_on_amd"


def test_a_fallback_inherits_the_mode_or_has_its_own(shared_kiln):
    source = {"file": str(RECIPROCAL), "ptx": "refuse"}
    fallback = {"file": str(CASES / "fail/ptx_integer.cu")}
    assert shared_kiln.spec({**source, "fallback": fallback}, code=1)["status"] == "error"
    result = shared_kiln.spec({**source, "fallback": {**fallback, "ptx": "exact"}})
    assert (result["status"], result["ptx"]) == ("fallback", ["mov.u32"])


def test_the_mode_is_checked_and_leaves_a_built_in_familys_key_alone(shared_kiln):
    reason = shared_kiln.spec(spec("", ptx="approx"), code=2)["reason"]
    assert reason["class"] == "bad_spec"
    assert "approximate" in reason["message"]
    family = {"template": "group_norm", "params": {"dtype": "f16"}, "variant": "reference"}
    assert shared_kiln.spec({**family, "ptx": "refuse"})["key"] == shared_kiln.spec(family)["key"]


def test_a_block_holds_in_every_mode(kiln):
    source = spec('*out = n; // This is blocked before it is ever compiled with "approximate".')
    kiln.run("block", kiln.spec(source)["key"])
    changed = {**source, "ptx": "approximate"}
    assert kiln.spec(changed, "--wait=0", code=1)["reason"]["class"] == "blocked"


# ---- What is refused ----

REFUSED = {
    'asm volatile("wgmma.fence.sync.aligned;");': "Kiln does not translate wgmma",
    'asm("add.sideways.u32 %0, %0, 1;" : "+r"(n));': "this form of add",
    'asm("add.u32 %0, %0;" : "+r"(n));': "add with such operands",
    'asm("add.u64 %0, %0, 1;" : "+r"(n));': "add with such operands",
    'asm("mov.f64 %0, 0f3fc00000;" : "=d"(*(double *)out));': "mov with such operands",
    'asm("mov.u32 %0, %%smid;" : "=r"(n));': "Kiln knows no register %smid",
    'asm("mov.u32 %0, elsewhere;" : "=r"(n));': "no register elsewhere",
    'asm("{ { .reg .u32 t; } mov.u32 %0, t; }" : "=r"(n));': "no register t,",
    'asm("addc.u32 %0, %0, 1;" : "+r"(n));': "its carry comes from another statement",
    'asm volatile("bra away;");': "its label is not in this statement",
    'asm volatile("{ not.b32 %0, %0;" : "+r"(n));': "its braces pair with those of another",
    'asm("mov.u32 %0, 7 %% 2;" : "=r"(n));': "cannot read it from '%' on",
    'asm volatile(".shared .u32 x;");': "the directive .shared",
    'asm("rcp.approx.f32 %0, %0; exit;" : "+f"(*(float *)out));': "Kiln does not translate exit",
    'asm("not.b32 %0, 1;" : "=r"(*(short *)out));': "size is not the one that its constraint",
    '\n#define n (n + 1)\nasm("not.b32 %0, %1;" : "=r"(*out) : "r"(n));\n#undef n\n': (
        "a macro that names itself"
    ),
}


@pytest.mark.core
def test_what_is_not_known_fails_only_where_a_kernel_reaches_it(shared_kiln):
    functions = "".join(
        f"inline __device__ void f{i}(unsigned *out, unsigned n) {{ {statement} *out += n; }}\n"
        for i, statement in enumerate(REFUSED)
    )
    unreached = shared_kiln.spec(spec("if (false) f0(out, n);", functions, options=["-Wall"]))
    assert unreached["log"] == ""

    calls = "".join(f"f{i}(out + {i}, n);" for i in range(len(REFUSED)))
    result = shared_kiln.spec(spec(calls, functions), code=1)
    errors = [line for line in result["log"].splitlines() if ": error: " in line]
    assert (result["reason"]["class"], result["reason"]["line"]) == ("ptx_on_amd", 1)
    for error, words in zip(errors, REFUSED.values(), strict=True):
        assert words in error


# ---- What stands beside PTX ----

OTHER_ASSEMBLY = r"""
#include <cstdio>
#include <cuda_fp16.h>
asm(".globl on_the_host; on_the_host: ret");
int renamed() asm("another_name");
inline void ticks(int &low, int &high) { asm volatile("rdtsc" : "=a"(low), "=d"(high)); }
inline void copy(int &to, int from) { __asm__("mov %1, %0;" : "=r"(to) : "r"(from)); }
typedef int volatile (*rows)[4];
"""


def test_amds_assembly_and_the_hosts_stay_as_they_are(shared_kiln):
    body = (
        LANE
        + """
        asm("v_add_u32 %0, 5, %0 ; A comment." : "+v"(n));
        if (n & 1) asm volatile("v_lshlrev_b32 %0, 1, %0" : "+v"(n)); else asm volatile("s_nop 0");
        asm volatile("1: s_nop 0;");
        unsigned same;
        asm("" : "=v"(same) : "0"(n));
        out[threadIdx.x] = same;"""
    )
    expected = [(lane % 32 + 5) << (lane % 2 == 0) for lane in range(64)]
    assert run(shared_kiln, spec(body, OTHER_ASSEMBLY)) == expected


@pytest.mark.core
def test_a_warp_has_32_lanes_in_the_hip_dialect_too(shared_kiln):
    body = (
        LANE
        + """
        asm("shfl.sync.bfly.b32 %0, %0, 1, 31, -1;" : "+r"(n));
        unsigned warp;
        asm("mov.u32 %0, %%warpid;" : "=r"(warp));
        asm("add.u32 %0, %0, %1;" : "+r"(n) : "r"(warpSize));
        out[threadIdx.x] = n + 100 * warp;"""
    )
    expected = [(lane % 32 ^ 1) + 64 + 100 * (lane // 32) for lane in range(64)]
    assert run(shared_kiln, spec(body), "--dialect=hip") == expected


@pytest.mark.parametrize("option", ["-DT=1,N=2,Form=3,a=4,constant=5", "-O0"])
def test_the_users_options_do_not_disturb_a_translation(shared_kiln, option):
    body = 'asm("lop3.b32 %0, %0, 6, %1, %2;" : "+r"(n) : "r"(9), "n"(0x96)); out[threadIdx.x] = n;'
    assert run(shared_kiln, spec(body, options=[option]), threads=1) == [3 ^ 6 ^ 9]


def test_an_error_beside_ptx_keeps_its_line(shared_kiln):
    reason = shared_kiln.spec(spec(LANE + '\nasm("not.b32 %0, %0;"\n: "+r"(m));'), code=1)["reason"]
    assert (reason["class"], reason["line"]) == ("compile_error", 3)
    assert "'m'" in reason["message"]


def test_a_changed_header_is_translated_afresh(shared_kiln, tmp_path):
    source = tmp_path / "a.cu"
    source.write_text('#include "step.h"\n' + KERNEL % "*out = step(n);")
    for opcode, expected in [("add", 5), ("sub", 1)]:
        statement = f'asm("{opcode}.s32 %0, %0, 2;" : "+r"(n));'
        (tmp_path / "step.h").write_text(f"__device__ int step(int n) {{ {statement} return n; }}")
        assert run(shared_kiln, source, threads=1) == [expected]
