"""Prints the number of kernels and the size of what is built, and fails if either is over its limit."""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from pathlib import Path

KERNELS_PER_TARGET = 3_300  # the budget is 3,000, give or take a tenth
FILE_BYTES = {
    "libptxelem.a": 50_000_000,
    "libptxelem.so": 50_000_000,
    "examples/addcmul": 1_000_000,  # its only operation is addcmul
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("listing", type=Path, help="the kernel files, one a line")
    parser.add_argument("build", type=Path)
    options = parser.parse_args()

    counts = Counter(Path(line).parent.parent.name for line in options.listing.read_text().splitlines())
    rows = [(target, count, KERNELS_PER_TARGET, "kernels") for target, count in sorted(counts.items())]
    rows += [(name, (options.build / name).stat().st_size, limit, "bytes") for name, limit in FILE_BYTES.items()]
    for name, amount, limit, unit in rows:
        print(f"{name:<16} {amount:>11,} {unit:<7} {'OVER' if amount > limit else 'within'} the limit of {limit:,}")
    sys.exit(any(amount > limit for _, amount, limit, _ in rows))


if __name__ == "__main__":
    main()
