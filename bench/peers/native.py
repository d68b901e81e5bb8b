"""Builds and loads the peers that are written in C++. native.h describes their side."""

import ctypes

from harness.arrays import Array
from harness.timing import Call, repeat_in_c
from harness.toolchain import BENCH, Failure, load_cpp
from peers.peer import Contender, Loader, Peer, Problem, Setup


class Matrix(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), ("rows", ctypes.c_int64), ("columns", ctypes.c_int64)]


def as_matrix(array: Array) -> Matrix:
    columns = array.shape[-1] if array.ndim else 1
    return Matrix(array.ctypes.data, array.size // columns, columns)


def prepare(library: ctypes.CDLL, problem: Problem) -> Contender:
    entry = library[f"{problem.program.operation}_{problem.program.result.element}"]
    entry.restype = Call
    call = entry(*map(as_matrix, [*problem.inputs, problem.output]))
    if not call.function:
        raise Failure("it has no kernel for this shape")
    return Contender(repeat_in_c(call), lambda: problem.output)


def native(source: str, *flags: str) -> Loader:
    def load(setup: Setup) -> Peer:
        library = load_cpp(BENCH / "peers" / source, [f"-march={setup.architecture}", "-fopenmp", *flags])
        library.version.restype = ctypes.c_char_p
        return Peer(library.version().decode(), lambda problem: prepare(library, problem))

    return load
