"""Loads a code object: its segments, its symbols and the descriptors of its kernels."""

import struct
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from emulator.errors import Unsupported
from emulator.memory import READABLE, WRITABLE
from emulator.program import Program

# The object lies just below a multiple of 4 GiB, so that sums of addresses need their carries.
LOAD_ADDRESS = 0x7F00_FFFF_E000
LANES = {"gfx942": 64, "gfx1100": 32}

PT_LOAD, PF_W, SHT_SYMTAB, SHT_RELA = 1, 2, 2, 4
R_AMDGPU_ABS64, R_AMDGPU_RELATIVE64 = 3, 13


class Section(NamedTuple):
    kind: int
    contents: bytes
    link: int


class Descriptor(NamedTuple):
    """The fields of a kernel descriptor that the hardware sets a wave up from."""

    lds_bytes: int
    scratch_bytes: int
    kernarg_bytes: int
    rsrc1: int
    rsrc2: int
    properties: int
    kernarg_preload: int


class CodeObject:
    """`result` is what `kiln compile --json` gave. `image` is the object as it lies in memory."""

    def __init__(self, result, elf, functions):
        if result["arch"] not in LANES:
            raise Unsupported(f"unknown target {result['arch']}")
        self.result = result
        self.lanes = LANES[result["arch"]]
        self.image, self.permissions = load_segments(elf)
        sections = read_sections(elf)
        symbols = next(section for section in sections if section.kind == SHT_SYMTAB)
        self.addresses = dict(read_symbols(symbols, sections))
        for section in sections:
            if section.kind == SHT_RELA:
                relocate(self.image, section, read_symbols(sections[section.link], sections))
        self.program = Program(functions, self.addresses, self.lanes)

    def kernel(self, name):
        """The result's record of the kernel with that name or symbol."""
        kernels = self.result["kernels"]
        found = [kernel for kernel in kernels if name in (kernel["name"], kernel["symbol"])]
        assert found, f"{name} is none of {[kernel['name'] for kernel in kernels]}"
        return found[0]

    def descriptor(self, symbol):
        offset = self.addresses[f"{symbol}.kd"] - LOAD_ADDRESS
        return Descriptor(*struct.unpack_from("<3I36x2I2H", self.image, offset))


def build(kiln, source, arch, *arguments):
    """Compiles a file or a spec, with any further arguments of `kiln compile`, and loads it."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "kernel.co"
        if isinstance(source, dict):
            result = kiln.spec({**source, "arch": arch}, "-o", path, *arguments)
        else:
            result = kiln.compile(source, "--arch", arch, "-o", path, *arguments)
        elf = path.read_bytes()
    return CodeObject(result, elf, kiln.json("disasm", result["key"])["functions"])


def load_segments(elf):
    table, entry_size, count = struct.unpack_from("<32xQ14x2H", elf)
    headers = [struct.unpack_from("<2I2Q8x2Q", elf, table + n * entry_size) for n in range(count)]
    segments = [header[1:] for header in headers if header[0] == PT_LOAD]
    end = max(address + size for _, _, address, _, size in segments)
    image, permissions = bytearray(end), np.zeros(end, np.uint8)
    for flags, offset, address, file_size, size in segments:
        image[address : address + file_size] = elf[offset : offset + file_size]
        permissions[address : address + size] = WRITABLE if flags & PF_W else READABLE
    return image, permissions


def read_sections(elf):
    table, entry_size, count = struct.unpack_from("<40xQ10x2H", elf)
    headers = [struct.unpack_from("<4xI16x2QI", elf, table + n * entry_size) for n in range(count)]
    return [Section(kind, elf[start : start + size], link) for kind, start, size, link in headers]


def read_symbols(table, sections):
    """Gives the name and the loaded address of each symbol."""
    names = sections[table.link].contents
    return [
        (names[start : names.index(0, start)].decode(), LOAD_ADDRESS + value)
        for start, value in struct.iter_unpack("<I4xQ8x", table.contents)
    ]


def relocate(image, table, symbols):
    for offset, kind, symbol, addend in struct.iter_unpack("<Q2Iq", table.contents):
        if kind not in (R_AMDGPU_ABS64, R_AMDGPU_RELATIVE64):
            raise Unsupported(f"unknown relocation {kind}")
        base = symbols[symbol][1] if kind == R_AMDGPU_ABS64 else LOAD_ADDRESS
        struct.pack_into("<Q", image, offset, base + addend)
