"""Presents the measurements of a run as Markdown, CSV and JSON."""

import csv
import dataclasses
import io
import json
import statistics
from collections.abc import Mapping, Sequence

from harness.markdown import duration, table, verdict
from harness.measure import WEFT, Measurement
from harness.workloads import GEOMETRIC_MEAN_TARGETS

Results = Mapping[int, Sequence[Measurement]]  # by thread count

RATIO_CAP = 3  # no one workload may carry a mean


def thread_label(threads: int) -> str:
    return "1 thread" if threads == 1 else f"{threads} threads"


def workload_row(measurement: Measurement) -> list[str]:
    peer, ratio = measurement.fastest_peer, measurement.ratio
    return [
        measurement.workload,
        duration(measurement.seconds(WEFT)) if WEFT in measurement.rounds else "no result",
        peer or "none",
        duration(measurement.seconds(peer)) if peer else "",
        f"{ratio:.2f}" if ratio else "",
        f"{measurement.target:.2f}",
        verdict(measurement.meets_target) if ratio else "",
    ]


def group_row(group: str, members: Sequence[Measurement], threads: int) -> list[str]:
    """The mean and the worst are of the rows that have an outside peer at this thread count."""
    ratios = sorted((member.ratio, member.workload) for member in members
                    if member.ratio and member.has_outside_peer(threads))
    mean = statistics.geometric_mean(min(ratio, RATIO_CAP) for ratio, _ in ratios) if ratios else None
    target = GEOMETRIC_MEAN_TARGETS.get(group)
    return [
        group,
        f"{sum(member.meets_target for member in members)} of {len(members)}",
        str(len(ratios)),
        f"{mean:.2f}" if mean else "",
        f"{ratios[0][0]:.2f} {ratios[0][1]}" if ratios else "",
        f"{target:.2f}" if target else "",
        verdict(mean >= target) if mean and target else "",
    ]


def thread_section(threads: int, measurements: Sequence[Measurement]) -> str:
    groups: dict[str, list[Measurement]] = {}
    for measurement in measurements:
        groups.setdefault(measurement.group, []).append(measurement)
    groups["all"] = list(measurements)
    return "\n\n".join([
        f"## {thread_label(threads)}",
        table(["Workload", "weft", "Fastest peer", "Its time", "Ratio", "Target", "Met"],
              [workload_row(measurement) for measurement in measurements]),
        table(["Group", "Targets met", "Rows with an outside peer", f"Their geometric mean, of at most {RATIO_CAP}",
               "Worst", "Target", "Met"],
              [group_row(group, members, threads) for group, members in groups.items()]),
    ])


def notes(results: Results) -> str:
    """Which peers took part, which are missing, and what failed."""
    peers: dict[str, str] = {}
    failures = []
    for threads, measurements in results.items():
        for measurement in measurements:
            peers |= measurement.versions
            peers |= {name: f"**missing** ({reason})" for name, reason in measurement.missing.items()}
            failures += [f"- **{name} failed** on {measurement.workload}, {thread_label(threads)}: {reason}"
                         for name, reason in measurement.failures.items()]
    return "\n".join([*(f"- {name}: {state}" for name, state in peers.items()), *failures])


def as_csv(results: Results) -> str:
    """A row for each workload and thread count that has a ratio."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["group", "workload", "threads", "seconds", "fastest_peer", "peer_seconds", "ratio"])
    for threads, measurements in results.items():
        writer.writerows([row.group, row.workload, threads, f"{row.seconds(WEFT):.3g}", row.fastest_peer,
                          f"{row.seconds(row.fastest_peer):.3g}", f"{row.ratio:.2f}"]
                         for row in measurements if row.ratio and row.fastest_peer)
    return text.getvalue()


def as_json(conditions: Mapping[str, object], results: Results) -> str:
    rows = [{"threads": threads, "ratio": measurement.ratio, "fastest_peer": measurement.fastest_peer,
             "seconds": {name: measurement.seconds(name) for name in measurement.rounds},
             **dataclasses.asdict(measurement)}
            for threads, measurements in results.items() for measurement in measurements]
    return json.dumps({**conditions, "measurements": rows}, indent=1) + "\n"
