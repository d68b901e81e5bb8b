"""weft's own `array.matmul`, as the yardstick for the same product written in another way."""

from harness import programs
from harness.timing import repeat_in_c
from peers.peer import Contender, Peer, Problem, Setup


def load(setup: Setup) -> Peer:
    def prepare(problem: Problem) -> Contender:
        a, b = problem.program.inputs.values()
        kernel = setup.weft.build(programs.product("matmul", a, b, problem.program.result))
        return Contender(repeat_in_c(kernel.bind(problem.inputs, problem.output)), lambda: problem.output)

    return Peer("array.matmul", prepare)
