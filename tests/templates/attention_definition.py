"""Attention in float64, from its definition, and inputs for it."""

import numpy as np

from templates.model.formats import EPSILON, decode, dtype_of, encode


def random_inputs(dtype, head_dim, queries, keys, *, batches=1, heads=1, key_heads=1, spread=1.0):
    generator = np.random.default_rng([head_dim, queries, keys])
    key_shape = (batches, key_heads, keys, head_dim)
    return {
        "q": encode(generator.normal(0, spread, (batches, heads, queries, head_dim)), dtype),
        "k": encode(generator.normal(0, spread, key_shape), dtype),
        "v": encode(generator.normal(0, 1, key_shape), dtype),
    }


def softmax(scores):
    """A row of nothing but -inf has weights of zero."""
    weights = np.exp(scores - scores.max(-1, keepdims=True, initial=-1e300))
    return weights / np.maximum(weights.sum(-1, keepdims=True), 1)


def attention(inputs, causal=False, scale=None):
    """The output, and its tolerance: one rounding of each weight, and one of the result."""
    q, k, v = (decode(inputs[name]) for name in "qkv")
    k, v = (np.repeat(tensor, q.shape[1] // k.shape[1], axis=1) for tensor in (k, v))
    queries, keys = q.shape[2], k.shape[2]
    scores = q @ k.swapaxes(2, 3) * (q.shape[3] ** -0.5 if scale is None else scale)
    if causal:
        scores[..., ~np.tri(queries, keys, keys - queries, dtype=bool)] = -np.inf
    weights = softmax(scores)
    return weights @ v, 1.1 * EPSILON[dtype_of(inputs["v"])] * (weights @ np.abs(v)) + 1e-7
