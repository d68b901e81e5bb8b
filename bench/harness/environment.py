"""Makes a process in which every runtime has the same processors and the same instruction set."""

import contextlib
import os
import platform
import re
from collections.abc import Iterator
from pathlib import Path

# These would hold OpenBLAS to another processor's kernels and block sizes.
CLEARED = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")

# ONNX Runtime and the C library's memcpy have no such switch, and XLA's matrix products ignore theirs.
INSTRUCTION_SET_LIMITS = {
    "x86-64-v3": {
        "OPENBLAS_CORETYPE": "Haswell",
        "DNNL_MAX_CPU_ISA": "AVX2",
        "LIBXSMM_TARGET": "hsw",
        "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
        # NumPy's names since 2.4, then those before. It skips the ones that it doesn't know.
        "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR AVX512F AVX512CD AVX512_SKX AVX512_CLX AVX512_CNL",
    },
}


def processor_name() -> str:
    model = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else platform.machine()


def available_processors() -> list[int]:
    return sorted(os.sched_getaffinity(0))


@contextlib.contextmanager
def inherited_settings(threads: int, target: str) -> Iterator[None]:
    """Holds for processes started within it. Runtimes read their settings once, as they are loaded."""
    variables, processors = dict(os.environ), available_processors()
    for name in CLEARED:
        os.environ.pop(name, None)
    os.environ.update(INSTRUCTION_SET_LIMITS.get(target, {}))
    os.environ.update(OMP_NUM_THREADS=str(threads), OPENBLAS_NUM_THREADS=str(threads), JAX_PLATFORMS="cpu")
    os.environ.update(NUMPY_MADVISE_HUGEPAGE="0")  # XLA allocates its own buffers, which would not get huge pages
    # libxsmm turns this on where it is unset, and every thread pool made afterwards would inherit one processor.
    os.environ.update(OMP_PROC_BIND="false")
    os.sched_setaffinity(0, processors[:threads])  # XLA sizes its thread pool by this
    try:
        yield
    finally:
        os.sched_setaffinity(0, processors)
        os.environ.clear()
        os.environ.update(variables)
