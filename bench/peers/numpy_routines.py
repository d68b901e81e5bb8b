"""NumPy, on the operations that it does in one call with `out=`. Its BLAS may be newer than the system's."""

import functools
from collections.abc import Callable

import numpy as np

from harness.arrays import Array
from harness.timing import repeat_in_python
from peers.peer import Contender, Peer, Problem, Setup


def concatenate(*parts: Array, out: Array) -> None:
    axis = next(axis for axis, extent in enumerate(out.shape) if extent != parts[0].shape[axis])
    np.concatenate(parts, axis, out)


def sort_rows(matrix: Array, out: Array) -> None:
    out[...] = matrix
    out.sort(axis=1)


ROUTINES: dict[str, Callable[..., object]] = {
    "matmul": np.matmul, "matvec": np.matmul, "dot": np.matmul,
    "exp": np.exp, "tanh": np.tanh, "log": np.log, "sin": np.sin,
    "concat": concatenate, "sorted_rows": sort_rows,
}


def prepare(problem: Problem) -> Contender:
    work = functools.partial(ROUTINES[problem.program.operation], *problem.inputs, out=problem.output)
    return Contender(repeat_in_python(work), lambda: problem.output)


def load(setup: Setup) -> Peer:
    return Peer(np.__version__, prepare)
