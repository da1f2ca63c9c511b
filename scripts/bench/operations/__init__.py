"""The table of operations that the benchmarks and the parity tests share: our call, PyTorch's, domains and bounds."""

from .blas_rows import BLAS
from .ctc import CTC
from .elementwise_rows import ELEMENTWISE
from .function_rows import FUNCTIONS
from .gemm import GEMMS
from .level3 import LEVEL3
from .linear_loss import LINEAR_CROSS_ENTROPY
from .pointwise_loss import POINTWISE_LOSSES
from .reduction_rows import REDUCTIONS
from .row_loss_rows import ROW_LOSSES
from .trsm import TRSM

OPERATIONS = {
    op.name: op
    for op in (
        *ELEMENTWISE,
        *FUNCTIONS,
        *REDUCTIONS,
        *BLAS,
        *POINTWISE_LOSSES,
        *ROW_LOSSES,
        CTC,
        *GEMMS,
        *LEVEL3,
        TRSM,
        LINEAR_CROSS_ENTROPY,
    )
}
