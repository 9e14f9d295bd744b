"""Names devices as libkiln does: "cpu", "hip:N" or "cuda:N"."""

import sys
from typing import Any

from ._result import Error

# These are DLPack's types of device.
CPU, CUDA, ROCM, CUDA_MANAGED = 1, 2, 10, 13
_PREFIXES = {CUDA: "cuda", ROCM: "hip", CUDA_MANAGED: "cuda"}


def name_dlpack_device(kind: int, number: int) -> str:
    if kind != CPU and kind not in _PREFIXES:
        raise Error("bad_spec", f"Kiln cannot run on DLPack's device type {kind}")
    return "cpu" if kind == CPU else f"{_PREFIXES[kind]}:{number}"


def name_device(device: Any) -> Any:
    """Also takes a torch.device, and "cuda" for the current GPU.

    PyTorch and CuPy call AMD's GPUs "cuda" too, so that word means whatever they were built for.
    """
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and isinstance(device, torch.device):
        device = "cpu" if device.type == "cpu" else str(device)
    if not isinstance(device, str) or device.partition(":")[0] != "cuda":
        return device
    if torch and (torch.version.hip or torch.version.cuda):
        is_amd = bool(torch.version.hip)
        current = torch.cuda.current_device() if torch.cuda.is_initialized() else 0
    elif cupy:
        is_amd, current = cupy.cuda.runtime.is_hip, cupy.cuda.runtime.getDevice()
    else:
        is_amd, current = False, 0
    return ("hip" if is_amd else "cuda") + (device.removeprefix("cuda") or f":{current}")
