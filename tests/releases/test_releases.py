"""The promises of docs/installing.md, held to what each release has left in tests/cases/releases.

Each was recorded with other shims than any build has, so to this one it is another release.
"""

import json
import re

import pytest

from rig.install import run
from rig.kiln import BUILD, ROOT
from rig.releases import (
    INCLUDES,
    RELEASES,
    SERVER,
    cut_to,
    flags_in,
    read_entries,
    read_result,
    specs_of,
    unpack,
    without,
)


@pytest.fixture(params=sorted(RELEASES.iterdir()), ids=lambda release: release.name)
def release(request, tmp_path):
    unpack(request.param, tmp_path)
    return request.param


@pytest.fixture
def promises(release):
    return json.loads((release / "promises.json").read_text())


@pytest.fixture
def sources(release, promises):
    """The specs that bring a source, each with its result."""
    pairs = zip(specs_of(release), promises["results"], strict=True)
    return [(spec, result) for spec, result in pairs if "template" not in spec]


@pytest.fixture
def owner(make_kiln, release, tmp_path):
    """A Kiln whose cache is the release's."""
    kiln = make_kiln()
    (tmp_path / "cache").rename(kiln.cache)
    return kiln


def assert_whole(kiln, promised, *where):
    report = kiln.json("fsck", *where)
    assert (report["problems"], report["entries"]) == ([], len(promised))
    assert cut_to(promised, read_entries(kiln, *where)) == promised


def test_this_release_is_recorded(kiln):
    assert (RELEASES / kiln.run("--version").stdout.split()[1] / "promises.json").is_file()


def test_the_store_opens_whole_before_and_after_a_daemon_has_had_it(owner, promises):
    assert {entry["status"] for entry in promises["store"].values()} == {"ok", "failed", "blocked"}
    assert_whole(owner, promises["store"])
    assert owner.stats()["entries"] == len(promises["store"])
    owner.stop()
    assert_whole(owner, promises["store"])


def test_the_store_takes_new_entries_beside_the_old(owner, promises):
    spec = {"source": "__global__ void added() {}"}
    key = owner.spec(spec)["key"]
    owner.stop()
    assert owner.spec(spec)["cache"] == "hit"
    assert {row["key"] for row in owner.json("ls")} == {key, *promises["store"]}


def test_a_block_holds_until_it_is_lifted(owner, sources):
    spec, result = sources[0]
    for variables in (SERVER, {}):
        reason = owner.spec(spec, code=1, **variables)["reason"]
        assert (reason["class"], "wrong numbers" in reason["message"]) == ("blocked", True)
    owner.run("unblock", result["key"])
    assert owner.spec(spec, **SERVER)["key"] == result["key"]


def test_the_bundle_opens_whole(kiln, promises):
    assert_whole(kiln, promises["bundle"], "--bundle", "kernels.db")


def test_the_bundle_is_imported_and_exported_again(kiln, promises):
    assert kiln.json("import", "kernels.db")["added"] == len(promises["bundle"])
    kiln.run("export", "again.db", "--with-source")
    entries = {key: without(entry, "bytes") for key, entry in promises["bundle"].items()}
    assert_whole(kiln, entries, "--bundle", "again.db")


@pytest.mark.parametrize("frozen", [1, 0])
def test_the_bundle_serves_its_sources_with_no_toolchain(kiln, sources, frozen):
    assert {result["status"] for _, result in sources} == {"ok", "fallback"}
    for spec, result in sources:
        assert cut_to(result, read_result(kiln, spec, **SERVER | {"KILN_FROZEN": frozen})) == result


def test_it_serves_a_frozen_device_that_has_a_toolchain(kiln, sources):
    spec, result = sources[0]
    spec = spec | {"arch": "gfx942:sramecc+:xnack-"}
    found = read_result(kiln, spec, KILN_BUNDLES="kernels.db", KILN_FROZEN=1)
    assert (found["cache"], found["object"]) == ("bundle", result["object"])


@pytest.mark.parametrize("change", [{"defines": {"N": 3}}, {"options": []}, {"arch": "gfx90a"}])
def test_it_serves_no_other_request(kiln, sources, change):
    assert kiln.spec(sources[0][0] | change, code=1, **SERVER)["reason"]["class"] == "frozen"


@pytest.mark.parametrize("name", ["fill.hip", "include/value.h"])
def test_it_serves_no_edited_file(kiln, sources, tmp_path, name):
    with (tmp_path / name).open("a") as file:
        file.write("\n")
    assert kiln.spec(sources[0][0], code=1, **SERVER)["reason"]["class"] == "frozen"


def test_a_client_that_may_compile_gets_this_releases_code(kiln, sources):
    spec, result = sources[0]
    found = kiln.spec(spec, KILN_BUNDLES="kernels.db")
    assert (found["cache"], found["key"] == result["key"]) == ("miss", False)


def test_a_family_falls_back_to_this_releases_reference(kiln, release, promises):
    (spec,) = (spec for spec in specs_of(release) if "template" in spec)
    found = kiln.spec(spec, **SERVER)
    assert (found["status"], found["variant"]) == ("fallback", "reference")
    assert (found["reason"]["class"], found["key"] in promises["bundle"]) == ("frozen", False)


def test_every_command_keeps_its_flags(kiln, promises):
    for command, flags in promises["flags"].items():
        assert set(flags) <= set(flags_in(kiln.run(command, "--help").stdout)), command
        for flag in flags:
            complaint = kiln.run(command, flag, "1", "--no-such-flag", code=2).stderr
            assert f"unknown option '{flag}'" not in complaint, command


@pytest.mark.once
def test_the_library_keeps_its_functions_numbers_and_layouts(promises, tmp_path):
    """The old prototypes stand beside today's, so one that has changed is a conflict."""
    names = [re.search(r"(\w+)\(", prototype)[1] for prototype in promises["functions"]]
    lines = [
        INCLUDES,
        f"void *functions[] = {{{', '.join(names)}}};",
        *(f"{prototype};" for prototype in promises["functions"]),
        *(f'_Static_assert({name} == {n}, "{name}");' for name, n in promises["constants"].items()),
        "int main(void) { return 0; }",
    ]
    (tmp_path / "old.c").write_text("\n".join(lines))
    run("cc", "-I", ROOT / "client", "old.c", BUILD / "lib/libkiln.so.1", cwd=tmp_path)
