"""Builds the package for pip. It needs nothing else, so installing works with no network."""

import base64
import hashlib
import re
import tarfile
import zipfile
from io import BytesIO
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
VERSION = re.findall(r'__version__ = "(.+)"', (HERE / "kiln/__init__.py").read_text())[0]
STEM = f"kiln_jit-{VERSION}"

METADATA = f"""\
Metadata-Version: 2.2
Name: kiln-jit
Version: {VERSION}
Summary: Compile and launch GPU kernels through the Kiln daemon
Requires-Python: >=3.10
""".encode()

WHEEL = b"""\
Wheel-Version: 1.0
Generator: kiln
Root-Is-Purelib: true
Tag: py3-none-any
"""


def read_files(*patterns: str) -> dict[str, bytes]:
    paths = sorted(path for pattern in patterns for path in HERE.glob(pattern))
    return {str(path.relative_to(HERE)): path.read_bytes() for path in paths}


def record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def write_wheel(folder: str, files: dict[str, bytes]) -> str:
    info = f"{STEM}.dist-info"
    files = {**files, f"{info}/METADATA": METADATA, f"{info}/WHEEL": WHEEL}
    record = "".join(record_line(*file) for file in files.items()) + f"{info}/RECORD,,\n"
    path = Path(folder, f"{STEM}-py3-none-any.whl")
    with zipfile.ZipFile(path, "w") as wheel:
        for name, data in {**files, f"{info}/RECORD": record.encode()}.items():
            wheel.writestr(zipfile.ZipInfo(name), data)
    return path.name


def build_wheel(
    wheel_directory: str, config_settings: Any = None, metadata_directory: Any = None
) -> str:
    return write_wheel(wheel_directory, read_files("kiln/*.py", "kiln/py.typed"))


def build_editable(
    wheel_directory: str, config_settings: Any = None, metadata_directory: Any = None
) -> str:
    return write_wheel(wheel_directory, {"kiln_jit.pth": bytes(HERE) + b"\n"})


def build_sdist(sdist_directory: str, config_settings: Any = None) -> str:
    files = read_files("pyproject.toml", "backend.py", "kiln/*.py", "kiln/py.typed")
    path = Path(sdist_directory, f"{STEM}.tar.gz")
    with tarfile.open(path, "w:gz") as archive:
        for name, data in {**files, "PKG-INFO": METADATA}.items():
            member = tarfile.TarInfo(f"{STEM}/{name}")
            member.size = len(data)
            archive.addfile(member, BytesIO(data))
    return path.name
