"""Precompiled headers never change what a build gets. Each step is compared with hipcc itself."""

import itertools
import sqlite3
from contextlib import closing

import pytest

from rig.cc import TARGET

VARIABLES = {}
DEPTHS = itertools.count(1000)

# A head is worth precompiling only if it is a large part of all that the compiler reads.
FILLER = "".join(f"inline int filler_{number}() {{ return {number}; }}\n" for number in range(1000))


@pytest.fixture
def project(project):
    """Each test has an option of its own, so that no other test's headers serve it."""
    project.options = (f"-ftemplate-depth={next(DEPTHS)}",)
    project.write("large.h", f"#pragma once\n{FILLER}")
    project.kiln.settle()
    project.counts()
    return project


def prepare(project, *arguments):
    """Compiles once, and returns how many precompiled headers that led to."""
    project.compare(*arguments)
    project.kiln.settle()
    return project.counts().get("pchs", 0)


def uses_of_headers(project):
    project.kiln.stats()  # This has the daemon write its counts down.
    with closing(sqlite3.connect(project.kiln.cache / "cache.db")) as store:
        return store.execute("SELECT total(hits) FROM entries WHERE kind = 'pch'").fetchone()[0]


def passes_with_header(project, *arguments, **options):
    """Compares a compile with hipcc's, and returns how many of its passes used a header."""
    before = uses_of_headers(project)
    project.compare(*arguments, **options)
    return uses_of_headers(project) - before


def test_a_header_serves_a_new_macro_and_a_new_source_with_the_same_start(project):
    head = '#include "large.h"\n#ifndef EXTRA\n#define EXTRA 0\n#endif'
    project.write_kernel(head=head, value="VALUE + EXTRA + __LINE__")
    assert prepare(project, "a.hip", "-DVALUE=1", "-DEXTRA=4") == 2
    assert passes_with_header(project, "a.hip", "-DVALUE=2") == 2
    project.write_kernel(
        "b.hip", head='\n/* Moved\n down. */ \n#include "large.h"', value="__LINE__"
    )
    assert passes_with_header(project, "b.hip", "-Iunused") == 2


def test_a_head_reaches_into_the_projects_own_header(project):
    header = """\
#ifndef KERNEL_H
#define KERNEL_H
#if 1
#include <large.h>
#else
#error
#endif
__global__ void own(int *x) { *x = SIZE + __LINE__ + sizeof __FILE__; }
#endif
"""
    project.write("include/kernel.h", header)
    project.write_kernel(head="#include <kernel.h>\n#include <kernel.h>")
    options = ("a.hip", "-Iinclude", f"-I{project.folder}")
    assert prepare(project, *options, "-DSIZE=1") == 2
    assert passes_with_header(project, *options, "-DSIZE=2") == 2


@pytest.mark.parametrize(
    "header",
    [
        "#define J(a, b) a##b\n#if J(WI, DE)\n#define VALUE 2\n#else\n#define VALUE 1\n#endif\n",
        "#undef WIDE\n#define VALUE 1\n",
        "#ifdef WIDE\n#warning wide\n#endif\n#define VALUE 1\n",
    ],
)
def test_a_macro_that_the_head_tests_is_followed(project, header):
    project.write("tests.h", header)
    head = '#include "tests.h"\n#include "large.h"\n#ifndef WIDE\n#define WIDE 0\n#endif'
    project.write_kernel(head=head, value="VALUE + WIDE")
    assert prepare(project, "a.hip") == 2
    project.compare("a.hip", "-DWIDE=8")


@pytest.mark.parametrize(
    "alignment", [pytest.param("PACK", marks=pytest.mark.matrix), "INDIRECT", "FROM_COMMAND"]
)
def test_a_macro_that_only_a_pragma_uses_is_followed(project, alignment):
    packed = f"#pragma pack(push, {alignment})\nstruct S {{ char c; long l; }};\n#pragma pack(pop)"
    project.write("packed.h", f"#define INDIRECT PACK\n{packed}\n")
    project.write_kernel(head='#include "packed.h"\n#include "large.h"', value="sizeof(S)")
    assert prepare(project, "a.hip", "-DFROM_COMMAND=PACK", "-DPACK=1") == 2
    project.compare("a.hip", "-DFROM_COMMAND=PACK", "-DPACK=8")


def test_host_code_that_reaches_a_device_function_is_rejected(project):
    functions = """
        namespace ns { inline __device__ int only_device(int x) { return x; } }
        inline __attribute__((host)) __device__ int both(int x) { return ns::only_device(x); }
    """
    project.write("both.h", functions)
    head = '#include "both.h"\n#include "large.h"'
    project.write_kernel(head=head)
    assert prepare(project, "a.hip") == 2
    project.write_kernel(head=f"{head}\nint on_host(int x) {{ return both(x); }}")
    project.compare("a.hip", code=1)


def test_a_header_that_would_lose_a_warning_is_not_kept(project):
    project.write("private.h", "class C { int never; public: C() {} };\n")
    project.write_kernel(head='#include "private.h"\n#include "large.h"', value="VALUE")
    prepare(project, "a.hip", "-Wall", "-DVALUE=1")
    assert "unused-private-field" in project.compare("a.hip", "-Wall", "-DVALUE=2").stderr


def test_a_header_that_is_edited_or_hidden_is_followed(project):
    project.write("late/value.h", "#define VALUE 1\n")
    project.write_kernel(head='#include <value.h>\n#include "large.h"', value="VALUE")
    options = ("a.hip", "-Iearly", "-Ilate")
    assert prepare(project, *options) == 2
    for name, value in [("late/value.h", 2), ("early/value.h", 3)]:
        project.write(name, f"#define VALUE {value}\n")
        project.compare(*options)


def test_a_header_that_would_miscompile_is_not_kept(project):
    """The first source uses the variable itself, so only the head alone shows the fault."""
    variable = "static __device__ int scale;\ninline int *address() { return &scale; }\n"
    project.write("scale.h", variable)
    head = '#include "scale.h"\n#include "large.h"'
    project.write_kernel(head=f"{head}\nint *own() {{ return &scale; }}", value="scale")
    prepare(project, "a.hip")
    assert "it changes the object" in project.kiln.log()
    project.write_kernel("b.hip", head=f"{head}\nint *own() {{ return address(); }}", value="scale")
    project.compare("b.hip")


@pytest.mark.parametrize(
    ("header", "use", "is_kept"),
    [
        ("enum { A = __COUNTER__, B = __COUNTER__ };", "int own = __COUNTER__;", True),
        ("#pragma pack(push, 1)", "struct S { char c; int i; } own;\n#pragma pack(pop)", True),
        ("#pragma GCC visibility push(hidden)", "int own = 1;", False),
        (
            '#define X 1\n#pragma push_macro("X")\n#undef X\n#define X 2',
            '#pragma pop_macro("X")\nint own = X;',
            False,
        ),
    ],
)
def test_what_a_head_leaves_in_force_holds_for_a_later_source(project, header, use, is_kept):
    project.write("state.h", f"{header}\n")
    head = '#include "state.h"\n#include "large.h"'
    project.write_kernel(head=head)
    assert prepare(project, "a.hip", "-w") >= is_kept
    project.write_kernel(head=f"{head}\n{use}")
    assert (passes_with_header(project, "a.hip", "-w") == 2) == is_kept


def test_warnings_and_errors_are_those_of_a_plain_compile(project):
    project.write("warns.h", "inline int unused() { int never; return 0; }\n")
    head = '#include "warns.h"\n#include "large.h"\nvoid f() { int too; }'
    project.write_kernel(head=head, value="VALUE")
    assert prepare(project, "a.hip", "-Wall", "-DVALUE=1") == 2
    project.write_kernel("b.hip", head=f"\n\n{head}", value="VALUE")
    assert passes_with_header(project, "b.hip", "-Wall", "-DVALUE=2") == 2
    project.compare("b.hip", "-Wall", "-Werror=int-conversion", "-DVALUE=filler_1()", code=1)


def test_a_path_in_the_object_is_spelt_as_without_a_header(project):
    project.write("names.h", "inline const char *file() { return __builtin_FILE(); }\n")
    head = '#include "names.h"\n#include "large.h"'
    project.write_kernel(head=head)
    assert prepare(project, "a.hip") == 2
    project.write_kernel(head=f"{head}\nconst char *own() {{ return file(); }}")
    project.compare("a.hip")


def test_a_damaged_header_is_not_used(project):
    project.write_kernel(head='#include "large.h"', value="VALUE")
    assert prepare(project, "a.hip", "-DVALUE=1") == 2
    for header in project.kiln.cache.rglob("*.pch"):
        header.write_bytes(header.read_bytes().replace(b"filler", b"FILLER"))
    assert passes_with_header(project, "a.hip", "-DVALUE=2") == 0


@pytest.mark.once
def test_hips_own_headers_are_precompiled(project):
    source = (
        "#include <hip/hip_runtime.h>\n__global__ void k(float *x) { *x = sinf(*x) + VALUE; }\n"
    )
    project.write("a.hip", source)
    project.hipcc("-c", "a.hip", TARGET, *project.options, "-DVALUE=1")
    project.kiln.settle()
    assert passes_with_header(project, "a.hip", "-DVALUE=2", bare=False) == 2
