"""The pointwise losses, a row each. templates/loss/pointwise/formulas.ptx.j2 has a macro with each one's name."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    """The public function is ptxelem_<name>_loss."""

    name: str
    formula: str
    parameter: str = ""  # the number that it takes from ptxelem_loss_params, if any
    default: float = 0  # of a margin or an eps
    variation: str = ""  # a flag that selects the macro <name>_<variation>
    has_full: bool = False
    has_batchmean: bool = False

    @property
    def macros(self) -> list[str]:
        return [self.name, *([f"{self.name}_{self.variation}"] if self.variation else [])]


@dataclass(frozen=True)
class Group:
    """Losses with the same operands. They share kernels, which choose a formula as they run."""

    name: str
    kinds: tuple[Kind, ...]
    inputs: str = "x target"
    gradients: str = "dx"  # each is `d` and the name of an input
    weights: str = ""  # inputs that come from ptxelem_loss_params
    has_strided: bool = False  # a kernel for single elements alone, which is worth its size for the commonest losses
    storing_turns: int = 2  # of a flat block. One is best for memory, but a long formula leaves no time for its sum

    @property
    def macros(self) -> list[str]:
        return [macro for kind in self.kinds for macro in kind.macros]


def alone(kind: Kind, inputs: str = "x target", gradients: str = "dx", weights: str = "") -> Group:
    return Group(kind.name, (kind,), inputs, gradients, weights)


GROUPS = [
    Group(
        "distance",
        (
            Kind("mse", "d^2"),
            Kind("l1", "|d|"),
            Kind("smooth_l1", "d^2/(2*beta) or |d| - beta/2", "beta"),
            Kind("huber", "d^2/2 or delta*(|d| - delta/2), where d = x - target", "delta"),
        ),
        has_strided=True,
        storing_turns=1,
    ),
    Group(
        "bce", (Kind("bce", "-weight*(target*log(x) + (1 - target)*log(1 - x))"),), weights="weight", has_strided=True
    ),
    alone(
        Kind("bce_with_logits", "weight*(pos_weight*target*softplus(-x) + (1 - target)*softplus(x))"),
        weights="weight pos_weight",
    ),
    alone(Kind("kl_div", "target*(log(target) - x)", variation="log_target", has_batchmean=True)),
    alone(Kind("poisson_nll", "exp(x) - target*x", "eps", 1e-8, variation="rate_input", has_full=True)),
    alone(
        Kind("gaussian_nll", "(log(var) + (x - target)^2/var)/2", "eps", 1e-6, has_full=True), "x target var", "dx dvar"
    ),
    alone(Kind("margin_ranking", "max(0, margin - target*(x1 - x2))", "margin"), "x1 x2 target", "dx1 dx2"),
    alone(Kind("hinge_embedding", "x where target is 1, max(0, margin - x) where it is -1", "margin", 1)),
]
