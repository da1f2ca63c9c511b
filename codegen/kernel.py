"""What a family's catalog hands to the generator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .signature import Record, Signature
from .targets import Target


@dataclass(frozen=True)
class Kernel:
    """One entry point: one file and one module for each target."""

    name: str  # <op>_<dtype>_<variant>
    formula: str
    template: str
    signature: Signature
    threads: int
    launch: str  # what a thread or a block does. The loader relies on it, so an edited file must still agree.
    requires: str  # the preconditions
    context: Mapping[str, object] = field(default_factory=dict)  # variables for the template
    macros: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # variable: (template, macro in it)
    large_shared: bool = False  # may be launched with more than 48 KiB of dynamic shared memory
    needs: str = ""  # a feature of Target, for a kernel that not every target has

    def targets_among(self, targets: Sequence[Target]) -> list[Target]:
        return [target for target in targets if not self.needs or getattr(target, self.needs)]


@dataclass(frozen=True)
class Unit:
    """One object file: the kernels of one operation, and the C table through which the loader finds them."""

    name: str
    kernels: Sequence[Kernel]
    template: str  # in templates/c. It extends unit.c.j2.
    context: Mapping[str, object]
    sources: Sequence[Path] = ()  # what else it is made from, beside the generator and its own templates


@dataclass(frozen=True)
class Family:
    name: str
    units: Sequence[Unit]
    arguments: Sequence[Record]  # the structs of build/gen/<family>_arguments.h
    constants: Mapping[str, int]  # and its constants
