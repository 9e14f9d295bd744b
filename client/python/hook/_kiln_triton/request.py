"""Gets one kernel: from the daemon, or by compiling it under a lease and handing it in."""

import json
import os
import re
import time
from contextlib import suppress
from typing import Any

from .daemon import Connection
from .entry import Entry
from .errors import KernelError, KilnError, tell_of_bypass, tell_once
from .source import Source, place_of

# Once a process has held a lease for this long, another gets one too.
LEASE_MS = 600_000

BLOCKED = ("blocked", "mismatch")
# The daemon says this when it cannot read the list of blocks.
MAY_BE_BLOCKED = "the kernel may be blocked"
REMEMBERED = ("ptx_on_amd", "unsupported_asm", "compiler_crash")


def _list_params(source: Source) -> dict[str, str]:
    """These tell a kernel's entries apart in `kiln ls`."""
    params = {"num_warps": source.options.num_warps, "num_stages": source.options.num_stages}
    for path, value in source.src.constants.items():
        if len(path) == 1 and isinstance(plain := getattr(value, "value", value), int | float):
            params[source.src.fn.arg_names[path[0]]] = plain
    return {name: str(value) for name, value in params.items()}


def _is_blocked(result: dict[str, Any]) -> bool:
    reason = result.get("reason", {})
    return reason.get("class") in BLOCKED or reason.get("message", "").startswith(MAY_BE_BLOCKED)


class Request:
    """docs/protocol.md describes its messages. Closing it frees any lease that it holds."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._connection = Connection()

    def close(self) -> None:
        self._connection.close()

    def get_kernel(self) -> Any:
        try:
            result, code = self._ask()
        except KilnError as problem:
            failure: Exception = problem
        else:
            if result["status"] == "ok":
                return self._load(result, code)
            if result.get("lease"):
                return self._compile_for_all()
            failure = self._failure(result)
        if isinstance(failure, KernelError):
            raise failure
        tell_of_bypass(failure)
        return self.source.compile_without_kiln()

    def _ask(self, **more: Any) -> tuple[dict[str, Any], bytes]:
        source = self.source
        fields = {"name": source.src.name, "inputs": source.inputs, "params": _list_params(source)}
        arch = re.sub(r"^sm_?", "sm_", str(source.options.arch))
        spec = {"triton": fields | more, "arch": arch, "timeout_ms": LEASE_MS}
        result, code = self._connection.ask(spec)
        if result.get("notice"):
            tell_once(result["notice"])
        return result, code

    def _load(self, result: dict[str, Any], code: bytes) -> Any:
        try:
            return self.source.load(Entry(code, json.loads(result["parts"]["metadata"])))
        except Exception as problem:
            advice = f"remove it with 'kiln rm {result['key'][:12]}'"
            tell_of_bypass(f"cannot use an entry ({problem}); {advice}")
        return self.source.compile()  # Triton's folder may hold a part of that entry.

    def _failure(self, result: dict[str, Any]) -> Exception:
        """A remembered failure gets this process's file, and the instruction that bundles omit."""
        kind, text = result["reason"]["class"], result["reason"]["message"]
        place = place_of(self.source.src)
        if _is_blocked(result):
            return KernelError(kind, f"{self.source.src.name}: {text}", *place)
        if kind in REMEMBERED:
            from .assembly import Assembly  # Most programs never need it.

            with suppress(LookupError, TypeError, ValueError):
                index = json.loads(result["parts"]["metadata"])["statement"]
                assembly = Assembly(self.source.ir, self.source.target, place)
                return assembly.error(kind, text.rpartition("': ")[2], index)
        return KilnError(text)

    def _compile_for_all(self) -> Any:
        began = time.monotonic()
        try:
            kernel = self.source.compile()
        except KernelError as error:
            file = os.path.basename(error.file)
            reason = {"class": error.kind, "message": error.text, "file": file, "line": error.line}
            if not error.is_guess:
                self._hand_in(began, {"statement": error.index}, reason=reason)
            raise
        try:
            entry = Entry.of_kernel(kernel, self.source.initial_metadata(kernel.hash))
        except KilnError as problem:
            tell_of_bypass(problem)
        else:
            self._hand_in(began, entry.metadata, code=entry.code.hex())
        return kernel

    def _hand_in(self, began: float, metadata: dict[str, Any], **outcome: Any) -> None:
        outcome["compile_ms"] = round((time.monotonic() - began) * 1000)
        outcome["metadata"] = json.dumps(metadata, sort_keys=True)
        outcome["source"] = self.source.src.fn.src
        try:
            result, _ = self._ask(outcome=outcome)
        except KilnError as problem:
            tell_of_bypass(problem)
            return
        kind = result.get("reason", {}).get("class")
        if _is_blocked(result):  # A block on a kernel's code shows only once there is code.
            raise self._failure(result)
        if kind and kind not in REMEMBERED:
            tell_of_bypass(self._failure(result))
