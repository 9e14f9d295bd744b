"""A diffusion block's LayerNorm and modulation. PyTorch's tensors go in the same way, on a GPU."""

import numpy as np

import kiln

modulate = kiln.Family("layer_norm_modulate")

random = np.random.default_rng(0)
x = random.standard_normal((2, 256, 3072), np.float32)
# The block's six modulation vectors come out of one projection. Slices need no copy.
modulation = random.standard_normal((2, 6 * 3072), np.float32)
shift, scale = modulation[:, :3072], modulation[:, 3072:6144]

y = modulate(x=x, scale=scale, shift=shift, eps=1e-6)

normed = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)
expected = normed * (1 + scale[:, None]) + shift[:, None]
print("largest error:", np.abs(y - expected).max())
