"""Packing a unit's PTX for the library. Its kernels have most lines in common, so each line is stored once."""

from __future__ import annotations

import re
import struct
from dataclasses import dataclass
from itertools import accumulate

from .errors import BuildError
from .ptxtext import code_lines
from .targets import Target

_MOST_DISTINCT_LINES = 1 << 16  # each is known by a 16-bit number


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
        self.distinct: dict[str, int] = {}  # each line's number
        self._lines: list[int] = []

    def add(self, text: str, target: Target, *, portable: bool) -> Image:
        """Takes the facts from the text and not the catalog, because the user may have edited it."""
        lines = code_lines(text)
        first_line = len(self._lines)
        self._lines += [self.distinct.setdefault(line, len(self.distinct)) for line in lines]
        if len(self.distinct) > _MOST_DISTINCT_LINES:
            raise BuildError(
                f"one operation's kernels have over {_MOST_DISTINCT_LINES} different lines; split its unit"
            )
        code = "\n".join(lines)
        version = re.search(r"\.version\s+(\d)\.(\d)", code)
        number = int(version[1] + version[2]) if version else 0
        return Image(target, number, portable, "griddepcontrol.wait" in code, first_line, len(lines))

    def pack(self) -> bytes:
        """The offset of each distinct line, the number of every line of every image, and then the distinct lines."""
        tables = struct.Struct(f"<{len(self.distinct)}I{len(self._lines)}H")
        *starts, _ = accumulate((len(line) + 1 for line in self.distinct), initial=tables.size)
        return (
            tables.pack(*starts, *self._lines) + "".join(f"{line}\n" for line in self.distinct).encode("ascii") + b"\0"
        )
