"""Handles PyTorch's tensors, stream and modes. None of this runs unless torch is imported."""

import array
from typing import Any

from ._tensors import CPU, CUDA, DTYPES, ROCM, DType, Framework, View


class Torch(Framework):
    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self._gpu = ROCM if torch.version.hip else CUDA
        self._words = {getattr(torch, dtype.long_name): word for word, dtype in DTYPES.items()}

    def device(self, value: Any) -> tuple[int, int]:
        if value.is_cuda:
            return self._gpu, value.get_device()
        # DLPack gives pinned memory a device type of its own.
        return (CPU, 0) if value.is_cpu else super().device(value)

    def current_stream(self, device: tuple[int, int]) -> int | None:
        # PyTorch's own generated code calls this too. The public API builds an object each time.
        return 0 if device[0] == CPU else int(self._torch._C._cuda_getCurrentRawStream(device[1]))

    def is_capturing(self, device: tuple[int, int]) -> bool:
        if device[0] == CPU:
            return False
        with self._torch.cuda.device(device[1]):
            return bool(self._torch.cuda.is_current_stream_capturing())

    def is_autocasting(self, device: tuple[int, int]) -> bool:
        # On the CPU, autocast leaves the norms' types alone.
        return device[0] != CPU and self._torch.is_autocast_enabled()

    def view(self, value: Any, stream: int | None) -> View:
        """Reads the tensor directly: `__dlpack__` is slower, and refuses a model's parameters."""
        if value.requires_grad and self._torch.is_grad_enabled():
            raise BufferError("it needs a gradient, which Kiln cannot give; use torch.no_grad()")
        if value.is_neg():
            raise BufferError("its memory holds other values; use resolve_neg()")
        word, shape = self._words.get(value.dtype), value.shape
        if word is None:
            return super().view(value.detach(), stream)
        # One array holds a DLTensor, as six words, and the shape and strides that it points to.
        kind, number = self.device(value)
        head = value.data_ptr(), kind | number << 32, len(shape) | word << 32, 0, 0, 0
        words = array.array("Q", (*head, *shape, *value.stride()))
        address = words.buffer_info()[0]
        words[3] = address + 48
        words[4] = address + 48 + 8 * len(shape)
        return View(address, word, shape, words)

    def empty(self, like: Any, shape: list[int], dtype: DType) -> Any:
        return like.new_empty(shape, dtype=getattr(self._torch, dtype.long_name))

    def same_bits(self, a: Any, b: Any) -> bool:
        if a.shape != b.shape or a.dtype != b.dtype:
            return False
        a, b = (tensor.contiguous().view(-1).view(self._torch.uint8) for tensor in (a, b))
        return bool(self._torch.equal(a, b))
