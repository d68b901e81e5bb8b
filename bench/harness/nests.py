"""Serial loop nests. One description gives both the C and the `affine` IR that a front end would print for it."""

import ast
import textwrap
from collections.abc import Callable
from typing import Any

import numpy as np

from harness.arrays import Array, Shape, Tensor
from harness.programs import Program

OPERATORS = {ast.Add: "addf", ast.Sub: "subf", ast.Mult: "mulf", ast.Div: "divf"}


class Translator:
    """Reads Python's `for ... in range`, and assignments of arithmetic on elements."""

    def __init__(self, types: dict[str, str]) -> None:
        self.types = types
        self.mlir: list[str] = []
        self.c: list[str] = []
        self.variables: list[str] = []

    def define(self, op: str) -> str:
        self.mlir.append(f"%{len(self.mlir)} = {op}")
        return f"%{len(self.mlir) - 1}"

    def element(self, node: ast.expr) -> str:
        array, indices = ast.unparse(node).replace("][", ", ").split("[")
        for variable in self.variables:
            indices = indices.replace(variable, f"%{variable}")
        return f"%{array}[{indices} : {self.types[array]}"

    def value(self, node: ast.expr) -> str:
        if isinstance(node, ast.BinOp):
            left, right = self.value(node.left), self.value(node.right)
            return self.define(f"arith.{OPERATORS[type(node.op)]} {left}, {right} : f64")
        if isinstance(node, ast.Constant):
            return self.define(f"arith.constant {ast.unparse(node)} : f64")
        return self.define(f"affine.load {self.element(node)}")

    def bound(self, text: str) -> str:
        names = ", ".join(self.variables)
        return f"affine_map<({names}) -> ({text})>({', '.join('%' + name for name in self.variables)})"

    def statement(self, node: ast.stmt) -> None:
        if isinstance(node, ast.Assign):
            self.mlir.append(f"affine.store {self.value(node.value)}, {self.element(node.targets[0])}")
            self.c.append(f"{ast.unparse(node)};")
            return
        assert isinstance(node, ast.For) and isinstance(node.iter, ast.Call)
        variable, (lower, upper) = ast.unparse(node.target), ["0", *map(ast.unparse, node.iter.args)][-2:]
        self.mlir.append(f"affine.for %{variable} = {self.bound(lower)} to {self.bound(upper)} {{")
        self.c.append(f"for (int {variable} = {lower}; {variable} < {upper}; ++{variable}) {{")
        self.variables.append(variable)
        for inner in node.body:
            self.statement(inner)
        self.variables.pop()
        self.mlir.append("}")
        self.c.append("}")


def nest(name: str, shapes: dict[str, Shape], loops: str, formula: Callable[..., Any]) -> Program:
    """The last array is the result, all of which the loops set."""
    tensors = {array: Tensor(shape, "f64") for array, shape in shapes.items()}
    types = {array: tensor.mlir_type.replace("tensor", "memref") for array, tensor in tensors.items()}
    translator = Translator(types)
    for statement in ast.parse(textwrap.dedent(loops)).body:
        translator.statement(statement)
    arguments = ", ".join(f"%{array}: {kind}" for array, kind in types.items())
    parameters = ", ".join(f"double {array}[restrict]" + "".join(f"[{extent}]" for extent in shape[1:])
                           for array, shape in shapes.items())
    result = tensors.popitem()[1]
    function = "\n".join([f"func.func @{name}({arguments}) {{", *translator.mlir, "return }"])
    return Program(name, tensors, result, function, lambda xp, *inputs: formula(*inputs), tolerance=1e-12,
                   c="\n".join([f"void kernel({parameters}) {{", *translator.c, "}"]))


def product(n: int) -> Program:
    return nest("product", {"a": (n, n), "b": (n, n), "c": (n, n)}, f"""
        for i in range({n}):
            for j in range({n}):
                c[i][j] = 0.0
                for k in range({n}):
                    c[i][j] = c[i][j] + a[i][k] * b[k][j]""", np.matmul)


def gram_triangle(n: int) -> Program:
    return nest("gram_triangle", {"a": (n, n), "c": (n, n)}, f"""
        for i in range({n}):
            for j in range({n}):
                c[i][j] = 0.0
            for j in range(i + 1):
                for k in range({n}):
                    c[i][j] = c[i][j] + a[i][k] * a[j][k]""", lambda a: np.tril(a @ a.T))


def column_sums(n: int) -> Program:
    return nest("column_sums", {"a": (n, n), "x": (n,), "y": (n,)}, f"""
        for i in range({n}):
            y[i] = 0.0
            for j in range({n}):
                y[i] = y[i] + a[j][i] * x[j]""", lambda a, x: x @ a)


def five_points(n: int) -> Program:
    def formula(a: Any) -> Any:
        return (a[:-2, 1:-1] + a[1:-1, :-2] + a[1:-1, 1:-1] + a[1:-1, 2:] + a[2:, 1:-1]) * 0.2

    return nest("five_points", {"a": (n + 2, n + 2), "b": (n, n)}, f"""
        for i in range({n}):
            for j in range({n}):
                b[i][j] = (a[i][j + 1] + a[i + 1][j] + a[i + 1][j + 1] + a[i + 1][j + 2] + a[i + 2][j + 1]) * 0.2""",
                formula)


def recurrence(n: int) -> Program:
    """Each step needs the one before, so it has to stay serial."""
    def formula(x: Array) -> Array:
        y = x.copy()
        for i in range(1, n):
            y[i] += y[i - 1] * 0.5
        return y

    return nest("recurrence", {"x": (n,), "y": (n,)}, f"""
        y[0] = x[0]
        for i in range(1, {n}):
            y[i] = x[i] + y[i - 1] * 0.5""", formula)


def time_steps(n: int, steps: int) -> Program:
    """Jacobi's method, two steps to a trip. It overwrites `spare`."""
    def formula(a: Array, _: Array) -> Array:
        x = a.copy()
        for _step in range(2 * steps):
            x[1:-1, 1:-1] = (x[:-2, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:] + x[2:, 1:-1]) * 0.25
        return x

    sweeps = "".join(f"""
            for i in range(1, {n - 1}):
                for j in range(1, {n - 1}):
                    {new}[i][j] = ({old}[i - 1][j] + {old}[i][j - 1] + {old}[i][j + 1] + {old}[i + 1][j]) * 0.25"""
                     for new, old in [("spare", "x"), ("x", "spare")])
    return nest("time_steps", {"a": (n, n), "spare": (n, n), "x": (n, n)}, f"""
        for i in range({n}):
            for j in range({n}):
                x[i][j] = a[i][j]
                spare[i][j] = a[i][j]
        for t in range({steps}):{sweeps}""", formula)


def wavefront(n: int) -> Program:
    """Each point needs the one above it and the one to its left."""
    def formula(a: Array) -> Array:
        x = a.copy()
        for diagonal in range(2, 2 * n - 1):
            i = np.arange(max(1, diagonal - n + 1), min(n, diagonal))
            x[i, diagonal - i] = (x[i - 1, diagonal - i] + x[i, diagonal - i - 1] + a[i, diagonal - i]) * 0.3
        return x

    return nest("wavefront", {"a": (n, n), "x": (n, n)}, f"""
        for i in range({n}):
            x[0][i] = a[0][i]
            x[i][0] = a[i][0]
        for i in range(1, {n}):
            for j in range(1, {n}):
                x[i][j] = (x[i - 1][j] + x[i][j - 1] + a[i][j]) * 0.3""", formula)
