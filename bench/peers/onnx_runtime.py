"""ONNX Runtime with an I/O binding. Weights are initializers, as in a real model, so it packs them only once."""

from harness.arrays import Tensor
from harness.programs import Program
from harness.timing import repeat_in_python
from peers.peer import Contender, Peer, Problem, Setup

ONNX_TYPES = {"f32": "float", "f64": "double", "i64": "int64", "ui8": "uint8"}


def declaration(name: str, tensor: Tensor) -> str:
    return f"{ONNX_TYPES[tensor.element]}{list(tensor.shape)} {name}"


def model_text(program: Program) -> str:
    inputs = ", ".join(declaration(name, tensor) for name, tensor in program.inputs.items() if not tensor.is_weight)
    return f"""
        <ir_version: 9, opset_import: ["" : 20]>
        {program.operation} ({inputs}) => ({declaration("result", program.result)}) {{ {program.onnx} }}"""


def load(setup: Setup) -> Peer:
    import onnx
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = setup.threads
    view = onnxruntime.OrtValue.ortvalue_from_numpy

    def prepare(problem: Problem) -> Contender:
        arrays = dict(zip(problem.program.inputs, problem.inputs))
        model = onnx.parser.parse_model(model_text(problem.program))
        model.graph.initializer.extend(onnx.numpy_helper.from_array(arrays[name], name)
                                       for name, tensor in problem.program.inputs.items() if tensor.is_weight)
        inference = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        binding = inference.io_binding()
        for argument in inference.get_inputs():
            binding.bind_ortvalue_input(argument.name, view(arrays[argument.name]))
        binding.bind_ortvalue_output("result", view(problem.output))
        return Contender(repeat_in_python(lambda: inference.run_with_iobinding(binding)), lambda: problem.output)

    return Peer(onnxruntime.__version__, prepare)
