"""Finds the Family that a traced graph names, which may have been traced by another process."""

import functools
import json
from typing import Any

from .._family import Family, by_handle
from .._result import Error
from ._chains import CHAINS


class SharedFamily(Family):
    """The family behind an operator. A built-in one falls back to PyTorch's own operators."""

    _eager_title = "PyTorch"

    def __init__(self, name: str, params: dict[str, Any] | None = None) -> None:
        super().__init__(name, params)
        if name in CHAINS and "folder" not in self._template:
            self._eager = functools.partial(CHAINS[name], **self._params)

    def _describe(self) -> dict[str, Any]:
        return super()._describe() | {"shared": True}


@functools.lru_cache(maxsize=None, typed=True)
def shared_family(name: str, /, **params: Any) -> Family:
    return SharedFamily(name, params)


@functools.cache
def _make_family(handle: str) -> Family:
    options = json.loads(handle)
    if "serial" in options:
        raise Error(
            "bad_spec",
            f"this graph calls a Family of {options['name']} that has its own eager function, "
            "client or wait=False, and so runs only while that object lives",
        )
    if options.pop("shared", False):
        return shared_family(options["name"], **options.get("params", {}))
    return Family(**options)


def find_family(handle: str) -> Family:
    return by_handle.get(handle) or _make_family(handle)
