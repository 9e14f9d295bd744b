"""Compile GPU kernels through the Kiln daemon, and call them on any tensor with `__dlpack__`.

>>> modulate = kiln.Family("layer_norm_modulate")
>>> y = modulate(x=x, scale=scale, shift=shift)

`kiln.torch` has the families as PyTorch operators. Nothing else imports PyTorch.
"""

import importlib
from types import ModuleType

from . import _call, _native, _values
from ._client import Client, compile, device_target
from ._family import Family
from ._kernel import Kernel
from ._result import Error, FallbackWarning, Reason, Result

__version__ = "1.0.0"

__all__ = [
    "Client",
    "Error",
    "FallbackWarning",
    "Family",
    "Kernel",
    "Reason",
    "Result",
    "compile",
    "device_target",
]

_call.set_hooks(_values.framework_of_type, _values.plain_value, _native.make_error)


def __getattr__(name: str) -> ModuleType:
    if name != "torch":
        raise AttributeError(f"module 'kiln' has no attribute {name!r}")
    return importlib.import_module("kiln.torch")
