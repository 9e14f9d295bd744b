"""Reads Triton's settings: its variables, and since 3.4 the knobs that a program can set."""

import os
import re
import sys
from typing import Any

# Whoever sets one of these wants to watch a compile or to alter it, so no cache of Kiln's serves.
DEBUG_VARIABLE = re.compile(
    r"USE_IR_LOC|(TRITON|MLIR|LLVM|AMDGCN|NVPTX)_.*"
    r"(DUMP|TIMING|DIAGNOSTICS|LLVM_DEBUG|PASS_PLUGIN|REPRODUCER|ALWAYS_COMPILE|KERNEL_OVERRIDE)"
    r".*(?<!_DIR)"
)
DEBUG_KNOBS = {
    "compilation": ("always_compile", "dump_ir", "instrumentation_mode", "override", "use_ir_loc"),
    "runtime": ("add_stages_inspection_hook",),
}

# The back ends read these, and Triton's key leaves some of them out.
BACKEND_VARIABLE = re.compile(r"(AMDGCN_|TRITON_HIP_|PTXAS_OPTIONS).*(?<!_PATH)")

Knobs = dict[str, dict[str, Any]]  # Values by their names, by their group's name.


def _knob_group(name: str) -> Any:
    return getattr(sys.modules.get("triton.knobs"), name, None)


def _variables(pattern: re.Pattern[str]) -> dict[str, str]:
    """Another thread may remove a variable meanwhile."""
    return {name: os.environ.get(name, "") for name in filter(pattern.fullmatch, os.environ)}


def is_debugged(backend: Any, options: Any) -> bool:
    values: list[Any] = list(_variables(DEBUG_VARIABLE).values())
    values += [getattr(backend, "instrumentation", None), dict(options or {}).get("ir_override")]
    for group, names in DEBUG_KNOBS.items():
        values += [getattr(_knob_group(group), name, None) for name in names]
    return any(value and str(value).lower() not in ("0", "false", "off") for value in values)


def _ptxas_release(capability: int) -> str:
    """Triton's key has the first ptxas that it saw, and Inductor may choose another after that."""
    knobs = _knob_group("nvidia")
    has_its_own = capability >= 100 and "ptxas_blackwell" in knobs.knob_descriptors
    return str((knobs.ptxas_blackwell if has_its_own else knobs.ptxas).version)


def list_for_key(target: Any) -> dict[str, str]:
    """Returns the settings that bear on a target's code."""
    found = _variables(BACKEND_VARIABLE)
    if not _knob_group("compilation"):
        return found
    for group in map(_knob_group, ("compilation", "amd" if target.backend == "hip" else "nvidia")):
        for name, knob in group.knob_descriptors.items():
            decides_nothing = knob.key.endswith(("_PATH", "_BINARY_ONLY", "_DEBUGGING"))
            if not decides_nothing and (value := getattr(group, name)) is not None:
                found[knob.key] = str(value)
    if target.backend == "cuda":
        found["ptxas"] = _ptxas_release(target.arch)
    return found


def save_knobs() -> Knobs:
    """Returns the knobs that the program has set, which the environment need not show."""
    return {
        name: {knob: value for knob, value in vars(group).items() if not callable(value)}
        for name in ("compilation", "amd", "nvidia")
        if (group := _knob_group(name))
    }


def restore_knobs(knobs: Knobs) -> None:
    for name, values in knobs.items():
        vars(_knob_group(name)).update(values)
