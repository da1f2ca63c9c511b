"""Packing a unit's PTX for the library. Its kernels have most lines in common, so each line is stored once."""

from __future__ import annotations

import re
import struct
from dataclasses import dataclass

from .ptxtext import code_lines
from .targets import Target

_OFFSET_BYTES = 4


@dataclass(frozen=True)
class Image:
    """The fields of a pxe_image."""

    target: Target
    ptx_version: int
    portable: bool
    waits: bool
    first_line: int
    line_count: int


class LinePool:
    def __init__(self) -> None:
        self._starts: dict[str, int] = {}
        self._text_bytes = 0
        self._lines: list[int] = []

    def add(self, text: str, target: Target, *, portable: bool) -> Image:
        """Takes the facts from the text and not the catalog, because the user may have edited it."""
        lines = code_lines(text)
        first_line = len(self._lines)
        for line in lines:
            if line not in self._starts:
                self._starts[line] = self._text_bytes
                self._text_bytes += len(line) + 1
            self._lines.append(self._starts[line])
        code = "\n".join(lines)
        version = re.search(r"\.version\s+(\d)\.(\d)", code)
        number = int(version[1] + version[2]) if version else 0
        return Image(target, number, portable, "griddepcontrol.wait" in code, first_line, len(lines))

    def pack(self) -> bytes:
        """The offset of every line of every image, and then the distinct lines."""
        table_bytes = _OFFSET_BYTES * len(self._lines)
        table = struct.pack(f"<{len(self._lines)}I", *(table_bytes + start for start in self._lines))
        return table + "".join(f"{line}\n" for line in self._starts).encode("ascii") + b"\0"
