"""The files in ptx/. They belong to the user: one that has been edited is embedded as it is and never overwritten.

A file's first line holds two hashes: of the rest as it was generated, and of its contract with the loader.
"""

from __future__ import annotations

import hashlib
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .errors import BuildError
from .kernel import Kernel
from .ptxtext import code_lines, declaration

_STAMP = re.compile(r"^// ptxelem text=(\w+) contract=(\w+).*\n", re.MULTILINE)
_WAY_OUT = "Move it away to get a fresh one, or run `make ptx-reset`, which keeps a backup."


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def write_if_changed(path: Path, content: bytes) -> None:
    """Leaves an unchanged file's time alone, so that make does no more than it must, and never leaves half a file."""
    if path.exists() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        partial = Path(folder, "partial")
        partial.write_bytes(content)
        partial.replace(path)


@dataclass(frozen=True)
class PtxFile:
    text: str
    generated_hash: str | None  # both None if the first line was removed
    contract_hash: str | None

    @staticmethod
    def read(path: Path) -> PtxFile:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        stamp = _STAMP.search(text)
        return PtxFile(text, *(stamp.groups() if stamp else (None, None)))

    @property
    def is_edited(self) -> bool:
        return digest(_STAMP.sub("", self.text, count=1)) != self.generated_hash


def _contract_hash(kernel: Kernel) -> str:
    records = [[(field.name, field.type.size) for field in record.fields] for record in kernel.signature.records]
    parameters = [(name, place.type.size) for name, place in kernel.signature.parameters.items()]
    return digest(repr((parameters, records, kernel.threads, kernel.launch)))


def _check_edit(path: Path, file: PtxFile, kernel: Kernel, fresh: str) -> None:
    lines = code_lines(file.text)
    for number, line in enumerate(lines, 1):
        if not line.isascii() or "\0" in line:
            raise BuildError(f"{path}:{number}: PTX must be plain ASCII text: {line!r}")
    if file.contract_hash not in {None, _contract_hash(kernel)}:
        raise BuildError(
            f"{path} is edited, and the kernel's parameters or launch shape have changed since. {_WAY_OUT}"
        )
    if declaration(lines) != declaration(code_lines(fresh)):
        raise BuildError(
            f"{path}: the entry's name, parameters or .reqntid differ from what the loader uses. {_WAY_OUT}"
        )


def settle(path: Path, kernel: Kernel, fresh: str) -> tuple[str, str | None]:
    """Brings one file up to date. Gives the text to embed, and perhaps a warning."""
    file = PtxFile.read(path) if path.exists() else None
    if file is None or not file.is_edited:
        stamp = f"// ptxelem text={digest(fresh)} contract={_contract_hash(kernel)}"
        text = f"{stamp}  Edit freely: make embeds this file and keeps your changes.\n{fresh}"
        write_if_changed(path, text.encode())
        return text, None
    _check_edit(path, file, kernel, fresh)
    if file.generated_hash in {None, digest(fresh)}:
        return file.text, None
    return file.text, f"{path} is edited, and its template has changed since; your version is embedded. {_WAY_OUT}"


def _kernel_files(root: Path) -> Iterator[Path]:
    return root.glob("sm_*/*/*.ptx")


def remove_stale(root: Path, folders: set[Path], wanted: set[Path]) -> list[str]:
    """Deletes the files in these target folders that are no longer in the catalog. Gives warnings for edited ones."""
    warnings = []
    for path in _kernel_files(root):
        if path in wanted or path.parent.parent not in folders:
            continue
        if PtxFile.read(path).is_edited:
            warnings.append(f"{path} is not a kernel of the catalog; it is left as it is, and not embedded")
        else:
            path.unlink()
    return warnings


def reset(root: Path) -> Path | None:
    """Moves every edited file into a new backup folder, and gives that folder if there were any."""
    edited = [path for path in _kernel_files(root) if PtxFile.read(path).is_edited]
    if not edited:
        return None
    backups = root / "backup"
    backups.mkdir(exist_ok=True)
    backup = backups / Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M%S-"), dir=backups)).name
    for path in edited:
        kept = backup / path.relative_to(root)
        kept.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, kept)
    return backup
