"""The same loops in C, as gcc -O3 builds them. They run on one thread, as such a program does."""

import ctypes
import hashlib

from harness.timing import Call, repeat_in_c
from harness.toolchain import run_tool
from peers.peer import Contender, Peer, Problem, Setup


def load(setup: Setup) -> Peer:
    def prepare(problem: Problem) -> Contender:
        source = setup.weft.scratch / f"{hashlib.sha256(problem.program.c.encode()).hexdigest()[:12]}.c"
        library = source.with_suffix(".so")
        if not library.exists():
            source.write_text(problem.program.c)
            run_tool("gcc", "-O3", f"-march={setup.architecture}", "-fno-math-errno", "-fPIC", "-shared", source,
                     "-o", library, "-lm")
        arrays = tuple(array.ctypes.data for array in [*problem.inputs, problem.output])
        call = Call(ctypes.cast(ctypes.CDLL(str(library)).kernel, ctypes.c_void_p), len(arrays), arrays)
        return Contender(repeat_in_c(call), lambda: problem.output)

    return Peer(f"gcc {run_tool('gcc', '-dumpfullversion').strip()}", prepare)
