"""Tensors of Kiln's types as NumPy arrays. NumPy has no bf16, so uint16 stands for its bits."""

import numpy as np

STORAGE = {
    "f32": np.float32,
    "f16": np.float16,
    "bf16": np.uint16,
    "i32": np.int32,
    "i64": np.int64,
    "u8": np.uint8,
}
FLOATS = ("f32", "f16", "bf16")

# The distance from 1 to the next number.
EPSILON = {"f32": 2.0**-23, "f16": 2.0**-10, "bf16": 2.0**-7}


def dtype_of(array):
    return next(name for name, storage in STORAGE.items() if array.dtype == storage)


def encode(values, dtype):
    """The values as a tensor of that type, rounded to nearest even."""
    if dtype != "bf16":
        with np.errstate(over="ignore"):
            return np.asarray(values).astype(STORAGE[dtype])
    fraction, exponent = np.frexp(np.asarray(values, np.float64))
    nearest = encode(np.ldexp(np.rint(fraction * 2**8), exponent - 8), "f32")
    return (nearest.view(np.uint32) >> 16).astype(np.uint16)


def decode(array):
    """A tensor's values in float64."""
    if array.dtype == np.uint16:
        array = (array.astype(np.uint32) << 16).view(np.float32)
    return array.astype(np.float64)


def rounded(values, dtype):
    return decode(encode(values, dtype))


def assert_close(got, want, tolerance, dtype=None):
    """Fails unless every element of a tensor is within the tolerance, which a NaN never is."""
    assert got.shape == want.shape
    assert dtype in (None, dtype_of(got))
    got = decode(got)
    wrong = np.argwhere(~(np.abs(got - want) <= tolerance))
    if len(wrong):
        at = tuple(wrong[0])
        raise AssertionError(f"{len(wrong)} of {got.size} wrong; at {at}, {got[at]} for {want[at]}")
