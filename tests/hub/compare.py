"""Runs published models from huggingface.co through weft and ONNX Runtime. Exits with 1 if a result differs."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError

RANDOM = np.random.default_rng(0)
SENTENCES = {
    "input_ids": RANDOM.integers(1000, 20000, (2, 37)),
    "attention_mask": np.int64(np.arange(37) < [[37], [21]]),
    "token_type_ids": np.zeros((2, 37), np.int64),
}
# The first and last scales are those of the noise, without which a voice is deterministic.
PHONEMES = {
    "input": RANDOM.integers(3, 60, (1, 41)),
    "input_lengths": np.int64([41]),
    "scales": np.float32([0, 1, 0]),
    "seed": np.int64(1),
}

# The file's suffix and the bound on the relative error. Where activations are quantized as the model runs, one last
# bit can move a byte, so those agree less closely.
ENCODERS = {"": 1e-4, "_fp16": 1e-2, "_q4": 1e-4, "_q4f16": 1e-2, "_bnb4": 1e-4,
            "_int8": 0.1, "_uint8": 0.1, "_quantized": 0.1}
MODELS = [("Xenova/all-MiniLM-L6-v2", f"onnx/model{suffix}.onnx", SENTENCES, bound)
          for suffix, bound in ENCODERS.items()]
MODELS.append(("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx", PHONEMES, 1e-3))


def reference(model, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.x64quantprecision", "1")  # sums of bytes saturate without it
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model, options)
    return session.run(None, {each.name: inputs[each.name] for each in session.get_inputs()})[0]


def run(weft, model, inputs):
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "inputs.npz"), **inputs)
        subprocess.run([weft, "run", model, "-i", "inputs.npz", "-o", "result.npy"], cwd=folder, check=True,
                       capture_output=True, text=True)
        return np.load(Path(folder, "result.npy"))


def compare(weft, model, inputs, bound):
    expected = np.float64(reference(model, inputs))
    try:
        result = run(weft, model, inputs)
    except subprocess.CalledProcessError as error:
        return False, error.stderr
    if result.shape != expected.shape:
        return False, f"the shape {result.shape}, not {expected.shape}"
    error = np.linalg.norm(result - expected) / np.linalg.norm(expected)
    return error <= bound, f"relative error {error:.1e}"


def main():
    weft = Path(sys.argv[1]).resolve()
    verdicts = []
    for repository, file, inputs, bound in MODELS:
        try:
            model = hf_hub_download(repository, file)
        except EntryNotFoundError:
            print(f"absent {repository}/{file}: not compared, since it could not be downloaded", flush=True)
            continue
        agrees, words = compare(weft, model, inputs, bound)
        print(f"{'ok' if agrees else 'FAILED':6} {repository}/{file}: {words}", flush=True)
        verdicts.append(agrees)
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
