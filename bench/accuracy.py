#!/usr/bin/env python3
"""Finds the worst error of each math function in weft's compiled kernels. Exits with 1 if one is over its bound.

WEFT_CXX chooses the compiler, as it does for weft.
"""

import argparse
import ctypes
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness import ulp
from harness.arrays import NUMPY_TYPES, Array, Tensor, poison
from harness.markdown import table, verdict
from harness.programs import Program
from harness.toolchain import BENCH, Failure, load_cpp, run_tool
from harness.weft import Weft, add_target_option, add_weft_option, weft_compiler

REFERENCE_TYPES = {"f32": "float64", "f64": "longdouble"}


@dataclass(frozen=True)
class Function:
    reference: Callable[..., Array]
    intervals: list[tuple[float, float]]  # for each operand, where most uses and most changes of method lie
    bound: float = 4


@dataclass(frozen=True)
class Worst:
    error: float
    operands: str


def erf(x: Array) -> Array:
    values: Array = x.copy()
    in_place = load_cpp(BENCH / "harness/erf.cpp")["erf_float64" if x.dtype == np.float64 else "erf_longdouble"]
    in_place(ctypes.c_void_p(values.ctypes.data), ctypes.c_size_t(values.size))
    return values


def rsqrt(x: Array) -> Array:
    return np.asarray(1 / np.sqrt(x))


FUNCTIONS = {
    "sqrt": Function(np.sqrt, [(0, 4)], bound=0.5),
    "rsqrt": Function(rsqrt, [(0, 4)]),
    "exp": Function(np.exp, [(-750, 750)]),
    "expm1": Function(np.expm1, [(-2, 2)]),
    "log": Function(np.log, [(0, 4)]),
    "log1p": Function(np.log1p, [(-1, 2)]),
    "log2": Function(np.log2, [(0, 4)]),
    "log10": Function(np.log10, [(0, 4)]),
    "sin": Function(np.sin, [(-100, 100)]),
    "cos": Function(np.cos, [(-100, 100)]),
    "tan": Function(np.tan, [(-100, 100)]),
    "asin": Function(np.arcsin, [(-1, 1)]),
    "acos": Function(np.arccos, [(-1, 1)]),
    "atan": Function(np.arctan, [(-10, 10)]),
    "sinh": Function(np.sinh, [(-25, 25)]),
    "cosh": Function(np.cosh, [(-25, 25)]),
    "tanh": Function(np.tanh, [(-10, 10)]),
    "asinh": Function(np.arcsinh, [(-10, 10)]),
    "acosh": Function(np.arccosh, [(1, 10)]),
    "atanh": Function(np.arctanh, [(-1, 1)]),
    "erf": Function(erf, [(-6, 6)]),
    "atan2": Function(np.arctan2, [(-10, 10), (-10, 10)]),
    "pow": Function(np.power, [(0, 4), (-100, 100)]),
}


def elementwise_program(name: str, element: str) -> Program:
    vector = Tensor((0,), element, dynamic_axes=(0,))
    operands = ["x", "y"][:len(FUNCTIONS[name].intervals)]
    body = f"%result = array.{name} {', '.join('%' + operand for operand in operands)}"
    return Program(name, dict.fromkeys(operands, vector), vector, body,
                   formula=lambda _, *values: FUNCTIONS[name].reference(*values), onnx="")


def operand_batches(function: Function, dtype: str, options: argparse.Namespace) -> Iterator[list[Array]]:
    random = np.random.default_rng(options.seed)
    arity = len(function.intervals)
    yield [grid.ravel() for grid in np.meshgrid(*[ulp.special_values(dtype)] * arity)]
    yield [random.uniform(low, high, ulp.CHUNK).astype(dtype) for low, high in function.intervals]
    yield [ulp.random_bit_patterns(random, dtype) for _ in range(arity)]
    if dtype == "float32":
        for swept in ulp.f32_sweep(options.stride):
            others = [random.uniform(low, high, swept.size).astype(dtype) for low, high in function.intervals[1:]]
            yield [swept, *others]
    else:
        # Few f64 bit patterns have a moderate exponent.
        yield [np.ldexp(random.uniform(-1, 1, ulp.CHUNK), random.integers(-60, 60, ulp.CHUNK)) for _ in range(arity)]


def worst_error(name: str, element: str, weft: Weft, options: argparse.Namespace) -> Worst:
    kernel = weft.build(elementwise_program(name, element))
    worst = Worst(0, "")
    for batch in operand_batches(FUNCTIONS[name], NUMPY_TYPES[element], options):
        # Signalling NaNs become quiet ones, as widening makes them for the reference: pow(1, NaN) tells them apart.
        operands = [operand * 1 for operand in batch]
        actual = np.empty_like(operands[0])
        poison(actual)
        kernel.run(operands, actual)
        assert kernel.program.formula
        exact = kernel.program.formula(np, *(operand.astype(REFERENCE_TYPES[element]) for operand in operands))
        errors = ulp.ulp_errors(actual, exact)
        at = errors.argmax()
        if errors[at] > worst.error:
            worst = Worst(float(errors[at]), ", ".join(str(operand[at]) for operand in operands))
    return worst


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="FUNCTION", help="which to measure (default: all)")
    add_weft_option(parser)
    add_target_option(parser)
    parser.add_argument("--stride", type=int, default=509, metavar="N",
                        help="try every Nth f32 bit pattern; 1 tries them all (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=1, metavar="N")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in FUNCTIONS]:
        parser.error(f"unknown function {unknown[0]}; there are {', '.join(FUNCTIONS)}")
    return options


def main() -> int:
    options = parse_options()
    if np.finfo(np.longdouble).nmant <= np.finfo(np.float64).nmant:
        raise Failure("the reference for f64 needs a long double that is wider than double")
    print(f"{run_tool(*weft_compiler(), '--version').splitlines()[0]}, target {options.target}.")
    print(f"Worst error in ULP over special values, seeded samples and one f32 bit pattern in {options.stride}.\n")

    rows, all_met = [], True
    with tempfile.TemporaryDirectory() as scratch, np.errstate(all="ignore"):
        weft = Weft(options.weft, options.target, Path(scratch))
        for name in options.names or FUNCTIONS:
            f32, f64 = (worst_error(name, element, weft, options) for element in REFERENCE_TYPES)
            bound = FUNCTIONS[name].bound
            met = max(f32.error, f64.error) <= bound
            all_met &= met
            rows.append([name, f"{f32.error:#.3g}", f32.operands, f"{f64.error:#.3g}", f64.operands, str(bound),
                         verdict(met)])
    print(table(["Function", "f32", "Worst at", "f64", "Worst at", "Bound", "Met"], rows))
    return int(not all_met)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as failure:
        sys.exit(f"error: {failure}")
