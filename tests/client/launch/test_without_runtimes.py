"""A GPU driver or runtime that is missing or too old is reported as such."""

from rig.kiln import BUILD


def test_a_driver_that_does_not_load_is_no_fallback(kiln, tmp_path):
    (tmp_path / "libcuda.so.1").touch()
    failure = kiln.run("verify", "--device", "cuda:0", code=3, LD_LIBRARY_PATH=tmp_path)
    assert "device_error: the CUDA driver is not installed" in failure.stderr


def test_a_library_that_is_no_hip_runtime_is_named_too_old(kiln, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/libamdhip64.so.7").symlink_to(BUILD / "lib/libkiln-cpu.so")
    failure = kiln.run("verify", "--device", "hip:0", code=3, ROCM_PATH=tmp_path)
    assert "the HIP runtime is too old, as it lacks hipGetDeviceCount" in failure.stderr
