"""python3 -m codegen generate|reset. The Makefile runs this."""

import argparse
import sys
from pathlib import Path

from . import ptxfiles
from .build import Settings, generate
from .errors import BuildError
from .targets import parse_targets


def main() -> None:
    parser = argparse.ArgumentParser(prog="codegen", description=__doc__)
    parser.add_argument("action", choices=["generate", "reset"])
    parser.add_argument("--sm", default="80 90a", help="the targets")
    parser.add_argument("--ptx", type=Path, default=Path("ptx"), help="where the PTX files go")
    parser.add_argument("--out", type=Path, default=Path("build/gen"), help="where the C files go")
    parser.add_argument("--aot", default="", help="patterns for the kernels that get cubins")
    options = parser.parse_args()

    if options.action == "reset":
        backup = ptxfiles.reset(options.ptx)
        print(f"the edited files are now in {backup}" if backup else "no file is edited")
        return
    try:
        targets = tuple(parse_targets(options.sm))
        warnings = generate(Settings(targets, options.ptx, options.out, tuple(options.aot.split())))
    except BuildError as error:
        sys.exit(f"error: {error}")
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)


if __name__ == "__main__":
    main()
