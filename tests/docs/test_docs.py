"""Every command and example in the manual runs, and prints what the manual shows.

A page's `sh` and `console` blocks run in order, in one shell and a copy of docs/examples, against
an installed Kiln. Each `python` block runs after those above it. A block that follows a line such
as "`name.json`:" is that file. A block that follows "<!-- not run: why -->" is left out.

In a `console` block, the lines below a command must be what it prints, on stdout and stderr
together. The figures in VARYING and the amount of white space may differ, and a line `...` stands
for any lines. A command may fail only if the output shown for it reports a failure.
"""

import re
import shlex
import shutil
import subprocess

import pytest

from rig.install import variables_for
from rig.kiln import ROOT, TIMEOUT_SECONDS

pytestmark = [pytest.mark.once, pytest.mark.seeded("toolchain")]

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"(?P<before>[^\n]*)\n\s*```(?P<kind>\w*)\n(?P<text>.*?)^```$", re.DOTALL | re.MULTILINE
)
FILE_NAME = re.compile(r"`(?P<name>[\w./-]+)`:")
EXCHANGE = re.compile(r"^\$ (?P<command>(?:.*\\\n)*.*\n)(?P<shown>(?:(?!\$ ).*\n)*)", re.MULTILINE)
REPORTS_FAILURE = re.compile(r"\b(error|failed)\b", re.IGNORECASE)

# What differs between runs, machines or compiler releases, and what replaces it for comparison.
VARYING = [
    (r"\b[0-9a-f]{12,64}\b", "KEY"),
    (r"<?\b\d[\d.,]* (ns|us|µs|ms|s|min)\b", "TIME"),
    (r'(_(?:ms|us|s|at)": )[\d.e+-]+', r"\1TIME"),
    (r"\b\d[\d.,]* (B|KiB|MiB|GiB)\b", "SIZE"),
    # A source file is known by its name, wherever it is.
    (r"(?<![\w.>/])(/[\w.+-]+)+/(?=[\w-]+\.(cu|cuh|hip|h|json)\b)", ""),
    (r"(?<![\w.>/])/[\w.+-]+/[\w./+-]+", "PATH"),
    (r"\b(ROCm|HIP|clang|LLVM) \d[\w.-]*", r"\1 VERSION"),
    (r'\b(pid"?:? +)\d+', r"\1PID"),
    (r'("(?:size|vgprs|sgprs)": )\d+', r"\1COUNT"),
    # The first two figures in a row of a kernel table are its VGPRs and SGPRs.
    (r"^( *\S+) +\d+ +\d+(?= +\d+ +\d+ +\d)", r"\1 VGPRS SGPRS"),
]


def comparable(output):
    """Returns the output without blank lines, alignment or the figures that vary."""
    for pattern, replacement in VARYING:
        output = re.sub(pattern, replacement, output, flags=re.MULTILINE)
    return "".join(" ".join(line.split()) + "\n" for line in output.splitlines() if line.strip())


def matches(shown, printed):
    lines = comparable(shown).splitlines(keepends=True)
    pattern = "".join(r"(?:.*\n)*" if line == "...\n" else re.escape(line) for line in lines)
    return re.fullmatch(pattern, comparable(printed)) is not None


class Script:
    """A page's examples as one shell script, which saves each console command's output."""

    def __init__(self, page):
        self.exchanges = []
        self.text = "".join(map(self.commands_of, BLOCK.finditer(page.read_text())))

    def commands_of(self, block):
        if named := FILE_NAME.fullmatch(block["before"]):
            name = named["name"]
            return f"mkdir -p $(dirname {name}); printf %s {shlex.quote(block['text'])} >{name}\n"
        if block["before"].startswith("<!-- not run: "):
            return ""
        if block["kind"] == "console":
            return "".join(map(self.saving_output, EXCHANGE.finditer(block["text"])))
        if block["kind"] == "python":
            return f"printf %s {shlex.quote(block['text'])} >>page.py; python3 page.py\n"
        return block["text"] if block["kind"] == "sh" else ""

    def saving_output(self, exchange):
        output = f'"$OUTPUTS/{len(self.exchanges)}"'
        self.exchanges.append(exchange)
        may_fail = REPORTS_FAILURE.search(exchange["shown"])
        on_failure = "true" if may_fail else f"{{ cat {output}; exit 1; }}"
        return f"{{ {exchange['command']}}} >{output} 2>&1 || {on_failure}\n"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if Script(page).text], ids=lambda page: page.name
)
def test_the_examples_run(kiln, installed, tmp_path, tmp_path_factory, page):
    shutil.copytree(installed / "share/doc/kiln/docs/examples", tmp_path, dirs_exist_ok=True)
    script, outputs = Script(page), tmp_path_factory.mktemp("outputs")
    # The trace has a descriptor of its own, which keeps it out of the saved output.
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", "exec 9>&2; BASH_XTRACEFD=9; set -x\n" + script.text],
        cwd=tmp_path,
        env=kiln.environment(**variables_for(installed), OUTPUTS=outputs),
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]

    differences = []
    for number, exchange in enumerate(script.exchanges):
        printed = (outputs / str(number)).read_text()
        if not matches(exchange["shown"], printed):
            differences.append(f"The page shows:\n{exchange[0]}The command printed:\n{printed}")
    if differences:
        pytest.fail("\n".join(differences), pytrace=False)


def test_only_figures_that_vary_may_differ_from_what_is_shown():
    shown = "ok: miss, compiled in 146 ms, key e9dbe7ea3d73\n...\n  saxpy  6  14  0  0  64\n"
    printed = "ok: miss, compiled in 1.2 s, key 60e593910371\none\ntwo\nsaxpy 7 10 0 0 64\n"
    assert matches(shown, printed)
    assert not matches(shown, printed.replace("miss", "hit"))
    assert not matches(shown, printed.replace("64", "32"))
    assert not matches(shown, printed + "a warning\n")
    assert not matches("", printed)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_every_command_has_help_with_an_example(kiln):
    commands = re.findall(r"^  (\w+)  +[A-Z]", kiln.run("--help").stdout, re.MULTILINE)
    assert {"compile", "prebuild", "why", "exec", "stop"} <= set(commands)
    for command in commands:
        text = kiln.run(command, "--help").stdout
        assert text.startswith(f"Usage: kiln {command}")
        assert re.search(rf"Examples?:\n(.*\n)*.*kiln {command}", text), command
