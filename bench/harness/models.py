"""Whole models, which weft reads from their .onnx file. They have the layers of common ones, and random weights."""

import math
from dataclasses import replace

from harness.arrays import Shape, Tensor, integers, uniform
from harness.programs import Program


class Network:
    """Collects nodes in ONNX's text syntax. A value is its name, and an image also has its number of channels."""

    def __init__(self, x: Tensor) -> None:
        self.inputs = {"x": x}
        self.nodes: list[str] = []
        self.channels = {"x": x.shape[1]}

    def node(self, op: str, *operands: str) -> str:
        name = f"{op.split('<')[0].split('.')[-1].lower()}{len(self.nodes)}"
        self.nodes.append(f"{name} = {op}({', '.join(operands)})")
        self.channels[name] = self.channels.get(operands[0], 0) if operands else 0
        return name

    def stored(self, tensor: Tensor) -> str:
        name = f"w{len(self.inputs)}"
        self.inputs[name] = replace(tensor, is_weight=True)
        return name

    def weights(self, shape: Shape, terms: int) -> str:
        limit = math.sqrt(3 / terms)
        return self.stored(Tensor(shape, values=uniform(-limit, limit)))

    def positive(self, length: int) -> str:
        return self.stored(Tensor((length,), values=uniform(0.5, 1.5)))

    def conv(self, x: str, filters: int, size: int, stride: int = 1, groups: int = 1) -> str:
        """With batch norm."""
        shape = (filters, self.channels[x] // groups, size, size)
        y = self.node(f"Conv<strides = {[stride] * 2}, pads = {[size // 2] * 4}, group = {groups}>",
                      x, self.weights(shape, math.prod(shape[1:])))
        self.channels[y] = filters
        return self.node("BatchNormalization", y, self.positive(filters), self.weights((filters,), 100),
                         self.weights((filters,), 100), self.positive(filters))

    def dense(self, x: str, rows: int, columns: int) -> str:
        return self.node("Add", self.node("MatMul", x, self.weights((rows, columns), rows)),
                         self.weights((columns,), rows))

    def classify(self, x: str, classes: int) -> str:
        return self.dense(self.node("Flatten", self.node("GlobalAveragePool", x)), self.channels[x], classes)

    def reshape(self, x: str, shape: list[int]) -> str:
        return self.node("Reshape", x, self.node(f"Constant<value_ints = {shape}>"))

    def program(self, name: str, y: str, result: Tensor, tolerance: float = 2e-4) -> Program:
        nodes = "\n".join([*self.nodes, f"result = Identity({y})"])
        return Program(name, self.inputs, result, "", None, nodes, tolerance)


def image(side: int, is_open: bool) -> Tensor:
    return Tensor((1, 3, side, side), dynamic_axes=(0, 2, 3) if is_open else ())


def residual(side: int, is_open: bool = False) -> Program:
    """The layers of ResNet-18."""
    net = Network(image(side, is_open))
    x = net.node("Relu", net.conv("x", 64, 7, 2))
    x = net.node("MaxPool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]>", x)
    for filters, stride in [(64, 1), (64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2), (512, 1)]:
        y = net.conv(net.node("Relu", net.conv(x, filters, 3, stride)), filters, 3)
        x = net.node("Relu", net.node("Add", y, x if stride == 1 else net.conv(x, filters, 1, stride)))
    return net.program("residual", net.classify(x, 1000), Tensor((1, 1000)))


def separable(side: int, is_open: bool = False) -> Program:
    """The layers of MobileNet: depthwise and 1 x 1 convolutions in turn."""
    net = Network(image(side, is_open))
    x = net.node("Relu", net.conv("x", 32, 3, 2))
    for filters, stride in [(64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2), *[(512, 1)] * 5, (1024, 2)]:
        x = net.node("Relu", net.conv(x, net.channels[x], 3, stride, groups=net.channels[x]))
        x = net.node("Relu", net.conv(x, filters, 1))
    return net.program("separable", net.classify(x, 1000), Tensor((1, 1000)))


def inverted(side: int) -> Program:
    """The layers of MobileNetV2: a wide depthwise convolution between two 1 x 1, with activations clipped at 6."""
    net = Network(image(side, False))
    bounds = [net.node(f"Constant<value_float = {bound}>") for bound in (0.0, 6.0)]
    x = net.node("Clip", net.conv("x", 32, 3, 2), *bounds)
    for filters, repeats, stride in [(16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2)]:
        for step in range(repeats):
            y = x if filters == 16 else net.node("Clip", net.conv(x, 6 * net.channels[x], 1), *bounds)
            y = net.node("Clip", net.conv(y, net.channels[y], 3, 1 if step else stride, net.channels[y]), *bounds)
            x = net.node("Add", x, net.conv(y, filters, 1)) if step else net.conv(y, filters, 1)
    return net.program("inverted", net.classify(net.conv(x, 1280, 1), 1000), Tensor((1, 1000)))


def hourglass(side: int) -> Program:
    """The layers of a U-Net: pooling on the way down, transposed convolutions and concatenation on the way up."""
    net, x, skips = Network(image(side, False)), "x", []
    for filters in (16, 32, 64):
        skips.append(net.node("Relu", net.conv(net.node("Relu", net.conv(x, filters, 3)), filters, 3)))
        x = net.node("MaxPool<kernel_shape = [2, 2], strides = [2, 2]>", skips[-1])
    x = net.node("Relu", net.conv(x, 128, 3))
    for filters in (64, 32, 16):
        x = net.node("ConvTranspose<strides = [2, 2]>", x, net.weights((2 * filters, filters, 2, 2), 2 * filters))
        x = net.node("Relu", net.conv(net.node("Concat<axis = 1>", x, skips.pop()), filters, 3))
    return net.program("hourglass", net.conv(x, 2, 1), Tensor((1, 2, side, side)))


def transformer(length: int, is_open: bool = False, width: int = 256, heads: int = 4) -> Program:
    tokens = Tensor((1, length, width), dynamic_axes=(0, 1) if is_open else ())
    net, x = Network(tokens), "x"
    for _ in range(4):
        q, k, v = (net.node(f"Transpose<perm = {order}>", net.reshape(net.dense(x, width, width), [0, 0, heads, -1]))
                   for order in ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3]))
        scale = net.node(f"Constant<value_float = {(heads / width) ** 0.5}>")
        shares = net.node("Softmax", net.node("Mul", net.node("MatMul", q, k), scale))
        mixed = net.reshape(net.node("Transpose<perm = [0, 2, 1, 3]>", net.node("MatMul", shares, v)), [0, 0, width])
        x = net.node("LayerNormalization", net.node("Add", x, net.dense(mixed, width, width)), net.positive(width))
        bent = net.dense(net.node("Gelu", net.dense(x, width, 4 * width)), 4 * width, width)
        x = net.node("LayerNormalization", net.node("Add", x, bent), net.positive(width))
    return net.program("transformer", x, tokens)


def recurrent(length: int, width: int = 128) -> Program:
    net = Network(Tensor((length, 1, width)))
    gates = (1, 4 * width, width)
    y = net.node(f"LSTM<hidden_size = {width}>", "x", net.weights(gates, width), net.weights(gates, width))
    return net.program("recurrent", y, Tensor((length, 1, 1, width)))


def one_product(rows: int, size: int, quantized: bool) -> Program:
    net = Network(Tensor((rows, size), "ui8", integers(0, 255)) if quantized else Tensor((rows, size)))
    if not quantized:
        return net.program("product", net.node("MatMul", "x", net.weights((size, size), size)), Tensor((rows, size)))
    middle = net.stored(Tensor((), "ui8", integers(128, 128)))
    sums = net.node("MatMulInteger", "x", net.stored(Tensor((size, size), "i8", integers(-63, 63))), middle)
    return net.program("quantized_product", net.node("Cast<to = 1>", sums), Tensor((rows, size)))


def one_convolution(channels: int, side: int, size: int, quantized: bool, groups: int = 1) -> Program:
    pixels = (1, channels, side, side)
    filters, attributes = (channels, channels // groups, size, size), f"<pads = {[size // 2] * 4}, group = {groups}>"
    if not quantized:
        net = Network(Tensor(pixels))
        y = net.node(f"Conv{attributes}", "x", net.weights(filters, math.prod(filters[1:])))
        return net.program("conv", y, Tensor(pixels))
    net = Network(Tensor(pixels, "ui8", integers(0, 255)))
    scales = (1.0, 100.0 * math.prod(filters[1:]) ** 0.5)
    one, coarse = (net.node(f"Constant<value_float = {scale}>") for scale in scales)
    middle, zero = (net.stored(Tensor((), kind, integers(at, at))) for kind, at in (("ui8", 128), ("i8", 0)))
    w = net.stored(Tensor(filters, "i8", integers(-63, 63)))
    y = net.node(f"QLinearConv{attributes}", "x", one, middle, w, one, zero, coarse, middle)
    return net.program("quantized_conv", y, Tensor(pixels, "ui8"), tolerance=0.01)
