"""All that hipRTC finds on disk for the drop-in's caller is found, and is in the key."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from rig.hiprtc import Callers
from rig.sources import kernel, names, write
from rig.toolchain import copy_toolchain

pytestmark = [pytest.mark.core, pytest.mark.seeded("toolchain")]

# These options leave hipRTC's header out, since parsing it would take most of the time.
LEAN = ["--hiprtc-no-builtin-header", "-nogpuinc", "-fuse-cuid=none", "-Wno-c23-extensions"]
RELATIVE = """
#include <named.h>
#if __has_embed("e.bin")
__attribute__((device)) char embedded[] = {
#embed "e.bin"
};
#endif
extern "C" __attribute__((global)) void k() {
    asm(".pushsection .rodata\\n.incbin \\"i.bin\\"\\n.popsection");
}
"""
NAMED = '#include <name.h>\nextern "C" __attribute__((global)) void NAME() {}'
CALLER = """
import json, re, sys
from binding import Program
program = Program(sys.argv[1])
assert program.compile("--offload-arch=gfx942", *sys.argv[2:]) == 0, program.log()
words = re.findall(rb"found_[a-z]+", program.fetch("Code"))
print(json.dumps([sorted({word.decode() for word in words}), program.log()]))
"""


def call(callers, source, *options, **settings):
    return json.loads(callers.python("-c", CALLER, source, *LEAN, *options, **settings).stdout)


def test_relative_paths_start_from_the_callers_folder(kiln, tmp_path):
    callers = Callers(kiln)
    first = tmp_path / os.fsdecode(b"a=\xff")
    write(first / "inc/named.h", "#warning here\n")
    write(first / "i.bin", "found_incbin.")
    assert call(callers, RELATIVE, "-Iinc", cwd=first)[0] == ["found_incbin"]

    write(first / "e.bin", "found_embed.")
    real = call(callers, RELATIVE, "-Iinc", cwd=first, drop_in=False)
    assert real[0] == ["found_embed", "found_incbin"]
    assert call(callers, RELATIVE, "-Iinc", cwd=first) == real
    second = shutil.copytree(first, tmp_path / "second")
    assert call(callers, RELATIVE, "-Iinc", cwd=second) == real
    write(second / "i.bin", "found_other.")
    assert call(callers, RELATIVE, "-Iinc", cwd=second)[0] == ["found_embed", "found_other"]
    counts = kiln.stats()["hiprtc"]
    assert (counts["served"], counts["hits"], counts["passed"]) == (4, 1, 0)


def test_a_search_folder_that_was_a_link_to_another(kiln, tmp_path):
    """clang drops a folder that it has under another name, and so never looks in it."""
    (tmp_path / "a").mkdir()
    (tmp_path / "b").symlink_to("a")
    write(tmp_path / "c/name.h", "#define NAME last\n")
    spec = {"verbatim": True, "source": NAMED, "options": [*LEAN, "-Ia", "-Ib/", "-Ic"]}
    assert names(kiln.spec(spec)) == ["last"]
    assert kiln.spec(spec)["cache"] == "hit"
    (tmp_path / "b").unlink()
    write(tmp_path / "b/name.h", "#define NAME middle\n")
    assert names(kiln.spec(spec)) == ["middle"]


def test_a_header_in_the_callers_folder_replaces_a_precompiled_one(make_kiln, tmp_path):
    kiln = make_kiln(KILN_PCH="1")
    spec = {"verbatim": True, "source": kernel("NAME")}
    kiln.spec({**spec, "source": kernel()})
    kiln.settle()
    assert kiln.spec(spec)["pch"]
    own = "#define __global__ __attribute__((global))\n#define NAME own\n"
    write(tmp_path / "hiprtc_runtime.h", own)
    assert names(kiln.spec(spec)) == ["own"]


def hide_compiler(kiln, folder, *options):
    """Returns the path of hidden_hiprtc.c's library, in a toolchain of its own."""
    real = f'-DREAL="{Callers(kiln).library}"'
    hidden = copy_toolchain(kiln, folder)
    source = Path(__file__).with_name("hidden_hiprtc.c")
    build = ["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", real, *options, source, "-o", hidden]
    subprocess.run(build, check=True)
    return hidden


@pytest.mark.once
def test_a_compiler_that_cannot_be_traced_is_left_to_its_caller(kiln, tmp_path):
    hidden = hide_compiler(kiln, tmp_path / "rocm")
    text = "#include <name.h>\n__attribute__((device)) int NAME;"
    for word in "found_old", "found_new":
        write(tmp_path / "name.h", f"#define NAME {word}\n")
        assert call(Callers(kiln), text, f"-I{tmp_path}", REAL_HIPRTC=hidden)[0] == [word]
    counts = kiln.stats()["hiprtc"]
    assert counts["passed_by_reason"] == {"no_toolchain": 2}
    assert "cannot see which files" in json.dumps(counts["last_passed"])


@pytest.mark.once
def test_a_trace_that_never_reached_a_root_keeps_nothing(kiln, tmp_path):
    hidden = hide_compiler(kiln, tmp_path / "rocm", "-DLOOKS_AROUND")
    spec = {"verbatim": True, "source": NAMED, "options": [*LEAN, f"-I{tmp_path}"]}
    for name in "old", "now":
        write(tmp_path / "name.h", f"#define NAME {name}\n")
        assert names(kiln.spec(spec, KILN_ROCM=hidden)) == [name]
    assert kiln.stats()["entries"] == 0
