"""Runs a command on the GPU if there is one, and otherwise on the simulator."""

from __future__ import annotations

import argparse
import ctypes
import os
import sys
from pathlib import Path


def gpu_bytes() -> int:
    """The memory of device 0, or 0 if there is no GPU."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return 0
    size = ctypes.c_size_t()
    return size.value if driver.cuInit(0) == 0 and driver.cuDeviceTotalMem_v2(ctypes.byref(size), 0) == 0 else 0


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=["auto", "gpu", "sim"], default="auto")
    parser.add_argument("--simulator", type=Path, required=True, help="the simulator's libcuda.so.1")


def uses_simulator(device: str) -> bool:
    if device == "sim":
        return True
    found = gpu_bytes() > 0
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
