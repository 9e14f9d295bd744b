"""The stand-in HIP runtime, as the scenarios see it."""

import ctypes
import itertools
import json
import os
import struct

import numpy as np
import pytest

import kiln

ROCM = 10
editions = itertools.count(1)

capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Bare:
    """A NumPy array that claims to be on a HIP device, and has nothing but DLPack."""

    def __init__(self, array, device=0):
        self.array, self.device = array, device
        self.streams = []

    def __dlpack_device__(self):
        return ROCM, self.device

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        capsule = self.array.__dlpack__()
        tensor = capsule_pointer(capsule, capsule_name(capsule))
        ctypes.memmove(tensor + 8, struct.pack("ii", ROCM, self.device), 8)
        return capsule


class Array(Bare):
    """A Bare array that can also make new arrays, as the array API specifies."""

    float32 = np.float32

    def __array_namespace__(self):
        return self

    def empty(self, shape, dtype, device):
        return Array(np.full(shape, np.nan, dtype), device)

    def __getattr__(self, name):
        return getattr(self.array, name)

    def __setitem__(self, index, value):
        self.array[index] = value.array


def ramp(count=5, device=0):
    return Array(np.arange(count, dtype=np.float32), device)


def new_edition(**params):
    """Parameters for `shift` that nothing has compiled, or found wrong, yet."""
    return {"edition": next(editions), **params}


class Runtime:
    def __init__(self, log, monkeypatch):
        self.library = ctypes.CDLL(os.environ["ROCM_PATH"] + "/lib/libamdhip64.so.7")
        self.library.hipSetDevice(0)
        self.log, self.monkeypatch = log, monkeypatch
        self.inject(LOG=log)
        log.touch()

    def inject(self, **settings):
        for name, value in settings.items():
            self.monkeypatch.setenv(f"STAND_IN_{name}", str(value))

    def heal(self, name):
        self.monkeypatch.delenv(f"STAND_IN_{name}")

    def calls(self, name=None):
        """Returns the calls that the runtime has logged since this was last asked."""
        calls = [json.loads(line) for line in self.log.read_text().splitlines()]
        self.log.write_text("")
        return [call for call in calls if name in (None, call["call"])]

    def launches(self):
        return self.calls("hipModuleLaunchKernel")

    def symbols(self):
        return [launch["symbol"] for launch in self.launches()]

    @property
    def current_device(self):
        device = ctypes.c_int()
        self.library.hipGetDevice(ctypes.byref(device))
        return device.value


def raises(kind, words):
    """Expects a kiln.Error of this class."""
    return pytest.raises(kiln.Error, match=f"^{kind}: .*{words}")


def shift(**params):
    """Returns a spec of the family `shift` that nothing has compiled yet."""
    return {"template": "shift", "params": new_edition(**params)}


def falls_back(words):
    return pytest.warns(kiln.FallbackWarning, match=words)
