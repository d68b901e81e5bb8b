"""The rows of the benchmark: a program at one size, the peers that it races, and the ratio that it must reach."""

import random
from dataclasses import dataclass

from harness import array_programs, decoders, models, nests, programs
from harness.programs import Program

FRAMEWORKS = ("XLA", "ONNX Runtime")
SMALL_GEMM = ("libxsmm", "oneDNN", "OpenBLAS")
GEMM = {"f32": ("oneDNN", "OpenBLAS", "NumPy", *FRAMEWORKS), "f64": ("OpenBLAS", "NumPy", *FRAMEWORKS)}
RUNTIMES = ("ONNX Runtime", "OpenVINO")
BLAS = ("Eigen", "OpenBLAS", "NumPy")
ELEMENTWISE = ("Eigen", *FRAMEWORKS)
COPIES = ("memcpy", "NumPy", *FRAMEWORKS)

LARGE_MATMULS = "large matmuls"
MODELS, OPEN_MODELS, ARRAY_PROGRAMS, NESTS = "models", "models with open shapes", "array programs", "loop nests"
GEOMETRIC_MEAN_TARGETS = {LARGE_MATMULS: 1.0, MODELS: 1.4, OPEN_MODELS: 1.0, ARRAY_PROGRAMS: 1.5, NESTS: 1.5}

# m, n, k
LARGE_MATMUL_SHAPES = [(256, 256, 256), (512, 512, 512), (1024, 1024, 1024), (2048, 2048, 2048),
                       (1000, 999, 1001), (16, 1024, 1024), (4096, 64, 64)]
# m, n, k, and whether the extents are `?`
AWKWARD_MATMULS = [(24, 1280, 768, False), (24, 1280, 768, True), (3000, 96, 48, True), (192, 192, 192, True)]
MATH_INTERVALS = {"exp": (-10, 10), "tanh": (-5, 5), "log": (0.001, 1000), "sin": (-10, 10)}


@dataclass(frozen=True)
class Workload:
    name: str
    program: Program
    peers: tuple[str, ...]
    target: float  # for the fastest peer's time over weft's
    threaded_target: float | None = None  # where more is asked of several threads
    yardstick: Program | None = None  # as much work in its plainest form, which weft also builds, as a peer

    def target_on(self, threads: int) -> float:
        return self.threaded_target if self.threaded_target and threads > 1 else self.target


def large_matmul(m: int, n: int, k: int, element: str, dynamic: bool, prefix: str = "") -> Workload:
    shape = str(m) if m == n == k else f"{m}x{n}x{k}"
    name = f"{prefix}matmul_{element}_{'dynamic' if dynamic else 'static'}_{shape}"
    return Workload(name, programs.matmul(m, n, k, element, dynamic), GEMM[element], 0.95)


def seeded_workloads(seed: int) -> list[Workload]:
    """Shapes that nobody tuned for."""
    draw = random.Random(seed).randint
    matmuls = [large_matmul(draw(100, 1200), draw(100, 1200), draw(100, 1200), element, dynamic, "seeded_")
               for element, dynamic in [("f32", False), ("f32", True), ("f64", False)]]
    rows, columns = draw(1500, 2500), draw(1500, 2500)
    return [
        *matmuls,
        Workload(f"seeded_broadcast_chain_{rows}x{columns}", programs.broadcast_chain(rows, columns), ELEMENTWISE, 1.3),
        Workload(f"seeded_gelu_{columns}x{rows}", programs.gelu(columns, rows), ELEMENTWISE, 1.1),
    ]


def model_workloads(is_open: bool) -> list[Workload]:
    networks = [models.residual(224, is_open), models.separable(224, is_open), models.transformer(128, is_open)]
    if not is_open:
        networks += [models.recurrent(100), models.inverted(224), models.hourglass(128)]
    return [Workload(f"model_{network.operation}{'_open' * is_open}", network, RUNTIMES, 0.95 if is_open else 1)
            for network in networks]


def workload_groups(seed: int) -> dict[str, list[Workload]]:
    return {
        "small matmuls": [
            Workload(f"matmul_small_{size}", programs.matmul(size, size, size), SMALL_GEMM, 1.0)
            for size in (8, 16, 32, 64, 128)
        ],
        LARGE_MATMULS: [
            large_matmul(m, n, k, element, dynamic)
            for element in GEMM for dynamic in (False, True) for m, n, k in LARGE_MATMUL_SHAPES
        ],
        "awkward matmuls": [large_matmul(m, n, k, "f32", dynamic, "awkward_") for m, n, k, dynamic in AWKWARD_MATMULS],
        "other contractions": [
            Workload("generic_kij_512", programs.matmul_as_generic(512), (), 0.9, None, programs.matmul(512, 512, 512)),
            Workload("generic_conv_64x56x56", programs.convolution_as_generic(64, 56), (), 0.7, None,
                     programs.matmul(56 * 56, 64, 9 * 64)),
            Workload("gathered_matmul_512", programs.gathered_matmul(512, 512), (), 0.7, None,
                     programs.matmul(512, 512, 512)),
            *(Workload(f"quantized_conv_{size}x{size}", models.one_convolution(channels, 28, size, True), (), 1.0, None,
                       models.one_convolution(channels, 28, size, False)) for channels, size in [(256, 1), (64, 3)]),
            Workload("quantized_depthwise", models.one_convolution(128, 56, 3, True, 128), (), 1.0, None,
                     models.one_convolution(128, 56, 3, False, 128)),
            *(Workload(f"quantized_matmul_{rows}x768", models.one_product(rows, 768, True), (), 1.0, None,
                       models.one_product(rows, 768, False)) for rows in (1, 128)),
            Workload("matvec_256", programs.matvec(256), BLAS, 0.95),
            Workload("matvec_4096", programs.matvec(4096), BLAS, 0.95),
            Workload("dot_4k", programs.dot(4 << 10), BLAS, 0.95),
            Workload("dot_16m", programs.dot(16 << 20), BLAS, 0.95),
        ],
        "elementwise": [
            Workload("chain_2048", programs.chain(2048, 2048), ELEMENTWISE, 1.3),
            Workload("broadcast_chain_2048", programs.broadcast_chain(2048, 2048), ELEMENTWISE, 1.3),
            Workload("gelu_2048", programs.gelu(2048, 2048), ELEMENTWISE, 1.1),
            Workload("sigmoid_2048", programs.sigmoid(2048, 2048), ELEMENTWISE, 1.1),
            *(Workload(f"{name}_1m", programs.math_function(name, 1 << 20, low, high), ("NumPy", *ELEMENTWISE), 1.0)
              for name, (low, high) in MATH_INTERVALS.items()),
        ],
        "concat": [
            Workload("concat_axis0", programs.concat([(1024, 1024)] * 3, axis=0), COPIES, 0.95),
            Workload("concat_narrow", programs.concat([(262144, width) for width in (3, 4, 5)], axis=1), COPIES, 0.95),
        ],
        "whole programs": [
            Workload("softmax_1024", programs.softmax(1024, 1024), FRAMEWORKS, 1.0),
            Workload("softmax_1200x900", programs.softmax(1200, 900), FRAMEWORKS, 0.95),
            Workload("softmax_op_1200x900", programs.softmax(1200, 900, as_one_op=True), FRAMEWORKS, 0.95),
            Workload("mlp_48", programs.mlp(48, 384, 1152, 320), FRAMEWORKS, 0.95),
            Workload("mlp_64", programs.mlp(64), FRAMEWORKS, 1.0, threaded_target=1.1),
            Workload("mlp_1024", programs.mlp(1024), FRAMEWORKS, 1.0, threaded_target=1.1),
            Workload("layer_norm_1024", programs.layer_norm(1024, 1024), FRAMEWORKS, 1.3),
            Workload("nearest_by_differences", programs.nearest_by_differences(20000, 64, 32), FRAMEWORKS, 1.3),
            Workload("nearest_by_matmul", programs.nearest_by_matmul(20000, 64, 32), FRAMEWORKS, 1.3),
            Workload("batch_matmul_512x16", programs.batch_matmul(512, 16), FRAMEWORKS, 1.3),
            Workload("digits", programs.digits(1797), FRAMEWORKS, 1.3),
        ],
        "seeded shapes": seeded_workloads(seed),
        MODELS: model_workloads(is_open=False),
        OPEN_MODELS: model_workloads(is_open=True),
        "language models": [
            Workload("attention_2048", decoders.long_attention(2048, is_causal=False), RUNTIMES, 1.0),
            Workload("attention_2048_causal", decoders.long_attention(2048, is_causal=True), RUNTIMES, 1.0),
            *(Workload(f"decoder_{phase}_{bits}_bits", decoders.decoder(new, past, bits), RUNTIMES, 1.0)
              for phase, new, past in [("prompt", 128, 1), ("token", 1, 128)] for bits in (32, 16, 4)),
        ],
        ARRAY_PROGRAMS: [
            *(Workload(f"array_{program.operation}", program, ("XLA", "plain C"), 0.95)
              for program in (array_programs.blur(1500), array_programs.histogram(4 << 20),
                              array_programs.gravity(1500), array_programs.running_totals(500, 2000))),
            Workload("array_sorted_rows", array_programs.sorted_rows(4000, 200), ("NumPy",), 0.95),
            Workload("array_spectra", array_programs.spectra(1000, 512), ("XLA",), 0.95),
            Workload("array_set_bits", array_programs.set_bits(200_000), ("plain C",), 0.95),
        ],
        NESTS: [
            Workload(f"nest_{program.operation}", program, ("plain C",), 0.9)
            for program in (nests.product(300), nests.gram_triangle(400), nests.column_sums(1000),
                            nests.five_points(1000), nests.recurrence(100000), nests.time_steps(2500, 8),
                            nests.wavefront(1500))
        ],
    }
