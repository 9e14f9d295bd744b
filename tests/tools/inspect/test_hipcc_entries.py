"""The commands that inspect, block, export and share, on the entries of hipcc's builds."""

import json
import re
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from rig.cc import BARE_HEADER, HIPCC, TARGET, diagnostics, hipcc
from rig.fleet import LONG_LIMITS, flush
from rig.servers import Redis
from rig.sources import write

# Without HIP's headers a pass takes a few milliseconds.
QUICK = ["-c", "-nogpuinc", TARGET]
KERNEL = BARE_HEADER + 'extern "C" __global__ void fill(int *x) { *x = %s; }\n'
NEEDS_SHIMS = """
#include <cuda_runtime.h> // a private remark
__global__ void fill(int *x) { *x = 1; }
bool allocate(int **x) { return cudaMalloc(x, 4) == cudaSuccess; }
"""


def build(kiln, source, *options, **keywords):
    return hipcc(kiln, *QUICK, source, "-o", "out.o", *options, **keywords)


def why(kiln, *arguments, **variables):
    return kiln.json("why", "--", HIPCC, *arguments, **variables)


def differences(report):
    """For each pass that misses, the kind and the name of what differs."""
    return {
        one["arch"]: {(each["kind"], each["name"]) for each in one["differences"]}
        for one in report["passes"]
        if one["cache"] == "miss"
    }


def key_of(kiln, name, target):
    (entry,) = kiln.json("ls", "--name", name, "--arch", target)
    return entry["key"]


def targets(entries):
    return sorted(entry["arch"] for entry in entries)


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    """The variables for another build of hipcc's clang, which is in another folder."""
    asked = [HIPCC.resolve().with_name("hipconfig"), "--hipclangpath"]
    real = Path(subprocess.check_output(asked, text=True).strip(), "clang").resolve()
    folder = tmp_path_factory.mktemp("upgraded") / "bin"
    folder.mkdir()
    (folder.parent / "lib").symlink_to(real.parent.parent / "lib")
    shutil.copy(real.with_name("lld"), folder)
    for other in (*real.parent.glob("*.cfg"), real.with_name("clang-offload-bundler")):
        (folder / other.name).symlink_to(other)
    program = real.read_bytes()
    assert b"PLEASE " in program
    (folder / "clang").write_bytes(program.replace(b"PLEASE ", b"Please "))
    (folder / "clang").chmod(0o755)
    (folder / "clang++").symlink_to("clang")
    return {"KILN_CLANG_PATH": folder}


def test_stats_count_commands_in_all_three_forms(kiln, tmp_path):
    write(tmp_path / "a.hip", KERNEL % 1)
    build(kiln, "a.hip")
    build(kiln, "a.hip")
    hipcc(kiln, "-E", "-nogpuinc", TARGET, "a.hip")

    counts = {"served": 2, "hits": 1, "passed": 1, "passed_by_reason": {"option": 1}}
    assert kiln.stats()["cc"].items() >= counts.items()
    text = kiln.run("stats").stdout
    assert re.search(
        r"hipcc commands served +2\n  from the cache +1\n.* on +1\n  option +1\n", text
    )
    assert "Last passed on to the real compiler: -E\n" in text
    metrics = set(kiln.run("stats", "--prometheus").stdout.splitlines())
    assert metrics >= {"kiln_cc_served_total 2", "kiln_cc_hits_total 1"}
    assert 'kiln_cc_passed_total{reason="option"} 1' in metrics

    kiln.stop()
    assert kiln.json("stats", KILN_AUTOSTART=0)["cc"].items() >= counts.items()


def test_sources_of_one_name_are_told_apart_and_probes_never_show(kiln, tmp_path):
    for number, module in enumerate(("rope", "norm")):
        write(tmp_path / module / "cuda.cu", KERNEL % number)
    build(kiln, tmp_path / "rope/cuda.cu", "-DN=4")
    build(kiln, "cuda.cu", "-DN=4", cwd=tmp_path / "norm")
    hipcc(kiln, TARGET, "-nogpuinc", "-x", "hip", "-E", "-P", "/dev/null")

    listed = kiln.json("ls", "--sort", "name")
    assert [entry["arch"] for entry in listed] == ["cpu", "gfx942"] * 2
    assert re.fullmatch(r"\(in rope, source \w{8}\) N=4", listed[0]["settings"])
    assert re.fullmatch(r"\(source \w{8}\) N=4", listed[2]["settings"])
    assert listed[2]["settings"][8:16] not in listed[0]["settings"]
    host, gpu = listed[0]["key"], listed[1]["key"]

    shown = kiln.json("show", gpu)
    assert (shown["spec"]["file"], shown["spec"]["shims"]) == (f"{tmp_path}/rope/cuda.cu", False)
    assert shown["command"][1] == "-cc1"
    own = [header["path"] for header in shown["headers"] if header["origin"] == "disk"]
    assert [Path(path).name for path in own] == ["cuda.cu"]
    assert " -cc1 " in kiln.run("show", host, "-o", "host.o").stdout
    assert b".hip_fatbin" in (tmp_path / "host.o").read_bytes()
    assert kiln.run("show", host, "--source").stdout == KERNEL % 0
    assert "s_endpgm" in kiln.run("disasm", gpu, "--kernel", "fill").stdout
    assert "for objdump" in kiln.run("disasm", host, code=1).stderr

    assert kiln.stats()["entries"] == kiln.json("fsck")["entries"] == 4
    assert len(kiln.json("rm", "--arch", "cpu")["keys"]) == 2
    assert targets(kiln.json("ls")) == ["gfx942"] * 2
    collected = kiln.json("gc", "--max-size", "0")
    assert (collected["removed_entries"], len(collected["keys"]), collected["bytes"]) == (2, 2, 0)
    assert kiln.json("fsck")["problems"] == []


def test_why_names_what_differs_for_each_pass_and_changes_nothing(kiln, tmp_path, upgraded):
    include = '#ifdef __HIP_DEVICE_COMPILE__\n#include "device.h"\n#endif\n'
    write(tmp_path / "a.hip", include + KERNEL % "N")
    write(tmp_path / "device.h", "// One.\n")
    command = [*QUICK, "a.hip", "-DN=4"]
    hipcc(kiln, *command)
    (tmp_path / "a.o").unlink()
    before = kiln.stats()

    report = why(kiln, *command, "-MD")
    assert (report["misses"], report["passed"]) == (False, None)
    keys = [key_of(kiln, "a.hip", target) for target in ("gfx942", "cpu")]
    assert [one["key"] for one in report["passes"]] == keys

    def for_both(*what):
        return {"gfx942": {what}, "cpu": {what}}

    assert differences(why(kiln, *QUICK, "a.hip", "-DN=8")) == for_both("define", "N")
    appended = why(kiln, *command, HIPCC_COMPILE_FLAGS_APPEND="-Iother")
    assert differences(appended) == for_both("option", "-I other")
    assert differences(why(kiln, *command, **upgraded)) == for_both("toolchain", None)
    assert differences(why(kiln, *command, "--offload-arch=gfx90a")) == {
        "gfx90a": {("target", None)}
    }
    write(tmp_path / "device.h", "// Two.\n")
    assert re.fullmatch(
        r"a.hip for gfx942: miss\n  nearest: .*\n  - the header \S*device.h has changed\n"
        r"a.hip for cpu: hit, key \w{12}\n",
        kiln.run("why", "--", HIPCC, *command).stdout,
    )

    assert why(kiln, *command, "-fgpu-rdc")["passed"]["reason"] == "jobs"
    linked = kiln.run("why", "--", upgraded["KILN_CLANG_PATH"] / "clang++", TARGET, "a.hip")
    assert linked.stdout.startswith("the real compiler would run: link: ")
    assert "did not get as far" in kiln.run("why", "--", "no-such-compiler", code=2).stderr

    after = kiln.stats()
    assert all(after[name] == before[name] for name in ("cc", "requests", "compiles", "entries"))
    assert {entry["hits"] for entry in kiln.json("ls")} == {0}
    assert not [*tmp_path.glob("a.[od]"), *tmp_path.glob("a.out")]


def test_a_bundle_for_one_gpu_has_all_that_its_builds_need(make_kiln, tmp_path):
    maker, server = make_kiln(), make_kiln(KILN_FROZEN=1)
    write(tmp_path / "plain.hip", KERNEL % 1)
    write(tmp_path / "other.hip", KERNEL % 2)
    write(tmp_path / "shimmed.cu", NEEDS_SHIMS)
    plain = [*QUICK, "plain.hip", "-Xarch_device", "-DDEVICE_ONLY"]
    shimmed = ["-c", TARGET, "shimmed.cu"]

    def build_both(kiln, **variables):
        objects = []
        for command in (plain, shimmed):
            hipcc(kiln, *command, "-o", "out.o", **variables)
            objects.append((tmp_path / "out.o").read_bytes())
        return objects

    objects = build_both(maker)
    hipcc(maker, "-c", "-nogpuinc", "--offload-arch=gfx90a", "other.hip")
    attempts = [
        (one["shims"], one["cache"], bool(one["reason"])) for one in why(maker, *shimmed)["passes"]
    ]
    assert attempts == [(False, "hit", True)] * 2 + [(True, "hit", False)] * 2

    maker.run("export", "b.db", "--arch", "gfx942", "--status", "ok")
    bundled = maker.json("ls", "--bundle", "b.db")
    assert targets(bundled) == ["cpu"] * 3 + ["gfx942"] * 3
    for entry in bundled:
        assert (
            "private remark"
            not in maker.run("show", "--json", "--bundle", "b.db", entry["key"]).stdout
        )
    maker.run("export", "sources.db", "--arch", "gfx942", "--with-source")
    assert maker.json("show", "--bundle", "sources.db", key_of(maker, "plain.hip", "cpu"))["source"]

    assert build_both(server, KILN_BUNDLES="b.db") == objects
    # A fingerprint leaves this option out, and must not pass the bundle's entry off as its own.
    missed = why(server, *plain, "-funsigned-char", KILN_BUNDLES="b.db")
    assert [one["cache"] for one in missed["passes"]] == ["miss", "miss"]
    assert server.json("import", "b.db")["added"] == 6
    assert build_both(server) == objects
    stats = server.stats()
    assert (stats["compiles"], stats["cc"]["hits"], stats["cc"]["passed"]) == (0, 4, 0)


@pytest.mark.parametrize("target", ["gfx942", "cpu"])
def test_a_block_stops_its_build_under_any_toolchain_and_no_other(kiln, tmp_path, upgraded, target):
    # The host's code is the same for these two.
    write(tmp_path / "cuda.cu", KERNEL % "N")
    write(tmp_path / "other/cuda.cu", KERNEL % "N + 2")
    build(kiln, "cuda.cu", "-DN=1")
    key = key_of(kiln, "cuda.cu", target)
    kiln.run("block", key, "-m", "NaN at 4096")

    # When frozen, the other pass misses, which alone would send the build to the real compiler.
    for variables in ({}, upgraded | {"KILN_FROZEN": 1}, upgraded):
        refused = build(kiln, "cuda.cu", "-DN=1", code=1, **variables)
        assert diagnostics(refused) == (
            f"kiln: blocked: NaN at 4096; 'kiln unblock {key[:12]}' serves it again\n"
        )
        assert not (tmp_path / "out.o").exists()
    assert "blocked" in json.dumps(why(kiln, *QUICK, "cuda.cu", "-DN=1")["passes"])
    assert [entry["key"] for entry in kiln.json("ls", "--status", "blocked")].count(key) == 1

    build(kiln, "cuda.cu", "-DN=2")
    build(kiln, "cuda.cu", "-DN=1", cwd=tmp_path / "other")
    kiln.run("unblock", key[:12])
    build(kiln, "cuda.cu", "-DN=1")
    assert kiln.stats()["cc"]["passed"] == 0


def test_a_block_on_a_pass_with_no_code_stops_no_other_source(kiln, tmp_path):
    write(tmp_path / "a.hip", "extern int a;\n")
    write(tmp_path / "b.hip", "extern int b;\n")
    build(kiln, "a.hip")
    for target in ("gfx942", "cpu"):
        kiln.run("block", key_of(kiln, "a.hip", target))
    build(kiln, "a.hip", code=1)
    build(kiln, "b.hip")


@pytest.fixture
def redis(tmp_path):
    with closing(Redis(tmp_path / "redis").start()) as server:
        yield server


@pytest.fixture
def machine(redis, make_kiln, tmp_path):
    """Makes a cache that uses the server. Its daemon stops before the server does."""
    write(tmp_path / "a.hip", KERNEL % 1)
    return lambda **variables: make_kiln(**LONG_LIMITS, **redis.variables, **variables)


def build_and_count(kiln):
    """Returns how many passes were compiled, and how many fetched."""
    build(kiln, "a.hip")
    flush(kiln)
    stats = kiln.stats()
    return stats["compiles"], stats["hits_by_tier"]["remote"]


def test_host_code_stays_at_home_without_a_secret(redis, machine):
    first, second = machine(), machine()
    assert build_and_count(first) == (2, 0)
    assert redis.names("entry") == [f"kiln1-entry-{key_of(first, 'a.hip', 'gfx942')}"]
    assert build_and_count(second) == (1, 1)


def test_two_machines_with_a_secret_compile_once_and_take_no_unsigned_host_code(
    redis, machine, tmp_path
):
    pair = [machine(KILN_REMOTE_SECRET="hush") for _ in range(2)]
    builds = [
        kiln.start("cc", HIPCC, *QUICK, "a.hip", "-cuid=same", "-o", f"{number}.o")
        for number, kiln in enumerate(pair)
    ]
    assert [(each.communicate()[1], each.returncode) for each in builds] == [("", 0)] * 2
    assert sum(kiln.stats()["compiles"] for kiln in pair) == 2
    assert (tmp_path / "0.o").read_bytes() == (tmp_path / "1.o").read_bytes()

    for kiln in pair:
        flush(kiln)
    redis.ask("FLUSHALL")
    pair[0].run("gc", "--max-size", "0")
    build_and_count(pair[0])
    host = f"kiln1-entry-{key_of(pair[0], 'a.hip', 'cpu')}"
    unsigned = bytes(32) + redis.read(host)[32:]

    # The index still lists the host's entry, which now has the form that no secret gives it.
    redis.write(host, unsigned)
    assert build_and_count(machine()) == (1, 1)
    assert redis.read(host) == unsigned
    wary = machine(KILN_REMOTE_SECRET="hush")
    assert build_and_count(wary) == (1, 1)
    assert wary.stats()["remote"]["refused"] > 0
