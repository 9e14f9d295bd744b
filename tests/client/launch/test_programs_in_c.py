"""Programs that use kiln_launch.h."""

import json
import subprocess

import numpy as np
import pytest

from rig.kiln import BUILD, TIMEOUT_SECONDS
from rig.stand_in import ON_STAND_IN, PROGRAMS


def output_of(kiln, program, *arguments, **variables):
    environment = kiln.environment(**ON_STAND_IN, **variables)
    return subprocess.check_output(
        [program, *arguments], env=environment, text=True, timeout=TIMEOUT_SECONDS
    )


@pytest.mark.parametrize("device", ["cpu", "hip:1"])
def test_the_example(shared_kiln, device):
    printed = output_of(shared_kiln, PROGRAMS / "modulate", device, KILN_FORCE_REFERENCE="all")
    x = np.array([[1, 2, 3, 4], [-2, 0, 0, 2]])
    expected = (x - x.mean(1)[:, None]) / x.std(1)[:, None] * [1, 1, 2, 2] + [0, 10, 0, 10]
    assert np.abs(np.loadtxt(printed.splitlines()) - expected).max() < 1e-4


@pytest.mark.parametrize("device", ["cpu", "hip:1"])
def test_slices_on_the_host_are_written_in_place_and_may_not_overlap(shared_kiln, device):
    printed = output_of(shared_kiln, PROGRAMS / "fused", device, KILN_FORCE_REFERENCE="all")
    assert printed.startswith("-1 1 1 -1 5 5 1 -1 -1 1 6 6 'q_out' overlaps 'k'")


def test_launches_allocate_nothing_ask_no_daemon_and_survive_an_upgrade(kiln):
    counts = json.loads(output_of(kiln, PROGRAMS / "steady"))
    assert counts.pop("opening") > 0
    assert counts == {"launching": 0, "changed": 1, "wrong": 0}
    assert kiln.stats()["requests"] == 2


def test_the_benchmark_makes_the_same_driver_calls_on_both_sides(shared_kiln, tmp_path):
    arguments = BUILD / "bench/kiln-launch", "hip:1", '{"template": "shift"}'
    printed = output_of(shared_kiln, *arguments, STAND_IN_LOG=tmp_path / "calls")
    assert printed.splitlines()[1].split()[:3] == ["shift", "fast", "1"]
    launches = [line for line in (tmp_path / "calls").read_text().splitlines() if "Launch" in line]
    assert (len(launches), len(set(launches))) == (2 * 200 * 50, 1)


def test_the_runtimes_properties_are_where_libkiln_reads_them(shared_kiln):
    source = """
    #include <hip/hip_runtime.h>
    using Properties = hipDeviceProp_tR0600;
    static_assert(offsetof(Properties, multiProcessorCount) == 388);
    static_assert(offsetof(Properties, gcnArchName) == 1160 && sizeof(Properties) == 1472);
    static_assert(hipErrorOutOfMemory == 2);
    __global__ void k() {}
    int main() {}
    """
    assert shared_kiln.spec({"source": source})["status"] == "ok"
