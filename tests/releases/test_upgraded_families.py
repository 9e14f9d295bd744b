"""A frozen server goes on serving its bundle's families after Kiln's own have changed."""

import json
import shutil
import subprocess

import pytest

from rig.kiln import BUILD, KILN, KILND
from rig.manifests import TINY_FAMILY, add_tiny_family, tiny, write_manifest
from rig.sources import reason, write

pytestmark = pytest.mark.seeded("toolchain")

ARCH = "gfx1030"  # No reference is installed for it.
ADD = {"template": "scaled_residual_add", "params": {"dtype": "f16"}, "arch": ARCH}

# Each pair is of one length, since the texts are changed inside the daemon's program file.
NEW_SHIMS = [(b"#define KILN_WAVE_SIZE", b"#define\tKILN_WAVE_SIZE")]
NEW_FAMILY = [
    (b'"defines": {"THREADS": 256},\n      "let"', b'"defines": {"THREADS": 128},\n      "let"'),
    (b"scaled_residual_add_wide", b"scaled_residual_add_fast"),
    (b"ceil_div(rows * D, 256), 65536", b"ceil_div(rows * D, 256), 32768"),
]


def install_release(prefix, changes):
    """Returns the `kiln` of a copy of this build, whose embedded files have these changes."""
    program = KILND.read_bytes()
    for old, new in changes:
        assert old in program
        program = program.replace(old, new)
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin/kilnd").write_bytes(program)
    (prefix / "bin/kilnd").chmod(0o755)
    (prefix / "libexec").symlink_to(BUILD / "libexec")
    return shutil.copy(KILN, prefix / "bin")


def start_server(make_kiln, prefix, changes, **variables):
    server = make_kiln(KILN_BUNDLES="kernels.db", KILN_FROZEN="1", **variables)
    command = [install_release(prefix, changes), "stats"]
    subprocess.run(command, env=server.environment(), cwd=server.cwd, check=True)
    return server


def prebuild(kiln, *specs, **variables):
    kernels = [{name: spec[name] for name in spec if name != "arch"} for spec in specs]
    write_manifest(kiln.cwd / "kernels.json", *kernels, arch=[ARCH])
    kiln.run("prebuild", "kernels.json", "-o", "kernels.db", **variables)
    return [kiln.spec(spec, **variables) for spec in specs]


def test_a_built_in_family_is_served_with_the_plan_that_it_was_built_for(kiln, make_kiln, tmp_path):
    reference = ADD | {"variant": "reference"}
    tuned, eager = prebuild(kiln, ADD, reference)
    for name, changes in {"shims": NEW_SHIMS, "family": NEW_FAMILY}.items():
        server = start_server(make_kiln, tmp_path / name, changes)
        for spec, built in [(ADD, tuned), (reference, eager)]:
            served = server.spec(spec)
            assert (served["status"], served["key"]) == ("ok", built["key"])
            assert json.dumps(served["plan"]) == json.dumps(built["plan"])
        other = server.spec(ADD | {"params": {"dtype": "bf16"}})
        assert (other["key"], other["plan"]["params"]["dtype"]) == (eager["key"], "bf16")

    # A client that may compile gets the new release's kernel.
    fresh = server.spec(ADD, KILN_FROZEN=None)
    assert "scaled_residual_add_fast" in fresh["plan"]["kernels"]
    server.run("block", tuned["key"])
    assert reason(server.spec(ADD)) == "blocked"


def test_a_parameter_that_a_later_release_adds_may_have_its_default(kiln, make_kiln, tmp_path):
    [built] = prebuild(kiln, ADD)
    server = start_server(make_kiln, tmp_path / "later", [(b"scale_dtype", b"later_dtype")])
    same, other = (ADD | {"params": {"dtype": "f16", "later_dtype": t}} for t in ("f32", "f16"))
    assert server.spec(same)["key"] == built["key"]
    assert reason(server.spec(other, code=1)) == "frozen"


def test_a_users_family_outlasts_new_shims_but_not_an_edit(kiln, make_kiln, tmp_path):
    path = {"KILN_TEMPLATE_PATH": add_tiny_family(tmp_path)}
    spec = tiny(3, arch=ARCH, fallback=False)
    [built] = prebuild(kiln, spec, **path)
    server = start_server(make_kiln, tmp_path / "shims", NEW_SHIMS, **path)
    assert server.spec(spec)["key"] == built["key"]
    assert reason(server.spec(spec | {"params": {"n": 4}}, code=1)) == "frozen"

    family = path["KILN_TEMPLATE_PATH"] / "tiny"
    variant = TINY_FAMILY["variants"][0] | {"defines": {"TILE": 2}}
    write(family / "manifest.json", json.dumps(TINY_FAMILY | {"variants": [variant]}))
    assert reason(server.spec(spec, code=1)) == "frozen"
    write(family / "manifest.json", json.dumps(TINY_FAMILY))
    write(family / "fast.hip", (family / "fast.hip").read_text() + "// An edit.\n")
    assert reason(server.spec(spec, code=1)) == "frozen"
