"""Where a block's sum goes, and the kernel that adds such sums up. Every loss ends this way."""

from enum import IntEnum

from ... import dtypes
from ...kernel import Family, Kernel, Unit
from ...signature import F64, S64, U32, U64, Field, Record, Signature, arguments

THREADS = 512
WARP = 32
DEPTH = 16  # loads that a thread has in flight


class Format(IntEnum):
    WIDE = 0
    AS_F16 = 1
    AS_BF16 = 2


DESTINATION = Record(
    "pxe_loss_destination",
    (
        Field("address", U64, "of the first sum"),
        Field("divisor", F64, "divides each"),
        Field("format", U32, "0 the accumulator's type, 1 f16, 2 bf16"),
    ),
)

RUN = Record("pxe_loss_run", (Field("address", U64), Field("count", S64, "of consecutive values")))

SUMS = Record(
    "pxe_loss_sums",
    (
        Field("to", DESTINATION, "a sum for each block"),
        Field("terms", RUN, "to add"),
        Field("divisors", RUN, "if there are any, their sum divides too"),
    ),
)


def _finish(dtype: dtypes.DType, threads: int) -> Kernel:
    struct = arguments(SUMS)
    return Kernel(
        name=f"loss_{dtype}_finish" + "_few" * (threads == WARP),
        formula="loss = sum(terms) / (divisor * sum(divisors))",
        template="loss/finish.ptx.j2",
        signature=Signature({field.name: struct[field.name] for field in SUMS.fields}),
        threads=threads,
        launch=f"the blocks take batches of {threads * DEPTH} terms in turn",
        requires="one block, if there are divisors",
        context={"dtype": dtype, "depth": DEPTH},
    )


def family() -> Family:
    kernels = [_finish(dtype, threads) for dtype in (dtypes.F32, dtypes.F64) for threads in (THREADS, WARP)]
    constants = {f"PXE_LOSS_{format_.name}": format_.value for format_ in Format}
    constants["PXE_LOSS_FINISH_BATCH"] = THREADS * DEPTH
    constants["PXE_LOSS_FINISH_FEW"] = WARP * DEPTH
    return Family("loss", [Unit("loss_finish", kernels, "loss_finish.c.j2", {"finishes": kernels})], [SUMS], constants)
