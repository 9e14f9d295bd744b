"""Every command and example in the manual runs.

A page's `sh` and `console` blocks run in order, in one shell and a copy of docs/examples, against
an installed Kiln. Each `python` block runs after those above it. A block that follows a line such
as "`name.json`:" is that file. One that follows "<!-- not run: why -->" is left out.
"""

import re
import shlex
import shutil
import subprocess

import pytest

from rig.install import variables_for
from rig.kiln import PATIENCE_SECONDS, ROOT

pytestmark = pytest.mark.once

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"(?P<before>[^\n]*)\n\s*```(?P<kind>\w*)\n(?P<text>.*?)^```$", re.DOTALL | re.MULTILINE
)
FILE_NAME = re.compile(r"`(?P<name>[\w./-]+)`:")


def commands_of(block):
    if named := FILE_NAME.fullmatch(block["before"]):
        name = named["name"]
        return f"mkdir -p $(dirname {name}); printf %s {shlex.quote(block['text'])} >{name}\n"
    if block["before"].startswith("<!-- not run: "):
        return ""
    if block["kind"] == "console":
        return "".join(re.findall(r"^\$ ((?:.*\\\n)*.*\n)", block["text"], re.MULTILINE))
    if block["kind"] == "python":
        return f"printf %s {shlex.quote(block['text'])} >>page.py; python3 page.py\n"
    return block["text"] if block["kind"] == "sh" else ""


def script_of(page):
    return "".join(map(commands_of, BLOCK.finditer(page.read_text())))


@pytest.mark.parametrize("page", filter(script_of, PAGES), ids=lambda page: page.name)
def test_the_examples_run(kiln, installed, tmp_path, page):
    shutil.copytree(installed / "share/doc/kiln/docs/examples", tmp_path, dirs_exist_ok=True)
    done = subprocess.run(
        ["bash", "-exo", "pipefail", "-c", script_of(page)],
        cwd=tmp_path,
        env=kiln.environment(**variables_for(installed)),
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]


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
