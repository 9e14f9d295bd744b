"""Finds a kernel's inline assembly in its IR, and the line of it that a compiler has refused."""

import os
import re
from dataclasses import dataclass

OPERATION = "tt.elementwise_inline_asm"
SITE = re.compile(OPERATION + r' "([^"]*)" \{.*?constraints = "([^"]*)".*?(?: loc\((.*)\))?$', re.M)
ALIAS = re.compile(r"^(#loc\d*) = loc\((.*)\)$", re.M)
OPERAND = re.compile(r"\$\d+|\$\{[^}]*\}")

# PTX puts dots in its mnemonics, where AMD's assembly has underscores.
PTX_INSTRUCTION = re.compile(r"(^|[{;])\s*(@\S+\s+)?[a-z][a-z0-9]*(\.[\w:]+)+(\s|;|$)")
PTX_CONSTRAINTS = {"f", "d", "l", "h"}

# What LLVM, its linker and ptxas say of an error. The first two forms are LLVM's own.
LLVM_ERROR = re.compile(r"^(?:(?:<inline asm>\S* )?error|LLVM ERROR): (.*?)(?:lineno: \d+)?$", re.M)
TOOL_ERROR = re.compile(r"^(?:ld\.lld: error|ptxas .*, line \d+; \w+ *): (.*)", re.M)


def _unescape(text: str) -> str:
    """MLIR writes a backslash twice, and any other odd byte as a backslash and two digits."""

    def replace(match: re.Match[bytes]) -> bytes:
        return b"\\" if match[1] == b"\\" else bytes.fromhex(match[1].decode())

    return os.fsdecode(re.sub(rb"\\(\\|[0-9A-F]{2})", replace, os.fsencode(text)))


@dataclass(frozen=True)
class Statement:
    """One line of assembly, with the place in Python of the call that holds it."""

    text: str
    whole: str  # All of that call's assembly, as MLIR and LLVM spell it.
    constraints: str
    file: str
    line: int

    def has_constraint(self, letters: set[str]) -> bool:
        return any(each.strip("=+& ") in letters for each in self.constraints.split(","))

    def is_ptx(self) -> bool:
        return bool(PTX_INSTRUCTION.search(self.text)) or self.text.startswith(".reg")

    def became(self, line: str) -> bool:
        """Whether a line of the compiler's output is this one, with its operands filled in."""
        pieces = OPERAND.split("".join(self.text.split()))
        return bool(re.fullmatch(".+".join(map(re.escape, pieces)), "".join(line.split())))


def _locate(location: str, aliases: dict[str, str]) -> tuple[str, int] | None:
    """A location is a place, or else its first alias leads to one."""
    if place := re.search(r'"([^"]*)":(\d+):\d+', location):
        return _unescape(place[1]), int(place[2])
    alias = re.search(r"#loc\d*", location)
    return _locate(aliases.get(alias[0], ""), aliases) if alias else None


def list_statements(ir: str, default_place: tuple[str, int]) -> list[Statement]:
    """The IR has no places under TRITON_DISABLE_LINE_INFO, and `default_place` then serves."""
    aliases = dict(ALIAS.findall(ir))
    statements = []
    for whole, constraints, location in SITE.findall(ir):
        place = _locate(location, aliases) or default_place
        lines = [line.strip() for line in _unescape(whole).splitlines() if re.search(r"\w", line)]
        statements += [Statement(line, whole, constraints, *place) for line in lines or [""]]
    return statements


def first_error(log: str) -> str | None:
    match = LLVM_ERROR.search(log) or TOOL_ERROR.search(log)
    return match[1] if match else None


def _numbered_line(pattern: str, log: str, text: object) -> str:
    """Returns the line of `text` whose number the log gives, or else an empty one."""
    number = re.search(pattern, log)
    return "".join(str(text).split("\n")[int(number[1]) - 1 :][:1]) if number else ""


def find_refused(statements: list[Statement], log: str, outputs: dict[str, object]) -> list[int]:
    """Returns the index of each statement that the log points to. `outputs` are the stages'."""
    above_caret = re.search(r"^(?:<inline asm>\S* )?error: .*\n(.*)\n\s*[~^]+$", log, re.M)
    of_ptx = _numbered_line(r"ptxas .*, line (\d+); (?:error|fatal)", log, outputs.get("ptx"))
    of_llir = _numbered_line(r"LLVM ERROR: .*lineno: (\d+)", log, outputs.get("llir"))
    letters = set(re.findall(r"^error: .*constraint '([^']+)'", log, re.M)[:1])
    quoted = [line for line in (above_caret[1] if above_caret else "", of_ptx) if line]

    def is_refused(statement: Statement) -> bool:
        return (
            any(map(statement.became, quoted))
            or statement.has_constraint(letters)
            or f'"{statement.whole}", "{statement.constraints}"' in of_llir
            or f"inline asm string: '{_unescape(statement.whole)}'" in log
            or bool(
                re.search(rf"referenced by .*{re.escape(statement.file)}:{statement.line}\)", log)
            )
        )

    return [index for index, statement in enumerate(statements) if is_refused(statement)]
