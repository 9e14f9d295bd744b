"""Compiles ten Triton kernels of the kinds that an engine has. It needs no GPU and no PyTorch.

    triton_kernels.py [COUNT [SET]]

It compiles the first COUNT of a set, and prints the digest of each one's code.
"""

import hashlib
import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def add(x, y, out, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(x + at, at < n) + tl.load(y + at, at < n), at < n)


@triton.jit
def silu_and_mul(x, y, out, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    gate = tl.load(x + at, at < n).to(tl.float32)
    tl.store(out + at, gate * tl.sigmoid(gate) * tl.load(y + at, at < n), at < n)


@triton.jit
def rms_norm(x, weight, out, n, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    at = tl.program_id(0) * n + columns
    row = tl.load(x + at, columns < n, 0).to(tl.float32)
    scale = tl.rsqrt(tl.sum(row * row) / n + 1e-6)
    tl.store(out + at, row * scale * tl.load(weight + columns, columns < n), columns < n)


@triton.jit
def layer_norm(x, weight, out, n, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    at = tl.program_id(0) * n + columns
    row = tl.load(x + at, columns < n, 0).to(tl.float32)
    centred = tl.where(columns < n, row - tl.sum(row) / n, 0)
    scale = tl.rsqrt(tl.sum(centred * centred) / n + 1e-6)
    tl.store(out + at, centred * scale * tl.load(weight + columns, columns < n), columns < n)


@triton.jit
def softmax(x, out, n, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    at = tl.program_id(0) * n + columns
    row = tl.load(x + at, columns < n, -float("inf")).to(tl.float32)
    powers = tl.exp(row - tl.max(row))
    tl.store(out + at, powers / tl.sum(powers), columns < n)


@triton.jit
def running_sum(x, out, n, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    at = tl.program_id(0) * n + columns
    tl.store(out + at, tl.cumsum(tl.load(x + at, columns < n, 0).to(tl.float32)), columns < n)


@triton.jit
def matmul(a, b, out, n, BLOCK: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for start in range(0, n, 64):
        inner = start + tl.arange(0, 64)
        left = tl.load(a + rows[:, None] * n + inner, (rows[:, None] < n) & (inner < n), 0)
        right = tl.load(b + inner[:, None] * n + columns, (inner[:, None] < n) & (columns < n), 0)
        total = tl.dot(left, right, total)
    tl.store(out + rows[:, None] * n + columns, total, (rows[:, None] < n) & (columns < n))


@triton.jit
def attention(q, k, v, out, n, BLOCK: tl.constexpr):
    rows = tl.program_id(0) * 128 + tl.arange(0, 128)
    features = tl.arange(0, BLOCK)
    queries = tl.load(q + rows[:, None] * BLOCK + features, rows[:, None] < n, 0)
    highest = tl.full((128,), -float("inf"), tl.float32)
    weight = tl.zeros((128,), tl.float32)
    total = tl.zeros((128, BLOCK), tl.float32)
    for start in range(0, n, 64):
        keys = start + tl.arange(0, 64)
        at = keys[:, None] * BLOCK + features
        scores = tl.dot(queries, tl.trans(tl.load(k + at, keys[:, None] < n, 0))) * BLOCK**-0.5
        scores = tl.where(keys <= rows[:, None], scores, -float("inf"))
        new_highest = tl.maximum(highest, tl.max(scores, 1))
        powers = tl.exp(scores - new_highest[:, None])
        decay = tl.exp(highest - new_highest)
        weight = weight * decay + tl.sum(powers, 1)
        values = tl.load(v + at, keys[:, None] < n, 0)
        total = tl.dot(powers.to(tl.float16), values, total * decay[:, None])
        highest = new_highest
    tl.store(out + rows[:, None] * BLOCK + features, total / weight[:, None], rows[:, None] < n)


# Each set has ten of: a kernel, its BLOCK, and its number of warps.
SETS = {
    "mixed": [
        (add, 1024, 4),
        (silu_and_mul, 1024, 4),
        (rms_norm, 4096, 4),
        (layer_norm, 4096, 4),
        (softmax, 4096, 4),
        (running_sum, 2048, 4),
        (matmul, 64, 4),
        (matmul, 128, 4),
        (attention, 64, 4),
        (attention, 128, 4),
    ],
    # These are configurations that an autotuner would try.
    "autotuned": [
        *[(matmul, block, warps) for block in (32, 64, 128) for warps in (4, 8)],
        *[(attention, block, warps) for block in (64, 128) for warps in (4, 8)],
    ],
}

if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else None
    for kernel, block, warps in SETS[sys.argv[2] if sys.argv[2:] else "mixed"][:count]:
        types = dict.fromkeys(kernel.arg_names, "*fp16") | {"n": "i32", "BLOCK": "constexpr"}
        aligned = {(index,): [["tt.divisibility", 16]] for index in range(len(types) - 1)}
        source = ASTSource(kernel, types, {"BLOCK": block}, aligned)
        compiled = triton.compile(source, GPUTarget("hip", "gfx942", 64), {"num_warps": warps})
        print(kernel.__name__, block, hashlib.sha256(compiled.kernel).hexdigest())
