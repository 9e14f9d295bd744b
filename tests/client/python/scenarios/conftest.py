import os

import pytest

import kiln

from .hip import Runtime

# A sanitizer's runtime is for this interpreter, not for what it starts.
os.environ.pop("LD_PRELOAD", None)


@pytest.fixture
def hip(tmp_path, monkeypatch):
    return Runtime(tmp_path / "calls", monkeypatch)


@pytest.fixture(autouse=True)
def no_warning_yet():
    kiln._result._warned.clear()
