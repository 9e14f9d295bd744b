"""Whatever would change hipcc's object changes Kiln's. Each step is compared with hipcc itself."""

import os
import shutil
import subprocess
import time

import pytest

from rig.cc import BARE, HIPCC, SAME_CUID, TARGET
from rig.kiln import wait_until


def code_of(project, *arguments, **variables):
    project.compare("a.hip", *arguments, SAME_CUID, **variables)
    return (project.folder / "kiln.o").read_bytes()


def test_a_header_that_only_the_device_reads(project):
    head = '#ifdef __HIP_DEVICE_COMPILE__\n#include "device.h"\n#else\n#define VALUE 0\n#endif'
    project.write_kernel(head=head, value="VALUE")
    header = project.write("device.h", "#define VALUE 1\n")
    first = code_of(project)
    times = header.stat()
    header.write_text("#define VALUE 2\n")
    os.utime(header, ns=(times.st_atime_ns, times.st_mtime_ns))
    project.counts()
    assert code_of(project) != first
    assert project.counts() == {"served": 1, "compiles": 1}


@pytest.mark.parametrize("variable", ["HIPCC_COMPILE_FLAGS_APPEND", "CPATH"])
def test_a_variable(project, variable):
    project.write_kernel(head="#include <value.h>", value="VALUE")
    objects = set()
    for value in "12":
        project.write(f"{value}/value.h", f"#define VALUE {value}\n")
        setting = value if variable == "CPATH" else f"-I{value}"
        objects.add(code_of(project, **{variable: setting}))
    assert len(objects) == 2


def test_a_new_header_that_hides_another_or_that_was_sought(project):
    head = '#include <value.h>\n#if __has_include("extra.h")\n#undef VALUE\n#define VALUE 3\n#endif'
    project.write_kernel(head=head, value="VALUE")
    objects = set()
    for name, value in [("late/value.h", 1), ("early/value.h", 2), ("extra.h", 0)]:
        project.write(name, f"#define VALUE {value}\n")
        objects.add(code_of(project, "-Iearly", "-Ilate"))
    assert len(objects) == 3


def test_a_header_that_is_reached_through_proc(project):
    project.write_kernel(head="#include <value.h>", value="VALUE")
    objects = set()
    for name, value in [("late/value.h", 1), ("late/value.h", 2), ("early/value.h", 3)]:
        project.write(name, f"#define VALUE {value}\n")
        objects.add(code_of(project, "-I/proc/self/cwd/early", "-I/proc/self/cwd/late"))
    assert len(objects) == 3


def test_a_missing_header_that_appears(project):
    project.write_kernel(head='#include "late.h"')
    project.compare("a.hip", code=1)
    project.write("late.h", "")
    project.compare("a.hip")


def test_a_file_that_assembly_includes(project):
    project.write_kernel(head='#ifndef __HIP_DEVICE_COMPILE__\nasm(".incbin \\"data\\"");\n#endif')
    objects = set()
    for text in ("one", "two"):
        project.write("data", text)
        objects.add(code_of(project))
    assert len(objects) == 2


def test_a_configuration_file_of_the_driver(project):
    project.write_kernel(value="VALUE")
    objects = set()
    for value in "12":
        config = project.write("own.cfg", f"-DVALUE={value}\n")
        objects.add(code_of(project, f"--config={config}"))
    assert len(objects) == 2


def test_a_newer_gcc_that_the_driver_finds(project):
    project.write_kernel(head="#include <version.h>", value="VERSION")
    triple = subprocess.run(["cc", "-dumpmachine"], capture_output=True, text=True).stdout.strip()
    objects = set()
    for version in (12, 13):
        project.write(f"toolchain/lib/gcc/{triple}/{version}/crtbegin.o", "")
        project.write(f"toolchain/include/c++/{version}/version.h", f"#define VERSION {version}\n")
        time.sleep(1.1 * len(objects))  # The daemon looks at a toolchain's files once a second.
        objects.add(code_of(project, f"--gcc-toolchain={project.folder}/toolchain"))
    assert len(objects) == 2


def test_another_folder_is_a_hit_unless_its_files_or_debug_info_differ(project):
    project.write_kernel("one/a.hip", head='#include "value.h"', value="VALUE")
    project.write("one/value.h", "#define VALUE 1\n")
    shutil.copy(project.folder / "bare.h", project.folder / "one")
    for folder in ("two", "three"):
        shutil.copytree(project.folder / "one", project.folder / folder)
    project.write("three/value.h", "#define VALUE 3\n")

    def compiles(folder, *options):
        project.hipcc(*BARE, TARGET, *options, "-c", "a.hip", cwd=project.folder / folder)
        return project.counts().get("compiles", 0)

    assert [compiles(folder) for folder in ("one", "two", "three")] == [2, 0, 2]
    assert [compiles(folder, "-g") for folder in ("one", "two")] == [2, 2]


def test_the_time_of_day_is_never_cached(project):
    project.write_kernel(value="__TIME__[7]")
    for _ in range(2):
        project.hipcc(*BARE, TARGET, "-c", "a.hip")
    assert project.counts() == {"served": 2, "compiles": 4}


def test_a_compiler_that_is_replaced(project):
    hipconfig = [HIPCC.with_name("hipconfig"), "--hipclangpath"]
    real = subprocess.run(hipconfig, capture_output=True, text=True).stdout.strip()
    own = project.folder / "llvm/bin"
    own.mkdir(parents=True)
    for tool in ("clang++", "lld"):
        shutil.copy(f"{real}/{tool}", own)
    (own / "clang-offload-bundler").symlink_to(f"{real}/clang-offload-bundler")
    project.write_kernel()

    def compiles():
        project.kiln.run("cc", own / "clang++", *BARE, TARGET, "-c", "a.hip", cwd=project.folder)
        return project.counts().get("compiles", 0)

    assert [compiles(), compiles()] == [2, 0]
    with (own / "lld").open("ab") as linker:
        linker.write(b"another build")
    assert wait_until(compiles, "the new compiler is noticed") == 2
