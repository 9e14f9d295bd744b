"""What C++ leaves undefined and nvcc lets pass is not deleted, and no kernel is cut short.

The value cases hold more of these, with NVIDIA's words.
"""

import re

import numpy as np
import pytest

import emulator
from rig.kiln import CASES
from rig.sources import kernel, names, reason, write

pytestmark = [pytest.mark.core, pytest.mark.seeded("toolchain")]

NOT_INLINED = "__device__ __attribute__((noinline))"


def run(code, words=None):
    words = np.zeros(64, np.int32) if words is None else words
    emulator.launch(code, "probe", [words], block=64, dynamic_lds=256)
    return list(words)


def build(kiln, source, name="a.cu", **fields):
    return emulator.build(kiln, {"source": source, "name": name, **fields}, "gfx942")


@pytest.mark.parametrize("arch", emulator.ARCHES)
def test_in_hip_too_only_the_leader_adds(shared_kiln, arch):
    code = emulator.build(shared_kiln, CASES / "quiet/wide_mask_unset.hip", arch)
    counter, tickets = np.array([7], np.int32), np.zeros(32, np.int32)
    emulator.launch(code, "take", [counter, tickets], block=32)
    assert (list(counter), list(tickets)) == ([8], [7] * 32)


@pytest.mark.parametrize("name", ["a.cu", "a.hip"])
def test_an_unset_value_may_pass_through_the_device_library(shared_kiln, name):
    body = """
        float ticket;
        if (threadIdx.x == 0)
            ticket = atomicAdd(x, 1);
        x[1 + threadIdx.x % 2] = __shfl(cosf(ticket), 0, 2);"""
    assert run(build(shared_kiln, kernel(body=body), name))[0] == 1


def test_a_loop_that_only_waits_stays(shared_kiln):
    code = build(shared_kiln, kernel(body="while (x[0] == 0) {} x[1] = 1;"))
    with pytest.raises(emulator.StepLimit):
        emulator.launch(code, "probe", [np.zeros(2, np.int32)], block=1, step_limit=1000)


def test_a_store_to_null_stays(shared_kiln):
    with pytest.raises(emulator.OutOfBounds):
        run(build(shared_kiln, kernel(body="if (x[0] == 0) *(int *)x[0] = 1; x[1] = 1;")))


WITHOUT_RETURN = {
    "reference": "__device__ int &set(int *x) { *x = 5; }",
    "rvalue": "__device__ int &&set(int *x) { *x = 5; }",
    "object": "struct A { __device__ ~A() {} };\n__device__ A set(int *x) { *x = 5; }",
    "one_path": "__device__ int &set(int *x) { if (*x) return *x; *x = 5; }",
    "template": "template <class T> __device__ const T &set(T *x) { *x = 5; }",
    "macro": "#define SET(name) __device__ int &name(int *x) { *x = 5; }\nSET(set) SET(other)",
    "deduced": "__device__ auto set(int *x) { if (*x) return 1; *x = 5; }",
    "lambda": "__device__ void set(int *x) { [x] { if (*x) return 1; *x = 5; }(); }",
    "also_void": "template <class T = int> __device__ T set(int *x) { *x = 5; }\n"
    "template __device__ void set<void>(int *);",
    "generated": '#line 100 "generator.py"\n__device__ int set(int *x) { *x = 5; }',
    "renumbered": "__device__ int &get(int *x) { return *x; }\n#line 1\n"
    "__device__ int  set(int *x) { get(x) = 5;}",
    "number_in_comment": "// Step #2.\n__device__ int &set(int *x) { *x = 5; }",
    "line_as_text": "#define TEXT(line) #line\n__device__ int &set(int *x) { *x = 5; }",
    "renumbered_after_comment": "__device__ int &get(int *x) { return *x; }\n/**/ #line 1\n"
    "__device__ int  set(int *x) { get(x) = 5;}",
    "not_inlined": f"{NOT_INLINED} int &set(int *x) {{ *x = 5; }}",
    "many": "".join(f"__device__ int &f{i}() {{}} " for i in range(30))
    + "__device__ int &set(int *x) { *x = 5; }",
}
CALLER = "\n" + kernel(body="if (threadIdx.x < 2) set(x + threadIdx.x); x[2] = 1;")


@pytest.mark.parametrize("function", WITHOUT_RETURN)
def test_a_function_without_a_return_runs_with_a_warning(shared_kiln, function):
    code = build(shared_kiln, WITHOUT_RETURN[function] + CALLER)
    assert run(code)[:4] == [5, 5, 1, 0]
    assert re.search("warning: non-void .* does not return a value", code.result["log"])


@pytest.mark.parametrize("real", ["float", "double"])
def test_a_float_can_be_cast_to_128_bits(shared_kiln, real):
    source = f"""
        extern "C" __global__ void cast(float *x, __int128 *out) {{
            out[2 * threadIdx.x] = {real}(x[threadIdx.x]);
            out[2 * threadIdx.x + 1] = (unsigned __int128){real}(x[threadIdx.x]);
        }}"""
    numbers, out = np.float32([2.5, -7, 3e19, -3e30, 3e38]), np.zeros((10, 16), np.uint8)
    emulator.launch(build(shared_kiln, source), "cast", [numbers, out], block=5)
    results = [int.from_bytes(row, "little", signed=i % 2 == 0) for i, row in enumerate(out)]
    assert results[0::2] == [min(int(x), 2**127 - 1) for x in numbers]
    assert results[1::2] == [max(int(x), 0) for x in numbers]


@pytest.mark.parametrize("option", ["-w", "-Wno-return-type"])
def test_it_runs_with_the_warning_turned_off(plain_kiln, option):
    code = build(plain_kiln, WITHOUT_RETURN["reference"] + CALLER, "a.hip", options=[option])
    assert (run(code)[:4], code.result["log"]) == ([5, 5, 1, 0], "")


@pytest.mark.parametrize("option", ["-Werror", "-Werror=return-type"])
def test_the_warning_can_be_an_error(plain_kiln, option):
    spec = {"source": WITHOUT_RETURN["reference"] + CALLER, "options": [option]}
    failure = plain_kiln.spec(spec, code=1)["reason"]
    assert "does not return a value" in failure["message"]
    assert (failure["file"], failure["line"]) == ("source.hip", 1)


def test_a_result_that_cannot_be_made_up_asks_for_a_return(shared_kiln):
    source = """
        struct A { template <class T> __device__ A(T value) { value.get(); } };
        __device__ A set(int *x) { *x = 5; }"""
    failure = shared_kiln.spec({"source": source + CALLER}, code=1)["reason"]
    assert "add a return statement" in failure["message"]


@pytest.mark.parametrize("saved", ["{}\n", "\ufeff{}\r\n", "// é\r\n\t{}"])
def test_a_repaired_header_stays_as_it_is_and_in_the_key(shared_kiln, tmp_path, saved):
    source = write(tmp_path / "a.cu", '#include "set.h"\n#include "./set.h"' + CALLER)
    for value in [5, 6]:
        text = saved.format(f"__device__ int &set(int *x) {{ *x = {value}; }}\n#pragma once")
        (tmp_path / "set.h").write_bytes(text.encode())
        assert run(emulator.build(shared_kiln, source, "gfx942"))[0] == value
        assert (tmp_path / "set.h").read_bytes() == text.encode()
    assert shared_kiln.compile(source, "--arch", "gfx942")["cache"] == "hit"


@pytest.mark.parametrize(
    "statement",
    [
        "*x = box.as<int>();",
        "*x = box.times<1>();",
        "*x = (&box)->plus<count>(4);",
        "*x = Box::five<int>();",
        "*x = outer::Same<Box>::Type::add<count>(x[1] < 1, 3);",
        "Box(box)\n    .store<count>(x, 4);",
        "Box::Value value = 5; *x = value;",
    ],
)
def test_a_missing_template_or_typename_is_put_in(shared_kiln, statement):
    source = f"""
        namespace outer {{ template <class T> struct Same {{ using Type = T; }}; }}
        struct Five {{
            using Value = int;
            template <class T> __device__ T as() {{ return 5; }}
            template <int n> __device__ int times() {{ return 5 * n; }}
            template <int n> __device__ int plus(int m) {{ return n + m; }}
            template <int n> static __device__ int add(int a, int b) {{ return n + a + b; }}
            template <int n> __device__ void store(int *x, int m) {{ *x = n + m; }}
            template <class T> static __device__ T five() {{ return 5; }}
        }};
        template <class Box, int count> __device__ void use(Box box, int *x) {{ {statement} }}
        {kernel(body="use<Five, 1>(Five(), x);")}"""
    code = build(shared_kiln, source)
    assert (run(code)[0], code.result["log"]) == (5, "")


@pytest.mark.parametrize("arch", emulator.ARCHES)
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("*x = 1; __builtin_unreachable();", "'probe' holds no instructions"),
        ("*(volatile int *)x = 1; __builtin_unreachable();", "'probe' can run off its end"),
        ("set(x); __builtin_unreachable();", "'probe' can run off its end"),
        ("if (*x) { __syncthreads(); set(x); __builtin_unreachable(); }", "can run off its end"),
    ],
)
def test_a_kernel_that_is_cut_short_is_never_ok(shared_kiln, arch, body, message):
    source = f"{NOT_INLINED} void set(int *x) {{ *(volatile int *)x = 1; }}\n" + kernel(body=body)
    result = shared_kiln.spec({"source": kernel("whole") + source, "arch": arch}, code=1)
    assert reason(result) == "compile_error"
    assert message in result["reason"]["message"]


def test_it_falls_back_and_a_verbatim_spec_gets_it_as_it_is(shared_kiln):
    spec = {"source": kernel(body="__builtin_unreachable();")}
    assert shared_kiln.spec({**spec, "fallback": {"source": kernel()}})["status"] == "fallback"
    assert names(shared_kiln.spec({**spec, "verbatim": True})) == ["probe"]


@pytest.mark.parametrize("arch", emulator.ARCHES)
@pytest.mark.parametrize(
    "body",
    [
        "",
        "__builtin_trap();",
        "struct A { virtual __device__ int f() { __builtin_unreachable(); } } a; *(A **)x = &a;"
        "__syncthreads();",
        "for (;;) *(volatile int *)x += 1;",
        "if (*x) stop(x); x[1] = 1;",
        "if (x[threadIdx.x]) stop(x); else __builtin_trap();",
        "switch (x[threadIdx.x]) { case 0: x[1] = 2; break; case 4: __syncthreads(); break;"
        " case 9: x[7]++; break; default: __builtin_unreachable(); }",
    ],
)
def test_a_kernel_may_end_in_other_ways(shared_kiln, arch, body):
    stop = f"[[noreturn]] {NOT_INLINED} void stop(int *x) {{ *x = 1; __builtin_trap(); }}\n"
    assert shared_kiln.spec({"source": stop + kernel(body=body), "arch": arch})["status"] == "ok"


@pytest.mark.parametrize(
    "declaration",
    [
        "__shared__ alignas(32) char bytes[8];",
        "alignas(32) __shared__ char bytes[8];",
        "static __shared__ alignas(32) char bytes[8];",
        "using Byte = char; __shared__ alignas(32) Byte bytes[8];",
        "extern __shared__ alignas(32) char bytes[];",
        "extern __shared__ __align__(32) char bytes[];",
        "char bytes[8] __align__(32) __shared__;",
        "char *__shared__ pointer; __shared__ __align__(32) char bytes[8];",
    ],
)
def test_shared_memory_takes_an_alignment_in_any_place(shared_kiln, declaration):
    body = f"{declaration} static_assert(__alignof__(bytes) == 32); *x = bytes[*x];"
    assert shared_kiln.spec({"source": kernel(body=body), "name": "a.cu"})["log"] == ""


def test_the_options_do_not_reach_the_workers_next_compile(make_kiln):
    """Plain hipRTC drops this guard, and a verbatim spec must get what plain hipRTC gives."""
    body = "unsigned mean = x[0] / unsigned(x[1]); x[2] = x[1] == 0 ? 7 : mean;"
    source = kernel(body=body)
    used, fresh = make_kiln(KILN_WORKERS="1"), make_kiln()
    assert run(build(used, source))[2] == 7
    workers = used.workers()
    after, alone = (run(build(kiln, source, verbatim=True))[2] for kiln in [used, fresh])
    assert after == alone != 7
    assert used.workers() == workers


def test_a_shared_type_keeps_an_alignment_beyond_16_bytes(shared_kiln):
    body = """
        struct alignas(128) Line { char bytes[128]; };
        __shared__ volatile char odd[200];
        __shared__ Line line;
        extern __shared__ char dynamic[];
        odd[threadIdx.x] = line.bytes[threadIdx.x] = dynamic[threadIdx.x] = 1;
        __syncthreads();
        volatile size_t line_address = (size_t)&line, dynamic_address = (size_t)dynamic;
        x[0] = line_address % 128 + dynamic_address % 16 + line.bytes[x[1]];"""
    code = build(shared_kiln, kernel(body=body))
    assert (run(code)[0], code.result["log"]) == (1, "")
