"""The embedding of files and the check of includes, each on a small tree of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.once

ROOT = Path(__file__).parents[2]
LISTER = """
#include "arch/embedded.h"
#include <stdio.h>
int main(void)
{
    for (size_t i = 0; i < embedded_templates.count; i++) {
        const struct embedded_file *file = &embedded_templates.files[i];
        printf("%s %zu %s;", file->path, file->size, file->data);
    }
}
"""


def write(tree, files):
    for name, text in files.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(text)


def embedded_templates(tree):
    table = "build/obj/gen/embedded_templates.o"
    script = f"make -s {table} && cc -I. lister.c {table} && ./a.out"
    environment = {"PATH": os.environ["PATH"]}
    return subprocess.check_output(["sh", "-c", script], cwd=tree, env=environment, text=True)


def test_embedded_files_follow_edits_and_removals(tmp_path):
    for folder in ("tools/make", "tools/setup"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    write(tmp_path, {name: (ROOT / name).read_text() for name in ("Makefile", "arch/embedded.h")})
    write(tmp_path, {"lister.c": LISTER, "templates/host.c": "not embedded"})
    write(tmp_path / "templates/kernels", {"a/x": '"\\', "a_b/deep/y": "", "a/Z": "é"})
    assert embedded_templates(tmp_path) == 'a/Z 2 é;a/x 2 "\\;a_b/deep/y 0 ;'

    write(tmp_path, {"templates/kernels/a/x": "ab"})
    assert embedded_templates(tmp_path) == "a/Z 2 é;a/x 2 ab;a_b/deep/y 0 ;"

    (tmp_path / "templates/kernels/a/Z").unlink()
    assert embedded_templates(tmp_path) == "a/x 2 ab;a_b/deep/y 0 ;"


@pytest.mark.parametrize(
    ("file", "include", "is_allowed"),
    [
        ("cache/a.c", '"client/b.h"', True),
        ("client/a.c", "<stdio.h>", True),
        ("daemon/server/a.c", '"daemon/jobs/b.h"', True),
        ("client/a.c", '"daemon/jobs/b.h"', False),
        ("daemon/runtime/a.c", '"daemon/jobs/b.h"', False),
        ("tools/kiln/a.c", "<daemon/jobs/b.h>", False),
        ("cache/a.c", '"../daemon/jobs/b.h"', False),
    ],
)
def test_includes_run_one_way(tmp_path, file, include, is_allowed):
    write(tmp_path, {"client/b.h": "", "daemon/jobs/b.h": "", file: f"\n#include {include}\n"})
    command = [sys.executable, ROOT / "tools/lint/includes.py", file]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == (0 if is_allowed else 1)
    assert done.stderr.startswith(f"{file}:2: ") != is_allowed
