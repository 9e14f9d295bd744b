"""Sequences that vary what is compiled."""

from pathlib import Path

from sequence import DOUBLE, FILL, GFX942, SCALE, build, compiles, fails, sequence, write

BUTTERFLY = (Path(__file__).parents[3] / "cases/hiprtc/butterfly.hip").read_text()
MATH = """__global__ void mix(float4 *x, __half *h, double *d) {
    float sum = __shfl_xor(sinf(x[threadIdx.x].x), 1) / sqrtf(x[0].w) + __half2float(*h);
    __syncthreads();
    atomicAdd(d, pow(d[1], sum) + min(blockIdx.x, 3u));
}"""
CALLS = """__device__ void own() {}
__global__ void take(void **functions) {
    functions[0] = (void *)own;
    functions[1] = (void *)__cxa_deleted_virtual;
    functions[2] = (void *)__cxa_pure_virtual;
    functions[3] = (void *)__assert_fail;
}"""

compiles("plain", DOUBLE)
compiles("no_name", DOUBLE, name=None)
compiles("empty_name", DOUBLE, name="")
compiles("name_with_folders", DOUBLE + "#warning here\n", name="/a b/c.cu")
compiles("no_kernel", "__device__ int counter;\n")
compiles("only_a_comment", "// nothing")
compiles("byte_order_mark_and_crlf", "\ufeff" + DOUBLE.replace("\n", "\r\n") + "// é\r\n")
compiles("latin_1", DOUBLE.encode() + b"// caf\xe9\n", route="not_utf8")
compiles("butterfly", BUTTERFLY)
compiles("device_library", MATH)
compiles("unoptimised", MATH, "-O0")
compiles("not_inlined", CALLS)
compiles("fast_math", MATH, "-ffast-math", "-munsafe-fp-atomics", "-std=c++20")
fails("no_cuda_shims", DOUBLE + "__global__ void k(__nv_bfloat16 *x) {}\n")
fails("no_cuda_headers", "#include <cuda_fp16.h>\n" + DOUBLE, route="missing_header")
compiles("not_rdc", "#ifdef __CLANG_RDC__\n#error\n#endif\n" + SCALE, "-DFACTOR=__COUNTER__+2")

fails("syntax_error", "__global__ void k() { int x = ; }\n\n\nnonsense")
compiles("warning", DOUBLE + "__device__ int f() { int unused; }\n", "-Wall")
fails("warning_as_error", DOUBLE + "__device__ void f() { int unused; }\n", "-Wall", "-Werror")
fails("error_in_a_built_in", "__global__ void k() { atomicAdd(); }")
fails("ptx", '__global__ void k() { asm volatile("bar.sync 0;"); }')
fails("undefined_function", "__device__ void f();\n__global__ void k() { f(); }")

compiles("define", SCALE, "-DFACTOR=3")
compiles("define_in_two_words", SCALE, "-D", "FACTOR=(1 + 4)")
compiles("define_twice", SCALE, "-DFACTOR=3", "-DFACTOR=4")
fails("undefine", SCALE, "-DFACTOR=3", "-UFACTOR")
fails("define_a_word_of_the_built_in_header", DOUBLE, "-DT=float")
compiles("define_for_the_built_in_header", MATH, "-D__HIP_NO_HALF_OPERATORS__", "-DNDEBUG")
compiles("function_like_define", SCALE.replace("FACTOR", "TWICE(3)"), "-DTWICE(x)=2*x")

compiles("gpu_architecture", DOUBLE, target=["--gpu-architecture=gfx1100"])
compiles("target_with_features", DOUBLE, target=["--offload-arch=gfx942:sramecc+:xnack-"])
compiles("same_target_twice", DOUBLE, GFX942)
compiles("default_target", DOUBLE, target=[])
# ROCm 6 refuses this, and ROCm 7 builds the second.
compiles("two_targets", DOUBLE, "--offload-arch=gfx90a", route="forbidden", codes=(0, 6))
compiles("ignored_options", DOUBLE, "-hip-pch", "")
compiles("llvm_option", MATH, "-mllvm", "-amdgpu-early-inline-all=true")
compiles("remarks", DOUBLE, "-Rpass-analysis=kernel-resource-usage")
compiles("option_off_the_list", DOUBLE, "-fno-jump-tables", route="forbidden")
fails("unknown_option", DOUBLE, "--use_fast_math", route="forbidden")
fails("option_without_its_value", DOUBLE, "-D", route="forbidden")

FILLS = ["fill<int, 2>", "&fill<float,1>"]
compiles("expressions", FILL, expressions=FILLS, ask=["&fill<int, 2>", "fill<float,1>"])
compiles("expressions_reversed", FILL, expressions=FILLS[::-1], ask=["fill<int,2>", "other"])
fails("expression_twice", FILL, expressions=FILLS[:1] * 2)
fails("expression_of_nothing", FILL, expressions=["absent<int>"])
compiles("expression_of_a_variable", "namespace n { __device__ int v; }", expressions=["&n::v"])
compiles("expression_with_a_call", FILL, expressions=["fill<int, sizeof(int)>"])

WITH_HEADER = '#include "factor.h"\n' + SCALE
FIVE, SIX = "#define FACTOR 5\n", "#define FACTOR 6\n"
NESTED = [("factor.h", "#include <in/side.h>\n"), ("in/side.h", FIVE + "#warning deep\n")]
compiles("header", WITH_HEADER, headers=[("factor.h", FIVE)])
compiles("header_twice", WITH_HEADER, headers=[("factor.h", FIVE), ("factor.h", SIX)])
compiles("nested_headers_reversed", WITH_HEADER, headers=NESTED[::-1])
compiles("nested_headers", WITH_HEADER, headers=NESTED)
compiles("header_spelled_oddly", WITH_HEADER, headers=[("./factor.h", SIX)])
compiles("header_that_climbs", DOUBLE, headers=[("a/../b.h", SIX)], route="forbidden")
CLIMBING = [
    ("factor.h", '#include "in/up.h"'),
    ("in/up.h", '#include "../five.h"'),
    ("five.h", FIVE),
]
compiles("include_that_climbs", WITH_HEADER, headers=CLIMBING)
fails("missing_header", WITH_HEADER, route="missing_header")
compiles("system_header", "#include <limits>\n" + SCALE, "-DFACTOR=7", "-w")


@sequence(served=2)
def header_on_disk_is_edited():
    for text in FIVE, SIX:
        build(WITH_HEADER, "-I" + write("edited/factor.h", text))


@sequence(served=2)
def header_on_disk_is_shadowed():
    options = "-I", str(Path("front").resolve()), "-isystem", write("back/factor.h", FIVE)
    build(WITH_HEADER, *options)
    write("front/factor.h", SIX)
    build(WITH_HEADER, *options)


@sequence(served=2)
def file_macro_in_a_header_on_disk():
    folder = write("named/where.h", "__global__ void k(const char **x) { *x = __FILE__; }\n")
    build("#include <where.h>", "-Inamed")
    build("#include <where.h>", f"-I{folder}/")


@sequence(served=1)
def forced_include():
    build(SCALE, "-include", write("forced/factor.h", FIVE) + "/factor.h")
