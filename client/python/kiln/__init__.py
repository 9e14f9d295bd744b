"""Compile GPU kernels through the Kiln daemon, and call them on any tensor with `__dlpack__`.

>>> modulate = kiln.Family("layer_norm_modulate")
>>> y = modulate(x=x, scale=scale, shift=shift)
"""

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
