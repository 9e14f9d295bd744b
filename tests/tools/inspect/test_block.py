"""kiln block and kiln unblock."""

import shutil

import pytest

from rig import wire
from rig.toolchain import copy_toolchain

pytestmark = pytest.mark.seeded("pch")

FAST = '#include "k.h"\nextern "C" __global__ void fill(int *x) { *x = K + N; }\n'
PLAIN = 'extern "C" __global__ void fill(int *x) { *x = -1; }\n'


@pytest.fixture
def ask(kiln, tmp_path):
    (tmp_path / "fast.hip").write_text(FAST)
    (tmp_path / "k.h").write_text("#define K 1\n")
    (tmp_path / "plain.hip").write_text(PLAIN)

    def ask(*more, arch="gfx942", n=1, **options):
        line = ("fast.hip", "--fallback", "plain.hip", f"-DN={n}", "--arch", arch)
        return kiln.compile(*line, *more, **options)

    return ask


def outcome(result):
    return result["status"], result.get("reason", {}).get("class")


OK = ("ok", None)
BLOCKED = ("fallback", "blocked")


def test_the_next_rung_serves_until_the_block_is_lifted(kiln):
    spec = ("scaled_residual_add", "dtype=f16", "--arch", "gfx942")
    best = kiln.compile(*spec)
    assert kiln.compile(*spec)["cache"] == "hit"  # The reply is now in the memo.
    said = kiln.run("block", best["key"][:8].upper(), "-m", "NaN at 4096").stdout
    assert f"blocked {best['key'][:12]}: scaled_residual_add/{best['variant']}" in said

    lower = kiln.compile(*spec)
    assert outcome(lower) == BLOCKED
    assert lower["variant"] != best["variant"]
    assert f"NaN at 4096; 'kiln unblock {best['key'][:12]}'" in lower["reason"]["message"]
    assert outcome(kiln.compile(*spec, "--no-fallback", code=1)) == ("error", "blocked")
    assert [block["key"] for block in kiln.json("block", "--list")] == [best["key"]]

    kiln.run("unblock", best["key"][:8])
    again = kiln.compile(*spec)
    assert (again["status"], again["cache"], again["key"]) == ("ok", "hit", best["key"])
    assert "is not blocked" in kiln.run("unblock", best["key"]).stdout


@pytest.mark.seeded("toolchain")
def test_a_block_outlasts_the_daemon_and_the_cache_and_spares_the_compile(kiln, ask):
    key = ask()["key"]
    kiln.run("block", key)
    kiln.stop()
    shutil.rmtree(kiln.cache)
    assert outcome(ask()) == BLOCKED
    assert kiln.stats()["compiles"] == 1
    kiln.run("unblock", key[:8])
    assert outcome(ask()) == OK


@pytest.mark.seeded("toolchain")
def test_a_block_covers_the_same_kernel_under_other_keys_and_no_other(kiln, ask, tmp_path):
    kiln.run("block", ask()["key"])
    assert outcome(ask(arch="gfx942:sramecc+:xnack-")) == BLOCKED
    assert outcome(ask("-DUNUSED=1")) == BLOCKED
    assert outcome(ask(n=2)) == OK
    assert outcome(ask(arch="gfx90a")) == OK

    (tmp_path / "k.h").write_text("#define K 7\n")
    assert outcome(ask()) == BLOCKED
    (tmp_path / "k.h").write_text("#define K 1\n")
    (tmp_path / "fast.hip").write_text("// The same object.\n" + FAST)
    assert outcome(ask()) == BLOCKED
    (tmp_path / "fast.hip").write_text(FAST.replace("K + N", "K - N"))
    assert outcome(ask()) == OK


@pytest.mark.seeded("toolchain")
def test_a_mismatch_is_remembered_for_its_target(kiln, ask):
    report = {"command": "block", "key": ask()["key"], "class": "mismatch", "message": "y[3] is 0"}
    with wire.connect(kiln) as connection:
        connection.socket.sendall(wire.frame(wire.COMMAND, report))
        assert connection.receive().fields["class"] == "mismatch"
    kiln.stop()
    assert outcome(ask()) == ("fallback", "mismatch")
    assert "y[3] is 0" in ask()["reason"]["message"]
    assert outcome(ask(arch="gfx1100")) == OK


def test_a_key_that_is_not_here_is_blocked_only_by_force(kiln, make_kiln):
    spec = {"source": PLAIN}
    key = make_kiln().spec(spec)["key"]
    assert "no key starts with" in kiln.run("block", key, code=2).stderr
    kiln.run("block", key, "--force")
    assert outcome(kiln.spec(spec, code=1)) == ("error", "blocked")


def test_a_block_overrides_a_bundle_and_can_name_its_keys(kiln, make_kiln, ask):
    key = ask()["key"]
    kiln.compile("plain.hip", "-DN=1", "--arch", "gfx942")
    kiln.run("export", "all.db")
    server = make_kiln(KILN_BUNDLES="all.db", KILN_ROCM="none")
    line = ("fast.hip", "--fallback", "plain.hip", "-DN=1", "--arch", "gfx942:xnack-")
    assert server.compile(*line)["key"] == key
    server.run("block", key[:8])
    result = server.compile(*line)
    assert (outcome(result), result["cache"]) == (BLOCKED, "bundle")
    blocked = server.json("ls", "--bundle", "all.db", "--status", "blocked")
    assert [row["key"] for row in blocked] == [key]


@pytest.mark.seeded("toolchain")
def test_a_block_outlasts_eviction_and_an_evicted_key_can_be_blocked(kiln, ask):
    first, second = ask(n=1)["key"], ask(n=2)["key"]
    kiln.run("block", first)
    kiln.run("gc", "--max-size", "0")
    kiln.run("block", second[:8])
    assert outcome(ask(n=1)) == outcome(ask(n=2)) == BLOCKED


@pytest.mark.seeded("toolchain")
def test_a_block_outlasts_a_change_of_toolchain(kiln, ask, tmp_path):
    hiprtc = copy_toolchain(kiln, tmp_path / "rocm")
    with open(hiprtc, "ab") as library:
        library.write(b"a later build")
    old, new = ask()["key"], ask(KILN_ROCM=tmp_path / "rocm")["key"]
    assert old != new
    kiln.run("block", old)
    assert outcome(ask(KILN_ROCM=tmp_path / "rocm")) == BLOCKED
    assert kiln.json("show", new)["block"]["key"] == old
    kiln.run("unblock", new)
    assert outcome(ask()) == OK
