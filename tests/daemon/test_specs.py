"""Mistakes in a spec or on the command line: each is refused by name, and nothing is compiled."""

import pytest

from rig.sources import kernel, reason, write


@pytest.mark.parametrize(
    ("fields", "expected", "words"),
    [
        ({"sorce": ""}, "bad_spec", "source"),
        ({}, "bad_spec", "give one of"),
        ({"source": "", "file": "a.hip"}, "bad_spec", "give one of"),
        ({"file": "absent.hip"}, "bad_spec", "absent.hip"),
        ({"template": "group_nrom"}, "bad_spec", "group_norm"),
        ({"template": "group_norm", "defines": {}}, "bad_spec", "does not go with"),
        ({"source": "", "params": {}}, "bad_spec", "needs a 'template'"),
        ({"source": "", "defines": {"A B": 1}}, "bad_spec", "not a macro's name"),
        ({"source": "", "defines": {"A": "1\n#error"}}, "bad_spec", "one line"),
        ({"source": "", "defines": {"A": [1]}}, "bad_spec", "'A' must be"),
        ({"source": "", "headers": {"a": "", "a/b.h": ""}}, "bad_spec", "clashes"),
        ({"source": "", "headers": {"a/b.h": "", "a": ""}}, "bad_spec", "clashes"),
        ({"source": "", "headers": {"source.hip": ""}}, "bad_spec", "clashes"),
        ({"source": "", "dialect": "cdua"}, "bad_spec", "cuda"),
        ({"source": "", "timeout_ms": "soon"}, "bad_spec", "timeout_ms"),
        ({"source": "", "fallback": {"arch": "gfx90a"}}, "bad_spec", "fallback"),
        ({"source": "", "arch": "gfx1100:xnack+"}, "unknown_arch", "xnack"),
    ],
)
def test_a_mistake_in_a_spec(shared_kiln, fields, expected, words):
    result = shared_kiln.spec(fields, code=2)
    assert reason(result) == expected
    assert words in result["reason"]["message"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["complie"], "compile"),
        (["compile", "--arch=gfx942"], "name a template"),
        (["compile", "a.hip", "--ach", "gfx942"], "--arch"),
        (["compile", "a.hip", "--arch"], "needs a value"),
        (["compile", "a.hip", "K=1", "--arch=gfx942"], "-D NAME=VALUE"),
        (["compile", "a.hip", "--arch=gfx942", "--arch=gfx90a"], "kiln prebuild"),
        (["compile", "group_norm", "f16", "--arch=gfx942"], "name=value"),
        (["compile", "group_norm", "dtype=f16", "dtype=f32", "--arch=gfx942"], "twice"),
        (["compile", "a.hip", "--arch=gfx942", "--timeout=0"], "--timeout"),
    ],
)
def test_a_mistake_on_the_command_line(shared_kiln, arguments, words):
    assert words in shared_kiln.run(*arguments, code=2).stderr


def test_a_spec_file_has_its_own_folder_and_the_command_line_adds_to_it(shared_kiln, tmp_path):
    write(tmp_path / "specs" / "a.hip", kernel("A") + kernel("B"))
    spec = '{"file": "a.hip", "arch": "gfx90a", "defines": {"A": "from_file", "B": "lost"}}'
    write(tmp_path / "specs" / "a.json", spec)
    arguments = ["--spec", "specs/a.json", "-DB=from_line", "--arch=gfx942"]
    result = shared_kiln.compile(*arguments, cwd=tmp_path)
    assert [entry["name"] for entry in result["kernels"]] == ["from_file", "from_line"]
    assert result["arch"] == "gfx942"


def test_a_failure_leaves_the_output_file_as_it_was(shared_kiln, tmp_path):
    output = write(tmp_path / "a.co", "earlier")
    shared_kiln.spec({"source": "#error\n"}, "-o", output, code=1)
    assert output.read_text() == "earlier"


@pytest.mark.parametrize("name", ["a.hip", "plain.hip", "a.json"])
def test_the_output_never_replaces_an_input(shared_kiln, tmp_path, name):
    write(tmp_path / "a.hip", kernel())
    write(tmp_path / "plain.hip", kernel())
    write(tmp_path / "a.json", '{"file": "a.hip", "fallback": {"file": "plain.hip"}}')
    arguments = ["--spec=a.json", "--arch=gfx942", "-o", name]
    assert "write over" in shared_kiln.run("compile", *arguments, cwd=tmp_path, code=2).stderr
    assert not (tmp_path / name).read_bytes().startswith(b"\x7fELF")


def test_an_llvm_option_that_does_not_exist_is_named(shared_kiln):
    result = shared_kiln.spec({"source": kernel(), "options": ["-mllvm", "-no-such"]}, code=1)
    assert "'-no-such'" in result["reason"]["message"]
