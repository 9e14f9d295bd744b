"""Verifying a variant against its reference, and what follows from a mismatch."""

import pytest

import kiln

from .hip import falls_back, ramp, shift


@pytest.mark.parametrize(
    ("exact", "error", "passes"),
    [
        (False, 5e-4, True),
        (False, 2e-3, False),
        (False, "nan", False),
        (False, "skip", False),
        (True, 0, True),
        (True, 5e-4, False),
    ],
)
@pytest.mark.filterwarnings("ignore::kiln.FallbackWarning")
def test_verification_is_by_tolerance_or_bit_for_bit(hip, exact, error, passes):
    hip.inject(shift_fast=error)
    kernel = kiln.Kernel(shift(exact=exact), "hip:0")
    assert kernel.verify() == passes
    assert kernel.result.variant == ("fast" if passes else "plain")


def test_a_mismatch_is_remembered_for_its_target_alone(hip):
    spec = shift()
    hip.inject(shift_fast=1, shift_plain=1)
    with falls_back(r"reference: mismatch: variant 'fast', sample 0: 'y' \[1024\] differs"):
        kernel = kiln.Kernel(spec, "hip:1", verify=True)
    assert kernel(x=ramp(2, 1)).tolist() == [1, 2]
    later = kiln.compile(spec, arch="gfx1100")
    assert (later.status, later.variant, later.reason.kind) == ("fallback", "reference", "mismatch")
    assert kiln.Kernel(spec, "hip:0").result.variant == "fast"


def test_verification_on_the_callers_tensors_writes_none_of_them(hip):
    kernel, x, y = kiln.Kernel(shift(), "hip:0"), ramp(3), ramp(3)
    hip.inject(shift_fast=1)
    with falls_back("element 2 is 13, not 12"):
        assert not kernel.verify(x=x, y=y, amount=10, stream=9)
    assert hip.calls("hipStreamSynchronize")[0]["stream"] == 9
    assert x.tolist() == y.tolist() == [0, 1, 2]
