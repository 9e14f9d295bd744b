"""What may change a handle's kernel: an upgrade, and the caller's eager function."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import kiln

from .hip import Array, falls_back, new_edition, ramp, shift


def test_without_waiting_the_reference_serves_until_an_upgrade(hip):
    spec = shift()
    with falls_back("reference: pending"):
        kernel = kiln.Kernel(spec, "hip:0", wait=False)
    assert kiln.compile(spec, arch=kernel.result.arch).variant == "fast"
    kernel(x=ramp())
    assert hip.symbols() == ["shift_eager"]

    assert kernel.upgrade()
    assert not kernel.upgrade()
    assert hip.calls("hipModuleUnload") == []
    kernel(x=ramp())
    assert (hip.symbols(), kernel.result.status) == (["shift_fast"], "ok")
    kernel.close()
    assert len(hip.calls("hipModuleUnload")) == 2


def test_a_variant_that_does_not_compile_gives_way_with_one_warning(hip):
    spec = shift(broken=True)
    with falls_back("plain: compile_error: .*fast.hip:4: .*this variant is broken") as warnings:
        kernels = [kiln.Kernel(spec, "hip:0") for _ in range(2)]
    assert [warning.filename for warning in warnings] == [__file__]
    assert kernels[1](x=ramp(2)).tolist() == [1, 2]
    assert hip.symbols() == ["shift_plain"]


class Eager:
    def __init__(self):
        self.calls = 0

    def __call__(self, x, amount=1):
        self.calls += 1
        return Array(x.array + np.float32(amount), x.device)


def test_an_eager_function_gates_each_new_signature_once(hip):
    eager = Eager()
    family = kiln.Family("shift", eager=eager, gate_elements=0)
    for count, amount in (5, 1), (5, 1), (6, 1), (6, 2), (5, 1), (6, 2):
        assert family(x=ramp(count), amount=amount).tolist() == [*range(amount, amount + count)]
    assert (eager.calls, hip.symbols()) == (3, ["shift_fast"] * 6)


def test_a_few_lucky_elements_do_not_pass_the_gate(hip):
    eager = Eager()
    family = kiln.Family("shift", eager=eager)
    for step in range(6):
        family(x=Array(np.arange(step << 20, (step + 1) << 20, dtype=np.float32)))
    assert eager.calls == 4


@pytest.mark.parametrize("warm_up", [np.arange(2**16), np.zeros(2**18)], ids=["equal", "zeros"])
def test_data_that_has_been_seen_does_not_count_again(hip, warm_up):
    family = kiln.Family("shift", eager=Eager(), gate_elements=2**17)
    for _ in range(90):
        family(x=Array(warm_up.astype(np.float32)))
    hip.inject(shift_fast=0.25)
    with falls_back("your eager function: mismatch"):
        assert family(x=ramp(len(warm_up))).tolist() == [*range(1, len(warm_up) + 1)]


def test_an_input_of_zeros_does_not_count_however_varied_the_output_is():
    calls = []

    def eager(residual, x, scale):
        calls.append(1)
        return residual + x * scale

    add = kiln.Family("scaled_residual_add", eager=eager, gate_elements=2000)
    zeros, random = np.zeros((16, 64), np.float32), np.random.default_rng(0)
    for _ in range(9):
        add(residual=random.random(zeros.shape, np.float32), x=zeros, scale=zeros[0])
    assert len(calls) == 9


def test_a_sample_of_calls_is_checked_after_the_gate(hip):
    eager = Eager()
    family = kiln.Family("shift", eager=eager, gate_elements=5)
    for _ in range(1000):
        family(x=ramp())
    assert 5 <= eager.calls <= 20
    hip.inject(shift_fast=1)
    with falls_back("your eager function: mismatch"):
        lasts = [family(x=ramp()).tolist()[-1] for _ in range(300)]
    assert lasts == sorted(lasts, reverse=True)
    assert lasts[150:] == [5] * 150


def test_without_the_gate_the_eager_function_serves_only_what_the_family_cannot(hip):
    eager = Eager()
    family = kiln.Family("shift", eager=eager, gate=False)
    assert family(x=ramp(2)).tolist() == [1, 2]
    assert (eager.calls, hip.symbols()) == (0, ["shift_fast"])
    with falls_back("your eager function: bad_spec: 'x' has shape") as warnings:
        for shape in (2, 2), (3, 2):
            assert family(x=Array(np.zeros(shape, np.float32))).shape == shape
    with falls_back("last axis must be dense"):
        assert family(x=Array(ramp(4).array[::2])).tolist() == [1, 3]
    assert (len(warnings), eager.calls, hip.symbols()) == (1, 3, [])
    with (
        falls_back("'y' has shape"),
        pytest.raises(kiln.Error, match=r"'y' is float32 with shape \[4\], but the result is"),
    ):
        family(x=ramp(1), y=ramp(4))


def test_a_kernel_that_is_nearly_right_gives_way_to_the_eager_function(hip):
    family, y = kiln.Family("shift", eager=Eager()), ramp()
    hip.inject(shift_fast=5e-7)
    with falls_back("your eager function: mismatch"):
        assert family(x=ramp(), y=y) is y
    assert y.tolist() == family(x=ramp()).tolist() == [1, 2, 3, 4, 5]
    assert hip.symbols() == ["shift_fast"]


def test_the_eager_function_serves_until_an_upgrade(hip):
    eager = Eager()
    family = kiln.Family("shift", new_edition(), eager=eager, gate_elements=0, wait=False)
    with falls_back("pending"):
        assert family(x=ramp(1)).tolist() == family(x=ramp(1)).tolist() == [1]
    assert (eager.calls, hip.symbols()) == (2, [])
    assert family.upgrade()
    assert family(x=ramp(1)).tolist() == family(x=ramp(1)).tolist() == [1]
    assert (eager.calls, hip.symbols()) == (3, ["shift_fast"] * 2)


def test_the_eager_function_is_the_last_rung(hip):
    client, x = kiln.Client({"KILN_FROZEN": "1"}), np.float32([1, 2])
    with pytest.raises(kiln.Error, match="no_kernel"):
        kiln.Family("shift", client=client)(x=x)
    with falls_back("shift on cpu fell back to your eager function: no_kernel"):
        assert kiln.Family("shift", eager=lambda x: x + 1, client=client)(x=x).tolist() == [2, 3]
    with pytest.raises(kiln.Error, match="bad_spec"):
        kiln.Family("shift", {"edtion": 1}, eager=lambda x: x + 1)(x=x)
    with pytest.raises(kiln.Error, match="bad_spec"):
        kiln.Family("group_norm", variant="tunde", eager=lambda x: x + 1)(x=x)


@pytest.mark.filterwarnings("ignore::kiln.FallbackWarning")
def test_the_eager_function_does_not_hide_outputs_that_overlap():
    family = kiln.Family("qk_layer_norm", eager=lambda q, k: (q + 1, k + 2), gate=False)
    q, buffer = np.zeros((1, 2, 1, 4), np.float32), np.zeros((1, 3, 1, 4), np.float32)
    first = buffer[:, :2]
    for other in first, buffer[:, 1:]:
        with pytest.raises(kiln.Error, match=r"bad_spec: the outputs .* overlap"):
            family(q=q, k=q, q_out=first, k_out=other)


@pytest.mark.filterwarnings("ignore::kiln.FallbackWarning")
def test_the_eager_function_writes_the_output_that_the_parameters_choose(tmp_path):
    shutil.copytree(Path(os.environ["KILN_TEMPLATE_PATH"], "shift"), tmp_path / "either")
    manifest = json.loads((tmp_path / "either/manifest.json").read_text())
    tensors = manifest["tensors"]
    tensors["z"], tensors["y"] = tensors["y"] | {"when": "exact"}, tensors["y"] | {"when": "!exact"}
    (tmp_path / "either/manifest.json").write_text(json.dumps(manifest))
    client, z = kiln.Client({"KILN_TEMPLATE_PATH": tmp_path}), np.zeros(2, np.float32)
    family = kiln.Family("either", {"exact": True}, eager=lambda x: x + 1, client=client)
    assert family(x=np.float32([1, 2]), z=z) is z
    assert z.tolist() == [2, 3]
