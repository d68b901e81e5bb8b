#!/usr/bin/env python3
"""Races weft's kernels against the libraries that users would otherwise call, and prints the ratios.

Exits with 1 if weft or a peer fails or gives a wrong result. A missed target or a missing peer is only reported.
"""

import argparse
import multiprocessing
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from harness import plot, report
from harness.environment import INSTRUCTION_SET_LIMITS, available_processors, inherited_settings, processor_name
from harness.measure import WEFT, Measurement, Settings, measure
from harness.timing import Effort
from harness.weft import Weft, add_target_option, add_weft_option
from harness.workloads import Workload, workload_groups

FULL = Effort(fewest_rounds=7, most_rounds=21, seconds_per_race=3, seconds_per_turn=0.03)
QUICK = Effort(fewest_rounds=3, most_rounds=7, seconds_per_race=0.5, seconds_per_turn=0.01)


def thread_counts(text: str) -> list[int]:
    counts, limit = [int(word) for word in text.split(",")], len(available_processors())
    if not all(1 <= count <= limit for count in counts):
        raise argparse.ArgumentTypeError(f"each count must be from 1 to {limit}, the number of processors")
    return counts


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", metavar="WORD", help="run only workloads with one of these in their name")
    add_weft_option(parser)
    add_target_option(parser)
    parser.add_argument("--threads", type=thread_counts, default=[1, 2][:len(available_processors())], metavar="N,...",
                        help="thread counts (default: 1,2)")
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="draws the inputs and the seeded shapes")
    parser.add_argument("--quick", action="store_true", help="fewer and shorter rounds")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="save each workload's time and ratio")
    parser.add_argument("--json", type=Path, metavar="FILE", help="save every contender's time in every round")
    parser.add_argument("--plot", type=Path, metavar="FILE.svg", help="draw the ratios")
    return parser.parse_args()


def select(words: Sequence[str], seed: int) -> list[tuple[str, Workload]]:
    everything = [(group, workload) for group, members in workload_groups(seed).items() for workload in members]
    selected = [row for row in everything if not words or any(word in row[1].name for word in words)]
    if not selected:
        sys.exit("error: no workload matches; there are:\n" + "\n".join(workload.name for _, workload in everything))
    return selected


def start_worker() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def measure_in_worker(selected: Sequence[tuple[str, Workload]], settings: Settings) -> Iterator[Measurement]:
    """A crash costs only its own workload."""
    with inherited_settings(settings.threads, settings.weft.target):
        worker = start_worker()
        for index, (group, workload) in enumerate(selected, start=1):
            if sys.stderr.isatty():
                print(f"\033[K{index}/{len(selected)} {workload.name}", end="\r", file=sys.stderr)
            try:
                yield worker.submit(measure, group, workload.name, settings).result()
            except BrokenProcessPool:
                yield Measurement(workload.name, group, workload.target_on(settings.threads),
                                  failures={f"{WEFT} or a peer": "the process crashed"})
                worker = start_worker()
        worker.shutdown()


def main() -> int:
    options = parse_options()
    selected = select(options.words, options.seed)
    effort = QUICK if options.quick else FULL
    print(f"{processor_name()}, target {options.target}, seed {options.seed}.")
    print(f"A time is the median, over {effort.fewest_rounds} to {effort.most_rounds} interleaved rounds, "
          "of the best time in each round.")
    print("A ratio is the median of a peer's time over weft's in the same round, for the peer where that is least.")
    if options.target in INSTRUCTION_SET_LIMITS:
        print("Peers are held to the target too, but for memcpy, and ONNX Runtime and XLA in programs and models.")

    results: dict[int, list[Measurement]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        weft = Weft(options.weft, options.target, Path(scratch))
        for threads in options.threads:
            results[threads] = list(measure_in_worker(selected, Settings(weft, threads, options.seed, effort)))
            print(f"\n{report.thread_section(threads, results[threads])}", flush=True)
    print(f"\n## Peers\n\n{report.notes(results)}")

    if options.csv:
        options.csv.write_text(report.as_csv(results))
    if options.json:
        conditions = {"processor": processor_name(), "target": options.target, "seed": options.seed}
        options.json.write_text(report.as_json(conditions, results))
    if options.plot:
        options.plot.write_text(plot.as_svg(results), encoding="utf-8")
    return int(any(measurement.failures for measurements in results.values() for measurement in measurements))


if __name__ == "__main__":
    sys.exit(main())
