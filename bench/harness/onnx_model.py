"""Makes the ONNX model of a program, with its weights as initializers."""

from collections.abc import Sequence

from harness.arrays import Array, Tensor
from harness.programs import Program

ONNX_TYPES = {"f16": "float16", "f32": "float", "f64": "double", "i64": "int64", "ui8": "uint8", "i8": "int8"}


def declaration(name: str, tensor: Tensor, keeps_open: bool) -> str:
    extents = [f"{name}{axis}" if keeps_open and axis in tensor.dynamic_axes else str(extent)
               for axis, extent in enumerate(tensor.shape)]
    return f"{ONNX_TYPES[tensor.element]}[{', '.join(extents)}] {name}"


def serialized(program: Program, arrays: Sequence[Array], keeps_open: bool = False) -> bytes:
    import onnx

    inputs = ", ".join(declaration(name, tensor, keeps_open)
                       for name, tensor in program.inputs.items() if not tensor.is_weight)
    model = onnx.parser.parse_model(f"""
        <ir_version: 9, opset_import: ["" : 20, "com.microsoft" : 1]>
        {program.operation} ({inputs}) => ({declaration("result", program.result, keeps_open)}) {{ {program.onnx} }}""")
    model.graph.initializer.extend(onnx.numpy_helper.from_array(array, name)
                                   for (name, tensor), array in zip(program.inputs.items(), arrays) if tensor.is_weight)
    return bytes(model.SerializeToString())


def evaluate(program: Program, arrays: Sequence[Array]) -> Array:
    """What ONNX Runtime gives with none of its rewrites."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    feed = {name: array for (name, tensor), array in zip(program.inputs.items(), arrays) if not tensor.is_weight}
    result: Array = onnxruntime.InferenceSession(serialized(program, arrays), options).run(None, feed)[0]
    return result.astype("float64")
