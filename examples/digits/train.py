"""Trains the network of digits.onnx, and writes it and three held-out images beside this file.

Needs numpy, onnx and scikit-learn. The images are the test set of "Optical Recognition of Handwritten Digits" by
E. Alpaydin and C. Kaynak (UCI Machine Learning Repository, CC BY 4.0), as scikit-learn ships it.
"""
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from sklearn.datasets import load_digits

Array = NDArray[Any]
Weights = dict[str, Array]

TRAINED_ON = 1400
EPOCHS = 40
BATCH = 50
SHAPES = {"conv1": (16, 1, 3, 3), "conv2": (32, 16, 3, 3), "dense": (10, 512)}


def patches(images: Array) -> Array:
    padded = np.pad(images, ((0, 0), (0, 0), (1, 1), (1, 1)))
    return sliding_window_view(padded, (3, 3), (2, 3))  # type: ignore[call-overload, no-any-return]


def convolve(images: Array, filters: Array) -> Array:
    return np.asarray(np.einsum("bcyxrs,fcrs->bfyx", patches(images), filters, optimize=True))


def forward(weights: Weights, ink: Array) -> tuple[Array, Array, Array, Array]:
    edges = np.maximum(convolve(ink, weights["conv1.weight"]) + weights["conv1.bias"][:, None, None], 0)
    strokes = np.maximum(convolve(edges, weights["conv2.weight"]) + weights["conv2.bias"][:, None, None], 0)
    pooled = strokes.reshape(-1, 32, 4, 2, 4, 2).max(axis=(3, 5))
    scores = pooled.reshape(-1, 512) @ weights["dense.weight"].T + weights["dense.bias"]
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return edges, strokes, pooled, powers / powers.sum(axis=1, keepdims=True)


def gradients(weights: Weights, ink: Array, labels: Array) -> Weights:
    """Of the mean cross-entropy."""
    edges, strokes, pooled, chances = forward(weights, ink)
    d_scores = (chances - np.eye(10)[labels]) / len(labels)
    d_pooled = (d_scores @ weights["dense.weight"]).reshape(pooled.shape)
    is_pooled = (strokes == pooled.repeat(2, 2).repeat(2, 3)) & (strokes > 0)
    d_strokes = d_pooled.repeat(2, 2).repeat(2, 3) * is_pooled
    d_edges = convolve(d_strokes, weights["conv2.weight"].swapaxes(0, 1)[..., ::-1, ::-1]) * (edges > 0)
    found = {"dense.weight": d_scores.T @ pooled.reshape(-1, 512), "dense.bias": d_scores.sum(axis=0)}
    for layer, given, d_result in (("conv1", ink, d_edges), ("conv2", edges, d_strokes)):
        found[f"{layer}.weight"] = np.einsum("bcyxrs,bfyx->fcrs", patches(given), d_result, optimize=True)
        found[f"{layer}.bias"] = d_result.sum(axis=(0, 2, 3))
    return found


def train(ink: Array, labels: Array) -> Weights:
    """Gradient descent with momentum."""
    random = np.random.default_rng(1)
    weights: Weights = {}
    for layer, shape in SHAPES.items():
        weights[f"{layer}.weight"] = random.normal(0, np.sqrt(2 / np.prod(shape[1:])), shape)
        weights[f"{layer}.bias"] = np.zeros(shape[0])
    velocity = {name: np.zeros_like(values) for name, values in weights.items()}
    for _ in range(EPOCHS):
        for batch in random.permutation(len(labels)).reshape(-1, BATCH):
            for name, gradient in gradients(weights, ink[batch], labels[batch]).items():
                velocity[name] = 0.9 * velocity[name] - 0.03 * (gradient + 1e-3 * weights[name])
                weights[name] += velocity[name]
    return weights


def export(weights: Weights) -> Any:
    nodes = [
        helper.make_node("Conv", ["ink", "conv1.weight", "conv1.bias"], ["conv1"], pads=[1] * 4),
        helper.make_node("Relu", ["conv1"], ["edges"]),
        helper.make_node("Conv", ["edges", "conv2.weight", "conv2.bias"], ["conv2"], pads=[1] * 4),
        helper.make_node("Relu", ["conv2"], ["strokes"]),
        helper.make_node("MaxPool", ["strokes"], ["pooled"], kernel_shape=[2, 2], strides=[2, 2]),
        helper.make_node("Flatten", ["pooled"], ["features"]),
        helper.make_node("Gemm", ["features", "dense.weight", "dense.bias"], ["scores"], transB=1),
        helper.make_node("Softmax", ["scores"], ["chances"]),
    ]
    graph = helper.make_graph(
        nodes, "digits",
        [helper.make_tensor_value_info("ink", onnx.TensorProto.FLOAT, ["batch", 1, 8, 8])],
        [helper.make_tensor_value_info("chances", onnx.TensorProto.FLOAT, ["batch", 10])],
        [numpy_helper.from_array(values.astype(np.float32), name) for name, values in weights.items()])
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def main() -> None:
    folder = Path(__file__).parent
    digits = load_digits()
    ink, labels = digits.images[:, None] / 16, digits.target
    weights = train(ink[:TRAINED_ON], labels[:TRAINED_ON])
    right = forward(weights, ink[TRAINED_ON:])[-1].argmax(axis=1) == labels[TRAINED_ON:]
    print(f"{right.sum()} of {len(right)} held-out images are read right")
    onnx.save(export(weights), folder / "digits.onnx")
    for digit, name in ((2, "two"), (5, "five"), (7, "seven")):
        image = digits.images[TRAINED_ON:][labels[TRAINED_ON:] == digit][0]
        (folder / f"{name}.pgm").write_bytes(b"P5\n8 8\n16\n" + (16 - image).astype(np.uint8).tobytes())


if __name__ == "__main__":
    main()
