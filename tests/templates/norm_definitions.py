"""The norm families in float64, from their definitions, and inputs for them.

Each definition returns {output: (values, tolerance)}. A tolerance has two parts: what f32 sums may
lose, and one step of the tensor's type for each rounding that such a loss can tip over.
"""

import numpy as np

from templates.model.formats import EPSILON, decode, dtype_of, encode, rounded

F32_LOSS = 4 * EPSILON["f32"]


def random(shape, dtype, seed, mean=0.0, spread=1.0):
    return encode(np.random.default_rng(seed).normal(mean, spread, shape), dtype)


def standardize(x, eps, centred=True):
    """Rows with a mean of 0 and a variance of 1, and how far f32 arithmetic may stray from them."""
    mean = x.mean(-1, keepdims=True) if centred else 0.0
    rstd = 1 / np.sqrt(((x - mean) ** 2).mean(-1, keepdims=True) + eps)
    normalized = (x - mean) * rstd
    return normalized, F32_LOSS * (1 + np.abs(normalized) + np.abs(mean) * rstd)


def round_within(values, tolerance, dtype):
    """Rounds the values. The tolerance becomes zero where no value within it rounds differently."""
    low, middle, high = (rounded(values + side * tolerance, dtype) for side in (-1, 0, 1))
    return middle, np.maximum(high - middle, middle - low)


def modulate(normalized, tolerance, inputs):
    dtype = dtype_of(inputs["scale"])
    factor = rounded(1 + decode(inputs["scale"]), dtype)[:, None]
    normalized, tolerance = round_within(normalized, tolerance, dtype)
    scaled, tolerance = round_within(normalized * factor, tolerance * np.abs(factor), dtype)
    return round_within(scaled + decode(inputs["shift"])[:, None], tolerance, dtype)


def layer_norm_modulate(inputs, eps=1e-6):
    return {"y": modulate(*standardize(decode(inputs["x"]), eps), inputs)}


def qk_layer_norm(inputs, eps=1e-6):
    return {
        f"{name}_out": round_within(*standardize(decode(x), eps), dtype_of(x))
        for name, x in inputs.items()
    }


def rms_norm_scale_shift(inputs, eps=1e-6):
    dtype = dtype_of(inputs["weight"])
    outputs = {}
    if "gate" in inputs:
        gated = rounded(decode(inputs["gate"])[:, None] * decode(inputs["update"]), dtype)
        x = rounded(decode(inputs["residual"]) + gated, dtype)
        outputs["x_out"] = (x, 0.0)
    else:
        x = decode(inputs["x"])
    normalized, tolerance = standardize(x, eps, centred=False)
    weight = decode(inputs["weight"])
    return {**outputs, "y": modulate(normalized * weight, tolerance * np.abs(weight), inputs)}


def scaled_residual_add(inputs):
    product = rounded(decode(inputs["x"]) * decode(inputs["scale"]), "f32")
    return {"y": (rounded(decode(inputs["residual"]) + product, "f32"), 0.0)}


def group_norm(inputs, groups, eps=1e-5, autocast=False):
    x = decode(inputs["x"])
    by_group = standardize(x.reshape(len(x), groups, -1), eps)
    normalized, tolerance = (values.reshape(x.shape) for values in by_group)
    per_channel = (-1, *[1] * (x.ndim - 2))
    weight = decode(inputs["weight"]).reshape(per_channel) if "weight" in inputs else 1.0
    bias = decode(inputs["bias"]).reshape(per_channel) if "bias" in inputs else 0.0
    dtype = "f32" if autocast else dtype_of(inputs["x"])
    return {"y": round_within(normalized * weight + bias, 2 * tolerance * np.abs(weight), dtype)}


def row_inputs(family, params, batch, tokens, mean=0.0, spread=1.0):
    """Random inputs for one of the three row norms."""
    dtype, width = params["dtype"], params.get("hidden", params.get("head_dim"))
    rows, factors = (batch, tokens, width), (batch, width)
    if family == "qk_layer_norm":
        large, small = dict.fromkeys("qk", (batch, tokens, 3, width)), {}
    elif params.get("gated"):
        large, small = {"residual": rows}, {"gate": factors, "update": rows}
    else:
        large, small = {"x": rows}, {}
    if family != "qk_layer_norm":
        small |= {"scale": factors, "shift": factors}
    if family == "rms_norm_scale_shift":
        small["weight"] = (width,)
    return {
        name: random(shape, dtype, seed, *((mean, spread) if name in large else ()))
        for seed, (name, shape) in enumerate((large | small).items())
    }
