"""kiln exec, and a program that is linked with hipRTC in the usual way."""

import subprocess
from pathlib import Path

import pytest

from rig.hiprtc import DROP_IN, Callers
from rig.kiln import KILN
from rig.sanitizers import sanitizer_settings

LINKED = """
int hiprtcCreateProgram(void **, const char *, const char *, int, void *, void *);
int hiprtcCompileProgram(void *, int, const char **);
int main(void)
{
    void *program;
    const char *target = "--offload-arch=gfx942";
    return hiprtcCreateProgram(&program, "__global__ void k() {}", "k.hip", 0, 0, 0) ||
           hiprtcCompileProgram(program, 1, &target);
}
"""


@pytest.mark.core
def test_a_linked_program_is_served_even_by_versioned_symbols(kiln, tmp_path):
    """ROCm 6's runtime exports hipRTC's functions too, with versions. ROCm 7's has none."""
    callers = Callers(kiln)
    folder = Path(callers.library).parent
    (tmp_path / "linked.c").write_text(LINKED)
    libraries = [*folder.glob("libamdhip64.so.6"), callers.library]
    linking = f"-Wl,--allow-shlib-undefined,--as-needed,-rpath,{folder}"
    subprocess.run(["cc", "linked.c", linking, *libraries], cwd=tmp_path, check=True)
    callers.run(*callers.loader(), tmp_path / "a.out")
    assert (kiln.stats()["hiprtc"]["served"], kiln.stats()["hiprtc"]["passed"]) == (1, 0)


def test_arguments_streams_and_the_exit_code_are_the_programs(kiln):
    script = 'cat; printf "%s|" "$@"; exit 42'
    arguments = "--", "sh", "-c", script, "sh", "--help", "a b", "--json"
    done = kiln.run("exec", *arguments, stdin="in|", code=42, **sanitizer_settings())
    assert done.stdout == "in|--help|a b|--json|"


def test_the_drop_in_is_added_once_after_what_is_preloaded(kiln):
    settings = sanitizer_settings()
    settings["LD_PRELOAD"] = settings.get("LD_PRELOAD", "libm.so.6")
    twice = "--", KILN, "exec", "printenv", "LD_PRELOAD"
    done = kiln.run("exec", *twice, **settings)
    assert done.stdout == f"{settings['LD_PRELOAD']}:{DROP_IN.resolve()}\n"


@pytest.mark.parametrize(
    ("arguments", "variables", "code", "words"),
    [
        ([], {}, 2, "give a program"),
        (["--"], {}, 2, "give a program"),
        (["--quiet", "true"], {}, 2, "unknown option '--quiet'"),
        (["--", "no-such-program"], {}, 127, "cannot run no-such-program"),
        (["--", "/"], {}, 126, "cannot run /"),
        (["--", "true"], {"KILN_FROZEN": "maybe"}, 2, "KILN_FROZEN is 'maybe'"),
    ],
)
def test_mistakes(kiln, arguments, variables, code, words):
    assert words in kiln.run("exec", *arguments, code=code, **variables).stderr
