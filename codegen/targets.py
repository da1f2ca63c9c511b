"""GPU targets, the features that templates branch on, and the PTX version that a module needs."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .errors import BuildError
from .signature import PORTABLE_PARAMETER_BYTES

# The PTX version that introduced each target.
_VERSIONS = {
    "80": 70, "86": 71, "87": 74, "88": 90, "89": 78, "90": 78, "90a": 80,
    "100": 86, "100a": 86, "103": 88, "103a": 88, "110": 90, "110a": 90, "120": 87, "120a": 87, "121": 88, "121a": 88,
}  # fmt: skip

# Instructions that need a later version than some target does.
_INSTRUCTION_VERSIONS = {
    "cvt.f32.bf16": 71, ".xorsign": 72, ".L2::256B": 74, "cp.async.bulk": 80, "wgmma.": 80, "arrive.relaxed": 80,
    ".u16x2": 80,
}  # fmt: skip
_FP8_CONVERSIONS = (".e4m3x2", ".e5m2x2")  # from 7.8 on sm_90, but from 8.1 on sm_89


@dataclass(frozen=True)
class Target:
    capability: int
    exact: bool = False  # the `a` suffix: it compiles for this compute capability alone

    @property
    def suffix(self) -> str:
        return f"{self.capability}{'a' * self.exact}"

    def __str__(self) -> str:
        return f"sm_{self.suffix}"

    @property
    def has_fp8(self) -> bool:
        return self.capability >= 89

    @property
    def has_dependent_launch(self) -> bool:
        return self.capability >= 90

    @property
    def has_clusters(self) -> bool:
        return self.capability >= 90

    @property
    def has_wide_f64_mma(self) -> bool:
        """Later GPUs accept the m16n8 shapes, but break them into m8n8k4."""
        return self.capability == 90

    @property
    def has_tf32_ties_to_even(self) -> bool:
        return self.capability >= 90

    @property
    def has_integer_pairs(self) -> bool:
        return self.capability >= 90

    @property
    def sets_registers(self) -> bool:
        """It has setmaxnreg."""
        return self.capability == 90 and self.exact

    @property
    def has_wgmma(self) -> bool:
        return self.capability == 90 and self.exact

    def version_for(self, code: str, parameter_bytes: int = 0) -> int:
        """The lowest PTX version that can compile `code` for this target: 78 for 7.8."""
        needs = [version for text, version in _INSTRUCTION_VERSIONS.items() if text in code]
        if self.capability == 89 and any(text in code for text in _FP8_CONVERSIONS):
            needs.append(81)
        if parameter_bytes > PORTABLE_PARAMETER_BYTES:
            needs.append(81)
        return max([_VERSIONS[self.suffix], *needs])


PORTABLE = Target(80)


def parse_targets(text: str) -> list[Target]:
    """Reads make's SM. The most specific target comes first, and the last is always one that later GPUs can run."""
    targets = set()
    for word in re.findall(r"[^\s,;\"']+", text):
        suffix = re.sub(r"^(sm|compute)_?|\.(?=\da?$)", "", word.lower())
        if suffix not in _VERSIONS:
            raise BuildError(f"SM has {word!r}, which is not a target; expected some of {' '.join(_VERSIONS)}")
        targets.add(Target(int(suffix.rstrip("a")), suffix.endswith("a")))
    if not targets:
        raise BuildError('SM is empty; expected targets such as SM="80 90a"')
    ordered = sorted(targets, key=lambda target: (target.capability, target.exact), reverse=True)
    return [*ordered, PORTABLE] if ordered[-1].exact else ordered
