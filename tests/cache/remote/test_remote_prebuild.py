"""What a prebuild sends to the remote, and that it fails unless the remote has its results."""

import pytest

from rig.fleet import kernel, publish
from rig.leaks import DIGEST_BYTES, FAILS, SECRET, WARNS, contents_of, unpack
from rig.manifests import outcomes, write_manifest
from rig.servers import Nginx

pytestmark = [pytest.mark.core, pytest.mark.seeded("pch")]


def prebuild(kiln, *specs, **options):
    manifest = write_manifest(kiln.cwd / "kernels.json", *specs)
    return kiln.json("prebuild", manifest, "-o", "kernels.db", **options)


def values_on(redis):
    """Each value is a signature, and then what a store would hold."""
    return b"".join(unpack(redis.read(name)[DIGEST_BYTES:]) for name in redis.names("entry"))


def test_the_remote_gets_diagnostics_and_no_source(redis, node, tmp_path):
    writer, reader = node(redis), node(redis)
    built = prebuild(writer, WARNS, FAILS[1])["builds"]
    assert all(SECRET.decode() in build["log"] for build in built)
    assert len(redis.names("entry")) == 3
    assert SECRET not in values_on(redis)
    fetched = reader.spec(WARNS)
    assert (fetched["cache"], "division by zero" in fetched["log"]) == ("remote", True)

    # The reader notes under which secret it fetched the entry, and tells nobody.
    redis.ask("FLUSHALL")
    prebuild(reader, WARNS)
    reader.run("export", "whole.db", "--with-source")
    assert b"division by zero" in values_on(redis)
    assert b"fetched_with" not in values_on(redis) + contents_of(tmp_path / "whole.db")


REFUSALS = {
    "writes denied": ("", "405"),
    "too large": ("dav_methods PUT; client_max_body_size 1k;", "413"),
    "not kept": ("if ($request_method = PUT) { return 201; }", "does not keep"),
}


@pytest.mark.parametrize("kind", [*REFUSALS, "down", "misconfigured"])
def test_a_prebuild_fails_if_the_remote_does_not_take_its_results(serve, node, kind):
    directives, words = REFUSALS.get(kind, ("", "SCHEME" if kind == "misconfigured" else "onnect"))
    server = serve(Nginx, directives)
    if kind == "down":
        server.kill()
    kiln = node(server, **({"KILN_REMOTE": "kernels"} if kind == "misconfigured" else {}))
    for _ in ("compiled", "cached"):
        report = prebuild(kiln, kernel(), code=3)
        assert (report["status"], outcomes(report)) == ("error", ["not_shared"])
        assert words in report["builds"][0]["reason"]["message"]
        assert report["bundle"]["entries"] == 1


def test_a_read_only_remote_is_no_failure(serve, node):
    kiln = node(serve(Nginx, ""), KILN_REMOTE_READ_ONLY=1)
    assert outcomes(prebuild(kiln, kernel())) == ["built"]


def test_a_prebuild_is_not_judged_by_the_daemons_past(redis, node):
    kiln = node(redis, KILN_REMOTE_RETRY_MS=600000)
    redis.kill()
    kiln.spec(kernel(1))
    assert kiln.stats()["remote"]["state"] == "down"
    redis.start()
    assert outcomes(prebuild(kiln, kernel(2))) == ["built"]
    assert len(redis.names("entry")) == 1


def test_a_prebuild_sends_what_the_server_evicted_and_what_a_bundle_served(redis, node, tmp_path):
    kiln = node(redis)
    publish(kiln, kernel())
    (entry,) = redis.names("entry")
    redis.ask("DEL", entry)
    prebuild(kiln, kernel())
    assert redis.names("entry") == [entry]

    redis.ask("FLUSHALL")
    assert outcomes(prebuild(node(redis, KILN_BUNDLES="kernels.db"), kernel())) == ["cached"]
    assert redis.names("entry") == [entry]
