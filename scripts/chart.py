"""Draws the README's chart from the results of `make bench`: each case's speed-up, and each group's geometric mean."""

from __future__ import annotations

import argparse
import csv
import statistics
import sys
from pathlib import Path

GROUPS = {
    "ternary": "Ternary operations",
    "map": "Other maps, copies",
    "reduce": "Reductions, softmax, top-k",
    "loss": "Losses",
    "level12": "BLAS levels 1 and 2",
    "gemm": "Matrix products",
    "level3": "Other BLAS level 3",
}
BESIDE_CUBLAS = {"level12", "gemm", "level3"}
COLOURS = {"eager PyTorch": "#0072b2", "torch.compile": "#e69f00", "cuBLAS": "#009e73"}

Speedups = dict[str, dict[str, list[float]]]  # by group, then by peer


def read_speedups(results: Path) -> Speedups:
    speedups: Speedups = {group: {} for group in GROUPS}
    with results.open(newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if row["group"] not in GROUPS:
                sys.exit(f"error: {results} has the group {row['group']}; expected one of {' '.join(GROUPS)}")
            peers = {"cuBLAS" if row["group"] in BESIDE_CUBLAS else "eager PyTorch": row["usual_us"]}
            for peer, time in (peers | {"torch.compile": row["compile_us"]}).items():
                if time:
                    speedups[row["group"]].setdefault(peer, []).append(float(time) / float(row["ours_us"]))
    return {group: peers for group, peers in speedups.items() if peers}


def draw(speedups: Speedups, gpu: str, output: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1.4 + 0.55 * len(speedups)), layout="constrained")
    axes = figure.subplots()
    bars = {}
    for place, peers in enumerate(speedups.values()):
        for number, (peer, ratios) in enumerate(peers.items()):
            y, mean = place + 0.4 * (number - (len(peers) - 1) / 2), statistics.geometric_mean(ratios)
            bars[peer] = axes.barh(y, mean - 1, left=1, height=0.34, color=COLOURS[peer], alpha=0.55)
            axes.plot(ratios, [y] * len(ratios), "|", color=COLOURS[peer], markersize=9)
            axes.text(1.01, y, f"{mean:.2f}x", va="center", transform=axes.get_yaxis_transform())
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_yticks(range(len(speedups)), [GROUPS[group] for group in speedups])
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel(f"Speed-up on an {gpu}. A mark is one case; bars and figures are geometric means.")
    figure.legend(bars.values(), [f"over {peer}" for peer in bars], loc="outside upper center", ncols=3, frameon=False)
    with matplotlib.rc_context({"svg.hashsalt": "ptxelem"}):  # the same bytes every time
        figure.savefig(output, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="named after its GPU, such as docs/results/h100.tsv")
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    draw(read_speedups(options.results), options.results.stem.upper(), options.output)


if __name__ == "__main__":
    main()
