"""The libraries that weft is measured against. Each is optional: its loader fails if it is not installed."""

from peers import numpy_routines, onnx_runtime, open_vino, plain_c, xla
from peers.native import native
from peers.peer import Loader

LOADERS: dict[str, Loader] = {
    # Linked statically and hidden, or the loader would substitute the OpenBLAS that NumPy has brought along.
    "OpenBLAS": native("openblas.cpp", "-l:libopenblas.a", "-Wl,--exclude-libs,ALL"),
    "oneDNN": native("onednn.cpp", "-ldnnl"),
    "libxsmm": native("libxsmm.cpp", "-lxsmm", "-lxsmmnoblas", "-ldl"),
    "Eigen": native("eigen.cpp", "-isystem", "/usr/include/eigen3"),
    "memcpy": native("memcpy.cpp"),
    "NumPy": numpy_routines.load,
    "ONNX Runtime": onnx_runtime.load,
    "OpenVINO": open_vino.load,
    "XLA": xla.load,
    "plain C": plain_c.load,
}
