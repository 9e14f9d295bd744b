"""Sequences that vary the calls, their order and the environment. Many are wrong."""

from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path

from binding import LLVM_BITCODE, Program, call, link, notes, strings
from sequence import COMMON, DOUBLE, FILL, GFX942, SCALE, build, sequence, variable, write

APPEND = "HIPRTC_COMPILE_OPTIONS_APPEND"


@sequence()
def version():
    major, minor = c_int(), c_int()
    call("Version", byref(major), byref(minor))
    notes.append([major.value, minor.value])
    call("Version", None, byref(minor))


@sequence()
def error_strings():
    for code in [*range(13), 100, -1]:
        call("GetErrorString", code)


@sequence()
def create_wrongly():
    handle, one = c_void_p(), strings(["x"])
    call("CreateProgram", None, b"x", b"x", 0, None, None)
    for headers in (-1, one, one), (1, None, one), (1, one, None):
        call("CreateProgram", byref(handle), b"x", b"x", *headers)
    notes.append(bool(handle))


@sequence()
def create_with_empty_texts():
    Program("")
    Program(DOUBLE, headers=[("a.h", "")])
    Program(DOUBLE, headers=[("", "text")])


@sequence()
def destroy_nothing():
    call("DestroyProgram", None)
    call("DestroyProgram", byref(c_void_p()))


@sequence()
def read_before_compiling():
    program = Program(FILL, expressions=["fill<int, 1>"])
    program.examine("fill<int, 1>")
    program.destroy()


@sequence(served=1)
def null_arguments():
    program = Program(FILL, expressions=[None, "", "fill<char, 1>"])
    program.compile(*COMMON, GFX942)
    for what in "ProgramLog", "Code", "Bitcode":
        call(f"Get{what}Size", program.handle, None)
        call(f"Get{what}", program.handle, None)
    call("GetLoweredName", program.handle, None, byref(c_char_p()))
    call("GetLoweredName", program.handle, b"fill<char, 1>", None)
    program.destroy()


@sequence(served=1)
def expression_after_compiling():
    program = Program(FILL, expressions=["fill<int, 3>"])
    program.compile(*COMMON, GFX942)
    program.add("fill<int, 4>")
    program.examine("fill<int, 3>", "fill<int, 4>")
    program.destroy()


@sequence(served=2)
def two_programs_interleaved():
    programs = [Program(SCALE), Program(SCALE)]
    for factor, program in enumerate(programs, 8):
        program.compile(*COMMON, GFX942, f"-DFACTOR={factor}")
    for program in programs:
        program.examine()
        program.destroy()


@sequence(served=1, recompile=1)
def compile_twice():
    program = Program(DOUBLE)
    program.compile(*COMMON, GFX942)
    program.compile(*COMMON, GFX942, "-O1")
    program.examine()
    program.destroy()


@sequence(served=1, recompile=1)
def compile_again_after_an_error():
    program = Program(SCALE + FILL)
    program.compile(*COMMON, GFX942)
    program.add("fill<int, 5>")
    program.compile(*COMMON, GFX942, "-DFACTOR=2")
    program.examine("fill<int, 5>")
    program.destroy()


def bitcode(source, *expressions):
    program = Program(source, expressions=expressions)
    # Parts that are linked need symbols of their own.
    program.compile(
        *COMMON, "--offload-arch=gfx942:sramecc+:xnack-", "-fgpu-rdc", "-fuse-cuid=hash"
    )
    program.examine(*expressions)
    return program.fetch("Bitcode")


@sequence(served=1)
def bitcode_with_expressions():
    bitcode(FILL, "fill<short, 6>")


@sequence(served=2, link=1)
def link_two_parts():
    Path("part.bc").write_bytes(bitcode("__device__ float factor() { return 9; }"))
    link(bitcode("__device__ float factor();\n" + SCALE.replace("FACTOR", "factor()")), "part.bc")


@sequence(link=2)
def link_wrongly():
    link(b"no bitcode", "absent.bc")
    call("LinkCreate", 0, None, None, None)
    call("LinkAddFile", None, LLVM_BITCODE, b"x", 0, None, None)
    call("LinkAddData", None, LLVM_BITCODE, None, c_size_t(0), b"x", 0, None, None)
    call("LinkComplete", None, None, None)
    call("LinkDestroy", None)


@sequence(served=2)
def appended_options_come_first():
    with variable(APPEND, " -O0\t-DFACTOR=10 "):
        build(SCALE)
        build(SCALE, "-O2")


@sequence(served=1)
def appended_target():
    with variable(APPEND, "--offload-arch=gfx90a"):
        build(DOUBLE, target=[])


@sequence(forbidden=1)
def appended_in_quotes():
    with variable(APPEND, '"-O1 -DFACTOR=11"'):
        build(SCALE)


@sequence(environment=1)
def appended_rdc_gives_no_bitcode():
    with variable(APPEND, "-fgpu-rdc"):
        program = Program(DOUBLE)
        program.compile(*COMMON, GFX942)
        notes.append(program.fetch("Bitcode").hex())


@sequence(served=1)
def compute_unit_mode():
    with variable("GPU_ENABLE_WGP_MODE", "0", unset="1"):
        build(DOUBLE, target=["--offload-arch=gfx1100"])


@sequence(served=3)
def search_paths():
    source = "#include <factor.h>\n" + SCALE
    with variable("CPLUS_INCLUDE_PATH", write("last/factor.h", "#define FACTOR 12")):
        build(source)
        with variable("CPATH", "absent:" + write("middle/factor.h", "#define FACTOR 13")):
            build(source)
            build(source, "-I", write("first/factor.h", "#define FACTOR 14"))
