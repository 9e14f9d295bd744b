"""A project may live in a folder whose name is like those that the compiler is shown."""

import json

import pytest

from rig.faults import run_in_namespace
from rig.sources import write

pytestmark = [pytest.mark.core, pytest.mark.seeded("toolchain")]

FOLDERS = ["inc", "lib", "src", "I0", "pch", "start", "mem", "shims"]

# The script gives itself a root with all the machine's folders, and `project` as /kiln.
SCRIPT = """
mkdir root
mount -t tmpfs root root
for entry in /*; do
    if [ -L "$entry" ]; then
        cp -P "$entry" root
    elif [ -d "$entry" ] && [ "$entry" != /kiln ]; then
        mkdir "root$entry" && mount --rbind "$entry" "root$entry"
    fi
done
mkdir root/kiln
mount --bind project root/kiln
cd root
pivot_root . mnt
cd /kiln/app
trap 'kiln stop >&2' EXIT
ask() { kiln compile --spec spec.json --json; echo ,; }
ask; ask
sed -i s/old/new/ /kiln/lib/name.h
ask
"""


@pytest.mark.parametrize("form", ["file", "verbatim"])
def test_headers_under_kiln_are_found_and_are_in_the_key(kiln, tmp_path, form):
    project = tmp_path / "project"
    for folder in FOLDERS:
        text = f'extern "C" __global__ void {folder}_old() {{}}\n#warning in {folder}\n'
        write(project / folder / "name.h", text)
    source = "".join(f'#include "/kiln/{folder}/name.h"\n' for folder in FOLDERS[1:])
    source += "#include <name.h>\n"
    write(project / "app/main.hip", source)
    spec = {"file": "main.hip"} if form == "file" else {"verbatim": True, "source": source}
    write(
        project / "app/spec.json",
        json.dumps({**spec, "arch": "gfx942", "options": ["-I/kiln/inc"]}),
    )

    results = json.loads("[" + run_in_namespace(kiln, SCRIPT).rstrip(",\n") + "]")
    assert [result["cache"] for result in results] == ["miss", "hit", "miss"]
    for result, age in zip(results, ["old", "old", "new"], strict=True):
        found = {kernel["name"] for kernel in result["kernels"]}
        assert found == {f"{folder}_{age if folder == 'lib' else 'old'}" for folder in FOLDERS}
        assert all(f"\n/kiln/{folder}/name.h:2:" in "\n" + result["log"] for folder in FOLDERS)
