"""KILN_BUNDLES: what a server gets from bundles, with and without a toolchain."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from rig.faults import skip_unless_root
from rig.kiln import KILN, KILND, wait_until
from rig.manifests import add_tiny_family, keys, outcomes, tiny, write_manifest
from rig.sources import kernel, reason, write
from rig.toolchain import copy_toolchain

pytestmark = [pytest.mark.core, pytest.mark.seeded("toolchain")]

NOBODY = 65534


def summary(result):
    return result["status"], result["cache"], result.get("reason", {}).get("class")


@contextlib.contextmanager
def bare_server(bundle):
    """Runs `kiln` where there is no worker, no toolchain and no cache, and nothing is writable.

    Only root can become another user; anyone else is held by the permissions alone.
    """
    who = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        root = Path(name)
        (root / "bin").mkdir()
        for program in (KILN, KILND):
            shutil.copy(program, root / "bin")
        environment = {
            "KILN_DIR": root / "home" / "cache",
            "KILN_SOCKET": root / "home" / "socket",
            "KILN_ROCM": "none",
            "KILN_BUNDLES": shutil.copy(bundle, root),
            "KILN_TEMPLATE_PATH": add_tiny_family(root),
        }
        subprocess.run(["chmod", "-R", "a+rX", root], check=True)
        (root / "home").mkdir()
        (root / "home").chmod(0o777)
        root.chmod(0o555)

        def run(*arguments):
            line = [root / "bin" / "kiln", *arguments, "--json"]
            return json.loads(subprocess.check_output(line, cwd=root, env=environment, **who))

        try:
            yield run
        finally:
            run("stop")


@pytest.mark.parametrize("count", [10, pytest.param(100, marks=pytest.mark.matrix)])
def test_kernels_for_three_targets_are_served_to_another_user(prebuild, tmp_path, count):
    devices = ["gfx942:sramecc+:xnack-", "gfx90a:sramecc+:xnack+", "gfx1100"]
    built = [device.split(":")[0] for device in devices]
    report = prebuild(tiny(list(range(count))), arch=built, flags=["-o", "b.db"])
    assert (outcomes(report), len(set(keys(report)))) == (["built"] * 3 * count, 3 * count)
    assert outcomes(prebuild(tiny(list(range(count))), arch=built)) == ["cached"] * 3 * count

    with bare_server(tmp_path / "b.db") as run:
        results = [
            run("compile", "tiny", f"n={n}", "--arch", device)
            for n in range(count)
            for device in devices
        ]
        stats = run("stats")
    assert [result["key"] for result in results] == keys(report)
    assert {summary(result) for result in results} == {("ok", "bundle", None)}
    assert (stats["hits"], stats["compiles"], stats["entries"]) == (3 * count, 0, 0)
    # Without root, the checks above have held only for the user who built the bundle.
    skip_unless_root()


def test_it_hits_in_another_folder_until_a_header_differs(kiln, make_kiln, tmp_path):
    write(tmp_path / "ci" / "k.hip", '#include "k.h"\n' + kernel("NAME"))
    write(tmp_path / "ci" / "include" / "k.h", "#define NAME old\n")
    write_manifest(tmp_path / "ci" / "m.json", {"file": "k.hip", "include_dirs": ["include"]})
    kiln.run("prebuild", "ci/m.json", "-o", "b.db")
    line = ["k.hip", "-I", "include", "--arch", "gfx942", "-o"]
    kiln.compile(*line, tmp_path / "built.co", cwd=tmp_path / "ci")
    app = shutil.move(tmp_path / "ci", tmp_path / "app")

    server = make_kiln(KILN_BUNDLES=tmp_path / "b.db")
    assert server.compile(*line, tmp_path / "served.co", cwd=app)["cache"] == "bundle"
    assert (tmp_path / "served.co").read_bytes() == (tmp_path / "built.co").read_bytes()
    without = server.compile(*line, "x.co", cwd=app, code=1, KILN_BUNDLES=None, KILN_FROZEN=1)
    assert reason(without) == "frozen"
    write(app / "include" / "k.h", "#define NAME edited\n")
    assert reason(server.compile(*line, "x.co", cwd=app, code=1, KILN_FROZEN=1)) == "frozen"


@pytest.mark.parametrize(
    ("settings", "miss"), [({"KILN_FROZEN": 1}, "frozen"), ({"KILN_ROCM": "none"}, "no_toolchain")]
)
def test_fallbacks_and_misses_where_nothing_compiles(prebuild, make_kiln, tmp_path, settings, miss):
    prebuild(tiny(broken=True, allow_fallback=True), flags=["-o", "b.db"])
    server = make_kiln(KILN_BUNDLES=tmp_path / "b.db", **settings)
    assert summary(server.spec(tiny(broken=True))) == ("fallback", "bundle", "compile_error")
    unlisted = server.spec(tiny(5))
    assert (reason(unlisted), unlisted["variant"]) == (miss, "reference")
    assert reason(server.spec({"source": kernel()}, code=1)) == miss
    assert server.stats()["compiles"] == 0


def test_layers_add_up_and_a_block_overrides_them(prebuild, make_kiln):
    [key] = keys(prebuild(tiny(1), flags=["-o", "one.db"]))
    prebuild(tiny(2), flags=["-o", "two.db"])
    server = make_kiln(KILN_BUNDLES="one.db:two.db")
    assert [server.spec(tiny(n))["cache"] for n in (1, 2, 3)] == ["bundle", "bundle", "miss"]
    server.run("block", key)
    assert reason(server.spec(tiny(1))) == "blocked"


def test_a_bundle_that_is_replaced_is_noticed(prebuild, make_kiln, tmp_path):
    """The reply to an inline source is memoized, so the new bundle must invalidate the memo."""
    specs = [{"source": kernel(name)} for name in ("one", "two")]
    for spec, name in zip(specs, ("one.db", "two.db"), strict=True):
        prebuild(spec, flags=["-o", name])
    server = make_kiln(KILN_BUNDLES=tmp_path / "live.db", KILN_ROCM="none")

    def wait_for(*statuses):
        def served():
            return [server.spec(spec, code=None)["status"] for spec in specs] == list(statuses)

        wait_until(served, "the new bundle is served")
        assert served()

    wait_for("error", "error")
    shutil.copy(tmp_path / "one.db", tmp_path / "live.db")
    wait_for("ok", "error")
    shutil.copy(tmp_path / "two.db", tmp_path / "live.db")
    wait_for("error", "ok")
    (tmp_path / "one.db").replace(tmp_path / "live.db")
    wait_for("ok", "error")


def test_an_upgrade_and_a_rollback_under_a_frozen_server(kiln, prebuild, make_kiln, tmp_path):
    hiprtc = copy_toolchain(kiln, tmp_path / "rocm")
    original = hiprtc.read_bytes()
    server = make_kiln(KILN_ROCM=hiprtc.parent, KILN_BUNDLES="old.db:new.db")

    def install(contents):
        (tmp_path / "next").write_bytes(contents)
        (tmp_path / "next").replace(hiprtc)

    def wait_for(key):
        wait_until(lambda: server.spec(tiny(), KILN_FROZEN=1)["key"] == key, "it is served")

    def check():
        return outcomes(prebuild(tiny(), flags=["--check"], on=server, code=None))

    [old] = keys(prebuild(tiny(), flags=["-o", "old.db"], KILN_ROCM=hiprtc.parent))
    shutil.copy(tmp_path / "old.db", tmp_path / "new.db")
    wait_for(old)

    install(original + b"\0")
    wait_until(lambda: check() == ["missing"], "a server that may compile would do so")
    assert summary(server.spec(tiny(), KILN_FROZEN=1)) == ("ok", "bundle", None)
    [new] = keys(prebuild(tiny(), flags=["-o", "new.db"], KILN_ROCM=hiprtc.parent, on=make_kiln()))
    assert new != old
    wait_for(new)

    install(original)
    wait_for(old)
    assert server.stats()["compiles"] == 0


def test_system_headers_need_not_be_on_the_server(kiln, prebuild, make_kiln, tmp_path):
    rocm = copy_toolchain(kiln, tmp_path / "rocm").parent
    header = write(rocm / "include" / "vendor.h", "#define VALUE 1\n")
    spec = {"source": f'#include "{header}"\n' + kernel(body="*x = VALUE;")}
    prebuild(spec, flags=["-o", "b.db"], KILN_ROCM=rocm)
    server = make_kiln(KILN_ROCM=rocm, KILN_BUNDLES="b.db")

    header.unlink()
    assert summary(server.spec(spec)) == ("ok", "bundle", None)
    write(header, "#define VALUE 2\n")
    assert summary(server.spec(spec, KILN_FROZEN=1)) == ("ok", "bundle", None)
    wait_until(lambda: server.spec(spec)["cache"] == "miss", "the server's own header is used")


def test_a_frozen_fallback_does_not_say_that_it_compiled(kiln):
    done = kiln.run("compile", "group_norm", "dtype=f16", "--arch", "gfx942", KILN_FROZEN="1")
    assert done.stdout.startswith("fallback: group_norm (reference) for gfx942: miss, key ")


@pytest.mark.parametrize(("built", "asked"), [([], ["-arch=sm_80"]), (["-arch=sm_80"], [])])
def test_only_a_ported_file_needs_its_own_entry_for_sm_80(kiln, prebuild, tmp_path, built, asked):
    """In the cuda dialect __CUDA_ARCH__ is 800 either way. In hip, only the option defines it."""
    cuda = {"name": "a.cu", "source": "#include <stdint.h>\n" + kernel()}
    ported = {"name": "a.cu", "source": "#include <hip/hip_runtime.h>\n" + kernel()}
    prebuild({**cuda, "options": built}, {**ported, "options": built}, flags=["-o", "b.db"])
    server = {"KILN_BUNDLES": tmp_path / "b.db", "KILN_FROZEN": "1"}
    assert kiln.spec({**cuda, "options": asked}, **server)["cache"] == "bundle"
    assert kiln.spec({**ported, "options": asked}, code=1, **server)["reason"]["class"] == "frozen"
