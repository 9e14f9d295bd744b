"""What kiln_launch_source() makes of its arguments, and what a family's manifest may pass."""

import json
import math
import shutil
import struct
import subprocess

import pytest

from rig.kiln import ROOT, TIMEOUT_SECONDS
from rig.manifests import TINY_FAMILY, write_manifest
from rig.sources import write
from rig.stand_in import ON_STAND_IN, PROGRAMS

# Each of these is the one parameter of a kernel.
TYPES = {
    "f32": "float",
    "f64": "double",
    "f16": "_Float16",
    "bf16": "__bf16",
    "bool": "bool",
    "i8": "signed char",
    "i32": "int",
    "u32": "unsigned",
    "i64": "long",
    "u64": "size_t",
    "mode": "Mode",
    "pair": "Pair",
    "f32x2": "float2",
    "to_f32": "const float *",
    "to_f16": "_Float16 *",
    "to_bool": "bool *",
    "to_char": "char *",
    "to_i8": "const signed char *",
    "to_u8": "unsigned char *",
    "to_u16": "unsigned short *",
    "to_i32": "int *",
    "to_f32x2": "float2 *",
    "to_f32x4": "float4 *",
    "to_u32x4": "uint4 *",
    "to_fp8": "__hip_fp8_e4m3 *",
    "to_void": "void *",
    "to_pair": "Pair *",
    "to_pointer": "float **",
}
SOURCE = """
enum class Mode : unsigned char {};
struct Pair { short low, high; };
struct __hip_fp8_e4m3;
extern "C" __global__ void saxpy(float a, const float *x, float *y, int n) {}
template <class T> __device__ void take_unknown(T);
#define UNKNOWN extern "C" __global__ void take_unknown(float) {}
UNKNOWN
""" + "".join(f"__global__ void take_{name}({type}) {{}}\n" for name, type in TYPES.items())

# DLPack's code and the number of bits.
F16, F32, F64, BF16, BOOL = "2,16", "2,32", "2,64", "4,16", "6,8"
I8, I32, I64, U8, U32, U64 = "0,8", "0,32", "0,64", "1,8", "1,32", "1,64"
COMPLEX64, E4M3, E5M2 = "5,64", "10,8", "12,8"
ADDRESS = struct.pack("P", 4096)


class Launcher:
    """Runs launch_source.c, one launch at a time."""

    def __init__(self, kiln, folder, spec, device="hip:1", **variables):
        self.calls = folder / "calls"
        self.process = subprocess.Popen(
            [PROGRAMS / "launch_source", device, json.dumps(spec)],
            env=kiln.environment(**ON_STAND_IN | variables, STAND_IN_LOG=self.calls),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __call__(self, line):
        """Returns the bytes that the runtime got, or the error if it got none."""
        self.calls.unlink(missing_ok=True)
        print(line, file=self.process.stdin, flush=True)
        outcome = self.process.stdout.readline().strip()
        calls = self.calls.read_text().splitlines() if self.calls.exists() else []
        launches = [
            bytes.fromhex(call["args"]) for call in map(json.loads, calls) if "args" in call
        ]
        assert len(launches) == (outcome == "ok"), outcome
        return launches[0] if launches else outcome

    def close(self):
        rest = self.process.communicate(timeout=TIMEOUT_SECONDS)[0]
        assert self.process.returncode == 0
        return rest


@pytest.fixture(scope="module")
def launch(shared_kiln, tmp_path_factory):
    launcher = Launcher(shared_kiln, tmp_path_factory.mktemp("launch"), {"source": SOURCE})
    yield launcher
    launcher.close()


def test_saxpy_takes_an_integer_for_its_float_and_a_real_for_its_int(launch):
    packed = launch(f"saxpy integer:2 tensor:{F32},4096 null real:4")
    assert packed == struct.pack("fPPi", 2.0, 4096, 0, 4)


def test_an_error_names_the_kernel_the_argument_and_both_types(launch):
    assert launch(f"saxpy real:2 tensor:{F32},4096 tensor:{F16},4096 integer:4").startswith(
        "dtype_mismatch: saxpy: argument 2: the kernel takes a pointer to f32, not a tensor of f16;"
    )


@pytest.mark.parametrize(
    ("kernel", "argument", "format", "value"),
    [
        ("f32", "integer:-16777216", "f", -(2.0**24)),
        ("f32", "real:0.1", "f", 0.1),
        ("f32", "real:-inf", "f", -math.inf),
        ("f32", "real:1e-60", "f", 0),
        ("f32", f"scalar:{I8},0xfe", "f", -2),
        ("f32", f"scalar:{F16},0x3e00", "f", 1.5),
        ("f32", f"scalar:{F32},0x7f800001", "I", 0x7F800001),
        ("f32", "bytes:abcd", "4s", b"abcd"),
        ("f64", f"integer:{-(2**63)}", "d", -(2.0**63)),
        ("f64", f"scalar:{U64},{2**63}", "d", 2.0**63),
        ("f16", "integer:2048", "e", 2048),
        ("f16", "real:65519", "e", 65504),
        ("bf16", "real:1.5", "H", 0x3FC0),
        ("bool", "integer:1", "?", True),
        ("i8", "integer:-128", "b", -128),
        ("i32", "real:-2", "i", -2),
        ("i32", f"scalar:{BOOL},1", "i", 1),
        ("i32", f"scalar:{I64},7", "i", 7),
        ("u32", f"integer:{2**32 - 1}", "I", 2**32 - 1),
        ("i64", f"real:{-(2**63)}", "q", -(2**63)),
        ("u64", f"real:{2**63}", "Q", 2**63),
        ("u64", f"scalar:{U64},{2**64 - 1}", "Q", 2**64 - 1),
        ("mode", "real:255", "B", 255),
        ("pair", "bytes:abcd", "4s", b"abcd"),
        ("f32x2", f"scalar:{COMPLEX64},5", "Q", 5),
        ("unknown", f"scalar:{F32},0x40000000", "f", 2),
        ("unknown", "bytes:abcd", "4s", b"abcd"),
    ],
)
def test_a_value_is_converted(launch, kernel, argument, format, value):
    assert launch(f"take_{kernel} {argument}") == struct.pack(format, value)


@pytest.mark.parametrize(
    ("kernel", "argument", "words"),
    [
        ("f32", "integer:16777217", "takes f32, and 16777217 would be rounded"),
        ("f32", "real:1e39", "takes f32, and 1e+39 is out of its range"),
        ("f64", f"integer:{2**63 - 1}", "would be rounded"),
        ("f64", f"scalar:{U64},{2**64 - 1}", "18446744073709551615 would be rounded"),
        ("f64", f"scalar:{COMPLEX64},0", "takes f64, not complex64"),
        ("f16", "integer:2049", "would be rounded"),
        ("f16", "real:65520", "out of its range"),
        ("bf16", "integer:257", "would be rounded"),
        ("bool", "integer:2", "out of its range"),
        ("i8", "integer:128", "takes i8, and 128 is out of its range"),
        ("i8", "integer:-129", "out of its range"),
        ("i32", "real:2.5", "takes i32, and 2.5 is not a whole number"),
        ("i32", "real:nan", "not a whole number"),
        ("i32", "real:inf", "out of its range"),
        ("i32", f"scalar:{U32},{2**31}", "out of its range"),
        ("u32", "integer:-1", "takes u32, and -1 is out of its range"),
        ("u64", f"real:{2**64}", "out of its range"),
        ("i64", f"real:{2**63}", "out of its range"),
        ("i64", f"tensor:{I64},4096", "takes i64, not a tensor"),
        ("i64", "pointer:4096", "takes i64, not a pointer"),
        ("i64", "bytes:abcd", "takes a value of 8 bytes, not 4"),
        ("pair", "integer:1", "takes a struct of 4 bytes, not a number"),
        ("pair", f"scalar:{F64},0", "takes a value of 4 bytes, not 8"),
        ("f32x2", "real:1", "takes f32x2, not a number"),
        ("f32x2", f"scalar:{F64},0", "takes f32x2, not f64"),
        ("unknown", "integer:2", "its type is unknown"),
        ("unknown", "real:2", "pass a typed scalar of 4 bytes, or the bytes"),
        ("to_f32", "integer:4096", "takes a pointer to f32, not a number"),
        ("to_f32", f"scalar:{I64},4096", "takes a pointer to f32, not a number"),
        ("to_f32", f"tensor:{F32},4096,2,3,6,2", "not contiguous, with shape [2, 3] and strides"),
        ("to_f32", f"tensor:{F32},4096,2,3,1,2", "pass a contiguous copy, or its address"),
        ("to_void", f"tensor:{F32},4096,2,3,0,1", "not contiguous"),
        ("to_f32x4", f"tensor:{F32},4104", "not aligned to 16 bytes"),
    ],
)
def test_a_value_is_refused(launch, kernel, argument, words):
    error = launch(f"take_{kernel} {argument}")
    assert error.startswith(f"bad_spec: take_{kernel}: argument 0: ")
    assert words in error


@pytest.mark.parametrize(
    ("pointee", "taken", "refused"),
    [
        ("f32", [F32], [F16, F64, I32, COMPLEX64]),
        ("f16", [F16], [BF16]),
        ("bool", [BOOL, U8], [I32, E4M3]),
        ("char", [F32, I8], []),
        ("i8", [I8, U8], [F32, I32]),
        ("u8", [F32, E4M3, BOOL], []),
        ("u16", [F16, BF16], [F32]),
        ("i32", [I32, U32], [I64, F32, U8]),
        ("f32x2", [F32, COMPLEX64], [F64]),
        ("f32x4", [F32], [F16]),
        ("u32x4", [F16, F64], []),
        ("fp8", [E4M3, U8], [E5M2, BOOL]),
        ("void", [F16], []),
        ("pair", [F64], []),
        ("pointer", [I64], [F32]),
    ],
)
def test_a_tensor_must_hold_what_its_pointer_points_to(launch, pointee, taken, refused):
    for dtype in taken:
        assert launch(f"take_to_{pointee} tensor:{dtype},4096") == ADDRESS
    for dtype in refused:
        assert launch(f"take_to_{pointee} tensor:{dtype},4096").startswith("dtype_mismatch")
    assert launch(f"take_to_{pointee} pointer:4096") == ADDRESS


@pytest.mark.parametrize("layout", ["2,3,3,1", "1,3,99,1", "3,1,1,0", "0,3,7,7"])
def test_strides_that_no_element_uses_do_not_matter(launch, layout):
    assert launch(f"take_to_f32 tensor:{F32},4096,{layout}") == ADDRESS


@pytest.mark.parametrize(
    ("parameters", "args", "words"),
    [
        ("float *, float", ["y", "i32 n"], "1 is f32, but the manifest passes 'n' as an integer"),
        ("float *, int", ["y", "f32 n"], "1 is i32, but the manifest passes 'n' as f32"),
        ("_Float16 *", ["y"], "0 is a pointer to f16, but 'y' is a tensor of f32"),
        ("long", ["y"], "0 is i64, but 'y' is a tensor"),
    ],
)
def test_a_manifest_must_pass_its_kernels_types(shared_kiln, tmp_path, parameters, args, words):
    write(tmp_path / "tiny/manifest.json", json.dumps(TINY_FAMILY | {"args": {"all": args}}))
    for name in "fast", "reference":
        text = f'extern "C" __attribute__((global)) void fill({parameters}) {{}}'
        write(tmp_path / f"tiny/{name}.hip", text)
    launcher = Launcher(shared_kiln, tmp_path, {"template": "tiny"}, KILN_TEMPLATE_PATH=tmp_path)
    assert f"kernel fill: argument {words}" in launcher.close()


def test_a_bundle_carries_its_types(shared_kiln, kiln, tmp_path):
    spec = {"source": 'extern "C" __global__ void half_of(float) {}'}
    manifest = write_manifest(tmp_path / "kernels.json", spec, arch=["gfx1100"])
    shared_kiln.run("prebuild", manifest, "-o", tmp_path / "new.db")
    launch = Launcher(kiln, tmp_path, spec, KILN_BUNDLES=tmp_path / "new.db", KILN_FROZEN=1)
    assert launch("half_of integer:2") == struct.pack("f", 2)
    launch.close()


def test_an_entry_without_types_is_checked_by_size(kiln, tmp_path):
    bundle = shutil.copy(ROOT / "tests/cases/releases/1.0.0/kernels.db", tmp_path)
    spec = {
        "source": '#include "one.h"\n__global__ void one(int *y) { *y = ONE; }',
        "headers": {"one.h": "#define ONE 1"},
    }
    launch = Launcher(kiln, tmp_path, spec, "hip:0", KILN_BUNDLES=bundle, KILN_FROZEN=1)
    assert launch("one pointer:4096") == ADDRESS
    assert "takes a pointer, not a number" in launch("one integer:1")
    assert "takes a value of 8 bytes, not 4" in launch("one bytes:abcd")
    launch.close()
