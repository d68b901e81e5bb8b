#!/usr/bin/env python3
"""Measures what a model costs to compile as it grows, the host compiler included, and to run from the cache."""

import argparse
import hashlib
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy

from harness.arrays import Tensor
from harness.markdown import duration, table
from harness.models import Network
from harness.onnx_model import serialized
from harness.programs import Program
from harness.toolchain import Failure, run_tool
from harness.weft import add_weft_option

CHANNELS = 16


def residual(layers: int) -> Program:
    shape = (1, CHANNELS, 32, 32)
    net, x = Network(Tensor(shape)), "x"
    for _ in range(layers):
        x = net.node("Relu", net.node("Add", x, net.conv(x, CHANNELS, 3)))
    return net.program("residual", x, Tensor(shape))


def strided(layers: int) -> Program:
    """Each layer's padding and extents follow from the last one's, and all are open."""
    net, x = Network(Tensor((1, CHANNELS, 32, 32), dynamic_axes=(2, 3))), "x"
    for _ in range(layers):
        filters = net.weights((CHANNELS, CHANNELS, 3, 3), 9 * CHANNELS)
        x = net.node("Relu", net.node('Conv<strides = [2, 2], auto_pad = "SAME_UPPER">', x, filters))
    return net.program("strided", x, Tensor((1, CHANNELS, 1, 1), dynamic_axes=(2, 3)))


def pointwise(nodes: int) -> Program:
    net, x = Network(Tensor((64, 64))), "x"
    for at in range(nodes):
        x = net.node("Abs", x) if at % 3 == 2 else net.node(("Add", "Mul")[at % 3], x, net.positive(64))
    return net.program("pointwise", x, Tensor((64, 64)))


def dense(layers: int, width: int = 4096) -> Program:
    net, x = Network(Tensor((1, width))), "x"
    for _ in range(layers):
        x = net.node("Relu", net.dense(x, width, width))
    return net.program("dense", x, Tensor((1, width)))


# Each with the smaller of its two sizes.
FAMILIES: dict[str, tuple[Callable[[int], Program], int]] = {
    "Residual convolutions": (residual, 30), "Strided convolutions, open": (strided, 4),
    "Pointwise nodes": (pointwise, 300)}


def save(program: Program, path: Path) -> Path:
    random = numpy.random.default_rng(0)
    arrays = [tensor.draw(random) for tensor in program.inputs.values()]
    path.write_bytes(serialized(program, arrays, keeps_open=True))
    return path


def cost(weft: str, verb: str, model: Path, rounds: int) -> tuple[float, float]:
    """The fastest run's CPU seconds and peak megabytes. A child of this process would start from its peak."""
    report, output = model.with_suffix(".time"), model.with_suffix(".so" if verb == "build" else ".cpp")
    costs = []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory(dir=model.parent) as cache:
            run_tool("/usr/bin/time", "-f", "%U %S %M", "-o", report, weft, verb, model, "-o", output,
                     environment={"WEFT_CACHE_DIR": cache})
        user, system, kilobytes = map(float, report.read_text().split())
        costs.append((user + system, kilobytes * 1024 / 1e6))
    return min(costs)


def report_growth(weft: str, rounds: int, scratch: Path) -> None:
    rows = []
    for name, (make, size) in FAMILIES.items():
        models = [save(make(count), scratch / f"model{count}.onnx") for count in (size, 10 * size)]
        for verb in ("emit", "build"):
            (few, light), (many, heavy) = (cost(weft, verb, model, rounds) for model in models)
            rows.append([f"{name}, {size:,} and {10 * size:,}", f"`{verb}`", f"{few:.2f} and {many:.2f} s",
                         f"{many / few:.1f}", f"{light:.0f} and {heavy:.0f} MB"])
    print(table(["Model", "Verb", "CPU time", "Ratio", "Peak memory"], rows), end="\n\n", flush=True)


def least_seconds(work: Callable[[], object], rounds: int) -> float:
    def seconds() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(seconds() for _ in range(rounds))


def report_weights(weft: str, rounds: int, scratch: Path) -> None:
    model = save(dense(9), scratch / "dense.onnx")
    print(f"With {model.stat().st_size / 1e6:.0f} MB of weights, `build` peaks at "
          f"{cost(weft, 'build', model, 1)[1]:.0f} MB.")
    cache = {"WEFT_CACHE_DIR": str(scratch / "cache")}
    cached = least_seconds(lambda: run_tool(weft, "run", model, environment=cache), rounds + 1)
    hashing = least_seconds(lambda: hashlib.sha256(model.read_bytes()), rounds)
    print(f"A cached `run` takes {duration(cached)}, and Python reads and hashes the file in {duration(hashing)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_weft_option(parser)
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="runs of each, of which the best counts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        report_growth(options.weft, options.rounds, Path(scratch))
        report_weights(options.weft, options.rounds, Path(scratch))


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"error: {failure}")
