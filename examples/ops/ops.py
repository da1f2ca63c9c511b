"""Operations for `make OPS=examples/ops`. examples/adamw.c calls this one."""

from codegen.catalog.map.op import Op
from codegen.dtypes import BF16, F16, F32, F64

OPS = [
    Op(
        "adamw",
        "one AdamW update of the parameters p and the moments m and v, from the gradient g",
        macros="adamw",
        outputs="p m v",
        inputs="old_p old_m old_v g:U",
        scalars="step rate beta1=0.9 beta2=0.999 eps=1e-8 decay=0.01",
        types=[(F32, BF16), (F32, F16), (F32, F32), (F64, F64)],
    ),
]
