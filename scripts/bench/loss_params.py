"""ptxelem_loss_params through ctypes."""

from __future__ import annotations

import ctypes as c

import torch

from .library import DTYPE_NUMBERS, TensorView, tensor_view

REDUCTIONS = ("mean", "sum", "none", "batchmean")  # in the order of ptxelem_loss_reduction
FLAGS = ("log_target", "rate_input", "full", "swap", "zero_infinity")  # from the lowest bit of ptxelem_loss_flag
TENSORS = "incoming weight pos_weight beta delta margin eps p label_smoothing ignore_index blank class_axis"
IMMEDIATE_KIND = 1


class LossParams(c.Structure):
    _fields_ = (
        ("reduction", c.c_int32),
        ("flags", c.c_uint32),
        *((name, c.POINTER(TensorView)) for name in TENSORS.split()),
        ("reserved", c.c_uint64 * 4),
    )


def view_of(value: torch.Tensor | float) -> TensorView:
    if isinstance(value, torch.Tensor):
        return tensor_view(value)
    is_integer = isinstance(value, int)
    view = TensorView(dtype=DTYPE_NUMBERS[torch.int64 if is_integer else torch.float64], kind=IMMEDIATE_KIND)
    (c.c_int64 if is_integer else c.c_double).from_buffer(view.payload).value = value
    return view


def loss_params(reduction: str, **given: torch.Tensor | float | None) -> object:
    """A pointer to the struct. Each of `given` is a flag, or a field that None leaves out."""
    params = LossParams(REDUCTIONS.index(reduction))
    for name, value in given.items():
        if name in FLAGS:
            params.flags |= bool(value) << FLAGS.index(name)
        elif value is not None:
            setattr(params, name, c.pointer(view_of(value)))
    return c.pointer(params)
