"""The arguments of the row losses' kernels: what loader/rowloss fills in and templates/rowloss reads."""

from ...signature import S64, U32, U64, Field, Record
from ..loss.total import DESTINATION
from ..softmax.arguments import ARGUMENTS as WALK

ROW_OPERANDS = ("targets", "incoming", "losses")  # in walk.row_places they follow the tensors, in this order

CONSTANTS = Record(
    "pxe_rowloss_constants",
    (
        Field("incoming", U64, "if it is an immediate"),
        Field("share", U64, "1 / the mean's divisor, if the host knows that"),
        Field("margin", U64),
        Field("eps", U64),
        Field("p", U64),
        Field("swap", U64, "1 or 0"),
        Field("keep", U64, "1 - label_smoothing"),
        Field("spread", U64, "label_smoothing / classes"),
        Field("per_class", U64, "1 / classes"),
    ),
)

ELEMENTS = Record(
    "pxe_rowloss_elements",
    (
        Field("step", S64, "bytes to the next class's for the weights, and otherwise to the next row's"),
        Field("size", U32, "bytes in one, or 0 if there are none in memory"),
    ),
)

TASK = Record(
    "pxe_rowloss_task",
    (
        Field("classes", U32, "elements in a row"),
        Field("gradients", U32, "bit k: output k is wanted"),
        Field("counts", U32, "each block finds the mean's divisor from the targets"),
        Field("divisor", U64, "or else, if not 0, the address of that"),
        Field("ignore_index", S64),
        Field("alike", U64, "the bits of a target of 1"),
        Field("unlike", U64, "and of -1"),
        Field("x_step", S64, "bytes from one class to the next, in the first input"),
        Field("dx_step", S64, "and in its gradient"),
        Field("label_step", S64, "and in a row's list of targets"),
        Field("weights_address", U64),
        Field("weights", ELEMENTS),
        *(Field(name, ELEMENTS) for name in ROW_OPERANDS),
        Field("total", DESTINATION, "for the sum of each group of rows, unless its address is 0"),
    ),
)

TABLES = Record(
    "pxe_rowloss_tables",
    (
        Field("address", U64, "of the first team's in scratch, or 0 if they are in shared memory"),
        Field("bytes", U64, "from one team's to the next"),
        Field("members", U32, "threads in a team: a power of two, up to a block"),
    ),
)

ARGUMENTS = Record(
    "pxe_rowloss_arguments",
    (
        Field("walk", WALK),
        Field("task", TASK, "the operands other than whole rows, and what is wanted"),
        Field("constants", CONSTANTS, "bits in the type of the arithmetic"),
        Field("whole_rows", U32, "write the gradient's zeros too"),
        Field("weight_sums", DESTINATION, "for the sum of each block's weights, unless its address is 0"),
        Field("tables", TABLES, "where a team keeps its row"),
    ),
)
