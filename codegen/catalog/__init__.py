"""Which kernels exist: one package per family."""

from functools import cache

from ..kernel import Family
from . import ctc as ctc_family
from . import custom as custom_family
from . import gemm as gemm_family
from . import level1 as level1_family
from . import level2 as level2_family
from . import loss as loss_family
from . import map as map_family
from . import reduce as reduce_family
from . import rowloss as rowloss_family
from . import softmax as softmax_family
from . import topk as topk_family
from . import trsm as trsm_family


@cache
def families() -> list[Family]:
    """In order: a family may build on those before it."""
    modules = (
        map_family,
        reduce_family,
        topk_family,
        softmax_family,
        loss_family,
        rowloss_family,
        ctc_family,
        level1_family,
        level2_family,
        gemm_family,
        trsm_family,
    )
    built_in = [module.family() for module in modules]
    return [*built_in, custom_family.family(built_in)]
