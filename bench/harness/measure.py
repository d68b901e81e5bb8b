"""Checks and times one workload. This runs in a worker process, of which each thread count has its own."""

import functools
import statistics
from dataclasses import dataclass, field

import numpy as np

from harness import onnx_model
from harness.arrays import Array, poison, relative_error
from harness.environment import INSTRUCTION_SET_LIMITS
from harness.programs import Program
from harness.timing import Effort, Repeat, race, repeat_in_c
from harness.toolchain import Failure
from harness.weft import Weft
from harness.workloads import FRAMEWORKS, Workload, workload_groups
from peers import LOADERS
from peers.peer import Contender, Peer, Problem, Setup

WEFT = "weft"
YARDSTICK = "weft's plain form"
SERIAL_PEERS = ("plain C",)


@dataclass(frozen=True)
class Settings:
    weft: Weft
    threads: int
    seed: int
    effort: Effort


@dataclass
class Measurement:
    workload: str
    group: str
    target: float
    rounds: dict[str, list[float]] = field(default_factory=dict)  # each contender's best seconds in each round
    versions: dict[str, str] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)  # why a peer could not be loaded
    failures: dict[str, str] = field(default_factory=dict)  # why a contender was not timed

    def seconds(self, contender: str) -> float:
        return statistics.median(self.rounds[contender])

    def ratio_to(self, peer: str) -> float:
        """Comparing within each round cancels the slow spells of a shared machine."""
        return statistics.median(theirs / ours for theirs, ours in zip(self.rounds[peer], self.rounds[WEFT]))

    @property
    def fastest_peer(self) -> str | None:
        peers = [name for name in self.rounds if name != WEFT]
        return min(peers, key=self.ratio_to if WEFT in self.rounds else self.seconds) if peers else None

    @property
    def ratio(self) -> float | None:
        peer = self.fastest_peer
        return self.ratio_to(peer) if peer and WEFT in self.rounds else None

    def has_outside_peer(self, threads: int) -> bool:
        """Whether something other than weft ran on as many threads."""
        return any(name not in (WEFT, YARDSTICK) and (threads == 1 or name not in SERIAL_PEERS) for name in self.rounds)

    @property
    def meets_target(self) -> bool:
        return self.ratio is not None and self.ratio >= self.target


@functools.cache
def load_peer(name: str, settings: Settings) -> Peer | str:
    """The peer, or why it is missing."""
    try:
        return LOADERS[name](Setup(settings.weft, settings.threads))
    except (ImportError, OSError, Failure) as error:
        return str(error)


def prepare_weft(weft: Weft, problem: Problem) -> Contender:
    kernel = weft.build(problem.program, problem.inputs)
    kernel.run(problem.inputs, problem.output)  # the timing loop ignores the status
    return Contender(repeat_in_c(kernel.bind(problem.inputs, problem.output)), lambda: problem.output)


def pose(program: Program, seed: int) -> tuple[Problem, Array]:
    """The problem and its answer."""
    random = np.random.default_rng(seed)
    problem = Problem(program, [tensor.draw(random) for tensor in program.inputs.values()], program.result.allocate())
    if not program.formula:
        return problem, onnx_model.evaluate(program, problem.inputs)
    return problem, program.formula(np, *(array.astype(np.float64) for array in problem.inputs))


def check(contender: Contender, problem: Problem, expected: Array) -> None:
    poison(problem.output)
    contender.repeat(2)  # the second call shows a kernel that adds to its output
    error = relative_error(contender.result(), expected)
    if not error <= problem.program.tolerance:
        raise Failure(f"wrong result: relative error {error:.1e}, where {problem.program.tolerance:.0e} is allowed")


def find_workload(group: str, name: str, seed: int) -> Workload:
    return next(workload for workload in workload_groups(seed)[group] if workload.name == name)


def measure(group: str, name: str, settings: Settings) -> Measurement:
    """Takes the workload by name because its formulas cannot be sent to another process."""
    workload = find_workload(group, name, settings.seed)
    measurement = Measurement(name, group, workload.target_on(settings.threads))

    try:
        posed = pose(workload.program, settings.seed)
    except ImportError as error:
        measurement.missing["ONNX Runtime"] = str(error)
        return measurement

    entrants = {WEFT: Peer("", functools.partial(prepare_weft, settings.weft))}
    if workload.yardstick:
        entrants[YARDSTICK] = entrants[WEFT]
    # Their products use all that the processor has, so they take part only where no BLAS stands in for them.
    is_held = settings.weft.target in INSTRUCTION_SET_LIMITS and "OpenBLAS" in workload.peers
    for peer_name in (name for name in workload.peers if not (is_held and name in FRAMEWORKS)):
        peer = load_peer(peer_name, settings)
        if isinstance(peer, str):
            measurement.missing[peer_name] = peer
        else:
            entrants[peer_name] = peer
            measurement.versions[peer_name] = peer.version

    correct: dict[str, Repeat] = {}
    for entrant_name, entrant in entrants.items():
        try:
            own = workload.yardstick if entrant_name == YARDSTICK else None
            problem, expected = pose(own, settings.seed) if own else posed
            contender = entrant.prepare(problem)
            check(contender, problem, expected)
            correct[entrant_name] = contender.repeat
        except Exception as error:  # each peer has exception types of its own, and none may end the run
            measurement.failures[entrant_name] = str(error)
    measurement.rounds = race(correct, settings.effort)
    return measurement
