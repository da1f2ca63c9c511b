"""One run of the generator: every unit's PTX and C, in parallel, skipping the units whose inputs are unchanged."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from itertools import repeat
from pathlib import Path

from . import catalog, ptxfiles
from .embed import Image, LinePool
from .errors import BuildError
from .kernel import Family, Kernel, Unit
from .ptxfiles import write_if_changed
from .render import TEMPLATES, render_c, render_kernel, templates_behind
from .signature import DIVISOR, records_in
from .targets import PORTABLE, Target

_PACKAGE = Path(__file__).parent


@dataclass(frozen=True)
class Settings:
    targets: tuple[Target, ...]
    ptx: Path
    out: Path
    aot: tuple[str, ...] = field(default=(), repr=False)  # families, or patterns for kernel names

    def files_of(self, family: Family, unit: Unit) -> list[tuple[Kernel, Target, Path]]:
        return [
            (kernel, target, self.ptx / str(target) / family.name / f"{kernel.name}.ptx")
            for kernel in unit.kernels
            for target in kernel.targets_among(self.targets)
        ]

    def cubins_of(self, family: Family, unit: Unit) -> dict[tuple[str, Target], Path]:
        """Where make is to assemble them, below `out`."""
        return {
            (kernel.name, target): "cubins" / path.relative_to(self.ptx).with_suffix(".cubin")
            for kernel, target, path in (self.files_of(family, unit) if self.aot else ())
            if any(_matches(which, family, kernel) for which in self.aot)
        }


def _matches(which: str, family: Family, kernel: Kernel) -> bool:
    return which == family.name or fnmatchcase(kernel.name, which)


@cache
def _content(path: Path) -> bytes:
    return path.read_bytes()


@cache
def _python_behind(family_name: str) -> list[Path]:
    """Families build on each other in one direction, so those after this one in the catalog cannot affect it."""
    names = [family.name for family in catalog.families()]
    later = set(names[names.index(family_name) + 1 :])
    return [
        path
        for path in _PACKAGE.rglob("*")
        if path.suffix in {".py", ".tsv"} and not later & set(path.relative_to(_PACKAGE).parts)
    ]


def _fingerprint(settings: Settings, family: Family, unit: Unit) -> str:
    """Changes whenever anything does that the unit's output depends on."""
    templates = {kernel.template for kernel in unit.kernels}
    templates |= {template for kernel in unit.kernels for template, _ in kernel.macros.values()}
    sources = {
        *_python_behind(family.name),
        *unit.sources,
        TEMPLATES / "c" / unit.template,
        TEMPLATES / "c" / "unit.c.j2",
    }
    sources = sources.union(*(templates_behind(template, PORTABLE) for template in templates))

    state = hashlib.sha256(repr((settings, settings.cubins_of(family, unit))).encode())
    for source in sorted(sources):
        state.update(_content(source))
    for _, _, path in settings.files_of(family, unit):
        state.update(path.read_bytes() if path.exists() else b"missing")
    return state.hexdigest()


def _build_unit(settings: Settings, family_index: int, unit_index: int) -> list[str]:
    """Gives the unit's warnings. They are kept with the fingerprint, so that they last as long as their cause."""
    family = catalog.families()[family_index]
    unit = family.units[unit_index]
    source, blob, record = (settings.out / f"{unit.name}.{suffix}" for suffix in ("c", "lines", "state"))
    if source.exists() and blob.exists() and record.exists():
        fingerprint, *warnings = record.read_text(encoding="utf-8").splitlines()
        if fingerprint == _fingerprint(settings, family, unit):
            return warnings

    pool, warnings = LinePool(), []
    images: dict[str, list[Image]] = {}
    for kernel, target, path in settings.files_of(family, unit):
        text, warning = ptxfiles.settle(path, kernel, render_kernel(kernel, target))
        warnings += [warning] if warning else []
        images.setdefault(kernel.name, []).append(pool.add(text, target, portable=target == settings.targets[-1]))
    write_if_changed(blob, pool.pack())
    variables = {
        "family": family,
        "unit": unit,
        "images": images,
        "pool": pool,
        "cubins": settings.cubins_of(family, unit),
    }
    write_if_changed(source, render_c(unit.template, targets=settings.targets, **variables, **unit.context).encode())
    write_if_changed(record, "\n".join([_fingerprint(settings, family, unit), *warnings]).encode())
    return warnings


def _write_shared_files(settings: Settings, families: Iterable[Family]) -> None:
    files = {"arguments.h": render_c("arguments.h.j2", includes=[], records=[DIVISOR], constants={})}
    homes = {DIVISOR: "arguments.h"}  # a record is declared by the first family that has it
    for family in families:
        header, used = f"{family.name}_arguments.h", records_in(DIVISOR, *family.arguments)
        includes = sorted({homes[record] for record in used if record in homes})
        records = [record for record in used if record not in homes]
        homes |= dict.fromkeys(records, header)
        files[header] = render_c("arguments.h.j2", includes=includes, records=records, constants=family.constants)
    files_of_all = (settings.files_of(family, unit) for family in families for unit in family.units)
    kernels = {kernel.name: None for files_of_unit in files_of_all for kernel, _, _ in files_of_unit}
    files["catalog.h"] = render_c("catalog.h.j2", families=families, kernels=kernels)
    for name, text in files.items():
        write_if_changed(settings.out / name, text.encode())


def _make_rules(settings: Settings, families: Iterable[Family]) -> str:
    units = {unit.name: settings.cubins_of(family, unit) for family in families for unit in family.units}
    lines = [f"UNITS := {' '.join(units)}"]
    lines += [f"$(GEN)/{name}.o: $(GEN)/{file}" for name, cubins in units.items() for file in cubins.values()]
    return "\n".join([*lines, ""])


def generate(settings: Settings) -> list[str]:
    """Gives the warnings."""
    families = catalog.families()
    for which in settings.aot:
        if not any(_matches(which, f, kernel) for f in families for unit in f.units for kernel in unit.kernels):
            raise BuildError(f"AOT has {which!r}, which matches no family or kernel; expected 1, map or 'gemm_bf16_*'")
    places = [(f, u) for f, family in enumerate(families) for u in range(len(family.units))]
    with ProcessPoolExecutor() as workers:
        by_unit = list(workers.map(_build_unit, repeat(settings), *zip(*places)))
    _write_shared_files(settings, families)

    wanted = [path for family in families for unit in family.units for _, _, path in settings.files_of(family, unit)]
    stale = ptxfiles.remove_stale(
        settings.ptx, {settings.ptx / str(target) for target in settings.targets}, set(wanted)
    )
    write_if_changed(settings.out / "ptx_files.txt", "".join(f"{path}\n" for path in wanted).encode())
    write_if_changed(settings.out / "units.mk", _make_rules(settings, families).encode())
    return [warning for warnings in by_unit for warning in warnings] + stale
