"""Assembles kernels with ptxas, and fails on an error, a warning, a spill, a stack frame or serialized wgmma."""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from codegen.ptxfiles import digest
from codegen.ptxtext import code_lines

_FRAME = re.compile(r"(\d+) bytes stack frame, (\d+) bytes spill stores, (\d+) bytes spill loads")


@dataclass(frozen=True)
class Assembler:
    program: str
    version: str
    cache: Path  # an empty file for each kernel that passed

    def receipt(self, path: Path, target: str) -> Path:
        """Named after all that the verdict depends on, which comments and blank lines are not."""
        code = filter(None, code_lines(path.read_text(encoding="utf-8-sig", errors="replace")))
        return self.cache / digest("\n".join([self.version, target, *code]))

    def complaint(self, path: Path) -> str | None:
        target = path.parent.parent.name
        receipt = self.receipt(path, target)
        if receipt.exists():
            return None
        command = [self.program, "--verbose", "--warning-as-error", f"-arch={target}", "-o", os.devnull, str(path)]
        result = subprocess.run(command, capture_output=True, errors="replace", check=False)
        report = (result.stdout + result.stderr).strip()
        frames = _FRAME.findall(report)
        is_slow = "Potential Performance Loss" in report or any(frame != ("0", "0", "0") for frame in frames)
        if result.returncode or not frames or is_slow:
            return f"{path}:\n{report}"
        receipt.touch()
        return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("listing", type=Path, help="the kernel files, one a line")
    parser.add_argument("--ptxas", default="ptxas")
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--only", default="*", help="a pattern for kernel names")
    options = parser.parse_args()

    paths = [Path(line) for line in options.listing.read_text().splitlines() if fnmatch(Path(line).stem, options.only)]
    if not paths:
        sys.exit(f"error: no kernel matches {options.only!r}")
    try:
        version = subprocess.check_output([options.ptxas, "--version"], text=True)
    except OSError as error:
        sys.exit(f"error: {error}. ptxas comes with the CUDA toolkit, or from `pip install nvidia-cuda-nvcc`.")
    options.cache.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as workers:
        complaints = list(filter(None, workers.map(Assembler(options.ptxas, version, options.cache).complaint, paths)))

    for complaint in complaints:
        print(complaint, file=sys.stderr)
    print(f"ptxas: {len(paths) - len(complaints)} of {len(paths)} files have no warning, spill or stack frame")
    sys.exit(bool(complaints))


if __name__ == "__main__":
    main()
