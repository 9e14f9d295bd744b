"""hipRTC through ctypes, with every call's outcome noted. A preloaded drop-in answers."""

import ctypes
import hashlib
import os
import re
import struct

TEMPORARY_FOLDER = re.compile(r"[^\s'\"]*/comgr-[^/\s]+/\w+/")
LLVM_BITCODE = 100
SHT_NOTE, SHF_EXECINSTR = 7, 4

# hipRTC is loaded with RTLD_LOCAL, as by a Python module. The drop-in must still find it.
real = ctypes.CDLL(os.environ["REAL_HIPRTC"]) if "REAL_HIPRTC" in os.environ else None
process = ctypes.CDLL(None)
library = process if hasattr(process, "hiprtcVersion") else real
library.hiprtcGetErrorString.restype = ctypes.c_char_p
notes = []


def encode(text):
    return text.encode(errors="surrogateescape") if isinstance(text, str) else text


def strings(items):
    return (ctypes.c_char_p * len(items))(*map(encode, items))


def call(name, *arguments):
    code = getattr(library, "hiprtc" + name)(*arguments)
    notes.append([name, code.decode() if isinstance(code, bytes) else code])
    return code


def note_bytes(data):
    notes.append([len(data), hashlib.sha256(data).hexdigest()])


def code_and_metadata(elf):
    """The sections that hold instructions or notes."""
    (start,), (count,) = struct.unpack_from("Q", elf, 0x28), struct.unpack_from("H", elf, 0x3C)
    sections = struct.iter_unpack("2I4Q24x", elf[start:][: 64 * count])
    return b"".join(
        elf[offset : offset + size]
        for _, kind, flags, _, offset, size in sections
        if kind == SHT_NOTE or flags & SHF_EXECINSTR
    )


def compiler_is_loaded():
    with open("/proc/self/maps") as maps:
        return "libamd_comgr" in maps.read()


class Program:
    def __init__(self, source, name="kernel.hip", headers=(), expressions=()):
        self.handle = ctypes.c_void_p()
        self.expressions = expressions
        names, texts = zip(*headers, strict=True) if headers else ((), ())
        arguments = encode(source), encode(name), len(names), strings(texts), strings(names)
        call("CreateProgram", ctypes.byref(self.handle), *arguments)
        for expression in expressions:
            self.add(expression)

    def add(self, expression):
        call("AddNameExpression", self.handle, encode(expression))

    def compile(self, *options):
        return call("CompileProgram", self.handle, len(options), strings(options))

    def fetch(self, what):
        """Returns the log, code or bitcode, and notes any write past its stated size."""
        size = ctypes.c_size_t(0)
        call(f"Get{what}Size", self.handle, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(b"#" * (size.value + 1))
        call(f"Get{what}", self.handle, buffer)
        notes.append(buffer.raw[size.value :] == b"#\0")
        return buffer.raw[: size.value]

    def log(self):
        return TEMPORARY_FOLDER.sub("", self.fetch("ProgramLog").decode(errors="replace"))

    def lowered(self, expression):
        symbol = ctypes.c_char_p(b"untouched")
        call("GetLoweredName", self.handle, encode(expression), ctypes.byref(symbol))
        notes.append(symbol.value.decode())

    def examine(self, *expressions):
        """Notes a program's outputs. Bitcode holds a temporary path, so only its magic is noted."""
        notes.append(self.log())
        code = self.fetch("Code")
        notes.append(len(code))
        # The real library puts the data of two name expressions in either order, by chance.
        note_bytes(code_and_metadata(code) if code and self.expressions[1:] else code)
        notes.append(self.fetch("Bitcode")[:4].hex())
        for expression in expressions:
            self.lowered(expression)

    def destroy(self):
        call("DestroyProgram", ctypes.byref(self.handle))
        notes.append(bool(self.handle))


def link(*inputs):
    """Links the inputs, each of which is bitcode or the name of a file of bitcode."""
    state, code, size = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_size_t(0)
    call("LinkCreate", 0, None, None, ctypes.byref(state))
    for item in inputs:
        if isinstance(item, str):
            call("LinkAddFile", state, LLVM_BITCODE, encode(item), 0, None, None)
        else:
            data = item, ctypes.c_size_t(len(item)), b"part.bc"
            call("LinkAddData", state, LLVM_BITCODE, *data, 0, None, None)
    call("LinkComplete", state, ctypes.byref(code), ctypes.byref(size))
    note_bytes(code_and_metadata(ctypes.string_at(code, size.value)) if code else b"")
    call("LinkDestroy", state)
