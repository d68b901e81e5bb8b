"""Builds programs with the `weft` command and calls them through the generated C interface."""

import argparse
import ctypes
import hashlib
import os
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.arrays import Array
from harness.onnx_model import serialized
from harness.programs import Program
from harness.timing import Call
from harness.toolchain import ROOT, Failure, host_compiler, run_tool

SYMBOL = "weft_kernel"


def add_weft_option(parser: argparse.ArgumentParser) -> None:
    def executable(path: str) -> str:
        if found := shutil.which(path):
            return found
        raise argparse.ArgumentTypeError(f"{path} is not a program; build weft first")

    parser.add_argument("--weft", type=executable, default=str(ROOT / "build/bin/weft"), metavar="PATH",
                        help="the weft program (default: build/bin/weft)")


def add_target_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--target", default="native", help="weft's --target (default: native)")


def weft_compiler() -> list[str]:
    """The compiler that weft builds kernels with."""
    return shlex.split(os.environ.get("WEFT_CXX", "")) or host_compiler()


@dataclass(frozen=True)
class Kernel:
    program: Program
    library: ctypes.CDLL

    def bind(self, inputs: Sequence[Array], output: Array) -> Call:
        """The call on these arrays, which must outlive it."""
        arguments: list[int] = []
        for tensor, array in zip(self.program.inputs.values(), inputs, strict=True):
            if not (tensor.is_weight and self.program.is_model):
                arguments += [array.ctypes.data, *(array.shape[axis] for axis in tensor.dynamic_axes)]
        arguments.append(output.ctypes.data)
        return Call(ctypes.cast(self.library[SYMBOL], ctypes.c_void_p), len(arguments), tuple(arguments))

    def run(self, inputs: Sequence[Array], output: Array) -> None:
        call = self.bind(inputs, output)
        if self.library[SYMBOL](*map(ctypes.c_ssize_t, call.arguments[:call.count])) != 0:
            explain = self.library[f"{SYMBOL}_error"]
            explain.restype = ctypes.c_char_p
            raise Failure(f"the kernel failed: {explain().decode()}")


@dataclass(frozen=True)
class Weft:
    executable: str
    target: str
    scratch: Path  # keeps kernels for one run only, since the next may have another weft

    def build(self, program: Program, inputs: Sequence[Array] = ()) -> Kernel:
        """A model takes its weights from the inputs."""
        text = serialized(program, inputs, keeps_open=True) if program.is_model else program.mlir.encode()
        suffix = "onnx" if program.is_model else "mlir"
        source = self.scratch / f"{program.operation}-{hashlib.sha256(text).hexdigest()[:12]}.{suffix}"
        library = source.with_suffix(".so")
        if not library.exists():
            source.write_bytes(text)
            run_tool(self.executable, "build", source, "--symbol", SYMBOL, "--target", self.target, "-o", library)
        return Kernel(program, ctypes.CDLL(str(library)))
