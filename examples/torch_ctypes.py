"""Calls ptxelem on PyTorch's tensors, on PyTorch's current stream, with nothing compiled.

python3 examples/torch_ctypes.py build/libptxelem.so
"""

from __future__ import annotations

import ctypes as c
import sys

import torch

# In the order of ptxelem_dtype, from 1.
DTYPES = [
    *("float16", "bfloat16", "float32", "float64", "float8_e4m3fn", "float8_e5m2", "complex64", "complex128"),
    *("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "bool"),
]


class View(c.Structure):
    """A ptxelem_tensor. The library's helpers fill it in, so only its size matters here."""

    _fields_ = (("words", c.c_uint64 * 40),)


class Options(c.Structure):
    _fields_ = (("stream", c.c_void_p), ("rest", c.c_uint64 * 9))


class Error(c.Structure):
    _fields_ = (("facts", c.c_int32 * 11), ("message", c.c_char * 2048))


class Ptxelem:
    def __init__(self, path: str) -> None:
        self.library = c.CDLL(path)
        for maker in (self.library.ptxelem_strided, self.library.ptxelem_real):
            maker.restype = View
        self.library.ptxelem_last_error.restype = c.POINTER(Error)

    def view(self, x: torch.Tensor | float) -> View:
        if isinstance(x, (int, float)):
            return self.library.ptxelem_real(c.c_double(x))
        if x.is_conj() or x.is_neg():
            raise ValueError("the tensor is lazily conjugated or negated; call resolve_conj() or resolve_neg()")
        dtype, axes = 1 + DTYPES.index(str(x.dtype).removeprefix("torch.")), c.c_int64 * len(x.shape)
        address = c.c_void_p(x.data_ptr())
        return self.library.ptxelem_strided(address, dtype, len(x.shape), axes(*x.shape), axes(*x.stride()))

    def __call__(self, name: str, *arguments: torch.Tensor | float | None) -> None:
        """The arguments are those of ptxelem_<name> without its options. None is NULL."""
        views = [None if x is None else c.byref(self.view(x)) for x in arguments]
        options = Options(torch.cuda.current_stream().cuda_stream)
        if getattr(self.library, f"ptxelem_{name}")(*views, c.byref(options)):
            raise RuntimeError(self.library.ptxelem_last_error().contents.message.decode())


def main(path: str, device: str = "cuda") -> None:
    ptxelem = Ptxelem(path)
    torch.autograd.set_multithreading_enabled(False)  # its worker can abort a program that exits right after a gradient
    with torch.cuda.stream(torch.cuda.Stream()):  # both sides' work is in this stream's order, so nothing has to wait
        a, b = torch.randn(2, 512, 1000, device=device)
        row = torch.randn(1000, device=device)
        logits = torch.empty(1000, 512, device=device).T  # any strides will do
        ptxelem("addcmul", logits, a, b, row, 0.5)
        torch.testing.assert_close(logits, torch.addcmul(a, b, row, value=0.5))

        # A loss and its gradient from one call, handed on to autograd
        weights = torch.ones(1000, device=device, requires_grad=True)
        scaled, targets = logits * weights, torch.randint(1000, (512,), device=device)
        loss, gradient = torch.empty((), device=device), torch.empty_like(scaled)
        ptxelem("cross_entropy", loss, gradient, scaled, targets, None)
        ours = torch.autograd.grad(scaled, weights, gradient, retain_graph=True)
        their_loss = torch.nn.functional.cross_entropy(scaled, targets)
        torch.testing.assert_close((loss, ours), (their_loss, torch.autograd.grad(their_loss, weights)))
        print(f"addcmul and cross_entropy agree with PyTorch; the loss is {loss.item():.4f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if not torch.cuda.is_available():
        sys.exit("error: this needs a GPU, and a PyTorch built for CUDA")
    main(sys.argv[1])
