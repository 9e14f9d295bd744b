"""Kiln needs no CUDA. The tests that do are in with_nvrtc.py."""

from rig.kiln import CASES


def test_without_nvrtc_only_nvidia_targets_fail(kiln, tmp_path):
    saxpy = CASES / "bench/saxpy.hip"
    for setting, words in ("none", "KILN_CUDA is none"), (tmp_path, "no libnvrtc.so is in"):
        reason = kiln.compile(saxpy, "--arch", "sm_90", code=1, KILN_CUDA=setting)["reason"]
        assert reason["class"] == "no_toolchain"
        assert words in reason["message"]
    report = kiln.json("doctor", KILN_CUDA="none")
    assert (report["cuda_toolchain"], report["problems"]) == (None, [])
