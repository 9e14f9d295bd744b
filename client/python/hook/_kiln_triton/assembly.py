"""Finds a kernel's inline assembly in its IR, and the line of it that a compiler has refused."""

import os
import re
from dataclasses import dataclass
from typing import Any

from .child import Run
from .errors import KernelError

SITE = re.compile(r'_inline_asm "([^"]*)" \{.*?constraints = "([^"]*)".*?(?: loc\((.*)\))?$', re.M)
INTRINSIC = re.compile(r'symbol = "(llvm\.[^"]*)".*?(?: loc\((.*)\))?$', re.M)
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
    """A line of assembly or an intrinsic's name, with the place in Python of its call."""

    text: str
    whole: str  # All of that call's assembly, as MLIR and LLVM spell it.
    constraints: str
    file: str
    line: int

    def has_constraint(self, letters: set[str]) -> bool:
        return any(each.strip("=+& ") in letters for each in self.constraints.split(","))

    def is_ptx(self) -> bool:
        if self.text.startswith("llvm."):
            return self.text.startswith("llvm.nvvm.")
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


def _list_statements(ir: str, default_place: tuple[str, int]) -> list[Statement]:
    """The IR has no places under TRITON_DISABLE_LINE_INFO, and `default_place` then serves."""
    aliases = dict(ALIAS.findall(ir))
    statements = []
    for whole, constraints, location in SITE.findall(ir):
        place = _locate(location, aliases) or default_place
        lines = [line.strip() for line in _unescape(whole).splitlines() if re.search(r"\w", line)]
        statements += [Statement(line, whole, constraints, *place) for line in lines or [""]]
    for name, location in INTRINSIC.findall(ir):
        statements.append(Statement(name, name, "", *_locate(location, aliases) or default_place))
    return statements


def _numbered_line(pattern: str, log: str, text: object) -> str:
    """Returns the line of `text` whose number the log gives, or else an empty one."""
    number = re.search(pattern, log)
    return "".join(str(text).split("\n")[int(number[1]) - 1 :][:1]) if number else ""


def _find_refused(statements: list[Statement], log: str, outputs: dict[str, object]) -> list[int]:
    """Returns the index of each statement that the log points to. `outputs` are the stages'."""
    above_caret = re.search(r"^(?:<inline asm>\S* )?error: .*\n(.*)\n\s*[~^]+$", log, re.M)
    of_ptx = _numbered_line(r"ptxas .*, line (\d+); (?:error|fatal)", log, outputs.get("ptx"))
    of_llir = _numbered_line(r"LLVM ERROR: .*lineno: (\d+)", log, outputs.get("llir"))
    letters = set(re.findall(r"^error: .*constraint '([^']+)'", log, re.M)[:1])
    intrinsics = tuple(re.findall(r"Cannot select: intrinsic %(\S+)", log))
    quoted = [line for line in (above_caret[1] if above_caret else "", of_ptx) if line]

    def is_refused(statement: Statement) -> bool:
        return (
            any(map(statement.became, quoted))
            or statement.has_constraint(letters)
            or statement.text.startswith(intrinsics)
            or f'"{statement.whole}", "{statement.constraints}"' in of_llir
            or f"inline asm string: '{_unescape(statement.whole)}'" in log
            or bool(
                re.search(rf"referenced by .*{re.escape(statement.file)}:{statement.line}\)", log)
            )
        )

    return [index for index, statement in enumerate(statements) if is_refused(statement)]


class Assembly:
    """All the inline assembly of one kernel. Its checks raise KernelError."""

    def __init__(self, ir: str, target: Any, default_place: tuple[str, int]) -> None:
        self._target = target
        self._statements = _list_statements(ir, default_place)
        self._ptx_on_amd = [
            index
            for index, each in enumerate(self._statements)
            if target.backend == "hip" and (each.is_ptx() or each.has_constraint(PTX_CONSTRAINTS))
        ]

    def error(self, kind: str, cause: str, index: int) -> KernelError:
        """Bundles leave out what stands between these quotes: see cache/entry/redact.c."""
        statement = self._statements[index]
        text = f"cannot assemble '{statement.text}': " + cause.replace("': ", "', ")
        return KernelError(kind, text, statement.file, statement.line, statement.text, index)

    def _blame(self, kind: str, cause: str, suspects: list[int]) -> KernelError:
        """Names the first suspect that is an instruction, and not a directive or a comment."""
        instructions = [each for each in suspects if self._statements[each].text[:1] not in "./;#"]
        return self.error(kind, cause, (instructions or suspects)[0])

    def _blame_ptx(self, suspects: list[int]) -> KernelError:
        advice = "use Triton's own operation there, or AMD's assembly"
        return self._blame(
            "ptx_on_amd", f"it is PTX, not for {self._target.arch}; {advice}", suspects
        )

    def check_for_ptx(self) -> None:
        """Goes by the text alone, so it also refuses PTX that a compile would have dropped."""
        if self._ptx_on_amd:
            error = self._blame_ptx(self._ptx_on_amd)
            error.is_guess = True
            raise error

    def check_compile(self, run: Run) -> None:
        """Triton ignores its assembler's errors, so even a compile that ended well may be wrong."""
        refused = _find_refused(self._statements, run.log, run.outputs)
        llvm_error = LLVM_ERROR.search(run.log)
        # Until there is LLVM's IR, any error that leaves the compiler alive is MLIR's.
        is_refused = "llir" in run.outputs and (refused or llvm_error)
        if not is_refused and not run.has_died:
            return
        suspects = refused or self._ptx_on_amd or list(range(len(self._statements)))
        if suspects[0] in self._ptx_on_amd and (refused or llvm_error):
            raise self._blame_ptx(suspects)
        error = llvm_error or TOOL_ERROR.search(run.log)
        cause = error[1].split(" string: '")[0] if error else "it gave no reason"
        if refused or not run.has_died:
            raise self._blame("unsupported_asm", cause, suspects)
        ending = f"signal {-run.status}" if run.status < 0 else f"status {run.status}"
        raise self._blame("compiler_crash", f"the compiler ended with {ending}; {cause}", suspects)
