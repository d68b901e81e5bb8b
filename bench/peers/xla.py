"""XLA through JAX: compiled ahead of time, writing into a donated buffer."""

from typing import Any

import numpy as np

from harness.timing import repeat_in_python
from peers.peer import Contender, Peer, Problem, Setup


def load(setup: Setup) -> Peer:
    import jax

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)  # each call would pay for waking another thread

    def prepare(problem: Problem) -> Contender:
        def overwrite(output: Any, *inputs: Any) -> Any:
            assert problem.program.formula
            return problem.program.formula(jax.numpy, *inputs)

        inputs = [jax.device_put(array) for array in problem.inputs]
        output = jax.numpy.zeros(problem.output.shape, problem.output.dtype)
        # Without `keep_unused` the output is dropped before it is donated, and every call touches fresh pages.
        compiled = jax.jit(overwrite, donate_argnums=0, keep_unused=True).lower(output, *inputs).compile()

        def work() -> None:
            nonlocal output
            output = compiled(output, *inputs).block_until_ready()

        # A view of the buffer would keep it from being donated again.
        return Contender(repeat_in_python(work), lambda: np.asarray(output.copy()))

    return Peer(f"JAX {jax.__version__}", prepare)
