"""CUDA's math and integer functions give NVIDIA's results, or lie within CUDA's stated error.

The real compiler's objects run on the emulator. sweep/ has the calls and NVIDIA's results.
"""

import math
import re

import numpy as np
import pytest
from sweep import operands, results
from sweep.calls import CALLS, source_of

import emulator

pytestmark = [pytest.mark.core, pytest.mark.once, pytest.mark.slow]

ANY_NAN = 0x7FFFFFFF  # As in sweep.cuh.


def build(kiln, calls, arch, overloaded=False, **fields):
    headers = {"sweep.cuh": (results.HERE / "sweep.cuh").read_text()}
    source = source_of(calls, overloaded)
    spec = {"name": "sweep.cu", "source": source, "headers": headers, **fields}
    return emulator.build(kiln, spec, arch)


def run(code, number, rows):
    memory = np.frombuffer(results.pack_rows(rows), np.uint64).copy()
    emulator.launch(code, f"call_{number}", [memory], block=len(rows))
    return results.unpack_results(memory.tobytes())


def operand_values(call, row):
    pairs = zip(call.names, row, strict=True)
    return {name: operands.kind_of(name, call.real).decode(word) for name, word in pairs}


def is_close(call, row, word, nvidias_word):
    """Each vendor may be off by the stated error, so the two may be twice that apart. NaNs,
    infinities and the signs of zeros must be the same."""
    if word == nvidias_word:
        return True
    error = call.error(**operand_values(call, row))
    if error is None:
        return True
    ours, theirs = call.real.decode(word), call.real.decode(nvidias_word)
    if ANY_NAN in (word, nvidias_word) or math.isinf(theirs) or ours == theirs:
        return False
    return abs(ours - theirs) <= 2 * max(error.ulps * call.real.ulp(theirs), error.absolute)


def differences(code, calls):
    """Yields a message for each call whose results are not NVIDIA's."""
    recording = results.read_recording()
    for number, call in enumerate(calls):
        words = run(code, number, call.rows())
        if not call.error:
            if results.text_of(call, words) != recording[call.title]:
                yield f"{call.title} is not exact"
            continue
        nvidias_words = [int(word, 16) for word in recording[call.title].split()]
        for row, word, nvidias in zip(call.rows(), words, nvidias_words, strict=True):
            if not is_close(call, row, word, nvidias):
                yield f"{call.title} is {word:x}, not {nvidias:x}, at {operand_values(call, row)}"
                break


def calls_of(names):
    return [call for call in CALLS if re.match(r"\w+", call.pattern)[0] in names.split()]


@pytest.mark.parametrize("arch", ["gfx942", pytest.param("gfx1100", marks=pytest.mark.matrix)])
def test_every_function_gives_nvidias_results(plain_kiln, arch):
    assert list(differences(build(plain_kiln, CALLS, arch), CALLS)) == []


@pytest.mark.matrix
def test_every_overload_gives_nvidias_results(plain_kiln):
    """These are C++'s names, such as std::sin for sinf. They run on the second target."""
    calls = [call for call in CALLS if call.overloaded_text != call.text]
    assert list(differences(build(plain_kiln, calls, "gfx1100", overloaded=True), calls)) == []


def test_hips_wrong_functions_are_mended_in_its_own_dialect(shared_kiln):
    calls = calls_of(
        "__hadd __rhadd __uhadd __urhadd __sad __byte_perm __double2float_rz scalbln expm1 log1p "
        "tgamma sinpi cospi sincospi normcdfinv norm rnorm j1 jn yn cyl_bessel_i1"
    )
    assert list(differences(build(shared_kiln, calls, "gfx942", dialect="hip"), calls)) == []


def test_another_function_is_noticed(shared_kiln):
    code = build(shared_kiln, calls_of("floor sinh"), "gfx942")
    assert len(list(differences(code, calls_of("ceil tanh")))) == 4


@pytest.mark.parametrize("x", [0.0, 2**-41, -(2**-60)])
def test_jn_next_to_zero_is_the_first_term_of_its_series(shared_kiln, x):
    """NVIDIA's jn gives NaN next to zero, so the series is the reference here."""
    (call,) = [call for call in calls_of("jn") if call.real is operands.DOUBLE]
    orders = [2, 3, 10, 128]
    rows = [(order, call.real.encode(x)) for order in orders]
    words = run(build(shared_kiln, [call], "gfx942"), 0, rows)
    series = [(x / 2) ** order / math.factorial(order) for order in orders]
    assert list(map(call.real.decode, words)) == pytest.approx(series, rel=1e-14, abs=0)


@pytest.mark.parametrize("dialect", ["cuda", "hip"])
@pytest.mark.parametrize("arch", emulator.ARCHES)
def test_byte_perm_is_few_instructions_and_needs_no_memory(shared_kiln, dialect, arch):
    source = (
        'extern "C" __global__ void look_up(unsigned *codes, unsigned low, unsigned high)\n'
        "{ codes[threadIdx.x] = __byte_perm(low, high, codes[threadIdx.x]); }\n"
    )
    result = shared_kiln.spec({"source": source, "dialect": dialect, "arch": arch})
    (kernel,) = result["kernels"]
    assert (kernel["lds_bytes"], kernel["scratch_bytes"]) == (0, 0)
    # One permute and two more instructions spread the selector. The address and a copy take two.
    listing = shared_kiln.run("disasm", result["key"]).stdout
    assert listing.count("v_perm_b32") == 2
    assert listing.count(":  v_") <= 6
