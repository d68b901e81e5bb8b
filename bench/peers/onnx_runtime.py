"""ONNX Runtime with an I/O binding. Weights are initializers, as in a real model, so it packs them only once."""

from harness.onnx_model import serialized
from harness.timing import repeat_in_python
from peers.peer import Contender, Peer, Problem, Setup


def load(setup: Setup) -> Peer:
    import onnx  # noqa: F401 (so that its absence counts as the peer's)
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = setup.threads
    view = onnxruntime.OrtValue.ortvalue_from_numpy

    def prepare(problem: Problem) -> Contender:
        arrays = dict(zip(problem.program.inputs, problem.inputs))
        model = serialized(problem.program, problem.inputs)
        inference = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        binding = inference.io_binding()
        for argument in inference.get_inputs():
            binding.bind_ortvalue_input(argument.name, view(arrays[argument.name]))
        binding.bind_ortvalue_output("result", view(problem.output))
        return Contender(repeat_in_python(lambda: inference.run_with_iobinding(binding)), lambda: problem.output)

    return Peer(onnxruntime.__version__, prepare)
