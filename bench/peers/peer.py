"""What a peer is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass

from harness.arrays import Array
from harness.programs import Program
from harness.timing import Repeat
from harness.weft import Weft


@dataclass(frozen=True)
class Setup:
    weft: Weft
    threads: int

    @property
    def architecture(self) -> str:
        """For -march."""
        return {"aarch64": "armv8-a"}.get(self.weft.target, self.weft.target)


@dataclass(frozen=True)
class Problem:
    """All contenders work on the same arrays where they can, so that placement in memory favours none."""

    program: Program
    inputs: list[Array]
    output: Array


@dataclass(frozen=True)
class Contender:
    repeat: Repeat
    result: Callable[[], Array]


@dataclass(frozen=True)
class Peer:
    version: str
    prepare: Callable[[Problem], Contender]  # does everything that need not be done on each call


Loader = Callable[[Setup], Peer]
