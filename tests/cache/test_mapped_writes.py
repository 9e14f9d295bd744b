"""A write through a mapping need not change a file's times, and is noticed all the same."""

import hashlib
import itertools
import mmap
import tempfile
import threading
import time
from pathlib import Path

import pytest

from rig.kiln import wait_until
from rig.sources import kernel, names, write

pytestmark = [pytest.mark.core, pytest.mark.seeded("pch")]

# Kiln reads a file again for as long as it is this recent.
RECENT_SECONDS = 1.1


@pytest.fixture(params=["disk", "tmpfs"])
def folder(request, tmp_path):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as in_memory:
        yield tmp_path if request.param == "disk" else Path(in_memory)


def map_file(path, text):
    with write(path, text).open("r+b") as file:
        return mmap.mmap(file.fileno(), 0)


def replace(mapping, old, new):
    start = mapping.find(old.encode())
    mapping[start : start + len(old)] = new.encode()


def ask(kiln, folder, *arguments):
    result = kiln.compile("main.hip", "--arch=gfx942", *arguments, cwd=folder)
    return result["cache"], *names(result)


def test_files_that_stay_mapped(kiln, folder, tmp_path):
    source = '#include "name.h"\n__device__ char table[] = {\n#embed "table.bin"\n};\n'
    main = map_file(folder / "main.hip", source + kernel("NAME") + kernel("main0"))
    header = map_file(folder / "name.h", "#define NAME name0\n")
    table = map_file(folder / "table.bin", "table0")
    for mapping, word in (main, "main"), (header, "name"), (table, "table"):
        replace(mapping, f"{word}0", f"{word}1")
    assert ask(kiln, folder) == ("miss", "name1", "main1")

    replace(header, "name1", "name2")
    assert ask(kiln, folder) == ("miss", "name2", "main1")

    # By now the times look settled, while each page is still dirty.
    time.sleep(RECENT_SECONDS)
    assert ask(kiln, folder) == ("hit", "name2", "main1")
    replace(table, "table1", "table2")
    assert ask(kiln, folder, "-o", tmp_path / "out.co")[0] == "miss"
    assert b"table2" in (tmp_path / "out.co").read_bytes()
    replace(main, "main1", "main2")
    assert ask(kiln, folder) == ("miss", "name2", "main2")


@pytest.mark.parametrize("folder", ["tmpfs"], indirect=True)
def test_an_entry_has_the_digest_of_what_was_compiled(kiln, folder):
    """The header changes all the time, so it is never the same before and after a compile."""
    # The kernel's mangled name gives its types, so the header is read only once.
    write(folder / "main.hip", '#include "name.h"\n__global__ void NAME(int *) {}\n')
    header = map_file(folder / "name.h", "#define NAME name000000\n")
    header[-2:-1] = b"1"  # This first write sets the times, and those that follow do not.
    done = threading.Event()

    def count_up():
        for number in itertools.takewhile(lambda _: not done.wait(0.002), itertools.count()):
            header[-7:-1] = b"%06d" % number

    writer = threading.Thread(target=count_up)
    writer.start()
    try:
        result = kiln.compile("main.hip", "--arch=gfx942", cwd=folder)
    finally:
        done.set()
        writer.join()
    headers = kiln.json("show", result["key"])["headers"]
    (read,) = [each for each in headers if each["origin"] == "disk"]
    compiled = f"#define NAME {names(result)[0]}\n"
    assert read["digest"] == hashlib.sha256(compiled.encode()).hexdigest()


@pytest.mark.parametrize(
    "folder", ["disk", pytest.param("tmpfs", marks=pytest.mark.matrix)], indirect=True
)
def test_a_system_header_that_stays_mapped(kiln, folder):
    """Kiln takes all that is below a lib/gcc for the system's."""
    path = folder / "lib/gcc/name.h"
    header = map_file(path, "#define NAME name0\n")
    write(folder / "main.hip", f'#include "{path}"\n' + kernel("NAME"))
    replace(header, "name0", "name1")
    assert [ask(kiln, folder) for _ in range(2)] == [("miss", "name1"), ("hit", "name1")]
    replace(header, "name1", "name2")
    wait_until(lambda: ask(kiln, folder) == ("miss", "name2"), "the write is noticed")
