#!/usr/bin/env python3
"""Times models for wasm32 in node, with and without SIMD, and for generic, beside this machine's own target.

Needs clang with wasi-libc, node, and Python's onnx.
"""

import argparse
import math
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness import models, onnx_model
from harness.markdown import duration, table
from harness.programs import Program
from harness.toolchain import BENCH, ROOT, Failure, host_compiler, run_tool
from harness.weft import add_weft_option

ROUNDS = 5
FLAGS = ["-std=c++17", "-O2", "-fopenmp-simd", "-ffp-contract=fast", "-fno-math-errno", "-fno-trapping-math",
         "-fno-strict-aliasing", "-fno-exceptions"]
WASM = ["clang++", "--target=wasm32-wasi", "--sysroot=/usr", "-nostdlib++"]
# Without its baseline compiler, node optimizes a function before the first call rather than while it runs.
NODE = ["node", "--no-liftoff", "--no-warnings", "--experimental-wasi-unstable-preview1",
        str(ROOT / "tests/platforms/wasi.mjs")]


@dataclass(frozen=True)
class Build:
    target: str
    compiler: list[str]
    launcher: list[str]


BUILDS = {"native": Build("native", [*host_compiler(), "-march=native"], []),
          "generic": Build("generic", host_compiler(), []),
          "wasm32": Build("wasm32", [*WASM, "-msimd128"], NODE),
          "without SIMD": Build("wasm32", WASM, NODE)}


def command_for(weft: str, model: Path, build: Build, folder: Path) -> list[str]:
    folder.mkdir()
    run_tool(weft, "emit", model, "--symbol", "model", "--target", build.target, "--threads", "1",
             "-o", folder / "model.cpp", "--header", folder / "model.h", "--weights", folder / "model.weights")
    run_tool(*build.compiler, *FLAGS, f"-I{folder}", BENCH / "harness/timed_main.cpp", folder / "model.cpp",
             "-o", folder / "program")
    return [*build.launcher, str(folder / "program")]


def row_for(weft: str, program: Program, scratch: Path) -> list[str]:
    random = np.random.default_rng(1)
    model = scratch / "model.onnx"
    model.write_bytes(onnx_model.serialized(program, [tensor.draw(random) for tensor in program.inputs.values()]))
    commands = [command_for(weft, model, build, scratch / str(at)) for at, build in enumerate(BUILDS.values())]
    rounds = [[[float(word) for word in run_tool(*command).split()] for command in commands] for _ in range(ROUNDS)]
    if not all(math.isclose(squares, rounds[0][0][1], rel_tol=1e-3) for _, squares in rounds[0]):
        raise Failure(f"the builds of {program.operation} give different results")
    times = [statistics.median(each[at][0] for each in rounds) for at in range(len(commands))]
    return [program.operation, *map(duration, times), f"{times[-1] / times[-2]:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_weft_option(parser)
    options = parser.parse_args()
    rows = []
    for program in (models.separable(224), models.hourglass(128), models.transformer(128), models.recurrent(100)):
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(row_for(options.weft, program, Path(scratch)))
    print(f"A time is the median, over {ROUNDS} interleaved runs on one thread, of the best time in each run.\n")
    print(table(["Model", *BUILDS, "Gain by SIMD"], rows))


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"error: {failure}")
