#!/usr/bin/env python3
"""Measures weft itself: its passes on a long function beside mlir-opt, and the time from text to a loaded kernel."""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from harness import programs
from harness.markdown import duration, table, verdict
from harness.synthetic_ir import function_lines
from harness.toolchain import Failure, run_tool
from harness.weft import add_weft_option, weft_compiler

SPEEDUP_TARGET = 5
MEMORY_TARGET = 0.5
TENFOLD_GROWTH_TARGET = 12
CACHED_SECONDS_TARGET = 0.005
LATENCY_ROUNDS = 7

# Each with the most that it may take, in units of the host compiler's time on an empty file.
KERNELS = {"GELU": (programs.gelu(2048, 2048), 2), "MLP": (programs.mlp(64), 6)}


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float
    ops_left: int


def optimize(tool: list[str], source: Path) -> Cost:
    output = source.with_suffix(".out")
    start = time.perf_counter()
    with subprocess.Popen([*tool, source, "--canonicalize", "--cse", "-o", output]) as process:
        _, status, usage = os.wait4(process.pid, 0)  # unlike `wait`, this tells the peak memory
    seconds = time.perf_counter() - start
    if status != 0:
        raise Failure(f"{tool[0]} ended with status {os.waitstatus_to_exitcode(status)}")
    with output.open() as lines:
        return Cost(seconds, usage.ru_maxrss * 1024 / 1e6, sum("arith." in line for line in lines))


def best_costs(tools: dict[str, list[str]], ops: int, rounds: int, scratch: Path) -> dict[str, Cost]:
    source = scratch / "long.mlir"
    with source.open("w") as file:
        file.writelines(function_lines(ops))  # never held whole: a child's peak memory starts from its parent's
    costs = [{name: optimize(tool, source) for name, tool in tools.items()} for _ in range(rounds)]
    return {name: min(cost[name] for cost in costs) for name in tools}


def at_most(label: str, ratio: float, limit: float) -> list[str]:
    return [label, f"{ratio:.2f}", f"at most {limit}", verdict(ratio <= limit)]


def report_passes(options: argparse.Namespace, scratch: Path) -> None:
    tools = {"weft": [options.weft, "opt"]}
    if peer := shutil.which(options.mlir_opt):
        tools["mlir-opt"] = [peer]
    few, many = options.ops // 10, options.ops
    costs = {ops: best_costs(tools, ops, options.rounds, scratch) for ops in (few, many)}

    weft = costs[many]["weft"]
    targets = [at_most("weft's time on 10 times the ops", weft.seconds / costs[few]["weft"].seconds,
                       TENFOLD_GROWTH_TARGET)]
    if mlir := costs[many].get("mlir-opt"):
        speedup = mlir.seconds / weft.seconds
        targets += [["mlir-opt's time over weft's", f"{speedup:.2f}", f"at least {SPEEDUP_TARGET}",
                     verdict(speedup >= SPEEDUP_TARGET)],
                    at_most("weft's memory over mlir-opt's", weft.megabytes / mlir.megabytes, MEMORY_TARGET)]

    print(f"## Read, canonicalize, CSE and print\n\nThe best of {options.rounds} interleaved runs.\n")
    if not peer:
        print(f"{options.mlir_opt} is **missing**.\n")
    print(table(["Tool", "Ops", "Ops left", "Time", "Peak memory"],
                [[name, f"{ops:,}", f"{cost.ops_left:,}", duration(cost.seconds), f"{cost.megabytes:.0f} MB"]
                 for ops in costs for name, cost in costs[ops].items()]), end="\n\n")
    print(table(["Measure", "Ratio", "Target", "Met"], targets), end="\n\n", flush=True)


def empty_file_seconds(scratch: Path) -> float:
    source = scratch / "empty.cpp"
    source.touch()
    start = time.perf_counter()
    run_tool(*weft_compiler(), "-O2", "-fPIC", "-shared", source, "-o", source.with_suffix(".so"))
    return time.perf_counter() - start


def compile_seconds(weft: str, source: Path, cache: str, expected: str) -> float:
    output = run_tool(weft, "bench", source, environment={"WEFT_CACHE_DIR": cache})
    line = re.search(rf"compile: +([\d.]+) ms \({expected}\)", output)
    if not line:
        raise Failure(f"`weft bench` did not report a {expected} kernel:\n{output}")
    return float(line[1]) / 1e3


def latency_row(name: str, weft: str, scratch: Path) -> list[str]:
    program, limit = KERNELS[name]
    source = scratch / "kernel.mlir"
    source.write_text(program.mlir)
    rounds = []
    for _ in range(LATENCY_ROUNDS):
        cache = tempfile.mkdtemp(dir=scratch)
        rounds.append((empty_file_seconds(scratch), compile_seconds(weft, source, cache, "built"),
                       compile_seconds(weft, source, cache, "cached")))
    empty, built, cached = (statistics.median(column) for column in zip(*rounds))
    return [name, duration(empty), *at_most(duration(built), built / empty, limit),
            duration(cached), f"at most {duration(CACHED_SECONDS_TARGET)}", verdict(cached <= CACHED_SECONDS_TARGET)]


def report_latency(options: argparse.Namespace, scratch: Path) -> None:
    print(f"## Text to loaded kernel\n\nThe median of {LATENCY_ROUNDS} interleaved runs.\n")
    print(table(["Kernel", "Empty C++ file", "Empty cache", "Ratio", "Target", "Met", "Cached", "Target", "Met"],
                [latency_row(name, options.weft, scratch) for name in KERNELS]))


REPORTS = {"passes": report_passes, "latency": report_latency}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_weft_option(parser)
    parser.add_argument("--only", choices=REPORTS, help="make just one of the two measurements")
    parser.add_argument("--mlir-opt", default="mlir-opt-22", metavar="PATH", help="the peer (default: %(default)s)")
    parser.add_argument("--ops", type=int, default=1_000_000, metavar="N", help="the long function's size")
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="runs of each tool on it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in [options.only] if options.only else REPORTS:
            REPORTS[name](options, Path(scratch))


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"error: {failure}")
