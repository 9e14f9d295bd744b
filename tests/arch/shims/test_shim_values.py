"""CUDA's intrinsics give the words that nvcc's build gave on an NVIDIA GPU.

With no AMD GPU at hand, the shims run on a CPU model of waves, and the real compiler is asked to
work out some of the words as constants.
"""

import functools
import re
import subprocess
from pathlib import Path

import pytest

from rig.kiln import BUILD, CASES, ROOT

pytestmark = pytest.mark.once

HERE = Path(__file__).parent
VALUES = {path.stem: path for path in [*HERE.glob("values/*.cu"), *CASES.glob("values/*.cu")]}
ACROSS_LANES = ["cub", "groups", "library", "matrices", "votes", "warp", "warp_scan"]
# These are mostly about what HIP and the GPU supply, which the model would only imitate.
NOT_MODELLED = ["inherited", "memory"]
MODELLED = [(name, 64) for name in sorted(VALUES) if name not in NOT_MODELLED]
MODELLED += [(name, 32) for name in ACROSS_LANES]
# Complex numbers in `library` need clang's own headers, which a toolchain may lack.
OWN = sorted(path.stem for path in HERE.glob("values/*.cu"))
CORE = [pytest.param(name, marks=pytest.mark.core) for name in OWN if name != "library"]


def expected(name):
    return VALUES[name].with_suffix(".expected").read_text().split()


def compile_for_cpu(wave_size, *arguments):
    folders = [HERE / "model", ROOT / "arch/shims", BUILD / "gen/shims"]
    command = ["clang++-19", "-std=c++17", "-w", f"-DWAVE_SIZE={wave_size}", *arguments]
    command += [f"-I{folder}" for folder in folders]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[:4000]


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    @functools.cache
    def build(wave_size):
        path = tmp_path_factory.mktemp("waves") / "waves.o"
        compile_for_cpu(wave_size, "-O2", "-c", HERE / "model/waves.cpp", "-o", path)
        return path

    return build


def words_on_model(runner, program, path, wave_size):
    prelude = ["-DKILN_DIALECT_CUDA", "-DHIP_VERSION_MAJOR=7", "-include", "kiln/prelude.h"]
    source = ["-xc++", path, "-o", program]
    compile_for_cpu(wave_size, "-O0", "-ffp-contract=off", *prelude, runner(wave_size), *source)
    done = subprocess.run([program], capture_output=True, text=True, check=True, timeout=100)
    return done.stdout.split()


@pytest.mark.parametrize(("name", "wave_size"), MODELLED)
def test_the_words_are_nvidias_on_a_cpu_model(runner, tmp_path, name, wave_size):
    assert words_on_model(runner, tmp_path / name, VALUES[name], wave_size) == expected(name)


@pytest.mark.parametrize("wave_size", [32, 64])
def test_other_collectives_agree_with_serial_arithmetic(runner, tmp_path, wave_size):
    all_29_checks = f"{2**29 - 1:08x}"
    words = words_on_model(runner, tmp_path / "tools", HERE / "collectives.cu", wave_size)
    assert words == [all_29_checks] * 128


@pytest.mark.parametrize("name", [*CORE, "library"])
@pytest.mark.parametrize("arch", ["gfx942", "gfx1100"])
def test_every_case_compiles_without_a_warning(shared_kiln, name, arch):
    result = shared_kiln.compile(VALUES[name], "--arch", arch)
    assert (result["dialect"], result["log"]) == ("cuda", "")
    assert [kernel["name"] for kernel in result["kernels"]] == ["probe"]


def fold(kiln, name, thread, word, *options, **keywords):
    macros = [f"-DPROBE_THREAD={thread}", f"-DPROBE_FOLD=0x{word}u"]
    return kiln.compile(VALUES[name], "--arch", "gfx942", *macros, "--", *options, **keywords)


@pytest.mark.parametrize("name", ["scalars", "simd"])
@pytest.mark.parametrize("thread", [0, 1, 77])
def test_the_real_compiler_works_out_the_same_words(shared_kiln, name, thread):
    """So Kiln's functions win over HIP's of the same name."""
    assert fold(shared_kiln, name, thread, expected(name)[thread])["status"] == "ok"


def test_another_word_is_noticed(shared_kiln):
    result = fold(shared_kiln, "scalars", 0, expected("scalars")[1], code=1)
    assert "not NVIDIA's" in result["reason"]["message"]


BFLOAT16_EXTREMES = [
    "__hmax(a.x, b.y)",
    "__hmin2(a, b).y",
    "fmaxf(a.x, b.y)",
    "fmaxf(__bfloat162float(a.x), __bfloat1622float2(b).y)",
    "fminf(__low2float(a), __high2float(b))",
]


@pytest.mark.parametrize("extreme", BFLOAT16_EXTREMES)
def test_an_extreme_passes_over_a_signalling_nan(shared_kiln, tmp_path, extreme):
    """AMD's instruction passes over only a quiet NaN, which max(x, x) makes of any."""
    source = tmp_path / "extreme.cu"
    source.write_text(
        "#include <cuda_bf16.h>\n"
        f"__global__ void k(float *out, nv_bfloat162 a, nv_bfloat162 b) {{ *out = {extreme}; }}\n"
    )
    key = shared_kiln.compile(source, "--arch", "gfx942")["key"]
    code = shared_kiln.run("disasm", key).stdout
    assert len(re.findall(r"v_max_f32\w* v\d+, (\w+), \1\b", code)) == 2, code
