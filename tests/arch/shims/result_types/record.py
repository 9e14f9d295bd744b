"""Asks nvcc for the type of each call, and writes nvcc.txt. It needs no GPU:

    cd tests/arch/shims && python3 -m result_types.record

The calls are those of every device function that the toolkit's headers declare, with the declared
argument types and with others, and those of the classes that are listed here.
"""

import itertools
import re
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from . import table

HEADERS = re.compile(
    r"/(math_functions|device_(atomic_|double_)?functions|common_functions|vector_functions"
    r"|sm_\d\d_\w+|cuda_(fp16|bf16|fp8)|cuComplex)\.h(pp)?$"
)

# The functions that Kiln does not supply.
LEFT_OUT = re.compile(
    "|".join(
        [
            r"__(nv_|nvvm_|internal_|cuda|assert)(?!cvt_|bswap\d+$).*",  # The toolkit's own.
            r"__\w+Atomic\w+|\w+_(impl|internal)|__float_simpl_\w+|operator|new|delete",
            r"any|all|ballot|syncthreads_\w+|d(add|sub|mul)|fdivide",  # No manual has these.
            r"double2u?(int|ll)|(u?int|u?ll|float)2double",
            r"__(finite|isinf|isnan|signbit)l",  # A kernel has no long double.
            r".*([cC]luster|CtaShared).*|__barrier_sync.*",  # AMD has no such hardware.
            r"__pm\d|__prof_trigger|__is(Grid)?Constant|.*grid_constant.*",
            r".*e8m0.*|make_\w+_(16|32)a",  # These came after CUDA 12.6.
        ]
    )
)

INTEGERS = ["bool", "char", "unsigned char", "short", "unsigned short", "Enum", "int", "unsigned"]
INTEGERS += ["long", "unsigned long", "long long", "unsigned long long"]
REALS = ["float", "double"]
HALVES = ["__half", "__nv_bfloat16"]
NUMBERS = INTEGERS + REALS
# Without overloads to choose among, fewer types show whether a call is still accepted.
FEW_INTEGERS = ["char", "Enum", "int", "unsigned long"]
SHUFFLED = [*NUMBERS, *HALVES, "__half2", "float2"]

STANDARD = """
    abs acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2
    expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb isfinite isinf isnan labs ldexp
    lgamma llabs llrint llround log log10 log1p log2 logb lrint lround modf nan nearbyint
    nextafter pow remainder remquo rint round scalbln scalbn signbit sin sinh sqrt tan tanh
    tgamma trunc
""".split()  # noqa: SIM905

SPELLINGS = {
    r"\b(long|short) int\b": r"\1",
    r"\bsigned (?=int|short|long)": "",
    r"\bunsigned int\b": "unsigned",
    r"\bsize_t\b": "unsigned long",
    r"cooperative_groups::(__v1::)?": "cg::",
    r"\s*([*&])": r"\1",
}


def output_of(*command, stdin=None):
    done = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout


def nvcc(mode, source):
    with tempfile.TemporaryDirectory() as folder:
        path, output = Path(folder, "calls.cu"), Path(folder, "output")
        path.write_text('#include "calls.cuh"\n' + source)
        options = ["-arch=sm_90", "-std=c++17", "-w", "-DWITH_LIBRARIES", f"-I{table.HERE}"]
        output_of("nvcc", mode, *options, "-rdc=true", path, "-o", output)
        return output.read_text()


def respell(type_name):
    for pattern, replacement in SPELLINGS.items():
        type_name = re.sub(pattern, replacement, type_name)
    return type_name.strip()


def type_of(parameter):
    """A parameter's type, without its name and without what a value of it does not need."""
    text = re.sub(r"\b(__restrict__|__restrict)\b|&", " ", parameter).strip()
    if "*" in text:
        return respell(text[: text.rindex("*") + 1])
    words = [word for word in text.split() if word not in ("const", "enum")]
    is_named = len(words) > 1 and words[-1] not in ("int", "long", "short", "char", "double")
    return respell(" ".join(words[:-1] if is_named else words))


def argument_lists(parameters):
    """The types of a call's arguments, with and without those that have defaults."""
    parameters = [each for each in parameters.split(",") if each.strip() not in ("", "void", "...")]
    types = tuple(type_of(each.partition("=")[0]) for each in parameters)
    return {types, types[: sum("=" not in each for each in parameters)]}


def declared_functions():
    """The argument lists of each device function outside a class, by its name."""
    parts = re.split(r'^# \d+ "([^"]*)".*\n', nvcc("-E", ""), flags=re.MULTILINE)
    files = zip(parts[1::2], parts[2::2], strict=True)
    text = "".join(body for path, body in files if HEADERS.search(path) and "cccl" not in path)
    text = text.replace("__attribute__((device))", "@")
    text = re.sub(r"__attribute__ ?\(\((\w+|\w+\(.*?\))\)\)", "", text)
    text = re.sub(r"template ?<[^@;]*@", "", text)
    functions = defaultdict(set)
    for start, name, parameters in re.findall(r"@([\w\s*]*?[\s*])(\w+)\s*\(([^()]*)\)", text):
        has_result = set(start.split()) - {"explicit", "constexpr", "inline", "__inline__"}
        if has_result and "operator" not in start and not LEFT_OUT.fullmatch(name):
            functions[name] |= argument_lists(parameters)
    return {
        name: {types for types in lists if not {"long double", "cudaRoundMode"} & set(types)}
        for name, lists in functions.items()
    }


def substitutes(declared, is_overloaded):
    """The types that a source might pass for a parameter."""
    integers = INTEGERS if is_overloaded else FEW_INTEGERS
    if declared in REALS:
        return [*integers, *REALS, "__half"]
    if declared in HALVES:
        return ["int", "float"]
    return integers if declared in INTEGERS else []


def variations(types, is_overloaded):
    """The list itself, with one type replaced throughout, and with one argument replaced."""
    yield types
    for index, declared in enumerate(types):
        for other in substitutes(declared, is_overloaded):
            yield tuple(other if each == declared else each for each in types)
            if is_overloaded and other in ("int", "unsigned long", *REALS):
                yield (*types[:index], other, *types[index + 1 :])


def function_calls():
    functions = declared_functions()
    for name, lists in functions.items():
        is_overloaded = len(lists) > 1 or name in STANDARD or f"{name}f" in functions
        varied = {each for types in lists for each in variations(types, is_overloaded)}
        if name in ("min", "max", "pow"):
            varied |= set(itertools.product(NUMBERS, repeat=2))
        for spelling in [name, f"std::{name}"] if name in STANDARD else [name]:
            yield from ((spelling, types) for types in varied)


def operator_calls():
    operands = [*HALVES, "__half2", "__nv_bfloat162"]
    for name in ("NEGATE", "INCREMENT"):
        yield from ((name, (each,)) for each in operands)
    for name in ("ADD", "MULTIPLY", "LESS", "EQUAL", "ADD_TO"):
        yield from ((name, pair) for pair in itertools.product([*operands, "float"], repeat=2))
    for variable in ("threadIdx.x", "blockIdx.x", "blockDim.x", "gridDim.x", "warpSize"):
        yield f"READ({variable})", ()


def members(classes, names, lists=((),)):
    for owner, name, types in itertools.product(classes, names.split(), lists):
        yield f"OF({owner}).{name}", types


def group_calls():
    in_warp = ["Tile", "cg::coalesced_group"]
    groups = [*in_warp, "cg::thread_group", "cg::thread_block", "cg::grid_group"]
    yield from members(groups, "sync size num_threads thread_rank")
    yield from members(["cg::thread_block"], "group_index thread_index dim_threads group_dim")
    yield from members(["cg::grid_group"], "is_valid block_rank num_blocks block_index dim_blocks")
    yield from members(["cg::grid_group"], "group_dim dim_threads thread_index")
    yield from members(in_warp, "meta_group_rank meta_group_size")
    yield from members(in_warp, "any all ballot match_any", [(each,) for each in NUMBERS])
    yield from members(in_warp, "match_all", [(each, "int") for each in NUMBERS])
    yield from members(in_warp, "shfl shfl_up shfl_down", [(each, "int") for each in SHUFFLED])
    yield from members(["Tile"], "shfl_xor", [(each, "int") for each in SHUFFLED])
    for name in ("this_thread_block", "this_grid", "coalesced_threads", "this_thread"):
        yield f"cg::{name}", ()
    for name, group in itertools.product(("sync", "thread_rank", "group_size"), groups):
        yield f"cg::{name}", (group,)
    for group in in_warp:
        yield "cg::labeled_partition", (group, "int")
        yield "cg::binary_partition", (group, "bool")
        for name in ("inclusive_scan_update", "exclusive_scan_update"):
            yield f"cg::{name}", (group, "cuda::atomic<unsigned>", "unsigned")
        for name in ("reduce", "inclusive_scan", "exclusive_scan"):
            for each, operation in itertools.product(NUMBERS, ("plus", "less")):
                yield f"cg::{name}", (group, each, f"cg::{operation}<{each}>")
    yield "cg::tiled_partition<16>", ("cg::thread_block",)
    yield from (("cg::tiled_partition", (group, "int")) for group in groups[1:4])


def library_calls():
    for state in ("curandState*", "curandStatePhilox4_32_10_t*"):
        for name in ("", "_uniform", "_uniform_double", "_normal", "_normal_double", "_normal2"):
            yield f"curand{name}", (state,)
        for name in ("4", "_uniform4", "_normal4", "_normal2_double", "_uniform2_double"):
            yield f"curand{name}", (state,)
        for name in ("curand_log_normal", "curand_log_normal_double"):
            yield name, (state, "float", "float")
    yield "nvcuda::wmma::__float_to_tf32", ("float",)
    for each in ("short", "unsigned", "float"):
        reducers = [f"cub::WarpReduce<{each}>", f"cub::BlockReduce<{each},128>"]
        yield from members(reducers, "Sum", [(each,), ("char",)])
        yield from members([f"cuda::atomic<{each}>"], "exchange fetch_add fetch_max", [("int",)])
        yield "cub::ShuffleIndex<32>", (each, "int", "unsigned")


QUESTION = """
template <{parameters}> __device__ auto ask{number}(int) -> Answer<decltype({call})>;
template <class...> __device__ Answer<Refused> ask{number}(...);
"""


def ask(calls):
    """Each call's type is read from the mangled name of a variable. A call that nvcc refuses is
    left out."""
    source = ["struct Refused; template <class> struct Answer {};"]
    source += ["template <int, class> __device__ char fact;"]
    questions = {}
    for index, (name, types) in enumerate(calls):
        if (name, len(types)) not in questions:
            number = questions[name, len(types)] = len(questions)
            names = [f"T{place}" for place in range(len(types))]
            parameters = ", ".join(f"class {each}" for each in [*names, "= void"])
            call = table.expression(name, names)
            source.append(QUESTION.format(parameters=parameters, number=number, call=call))
        answer = f"ask{questions[name, len(types)]}<{', '.join(types)}>(0)"
        source.append(f"template __device__ char fact<{index}, decltype({answer})>;")
    symbols = output_of("c++filt", stdin=nvcc("-ptx", "\n".join(source)))
    answers = re.findall(r"fact<(\d+), Answer<(.*)> ?>", symbols)
    assert len(answers) == len(calls), "nvcc did not answer for every call"
    return {calls[int(index)]: respell(result) for index, result in answers if result != "Refused"}


def main():
    calls = sorted({*function_calls(), *operator_calls(), *group_calls(), *library_calls()})
    compiler = output_of("nvcc", "--version").splitlines()[-2]
    table.write(f"Written by record.py. {compiler}.", ask(calls))


if __name__ == "__main__":
    main()
