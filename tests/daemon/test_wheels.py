"""ROCm as Python wheels hold it.

PyTorch's build copies the libraries into torch/lib without their versions, and rewrites them with
patchelf. It leaves out the headers and libhiprtc-builtins.so. AMD's rocm-sdk-core wheel has a tree
like /opt/rocm, but only one name for each library. tests/daemon/with_nvrtc.py has NVIDIA's wheels.
"""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from rig import wire
from rig.faults import run_in_namespace
from rig.sources import kernel, reason, write

pytestmark = [pytest.mark.once, pytest.mark.seeded("toolchain")]

WITH_HEADER = {"source": "#include <hip/hip_version.h>\n" + kernel(body="*x = HIP_VERSION;")}
VERBATIM = {"source": kernel(), "verbatim": True}


@pytest.fixture(scope="module")
def full(plain_kiln):
    """The tests' own toolchain, which is the full install."""
    toolchain = plain_kiln.json("doctor")["toolchain"]
    if not toolchain["include_dir"]:
        pytest.skip("this toolchain lacks HIP's headers")
    return toolchain


def copy_libraries(full, folder, hiprtc_name):
    """Copies hipRTC under a name, and links to the other libraries. Returns the copy."""
    folder.mkdir(parents=True)
    for library in Path(full["library"]).parent.iterdir():
        if library.name.startswith("ld-linux"):
            shutil.copy(library, folder)
        elif not library.name.startswith("libhiprtc"):
            (folder / library.name).symlink_to(library)
    return Path(shutil.copy(full["library"], folder / hiprtc_name))


def hip_version(full):
    lines = Path(full["include_dir"], "hip/hip_version.h").read_text().splitlines()
    values = {words[1]: words[2] for words in map(str.split, lines) if len(words) == 3}
    return ".".join(values[f"HIP_VERSION_{part}"] for part in ("MAJOR", "MINOR", "PATCH"))


def make_torch(full, parent, version):
    """Returns the wheel's copy of hipRTC."""
    hiprtc = copy_libraries(full, parent / "site-packages/torch/lib", "libhiprtc.so")
    if version:
        write(hiprtc.parents[1] / "version.py", f"hip: Optional[str] = '{version}-0f2d6024'\n")
    return hiprtc


def rebuild(hiprtc):
    """Changes one of a library's messages, which makes it another build of its version."""
    before = hiprtc.read_bytes()
    hiprtc.write_bytes(before.replace(b"Invalid HIPRTC error code", b"Invalid HIPRTC error CODE"))
    assert hiprtc.read_bytes() != before


def ask_beside_runtime(kiln, hiprtc, full, spec):
    """Asks as a client does that has loaded the wheel's HIP runtime."""
    hello = {"hip_runtime": str(hiprtc.parent), "rocm_path": full["root"]}
    with wire.Connection(wire.socket_of(kiln), hello) as connection:
        return connection.ask({"arch": "gfx942", **spec}).fields


def test_a_patched_copy_is_the_same_compiler(kiln, full, tmp_path):
    hiprtc = make_torch(full, tmp_path, version=None)
    for change in ["--force-rpath", "--set-rpath", "$ORIGIN"], ["--add-needed", "libdl.so.2"]:
        subprocess.run(["patchelf", *change, hiprtc], check=True)
    assert hiprtc.read_bytes() != Path(full["library"]).read_bytes()
    wheel = {"KILN_ROCM": hiprtc, "ROCM_PATH": full["root"]}

    for spec in WITH_HEADER, VERBATIM:
        key = kiln.spec(spec)["key"]
        result = kiln.spec(spec, **wheel)
        assert (result["cache"], result["key"]) == ("hit", key)
    assert kiln.json("doctor", **wheel)["toolchain"]["library"] == str(hiprtc)


def test_another_build_of_the_version_borrows_headers_and_no_objects(kiln, full, tmp_path):
    hiprtc = make_torch(full, tmp_path, hip_version(full))
    rebuild(hiprtc)
    built = [kiln.spec(spec)["key"] for spec in (WITH_HEADER, VERBATIM)]

    # A client that only has the runtime loaded is given the full install, compiler and all.
    result = ask_beside_runtime(kiln, hiprtc, full, WITH_HEADER)
    assert (result["cache"], result["key"]) == ("hit", built[0])

    # One that names the library, as the drop-in does, compiles with it.
    for spec in WITH_HEADER, VERBATIM:
        result = kiln.spec(spec, KILN_ROCM=hiprtc, ROCM_PATH=full["root"])
        assert (result["status"], result["cache"]) == ("ok", "miss")
        assert result["toolchain"] == f"{full['name']} (Python package torch)"


def test_the_headers_of_another_version_are_not_borrowed(kiln, make_kiln, full, tmp_path):
    hiprtc = make_torch(full, tmp_path, "7.99.1")
    asks_for_headers = {
        "source": "#if __has_include(<hip/hip_version.h>)\n#error it has headers\n#endif\n"
        + kernel()
    }
    kiln.stats()
    result = ask_beside_runtime(kiln, hiprtc, full, WITH_HEADER)
    assert reason(result) == "missing_header"
    message = result["reason"]["message"]
    assert "ROCm 7.99.1 (Python package torch)" in message
    assert f"another version are never used: {full['name']}" in message

    # The compiler is the same, but what it did without headers is not for a client that has them.
    assert ask_beside_runtime(kiln, hiprtc, full, asks_for_headers)["status"] == "ok"
    assert ask_beside_runtime(kiln, hiprtc, full, asks_for_headers)["cache"] == "hit"
    assert reason(kiln.spec(asks_for_headers, code=1)) == "compile_error"

    # A bundle from the full install serves a machine that has only the wheel.
    write(tmp_path / "m.json", json.dumps({"arch": ["gfx942"], "kernels": [WITH_HEADER]}))
    kiln.run("prebuild", "m.json", "-o", "ci.db")
    server = make_kiln(KILN_ROCM=hiprtc.parent, KILN_BUNDLES="ci.db")
    assert server.spec(WITH_HEADER)["cache"] == "bundle"


def test_another_versions_headers_in_a_system_folder_are_not_found(kiln, full, tmp_path):
    hiprtc = make_torch(full, tmp_path, "7.99.1")
    write(tmp_path / "system/hip/hip_version.h", "#define HIP_VERSION 50700000\n")
    write(tmp_path / "k.hip", WITH_HEADER["source"])
    script = f"""
        mount --bind system /usr/local/include
        trap 'kiln stop >&2' EXIT
        KILN_ROCM={hiprtc} kiln compile k.hip --arch gfx942 --json || true
    """
    assert reason(json.loads(run_in_namespace(kiln, script))) == "missing_header"


def test_amds_wheel_has_headers_of_its_own_and_is_named_by_them(kiln, full, tmp_path):
    core = tmp_path / "site-packages/_rocm_sdk_core"
    copy_libraries(full, core / "lib", f"libhiprtc.so.{hip_version(full).split('.')[0]}")
    (core / "include").symlink_to(full["include_dir"])
    toolchain = kiln.json("doctor", KILN_ROCM=core)["toolchain"]
    assert toolchain["name"] == f"ROCm {hip_version(full)} (Python package _rocm_sdk_core)"
    assert toolchain["include_dir"] == str(core / "include")
