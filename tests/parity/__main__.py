"""Compares every operation with PyTorch on the GPU, on seeded random problems."""

import argparse
import sys
from importlib.util import find_spec
from pathlib import Path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lib", type=Path, default=Path("build/libptxelem.so"))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=24, help="problems for each operation, and at least one a type")
    parser.add_argument("--group", nargs="+")
    parser.add_argument("--op", nargs="+")
    parser.add_argument("--case", nargs="+", type=int, help="only the problems with these numbers")
    args = parser.parse_args()
    if not find_spec("torch"):
        print("parity: SKIPPED, PyTorch is not installed")
        return 0

    import suite

    return suite.run(args)


sys.exit(main())
