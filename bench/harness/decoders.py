"""Language models: a long attention, and the layers of SmolLM2-135M with weights of 32, 16 or 4 bits."""

import math

from harness.arrays import Tensor, integers, uniform
from harness.models import Network
from harness.programs import Program

WIDTH, INNER, HEADS, GROUPS, HEAD, BLOCK = 576, 1536, 9, 3, 64, 32


def attend(net: Network, q: str, k: str, v: str, mask: str | None) -> str:
    """All have the axes [batch, heads, tokens, elements]."""
    products = net.node("MatMul", q, net.node("Transpose<perm = [0, 1, 3, 2]>", k))
    scores = net.node("Mul", products, net.node(f"Constant<value_float = {HEAD ** -0.5}>"))
    return net.node("MatMul", net.node("Softmax", net.node("Add", scores, mask) if mask else scores), v)


def causal_mask(net: Network, queries: str, keys: str) -> str:
    """For arrays with their tokens on axis 2. The queries are the last tokens."""
    zero, one, axis = (net.node(f"Constant<{value}>") for value in ("value_int = 0", "value_int = 1", "value_int = 2"))
    new, total = (net.node("Gather", net.node("Shape", x), axis) for x in (queries, keys))
    rows = net.reshape(net.node("Range", net.node("Sub", total, new), total, one), [-1, 1])
    hidden = net.node("Constant<value_float = -3.4e38>")
    return net.node("Where", net.node("Greater", net.node("Range", zero, total, one), rows), hidden,
                    net.node("Constant<value_float = 0.0>"))


def long_attention(length: int, is_causal: bool) -> Program:
    heads = Tensor((1, 8, length, HEAD), dynamic_axes=(2,))
    net = Network(heads)
    k, v = (net.node(op, "x") for op in ("Sin", "Cos"))
    return net.program("attention", attend(net, "x", k, v, causal_mask(net, "x", k) if is_causal else None), heads)


def project(net: Network, x: str, rows: int, columns: int, bits: int) -> str:
    if bits == 32:
        return net.node("MatMul", x, net.weights((rows, columns), rows))
    if bits == 16:
        halves = net.stored(Tensor((rows, columns), "f16", uniform(-math.sqrt(3 / rows), math.sqrt(3 / rows))))
        return net.node("MatMul", x, net.node("Cast<to = 1>", halves))
    nibbles = net.stored(Tensor((columns, rows // BLOCK, BLOCK // 2), "ui8", integers(0, 255)))
    scales = net.weights((columns * rows // BLOCK,), 21 * rows)
    attributes = f"K = {rows}, N = {columns}, bits = 4, block_size = {BLOCK}, accuracy_level = 4"
    return net.node(f"com.microsoft.MatMulNBits<{attributes}>", x, nibbles, scales)


def decoder(new: int, past: int, bits: int, layers: int = 16) -> Program:
    """Every layer gets the same past, and none is returned. So many layers pass the last cache in any width."""
    tokens = Tensor((1, new, WIDTH), dynamic_axes=(1,))
    net, x, mask = Network(tokens), "x", None
    net.inputs["past"] = Tensor((1, GROUPS, past, HEAD), dynamic_axes=(2,))

    def in_heads(y: str, number: int) -> str:
        columns = project(net, y, WIDTH, number * HEAD, bits)
        return net.node("Transpose<perm = [0, 2, 1, 3]>", net.reshape(columns, [0, 0, number, HEAD]))

    def repeated(y: str) -> str:
        grouped = net.reshape(net.node("Concat<axis = 2>", "past", y), [0, 0, 1, -1, HEAD])
        times = net.node(f"Constant<value_ints = {[1, 1, HEADS // GROUPS, 1, 1]}>")
        return net.reshape(net.node("Expand", grouped, times), [0, HEADS, -1, HEAD])

    for _ in range(layers):
        y = net.node("LayerNormalization", x, net.positive(WIDTH))
        q, k, v = in_heads(y, HEADS), repeated(in_heads(y, GROUPS)), repeated(in_heads(y, GROUPS))
        mask = mask or causal_mask(net, q, k)
        mixed = net.reshape(net.node("Transpose<perm = [0, 2, 1, 3]>", attend(net, q, k, v, mask)), [0, 0, WIDTH])
        x = net.node("Add", x, project(net, mixed, WIDTH, WIDTH, bits))
        y = net.node("LayerNormalization", x, net.positive(WIDTH))
        gate, up = (project(net, y, WIDTH, INNER, bits) for _ in range(2))
        gated = net.node("Mul", net.node("Mul", gate, net.node("Sigmoid", gate)), up)
        x = net.node("Add", x, project(net, gated, INNER, WIDTH, bits))
    # A byte of the data may round the other way, which later layers magnify.
    return net.program("decoder", x, tokens, 0.05 if bits == 4 else 2e-4)
