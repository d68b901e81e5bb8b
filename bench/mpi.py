#!/usr/bin/env python3
"""Times examples/mpi on one and on two one-thread ranks of this machine, exchange included. Needs Open MPI."""

import argparse
import os
import re
import statistics
import sys
import tempfile
from pathlib import Path

from harness.markdown import duration, table, verdict
from harness.toolchain import ROOT, Failure, run_tool
from harness.weft import add_weft_option

EXAMPLE = ROOT / "examples/mpi"
SPEEDUP_TARGET = 1.7
ROUNDS = 9
SHARED_MEMORY_ONLY = ["--mca", "pml", "ob1", "--mca", "btl", "self,vader"]


def build_example(weft: str, scratch: Path) -> Path:
    source, library, program = EXAMPLE / "matmul.mlir", scratch / "libmatmul.so", scratch / "matmul"
    run_tool(weft, "emit", source, "--spmd", "-o", scratch / "matmul.cpp", "--header", scratch / "matmul.h")
    run_tool(weft, "build", source, "--spmd", "-o", library)
    run_tool("mpicxx", "-std=c++17", "-O2", f"-I{scratch}", EXAMPLE / "main.cpp", library, f"-Wl,-rpath,{scratch}",
             "-o", program)
    return program


def seconds_on(ranks: int, program: Path, size: int) -> float:
    as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
    output = run_tool("mpirun", *as_root, *SHARED_MEMORY_ONLY, "--host", f"localhost:{ranks}", "-n", str(ranks),
                      program, str(size), environment={"OMP_NUM_THREADS": "1"})
    figure = re.search(r"([\d.]+) ms", output)
    if not figure:
        raise Failure(f"the example printed no time:\n{output}")
    return float(figure[1]) / 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_weft_option(parser)
    parser.add_argument("--size", type=int, default=2048, metavar="N", help="of the matrices (default: %(default)s)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        program = build_example(options.weft, Path(scratch))
        rounds = [[seconds_on(ranks, program, options.size) for ranks in (1, 2)] for _ in range(ROUNDS)]
    one, two = (statistics.median(column) for column in zip(*rounds))
    ratio = statistics.median(alone / together for alone, together in rounds)
    print(f"A time is the median, over {ROUNDS} interleaved runs, of the best time in each run.")
    print("The ratio is the median of those of each pair of runs.\n")
    print(table(["Workload", "1 rank", "2 ranks", "Ratio", "Target", "Met"],
                [[f"f32 matmul {options.size}", duration(one), duration(two), f"{ratio:.2f}",
                  f"{SPEEDUP_TARGET:.2f}", verdict(ratio >= SPEEDUP_TARGET)]]))


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"error: {failure}")
