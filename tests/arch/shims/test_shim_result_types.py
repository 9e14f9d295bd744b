"""Every call of a device function has the type that nvcc gives it. result_types/ has the facts."""

import re

import pytest
from result_types import table

pytestmark = pytest.mark.once

LIBRARY_NAME = re.compile(r"::|Tile|curand")
HOST_CODE = "void launch() { kernel<<<1, 1>>>(); }\n"


def source_of(facts):
    lines = ['#include "calls.cuh"', "__global__ void kernel() {"]
    for name, types, result in facts:
        lines.append(
            f"static_assert(__is_same(decltype({table.expression(name, types)}), {result}));"
        )
    return "\n".join([*lines, "}\n"])


def compile_facts(kiln, folder, facts, *options, after="", **keywords):
    path = folder / "result_types.cu"
    path.write_text(source_of(facts) + after)
    return kiln.compile(path, "--arch", "gfx942", f"-I{table.HERE}", *options, **keywords)


@pytest.mark.core
def test_in_a_source_that_includes_no_library(kiln, tmp_path):
    facts = [fact for fact in table.read() if not LIBRARY_NAME.search(fact[0])]
    assert compile_facts(kiln, tmp_path, facts)["status"] == "ok"


@pytest.mark.core
def test_with_the_libraries(kiln, tmp_path):
    assert compile_facts(kiln, tmp_path, table.read(), "-DWITH_LIBRARIES")["status"] == "ok"


def test_beside_host_code(kiln, tmp_path):
    """Host code needs HIP's headers, which the oldest toolchain lacks, so this is not `core`."""
    result = compile_facts(kiln, tmp_path, table.read(), "-DWITH_LIBRARIES", after=HOST_CODE)
    assert result["status"] == "ok"


def test_another_type_is_noticed(kiln, tmp_path):
    result = compile_facts(kiln, tmp_path, [("__popc", ["int"], "unsigned")], code=1)
    assert "static assertion failed" in result["reason"]["message"]


@pytest.mark.core
def test_min_is_not_ambiguous_beside_the_standard_one(plain_kiln):
    source = """#include <algorithm>
        using namespace std;
        constexpr size_t least = min(sizeof(int), sizeof(long));
        __global__ void kernel(char *x, size_t *y) { *y = min(x[0], x[1]) + max(*y, least); }"""
    assert plain_kiln.spec({"name": "a.cu", "source": source})["status"] == "ok"
