"""Runs a command on the GPU if there is one, and otherwise on the simulator."""

from __future__ import annotations

import argparse
import ctypes
import os
import sys
from pathlib import Path


def has_gpu() -> bool:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int()
    return bool(driver.cuInit(0) == 0 and driver.cuDeviceGetCount(ctypes.byref(count)) == 0 and count.value > 0)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=["auto", "gpu", "sim"], default="auto")
    parser.add_argument("--simulator", type=Path, required=True, help="the simulator's libcuda.so.1")


def uses_simulator(device: str) -> bool:
    if device == "sim":
        return True
    found = has_gpu()
    if device == "gpu" and not found:
        sys.exit("error: DEVICE is gpu, but there is no NVIDIA driver, or it finds no GPU")
    return not found


def environment(simulator: Path, *, simulated: bool) -> dict[str, str]:
    variables = {**os.environ, "PTXSIM_LIBRARY": str(simulator.resolve())}
    if simulated:
        folders = [str(simulator.resolve().parent), os.environ.get("LD_LIBRARY_PATH", "")]
        variables["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
    return variables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    variables = environment(options.simulator, simulated=uses_simulator(options.device))
    os.execvpe(options.command[0], options.command, variables)


if __name__ == "__main__":
    main()
