"""OpenVINO, held to f32, on the arrays that the others use."""

from harness.onnx_model import serialized
from harness.timing import repeat_in_python
from peers.peer import Contender, Peer, Problem, Setup


def load(setup: Setup) -> Peer:
    import onnx  # noqa: F401 (so that its absence counts as the peer's)
    import openvino

    core = openvino.Core()
    settings = {"INFERENCE_NUM_THREADS": setup.threads, "INFERENCE_PRECISION_HINT": "f32", "NUM_STREAMS": 1,
                "ENABLE_CPU_PINNING": False}

    def prepare(problem: Problem) -> Contender:
        model = core.read_model(serialized(problem.program, problem.inputs))
        request = core.compile_model(model, "CPU", settings).create_infer_request()
        for (name, tensor), array in zip(problem.program.inputs.items(), problem.inputs):
            if not tensor.is_weight:
                request.set_tensor(name, openvino.Tensor(array, shared_memory=True))
        request.set_output_tensor(openvino.Tensor(problem.output, shared_memory=True))
        return Contender(repeat_in_python(lambda: request.infer(share_outputs=True)), lambda: problem.output)

    return Peer(openvino.__version__.split("-")[0], prepare)
