"""Gives each busy thread a processor of its own.

Left alone, the scheduler of a virtual machine may keep a runtime's threads on one processor for seconds.
"""

import contextlib
import os
import time
from collections.abc import Callable, Iterator, Sequence

from harness.environment import available_processors


def thread_seconds() -> dict[int, float]:
    seconds = {}
    for thread in map(int, os.listdir("/proc/self/task")):
        with contextlib.suppress(OSError):  # it has just ended
            seconds[thread] = time.clock_gettime(~thread << 3 | 6)  # Linux's id for the clock of a thread
    return seconds


def busiest_threads(work: Callable[[], object]) -> list[int]:
    before = thread_seconds()
    work()
    spent = {thread: seconds - before.get(thread, 0) for thread, seconds in thread_seconds().items()}
    return sorted(spent, key=lambda thread: -spent[thread])


@contextlib.contextmanager
def spread(threads: Sequence[int]) -> Iterator[None]:
    processors = available_processors()
    pinned = list(zip(threads, processors))
    for thread, processor in pinned:
        os.sched_setaffinity(thread, [processor])
    try:
        yield
    finally:
        for thread, _ in pinned:
            os.sched_setaffinity(thread, processors)
