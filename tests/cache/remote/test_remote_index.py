"""The stored form of an index, which daemons of different releases must agree on."""

import hashlib
import json

import pytest

from rig.fleet import ZSTD, kernel, publish, with_zstd


def read_rows(server):
    [name] = server.names("index")
    return json.loads(with_zstd(ZSTD.ZSTD_decompress, server.read(name)[64:]))


def write_rows(server, rows):
    [name] = server.names("index")
    frame = with_zstd(ZSTD.ZSTD_compress, json.dumps(rows).encode(), 1)
    server.write(name, bytes(32) + hashlib.sha256(frame).digest() + frame)


def test_a_row_has_the_released_fields(redis, node):
    built = publish(node(redis), kernel())
    [row] = read_rows(redis)
    assert (row.pop("key"), row.pop("arch"), row.pop("files")) == (built["key"], "gfx942", {})
    assert set(row) == {"toolchain", "system", "code_object_version", "compile_ms"}


@pytest.mark.parametrize(
    "change",
    [{"arch": "gfx9999"}, {"key": "0" * 64, "later": [1]}, {"key": "damaged"}, {"files": 3}],
    ids=["unknown target", "missing entry", "bad key", "bad files"],
)
def test_a_useless_row_does_not_hide_the_others(redis, node, change):
    publish(node(redis), kernel())
    [row] = read_rows(redis)
    write_rows(redis, [{**row, **change}, row])
    assert node(redis).spec(kernel())["cache"] == "remote"


def test_a_row_of_a_newer_kiln_is_written_back_whole(redis, node):
    publish(node(redis), kernel())
    [row] = read_rows(redis)
    newer = {**row, "key": "0" * 64, "later": [1]}
    write_rows(redis, [newer])
    publish(node(redis), kernel())
    assert read_rows(redis)[1:] == [newer]
