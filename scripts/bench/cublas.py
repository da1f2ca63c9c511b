"""cuBLAS through ctypes: the copy that comes with PyTorch, on PyTorch's current stream."""

from __future__ import annotations

import ctypes as c
from functools import cache

import torch

from . import operands

WORKSPACE_BYTES = 32 << 20  # what NVIDIA recommends for Hopper. Without one, a captured call allocates.
POINTER_MODE_HOST, POINTER_MODE_DEVICE = 0, 1
OPERATIONS = {"N": 0, "T": 1, "C": 2}
FILLS = {"lower": 0, "upper": 1}


class CublasError(Exception):
    """A call returned a status other than success."""


@cache
def symbols(library: str) -> c.CDLL:
    return c.CDLL(f"lib{library}.so.{str(torch.version.cuda).partition('.')[0]}")


def run(library: str, name: str, *arguments: object) -> None:
    """A tensor stands for its address, and a Python integer for a C int."""
    values = (c.c_void_p(x.data_ptr()) if isinstance(x, torch.Tensor) else x for x in arguments)
    if status := getattr(symbols(library), library + name)(*values):
        raise CublasError(f"{library}{name} gave status {status}")


class Cublas:
    def __init__(self, stream: int, pointer_mode: int) -> None:
        self.handle = c.c_void_p()
        self.workspace = torch.empty(WORKSPACE_BYTES, dtype=torch.uint8, device=operands.DEVICE)
        run("cublas", "Create_v2", c.byref(self.handle))
        self.call("SetStream_v2", c.c_void_p(stream))  # first, since it resets the workspace
        self.call("SetWorkspace_v2", self.workspace, c.c_size_t(WORKSPACE_BYTES))
        self.call("SetPointerMode_v2", pointer_mode)

    def call(self, name: str, *arguments: object) -> None:
        run("cublas", name, self.handle, *arguments)


on_stream = cache(Cublas)


def call(name: str, *arguments: object) -> None:
    """With scalars in device memory."""
    on_stream(torch.cuda.current_stream().cuda_stream, POINTER_MODE_DEVICE).call(name, *arguments)


@cache
def scalar(value: complex, dtype: torch.dtype) -> torch.Tensor:
    """In device memory. A plain call makes it, before any capture."""
    return torch.tensor(value, dtype=dtype, device=operands.DEVICE)


def is_by_rows(matrix: torch.Tensor) -> bool:
    return bool(matrix.stride(-2) != 1 or matrix.stride(-1) < matrix.size(-2))
