// What weft refuses to go beyond. docs/limits.md lists those that can refuse a program.
#pragma once

#include <cstdint>

namespace weft::limits {

constexpr int kNesting = 200;
constexpr int kRank = 32;
constexpr int kLanes = 1024;
constexpr int kAffineSize = 1000;
/// Analyses give up on a larger stride, halo or distance, which keeps their arithmetic far from overflow.
constexpr int64_t kAnalysedStride = int64_t{1} << 24;
/// How many definitions an analysis looks through.
constexpr int kAnalysisDepth = 24;
constexpr int64_t kElements = int64_t{1} << 56;
/// The twiddle factors of a Fourier transform are constants, about as many as it is long.
constexpr int64_t kTransformLength = int64_t{1} << 24;
constexpr int64_t kFileBytes = int64_t{1} << 30;
/// Code reaches its constants by offsets of 32 bits, and needs some of that range for itself.
constexpr int64_t kConstantBytes = 2'000'000'000;
/// For what a shape depends on.
constexpr int64_t kEvaluatedSteps = 100'000'000;
/// What the importer of ONNX takes one by one: the parts of a sequence, the trips of a loop over those or over
/// constants, and the elements of a shape.
constexpr int64_t kUnrolledAtImport = 4096;
constexpr int64_t kProcessors = int64_t{1} << 20;
/// `num_procs` under `--spmd`.
constexpr int64_t kCallers = INT32_MAX;
constexpr int kThreads = 1024;
constexpr int64_t kInlinedOps = 2'000'000;
constexpr int kInterpretedDepth = 2000;

}  // namespace weft::limits
