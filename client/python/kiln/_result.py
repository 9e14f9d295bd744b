"""The outcomes of a request: a result, an error, or a fallback with its warning."""

import re
import sys
import warnings
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Reason:
    """Why a request fell back or failed. `kind` is the class, such as "ptx_on_amd"."""

    kind: str
    message: str
    file: str | None = None
    line: int | None = None

    @property
    def text(self) -> str:
        """Returns the message, with the file and line before it if they are known."""
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        return f"{place}: {self.message}" if place else self.message


@dataclass(frozen=True)
class Result:
    """The daemon's answer. `json` is all of it, as `kiln compile --json` prints it."""

    status: Literal["ok", "fallback", "error"]
    cache: str | None
    key: str | None
    arch: str | None
    variant: str | None
    reason: Reason | None
    kernels: list[dict[str, Any]] = field(repr=False)
    log: str = field(repr=False)
    code: bytes = field(repr=False)
    json: dict[str, Any] = field(repr=False)


def result_from_json(fields: dict[str, Any], code: bytes) -> Result:
    why = fields.get("reason")
    reason = Reason(why["class"], why["message"], why.get("file"), why.get("line")) if why else None
    return Result(
        status=fields["status"],
        cache=fields.get("cache"),
        key=fields.get("key"),
        arch=fields.get("arch"),
        variant=fields.get("variant"),
        reason=reason,
        kernels=fields.get("kernels", []),
        log=fields.get("log", ""),
        code=code,
        json=fields,
    )


class Error(Exception):
    """Any failure. `kind` is its class; `driver_code` is the GPU driver's own code, or 0."""

    def __init__(
        self, kind: str, message: str, driver_code: int = 0, result: Result | None = None
    ) -> None:
        super().__init__(kind, message, driver_code, result)
        self.kind = kind
        self.message = message
        self.driver_code = driver_code
        self.result = result

    def __str__(self) -> str:
        return f"{self.kind}: {self.message}"


class MisuseError(Error):
    """The call is wrong whatever serves it, so an eager function must not hide this."""


class FallbackWarning(RuntimeWarning):
    """A lower rung serves in place of the kernel that was asked for."""


_warned: set[str] = set()
_NUMBERS = re.compile(r"\[.*?\]|\b\d+\b")


def _callers_level() -> int:
    """Returns the `stacklevel` that makes the caller's warning point outside this package."""
    level, frame = 1, sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__package__") in (__package__, "kiln.torch"):
        level, frame = level + 1, frame.f_back
    return level


def _warn_once(text: str, category: type[Warning], key: str | None = None) -> None:
    if (key or text) not in _warned:
        # The key is recorded last: a filter may turn the warning into an error, raised every time.
        warnings.warn(text, category, stacklevel=_callers_level())
        _warned.add(key or text)


def warn_once(subject: str, rung: str | None, reason: Reason) -> None:
    _warn_once(f"{subject} fell back to {rung}: {reason.kind}: {reason.text}", FallbackWarning)


def warn_of_refusal(subject: str, rung: str, error: Error) -> None:
    """Warns once for each cause, whatever sizes and shapes its message names."""
    text = f"{subject} fell back to {rung}: {error.kind}: {error.message}"
    _warn_once(text, FallbackWarning, key=_NUMBERS.sub("", text))


def warn_of_notice(result: Result) -> None:
    if notice := result.json.get("notice"):
        _warn_once(notice, RuntimeWarning)


def warn_if_fallback(spec: dict[str, Any], result: Result) -> None:
    if result.reason:
        subject = spec.get("template") or spec.get("file") or "the source"
        warn_once(f"{subject} on {result.arch}", result.variant, result.reason)
