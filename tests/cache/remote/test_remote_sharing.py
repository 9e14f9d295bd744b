"""What one machine compiles, another reads."""

import json

import pytest

from rig.fleet import flush, kernel, publish
from rig.kiln import CASES
from rig.servers import Nginx

pytestmark = pytest.mark.seeded("pch")

SLOWLY = "dav_methods PUT; limit_rate 400;"


@pytest.mark.seeded("toolchain")
def test_a_second_machine_gets_the_same_object_and_keeps_it(any_server, node, tmp_path):
    first, second = node(any_server), node(any_server)
    built = first.spec(kernel(), "-o", "built.co")
    assert flush(first)["writes"] == 1

    fetched = second.spec(kernel(), "-o", "fetched.co")
    assert fetched == {**built, "cache": "remote"}
    assert (tmp_path / "fetched.co").read_bytes() == (tmp_path / "built.co").read_bytes()
    assert (second.stats()["compiles"], second.stats()["hits"]) == (0, 1)

    second.stop()
    assert second.spec(kernel())["cache"] == "hit"
    assert second.stats()["remote"]["round_trips"] == 0


@pytest.mark.seeded("toolchain")
def test_a_hit_takes_two_round_trips_once_the_system_facts_are_known(redis, node):
    writer, reader = node(redis), node(redis)
    for number, round_trips in enumerate([3, 5]):
        publish(writer, kernel(number))
        assert reader.spec(kernel(number))["cache"] == "remote"
        assert reader.stats()["remote"]["round_trips"] == round_trips


def test_a_prebuild_ends_with_its_writes_done(serve, node, tmp_path):
    slow = serve(Nginx, SLOWLY)
    specs = [{"source": kernel(number)["source"]} for number in range(2)]
    (tmp_path / "kernels.json").write_text(json.dumps({"kernels": specs}))
    node(slow).run("prebuild", "kernels.json", "--arch", "gfx942")
    assert len(slow.names("index")) == 2


def test_a_prebuild_sends_what_was_cached_before_and_a_check_does_not(redis, node, tmp_path):
    kiln = node(redis)
    publish(kiln, kernel())
    redis.ask("FLUSHALL")
    (tmp_path / "kernels.json").write_text(json.dumps({"kernels": [kernel()]}))
    kiln.run("prebuild", "kernels.json", "--check")
    flush(kiln)
    assert len(redis.names("index")) == 0
    kiln.run("prebuild", "kernels.json")
    assert len(redis.names("index")) == 1


def test_a_stopping_daemon_finishes_its_writes(serve, node):
    slow = serve(Nginx, SLOWLY)
    writer = node(slow)
    writer.spec(kernel())
    writer.stop()
    assert len(slow.names("index")) == 1


@pytest.mark.parametrize(
    ("variables", "reason"),
    [({"KILN_FROZEN": "1"}, "frozen"), ({"KILN_ROCM": "none"}, "no_toolchain")],
)
def test_a_client_that_cannot_compile_still_reads(redis, node, variables, reason):
    built = publish(node(redis), kernel(1))
    reader = node(redis, **variables)
    fetched = reader.spec(kernel(1))
    assert (fetched["cache"], fetched["key"]) == ("remote", built["key"])
    assert fetched["toolchain"] == built["toolchain"]
    assert reader.spec(kernel(1))["cache"] == "hit"
    assert reader.spec(kernel(2), code=1)["reason"]["class"] == reason
    assert (reader.stats()["compiles"], reader.stats()["remote"]["leases_won"]) == (0, 0)


def test_a_read_only_machine_writes_nothing(redis, node):
    publish(node(redis), kernel(1))
    redis.ask("CONFIG", "RESETSTAT")
    reader = node(redis, KILN_REMOTE_READ_ONLY="1")
    assert reader.spec(kernel(1))["cache"] == "remote"
    assert reader.spec(kernel(2))["cache"] == "miss"
    assert flush(reader)["lost_writes"] == 0
    commands = {line.split(b":")[0] for line in redis.ask("INFO", "commandstats").splitlines()[1:]}
    assert commands == {b"cmdstat_get", b"cmdstat_config|resetstat"}


@pytest.mark.seeded("toolchain")
def test_an_entry_serves_the_targets_that_can_run_it(redis, node):
    writer, reader = node(redis), node(redis)
    publish(writer, kernel(1))
    publish(writer, kernel(2, arch="gfx942:xnack+"))
    assert reader.spec(kernel(1, arch="gfx942:sramecc+:xnack-"))["cache"] == "remote"
    assert reader.spec(kernel(2, arch="gfx942:sramecc+:xnack-"))["cache"] == "miss"
    assert reader.spec(kernel(1, arch="gfx90a"))["cache"] == "miss"


def test_each_tree_gets_the_entry_of_its_own_headers(redis, node, tmp_path):
    def tree(name, value):
        (tmp_path / name).mkdir()
        (tmp_path / name / "value.h").write_text(f"#define VALUE {value}\n")
        (tmp_path / name / "k.hip").write_text('#include "value.h"\n' + kernel("VALUE")["source"])
        return {"file": f"{name}/k.hip"}

    writer, reader = node(redis), node(redis)
    keys = [publish(writer, tree(f"here{value}", value))["key"] for value in range(2)]
    for value, key in enumerate(keys):
        fetched = reader.spec(tree(f"there{value}", value))
        assert (fetched["cache"], fetched["key"]) == ("remote", key)
    assert reader.spec(tree("edited", 2))["cache"] == "miss"


def test_a_failure_of_the_source_is_shared_and_the_ladder_goes_on(redis, node):
    spec = {"source": "not C++", "fallback": {"source": kernel()["source"]}}
    built = publish(node(redis), spec)
    reader = node(redis)
    fetched = reader.spec(spec)
    assert (fetched["status"], fetched["cache"]) == ("fallback", "remote")
    assert fetched["reason"] == built["reason"]
    assert reader.stats()["compiles"] == 0


@pytest.mark.parametrize(
    "spec",
    [
        {"source": '#include "absent.h"'},
        {"file": str(CASES / "fail/crash.hip")},
        kernel("*__TIME__"),
    ],
    ids=["missing header", "crash", "time"],
)
def test_what_may_differ_elsewhere_stays_here(redis, node, spec):
    publish(node(redis), spec, code=None)
    assert redis.names() == []


@pytest.mark.seeded("toolchain")
def test_precompiled_headers_stay_here(redis, node):
    writer = node(redis, KILN_PCH="1")
    result = writer.spec({"source": "#include <hip/hip_fp16.h>\n" + kernel()["source"]})
    writer.settle()
    assert writer.stats()["pchs"] > 0
    flush(writer)
    assert redis.names("entry") == [f"kiln1-entry-{result['key']}"]


def test_a_background_request_copies_a_local_hit_once(redis, node):
    writer = node(redis)
    writer.spec(kernel(), KILN_REMOTE=None)
    writer.stop()
    assert writer.spec(kernel())["cache"] == "hit"
    assert flush(writer)["round_trips"] == 0
    for _ in range(2):
        assert writer.spec(kernel(background=True))["cache"] == "hit"
        assert flush(writer)["writes"] == 1
    assert node(redis).spec(kernel())["cache"] == "remote"


@pytest.mark.seeded("toolchain")
@pytest.mark.parametrize("kind", ["index", "entry", "system"])
def test_an_evicted_value_is_a_miss_and_comes_back(redis, node, kind):
    publish(node(redis), kernel())
    redis.ask("DEL", *redis.names(kind))
    publish(node(redis), kernel())
    assert node(redis).spec(kernel())["cache"] == "remote"


def test_a_block_holds_over_the_remote(redis, node):
    kiln = node(redis)
    key = publish(kiln, kernel())["key"]
    kiln.run("block", key)
    kiln.run("rm", key, code=None)
    assert kiln.spec(kernel(), code=1)["reason"]["class"] == "blocked"


def test_why_leaves_the_remote_alone(redis, node):
    kiln = node(redis, KILN_FROZEN="1")
    spec = json.dumps(kernel())
    assert "frozen" in kiln.run("why", "--json", "--spec", "-", stdin=spec, code=None).stdout
    assert kiln.stats()["remote"]["round_trips"] == 0
