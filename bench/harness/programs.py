"""The programs that are measured, each spelled for weft (MLIR), for NumPy and XLA (a formula), and in ONNX."""

import math
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from harness.arrays import Shape, Tensor, integers, uniform
from harness.toolchain import ROOT


@dataclass(frozen=True)
class Program:
    operation: str  # how peers that have a routine for it look it up
    inputs: dict[str, Tensor]
    result: Tensor
    body: str  # MLIR ops that compute %result from the inputs, or a whole function; empty where weft reads the ONNX
    formula: Callable[..., Any] | None  # takes `numpy` or `jax.numpy`, then the inputs
    onnx: str = ""  # nodes in ONNX's text syntax that compute `result`, fused ones where ONNX has them
    tolerance: float = 2e-5  # for `relative_error`
    c: str = ""  # a function `kernel` that takes the inputs and the result

    @property
    def is_model(self) -> bool:
        return not self.body

    @property
    def mlir(self) -> str:
        if "func.func" in self.body:
            return self.body
        arguments = ", ".join(f"%{name}: {tensor.mlir_type}" for name, tensor in self.inputs.items())
        result = self.result.mlir_type
        ops = textwrap.indent(textwrap.dedent(self.body).strip(), "  ")
        return f"func.func @{self.operation}({arguments}) -> {result} {{\n{ops}\n  return %result : {result}\n}}\n"


def weight(*shape: int) -> Tensor:
    return Tensor(shape, values=uniform(-0.1, 0.1), is_weight=True)


def product(operation: str, a: Tensor, b: Tensor, result: Tensor, tolerance: float = 2e-5) -> Program:
    return Program(operation, {"a": a, "b": b}, result, "%result = array.matmul %a, %b",
                   lambda xp, a, b: a @ b, "result = MatMul(a, b)", tolerance)


def matmul(m: int, n: int, k: int, element: str = "f32", dynamic: bool = False) -> Program:
    a, b, c = (Tensor(shape, element, dynamic_axes=(0, 1) if dynamic else ()) for shape in [(m, k), (k, n), (m, n)])
    return product("matmul", a, b, c, tolerance={"f32": 2e-5, "f64": 1e-13}[element])


def matmul_as_generic(size: int) -> Program:
    """A matmul whose loops are written in the order k, i, j."""
    named = matmul(size, size, size)
    matrix = named.result.mlir_type
    return replace(named, body=f"""
        %zero = arith.constant 0.0 : f32
        %empty = tensor.empty() : {matrix}
        %zeros = linalg.fill ins(%zero : f32) outs(%empty : {matrix}) -> {matrix}
        %result = linalg.generic {{
            indexing_maps = [affine_map<(k, i, j) -> (i, k)>, affine_map<(k, i, j) -> (k, j)>,
                             affine_map<(k, i, j) -> (i, j)>],
            iterator_types = ["reduction", "parallel", "parallel"]}}
            ins(%a, %b : {matrix}, {matrix}) outs(%zeros : {matrix}) {{
        ^bb0(%left: f32, %right: f32, %partial: f32):
          %term = arith.mulf %left, %right : f32
          %sum = arith.addf %partial, %term : f32
          linalg.yield %sum : f32
        }} -> {matrix}""")


def gathered_matmul(rows: int, size: int) -> Program:
    """Rows of a table, picked by indices, times a matrix."""
    inputs = {"table": Tensor((4 * rows, size)), "at": Tensor((rows,), "i64", integers(0, 4 * rows - 1)),
              "b": Tensor((size, size))}
    return Program(
        "gathered_matmul", inputs, Tensor((rows, size)),
        body="""
            %rows = array.take %table, %at {axis = 0}
            %result = array.matmul %rows, %b""",
        formula=lambda xp, table, at, b: table[at.astype(int)] @ b)


def convolution_as_generic(channels: int, side: int) -> Program:
    """3 x 3, with the channels last."""
    x, w, y = (Tensor(shape) for shape in [(side + 2, side + 2, channels), (3, 3, channels, channels),
                                           (side, side, channels)])
    return Program(
        "convolution", {"x": x, "w": w}, y,
        body=f"""
            %zeros = arith.constant dense<0.0> : {y.mlir_type}
            %result = linalg.generic {{
                indexing_maps = [affine_map<(i, j, f, r, s, c) -> (i + r, j + s, c)>,
                                 affine_map<(i, j, f, r, s, c) -> (r, s, c, f)>,
                                 affine_map<(i, j, f, r, s, c) -> (i, j, f)>],
                iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]}}
                ins(%x, %w : {x.mlir_type}, {w.mlir_type}) outs(%zeros : {y.mlir_type}) {{
            ^bb0(%pixel: f32, %weight: f32, %partial: f32):
              %term = arith.mulf %pixel, %weight : f32
              %sum = arith.addf %partial, %term : f32
              linalg.yield %sum : f32
            }} -> {y.mlir_type}""",
        formula=lambda xp, x, w: sum(x[r:r + side, s:s + side] @ w[r, s] for r in range(3) for s in range(3)))


def batch_matmul(batch: int, size: int) -> Program:
    matrices = Tensor((batch, size, size))
    return product("batch_matmul", matrices, matrices, matrices)


def matvec(size: int) -> Program:
    return product("matvec", Tensor((size, size)), Tensor((size,)), Tensor((size,)))


def dot(size: int) -> Program:
    # Positive terms keep the sum away from zero, where a relative error means nothing. The tolerance admits peers
    # that add millions of them into one vector of f32.
    vector = Tensor((size,), values=uniform(0, 1))
    return product("dot", vector, vector, Tensor(()), tolerance=2e-3)


def multiply_add(rows: int, columns: int, b: Shape, c: Shape, d: Shape, operation: str) -> Program:
    matrix = Tensor((rows, columns))
    return Program(
        operation, {"a": matrix, "b": Tensor(b), "c": Tensor(c), "d": Tensor(d)}, matrix,
        body="""
            %scaled = array.mul %a, %b
            %shifted = array.add %scaled, %c
            %result = array.mul %shifted, %d""",
        formula=lambda xp, a, b, c, d: (a * b + c) * d,
        onnx="scaled = Mul(a, b)  shifted = Add(scaled, c)  result = Mul(shifted, d)")


def chain(rows: int, columns: int) -> Program:
    """(a * b + c) * d on four whole matrices."""
    whole = (rows, columns)
    return multiply_add(rows, columns, whole, whole, whole, "chain")


def broadcast_chain(rows: int, columns: int) -> Program:
    """(a * b + c) * d, where b is a row and c a column."""
    return multiply_add(rows, columns, (columns,), (rows, 1), (rows, columns), "broadcast_chain")


def gelu(rows: int, columns: int) -> Program:
    matrix = Tensor((rows, columns))
    scale = math.sqrt(2 / math.pi)
    return Program(
        "gelu", {"x": matrix}, matrix,
        body=f"""
            %half = arith.constant 0.5 : f32
            %one = arith.constant 1.0 : f32
            %cubic = arith.constant 0.044715 : f32
            %scale = arith.constant {scale:.9f} : f32
            %square = array.mul %x, %x
            %cube = array.mul %square, %x
            %bend = array.mul %cube, %cubic
            %bent = array.add %x, %bend
            %scaled = array.mul %bent, %scale
            %squashed = array.tanh %scaled
            %gate = array.add %squashed, %one
            %halved = array.mul %x, %half
            %result = array.mul %halved, %gate""",
        formula=lambda xp, x: 0.5 * x * (1 + xp.tanh(scale * (x + 0.044715 * (x * x * x)))),
        onnx='result = Gelu<approximate = "tanh">(x)')


def sigmoid(rows: int, columns: int) -> Program:
    matrix = Tensor((rows, columns))
    return Program(
        "sigmoid", {"x": matrix}, matrix,
        body="""
            %one = arith.constant 1.0 : f32
            %negated = array.neg %x
            %odds = array.exp %negated
            %total = array.add %odds, %one
            %result = array.div %one, %total""",
        formula=lambda xp, x: 1 / (1 + xp.exp(-x)),
        onnx="result = Sigmoid(x)")


def math_function(name: str, size: int, low: float, high: float) -> Program:
    vector = Tensor((size,), values=uniform(low, high))
    return Program(name, {"x": vector}, vector, f"%result = array.{name} %x",
                   lambda xp, x: getattr(xp, name)(x), f"result = {name.capitalize()}(x)")


def softmax(rows: int, columns: int, as_one_op: bool = False) -> Program:
    def formula(xp: Any, x: Any) -> Any:
        weights = xp.exp(x - x.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    matrix = Tensor((rows, columns))
    return Program(
        "softmax", {"x": matrix}, matrix,
        body="%result = array.softmax %x {axis = 1}" if as_one_op else """
            %largest = array.reduce_max %x {axes = [1], keepdims = true}
            %shifted = array.sub %x, %largest
            %weights = array.exp %shifted
            %total = array.reduce_sum %weights {axes = [1], keepdims = true}
            %result = array.div %weights, %total""",
        formula=formula,
        onnx="result = Softmax<axis = 1>(x)")


def layer_norm(rows: int, columns: int) -> Program:
    def formula(xp: Any, x: Any, gain: Any, bias: Any) -> Any:
        centred = x - x.mean(axis=1, keepdims=True)
        variance = (centred * centred).mean(axis=1, keepdims=True)
        return centred * (1 / xp.sqrt(variance + 1e-5)) * gain + bias

    matrix = Tensor((rows, columns))
    return Program(
        "layer_norm", {"x": matrix, "gain": weight(columns), "bias": weight(columns)}, matrix,
        body="""
            %epsilon = arith.constant 1.0e-5 : f32
            %mean = array.reduce_mean %x {axes = [1], keepdims = true}
            %centred = array.sub %x, %mean
            %squares = array.mul %centred, %centred
            %variance = array.reduce_mean %squares {axes = [1], keepdims = true}
            %padded = array.add %variance, %epsilon
            %scale = array.rsqrt %padded
            %normalized = array.mul %centred, %scale
            %scaled = array.mul %normalized, %gain
            %result = array.add %scaled, %bias""",
        formula=formula,
        onnx="result = LayerNormalization<axis = 1, epsilon = 0.00001>(x, gain, bias)")


def concat(shapes: list[Shape], axis: int) -> Program:
    inputs = {f"part{index}": Tensor(shape) for index, shape in enumerate(shapes)}
    joined = list(shapes[0])
    joined[axis] = sum(shape[axis] for shape in shapes)
    return Program(
        "concat", inputs, Tensor(tuple(joined)),
        body=f"%result = array.concat {', '.join('%' + name for name in inputs)} {{axis = {axis}}}",
        formula=lambda xp, *parts: xp.concatenate(parts, axis=axis),
        onnx=f"result = Concat<axis = {axis}>({', '.join(inputs)})",
        tolerance=0)


def mlp(batch: int, features: int = 512, hidden: int = 1024, classes: int = 256) -> Program:
    inputs = {"x": Tensor((batch, features)), "w1": weight(features, hidden), "b1": weight(hidden),
              "w2": weight(hidden, classes), "b2": weight(classes)}
    return Program(
        "mlp", inputs, Tensor((batch, classes)),
        body="""
            %zero = arith.constant 0.0 : f32
            %product = array.matmul %x, %w1
            %shifted = array.add %product, %b1
            %hidden = array.max %shifted, %zero
            %weighted = array.matmul %hidden, %w2
            %result = array.add %weighted, %b2""",
        formula=lambda xp, x, w1, b1, w2, b2: xp.maximum(x @ w1 + b1, 0) @ w2 + b2,
        onnx="shifted = Gemm(x, w1, b1)  hidden = Relu(shifted)  result = Gemm(hidden, w2, b2)")


def nearest_by_differences(points: int, centres: int, features: int) -> Program:
    """Each point's nearest centre, straight from the definition of distance."""
    # Small integers make every distance exact, so rounding cannot decide a near tie.
    coordinates = integers(-100, 100)
    inputs = {"points": Tensor((points, features), values=coordinates),
              "centres": Tensor((centres, features), values=coordinates, is_weight=True)}
    return Program(
        "nearest", inputs, Tensor((points,), "i64"),
        body=f"""
            %spread = array.reshape %points : tensor<{points}x1x{features}xf32>
            %offsets = array.sub %spread, %centres
            %squares = array.mul %offsets, %offsets
            %distances = array.reduce_sum %squares {{axes = [2], keepdims = false}}
            %result = array.argmin %distances {{axis = 1}}""",
        formula=lambda xp, points, centres: ((points[:, None, :] - centres) ** 2).sum(axis=2).argmin(axis=1),
        onnx="""
            middle = Constant<value_ints = [1]>()
            last = Constant<value_ints = [2]>()
            spread = Unsqueeze(points, middle)
            offsets = Sub(spread, centres)
            distances = ReduceSumSquare<keepdims = 0>(offsets, last)
            result = ArgMin<axis = 1, keepdims = 0>(distances)""",
        tolerance=0)


def nearest_by_matmul(points: int, centres: int, features: int) -> Program:
    """The same answer as the least |c|^2 / 2 - p . c, which is how users of a BLAS find it."""
    return replace(
        nearest_by_differences(points, centres, features),
        body="""
            %half = arith.constant 0.5 : f32
            %squares = array.mul %centres, %centres
            %norms = array.reduce_sum %squares {axes = [1], keepdims = false}
            %halved = array.mul %norms, %half
            %columns = array.transpose %centres {perm = [1, 0]}
            %products = array.matmul %points, %columns
            %scores = array.sub %halved, %products
            %result = array.argmin %scores {axis = 1}""",
        formula=lambda xp, points, centres: ((centres * centres).sum(axis=1) * 0.5 - points @ centres.T).argmin(axis=1),
        onnx="""
            last = Constant<value_ints = [1]>()
            norms = ReduceSumSquare<keepdims = 0>(centres, last)
            scores = Gemm<alpha = -1.0, beta = 0.5, transB = 1>(points, centres, norms)
            result = ArgMin<axis = 1, keepdims = 0>(scores)""")


def digits(count: int) -> Program:
    def formula(xp: Any, images: Any, w1: Any, b1: Any, w2: Any, b2: Any) -> Any:
        pixels = images.astype(w1.dtype) / 16
        return xp.concatenate([xp.maximum(pixels @ w1 + b1, 0), xp.tanh(pixels)], axis=1) @ w2 + b2

    inputs = {"images": Tensor((count, 64), "ui8", integers(0, 16), dynamic_axes=(0,)),
              "w1": weight(64, 128), "b1": weight(128), "w2": weight(192, 10), "b2": weight(10)}
    return Program(
        "digits", inputs, Tensor((count, 10), dynamic_axes=(0,)),
        body=(ROOT / "examples/generated/classifier.mlir").read_text(),
        formula=formula,
        onnx="""
            white = Constant<value_float = 16.0>()
            counts = Cast<to = 1>(images)
            pixels = Div(counts, white)
            shifted = Gemm(pixels, w1, b1)
            hidden = Relu(shifted)
            squashed = Tanh(pixels)
            features = Concat<axis = 1>(hidden, squashed)
            result = Gemm(features, w2, b2)""")
