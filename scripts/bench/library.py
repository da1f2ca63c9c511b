"""The public API through ctypes, with PyTorch tensors as views, on PyTorch's current stream."""

from __future__ import annotations

import ctypes as c
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from .operands import DTYPES

MAX_RANK = 16
PLAN_LAUNCHES = 8
MATH_MODES = ("default", "split", "tf32")  # in the order of ptxelem_math
DTYPE_NUMBERS = {dtype: number for number, dtype in enumerate(DTYPES.values(), start=1)}


class TensorView(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("dtype", c.c_int32),
        ("rank", c.c_int32),
        ("kind", c.c_uint8),
        ("conjugate", c.c_uint8),
        ("fill", c.c_uint8),
        ("unit_diagonal", c.c_uint8),
        ("reserved", c.c_uint32),
        ("buffer", c.c_void_p),
        ("buffer_bytes", c.c_size_t),
        ("payload", c.c_int64 * 3),
        ("shape", c.c_int64 * MAX_RANK),
        ("strides", c.c_int64 * MAX_RANK),
    )


class Launch(c.Structure):
    _fields_ = (
        ("kernel", c.c_char_p),
        ("target", c.c_char_p),
        ("file", c.c_char * 128),
        ("grid", c.c_uint32 * 3),
        ("threads", c.c_uint32),
        ("cluster", c.c_uint32),
        ("shared_bytes", c.c_uint32),
    )


class Plan(c.Structure):
    _fields_ = (
        ("launch_count", c.c_int64),
        ("launches", Launch * PLAN_LAUNCHES),
        ("minimum_workspace", c.c_size_t),
        ("preferred_workspace", c.c_size_t),
        ("math", c.c_int),
        ("strategy", c.c_int),
        ("accumulator", c.c_int),
        ("bit_stable", c.c_int),
        ("reserved", c.c_uint64 * 4),
    )

    @property
    def kernels(self) -> str:
        names = dict.fromkeys(launch.kernel.decode() for launch in self.launches[: self.launch_count])
        return "+".join(names) + (f" ({self.launch_count} launches)" if self.launch_count > len(names) else "")


class Options(c.Structure):
    _fields_ = (
        ("stream", c.c_void_p),
        ("workspace", c.c_void_p),
        ("workspace_bytes", c.c_size_t),
        ("plan_only", c.POINTER(Plan)),
        ("no_allocate", c.c_int32),
        ("math", c.c_int32),
        ("strategy", c.c_int32),
        ("portable", c.c_int32),
        ("reserved", c.c_uint64 * 4),
    )


class LastError(c.Structure):
    _fields_ = (
        ("status", c.c_int),
        ("reason", c.c_int),
        ("operation", c.c_char_p),
        ("operand", c.c_char_p),
        ("given", c.c_int64),
        ("expected", c.c_int64),
        ("cuda_result", c.c_int),
        ("message", c.c_char * 2048),
    )


@dataclass(frozen=True)
class Records:
    """An argument that points to structs. Each row has the fields of one, which are converted as arguments are."""

    struct: type[c.Structure]
    rows: Sequence[Sequence[object]]


class CallError(Exception):
    """A call returned a status other than ok."""


def tensor_view(tensor: torch.Tensor) -> TensorView:
    """A meta tensor gives a NULL pointer, which a plan accepts."""
    view = TensorView(None if tensor.is_meta else tensor.data_ptr(), DTYPE_NUMBERS[tensor.dtype], tensor.dim())
    view.conjugate = tensor.is_conj()
    view.shape[: view.rank] = tensor.shape
    view.strides[: view.rank] = tensor.stride()
    return view


class Library:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.symbols = c.CDLL(str(path.resolve()))
        self.symbols.ptxelem_last_error.restype = c.POINTER(LastError)
        for maker in ("real", "complex", "integer", "list"):
            self.function(maker).restype = TensorView

    def function(self, name: str) -> Any:  # noqa: ANN401
        return getattr(self.symbols, f"ptxelem_{name}")

    def exports(self, name: str) -> bool:
        return hasattr(self.symbols, f"ptxelem_{name}")

    def require(self, status: int) -> None:
        if status:
            raise CallError(self.symbols.ptxelem_last_error().contents.message.decode())

    def argument(self, value: object) -> object:
        """Tensors, lists of them and Python numbers become views. None and ctypes values pass as they are."""
        if isinstance(value, Records):
            return (value.struct * len(value.rows))(*(value.struct(*map(self.argument, row)) for row in value.rows))
        if isinstance(value, torch.Tensor):
            view = tensor_view(value)
        elif isinstance(value, list):
            items = (TensorView * len(value))(*map(tensor_view, value))
            view = self.function("list")(items, c.c_int64(len(value)))
            view.items = items  # keeps them alive
        elif isinstance(value, int):
            view = self.function("integer")(c.c_int64(value))
        elif isinstance(value, float):
            view = self.function("real")(c.c_double(value))
        elif isinstance(value, complex):
            view = self.function("complex")(c.c_double(value.real), c.c_double(value.imag))
        else:
            return value
        return c.pointer(view)


class Call:
    """An operation with its arguments converted, ready to run many times."""

    def __init__(self, library: Library, name: str, arguments: Sequence[object], **settings: int) -> None:
        self.library = library
        self.function = library.function(name)
        self.values = arguments  # keeps the tensors alive
        self.arguments = [library.argument(value) for value in arguments]
        self.options = Options(stream=torch.cuda.current_stream().cuda_stream, **settings)
        self.settings = settings

    def run(self, options: Options) -> None:
        self.library.require(self.function(*self.arguments, c.byref(options)))

    def __call__(self) -> None:
        self.run(self.options)

    def plan(self) -> Plan:
        plan = Plan()
        self.run(Options(stream=self.options.stream, plan_only=c.pointer(plan), **self.settings))
        return plan

    def use_workspace(self, workspace: torch.Tensor) -> None:
        self.workspace = workspace
        self.options.workspace, self.options.workspace_bytes = workspace.data_ptr(), workspace.numel()
