"""Times several contenders against each other."""

import ctypes
import functools
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from harness.placement import busiest_threads, spread
from harness.toolchain import BENCH, load_cpp

Repeat = Callable[[int], None]  # does the work that many times

MAX_ARGUMENTS = 12
SHORTEST_SAMPLE = 500e-6  # seconds; reading the clock from Python is lost in this


class Call(ctypes.Structure):
    """See call.h."""

    _fields_ = [("function", ctypes.c_void_p), ("count", ctypes.c_size_t),
                ("arguments", ctypes.c_ssize_t * MAX_ARGUMENTS)]


@dataclass(frozen=True)
class Effort:
    """Rounds go on past the fewest, up to the most, while they fit the time for a race."""
    fewest_rounds: int
    most_rounds: int
    seconds_per_race: float
    seconds_per_turn: float


@functools.cache
def c_loop() -> ctypes.CDLL:
    return load_cpp(BENCH / "harness/repeat.cpp")


def repeat_in_c(call: Call) -> Repeat:
    def repeat(times: int) -> None:
        c_loop().repeat(ctypes.byref(call), ctypes.c_int64(times))

    return repeat


def repeat_in_python(work: Callable[[], object]) -> Repeat:
    def repeat(times: int) -> None:
        for _ in range(times):
            work()

    return repeat


def let_workers_settle() -> None:
    """Sleeps until the process uses no processor: a runtime's idle workers spin for a while and slow the next one."""
    nap = 0.01  # at least a scheduler tick, at which other threads' time is counted
    for _ in range(50):
        used = time.process_time()
        time.sleep(nap)
        if time.process_time() - used < nap / 10:
            return


def seconds_per_call(repeat: Repeat, calls: int) -> float:
    start = time.perf_counter()
    repeat(calls)
    return (time.perf_counter() - start) / calls


def best_of_turn(repeat: Repeat, seconds: float) -> float:
    """The best time for a call within about `seconds`. Samples grow until they are long enough to time."""
    deadline = time.perf_counter() + seconds
    best = seconds_per_call(repeat, 1)
    while time.perf_counter() < deadline:
        best = min(best, seconds_per_call(repeat, math.ceil(SHORTEST_SAMPLE / best)))
    return best


def race(contenders: Mapping[str, Repeat], effort: Effort) -> dict[str, list[float]]:
    """Each contender's best time in each round. They take turns, so a slow spell of the machine falls on all."""
    names = list(contenders)
    times: dict[str, list[float]] = {name: [] for name in names}
    threads = {}
    for name in names:
        let_workers_settle()
        threads[name] = busiest_threads(functools.partial(best_of_turn, contenders[name], effort.seconds_per_turn))
    deadline = time.perf_counter() + effort.seconds_per_race
    for done in range(effort.most_rounds):
        if done >= effort.fewest_rounds and time.perf_counter() > deadline:
            break
        for name in names:
            let_workers_settle()
            with spread(threads[name]):
                times[name].append(best_of_turn(contenders[name], effort.seconds_per_turn))
        names.append(names.pop(0))
    return times
