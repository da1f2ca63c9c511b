"""Matrix products by cuBLAS and cuBLASLt. Each function prepares a call and gives it, so that it can be captured."""

from __future__ import annotations

import ctypes as c
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import torch

from . import cublas

Run = Callable[[], object]

DATA_TYPES = {
    torch.float32: 0,
    torch.float64: 1,
    torch.float16: 2,
    torch.complex64: 4,
    torch.complex128: 5,
    torch.bfloat16: 14,
    torch.float8_e4m3fn: 28,
    torch.float8_e5m2: 29,
}
COMPUTE_32F, COMPUTE_64F, COMPUTE_32F_FAST_TF32 = 68, 70, 77
GEMM_DEFAULT = -1
DESC_TRANSA, DESC_TRANSB, DESC_EPILOGUE, DESC_BIAS_POINTER = 3, 4, 7, 8
PREF_MAX_WORKSPACE_BYTES = 1
EPILOGUE_DEFAULT, EPILOGUE_BIAS = 1, 4
EPILOGUE_ACTIVATIONS = {"none": 0, "relu": 2, "gelu_tanh": 32}


class HeuristicResult(c.Structure):
    _fields_ = (
        ("algo", c.c_uint64 * 8),
        ("workspace_size", c.c_size_t),
        ("state", c.c_int),
        ("waves_count", c.c_float),
        ("reserved", c.c_int * 4),
    )


@dataclass(frozen=True)
class Matrix:
    """As cuBLAS sees it: stored by columns, and then perhaps transposed."""

    tensor: torch.Tensor
    operation: int
    rows: int
    columns: int
    ld: int

    @staticmethod
    def of(x: torch.Tensor) -> Matrix:
        by_rows = cublas.is_by_rows(x)
        stored = x.mT if by_rows else x
        operation = cublas.OPERATIONS["N" if not by_rows else "C" if x.is_conj() else "T"]
        return Matrix(x, operation, stored.size(-2), stored.size(-1), stored.stride(-1))

    @property
    def dtype(self) -> int:
        return DATA_TYPES[self.tensor.dtype]

    @property
    def batch_stride(self) -> c.c_longlong:
        return c.c_longlong(self.tensor.stride(0) if self.tensor.shape[:-2].numel() > 1 else 0)


class Product:
    """d = alpha*a*b + beta*d. A d that is stored by rows is computed as its transpose."""

    def __init__(
        self, d: torch.Tensor, alpha: complex, a: torch.Tensor, b: torch.Tensor, beta: complex, *, tf32: bool
    ) -> None:
        if cublas.is_by_rows(d):
            d, a, b = d.mT, b.mT, a.mT
        self.d, self.a, self.b = Matrix.of(d), Matrix.of(a), Matrix.of(b)
        self.sizes = (d.size(-2), d.size(-1), a.size(-1))
        in_f64 = d.dtype in (torch.float64, torch.complex128)
        self.compute = COMPUTE_64F if in_f64 else COMPUTE_32F_FAST_TF32 if tf32 else COMPUTE_32F
        self.real = c.c_double if in_f64 else c.c_float
        self.alpha, self.beta = ((self.real * 2)(z.real, z.imag) for z in (alpha, beta))

    def arguments(self, describe: Callable[[Matrix], Sequence[object]]) -> list[object]:
        a, b, d = map(describe, (self.a, self.b, self.d))
        return [self.a.operation, self.b.operation, *self.sizes, self.alpha, *a, *b, self.beta, *d]


def host_mode() -> cublas.Cublas:
    return cublas.on_stream(torch.cuda.current_stream().cuda_stream, cublas.POINTER_MODE_HOST)


def addresses(matrices: Sequence[torch.Tensor]) -> torch.Tensor:
    return torch.tensor([x.data_ptr() for x in matrices], dtype=torch.int64, device=matrices[0].device)


def batch_addresses(x: torch.Tensor) -> torch.Tensor:
    return torch.arange(len(x), device=x.device) * (x.stride(0) * x.element_size()) + x.data_ptr()


def strided(p: Product) -> Run:
    if p.d.tensor.shape[:-2].numel() == 1:
        arguments = p.arguments(lambda x: (x.tensor, x.dtype, x.ld))
        return partial(host_mode().call, "GemmEx", *arguments, p.compute, GEMM_DEFAULT)
    arguments = p.arguments(lambda x: (x.tensor, x.dtype, x.ld, x.batch_stride))
    return partial(host_mode().call, "GemmStridedBatchedEx", *arguments, len(p.d.tensor), p.compute, GEMM_DEFAULT)


def indirect(p: Product) -> Run:
    count = len(p.d.tensor)
    arguments = p.arguments(lambda x: (batch_addresses(x.tensor.expand(count, -1, -1)), x.dtype, x.ld))
    return partial(host_mode().call, "GemmBatchedEx", *arguments, count, p.compute, GEMM_DEFAULT)


def in_a_loop(products: Sequence[Product]) -> Run:
    runs = [strided(p) for p in products]
    return lambda: [run() for run in runs]


def grouped(products: Sequence[Product]) -> Run:
    """Of real types only."""
    count, first = len(products), products[0]

    def integers(values: Sequence[int]) -> object:
        return (c.c_int * count)(*values)

    def describe(matrices: Sequence[Matrix]) -> Sequence[object]:
        return addresses([x.tensor for x in matrices]), matrices[0].dtype, integers([x.ld for x in matrices])

    return partial(
        host_mode().call,
        "GemmGroupedBatchedEx",
        *map(integers, zip(*((p.a.operation, p.b.operation, *p.sizes) for p in products))),
        (first.real * count)(*(p.alpha[0] for p in products)),
        *describe([p.a for p in products]),
        *describe([p.b for p in products]),
        (first.real * count)(*(p.beta[0] for p in products)),
        *describe([p.d for p in products]),
        count,
        integers([1] * count),
        first.compute,
    )


def create(kind: str, *arguments: object) -> c.c_void_p:
    made = c.c_void_p()
    cublas.run("cublasLt", f"{kind}Create", c.byref(made), *arguments)
    return made


def set_attribute(kind: str, target: c.c_void_p, attribute: int, value: c.c_int32 | c.c_uint64) -> None:
    cublas.run("cublasLt", f"{kind}SetAttribute", target, attribute, c.byref(value), c.c_size_t(c.sizeof(value)))


@cache
def lt_handle() -> c.c_void_p:
    return create("")


def fused(p: Product, bias: torch.Tensor | None, activation: str) -> Run:
    """cuBLASLt's first choice, for one aligned product summed in f32. FP8 does not take the fast accumulation."""
    operation = create("MatmulDesc", p.compute, DATA_TYPES[torch.float32])
    epilogue = EPILOGUE_ACTIVATIONS[activation] | (0 if bias is None else EPILOGUE_BIAS) or EPILOGUE_DEFAULT
    for attribute, value in {DESC_TRANSA: p.a.operation, DESC_TRANSB: p.b.operation, DESC_EPILOGUE: epilogue}.items():
        set_attribute("MatmulDesc", operation, attribute, c.c_int32(value))
    if bias is not None:
        set_attribute("MatmulDesc", operation, DESC_BIAS_POINTER, c.c_uint64(bias.data_ptr()))
    a, b, d = (
        create("MatrixLayout", x.dtype, c.c_uint64(x.rows), c.c_uint64(x.columns), c.c_int64(x.ld))
        for x in (p.a, p.b, p.d)
    )
    preference, best, found = create("MatmulPreference"), HeuristicResult(), c.c_int()
    set_attribute("MatmulPreference", preference, PREF_MAX_WORKSPACE_BYTES, c.c_uint64(cublas.WORKSPACE_BYTES))
    query = (lt_handle(), operation, a, b, d, d, preference, 1, c.byref(best), c.byref(found))
    cublas.run("cublasLt", "MatmulAlgoGetHeuristic", *query)
    if not found.value:
        raise cublas.CublasError("cuBLASLt has no algorithm for this product")
    operands = (p.alpha, p.a.tensor, a, p.b.tensor, b, p.beta, p.d.tensor, d, p.d.tensor, d)
    workspace = (host_mode().workspace, c.c_size_t(cublas.WORKSPACE_BYTES))
    stream = c.c_void_p(torch.cuda.current_stream().cuda_stream)
    return partial(cublas.run, "cublasLt", "Matmul", lt_handle(), operation, *operands, best.algo, *workspace, stream)
