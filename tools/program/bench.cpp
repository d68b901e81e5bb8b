#include <chrono>

#include "ir/dialects/structured.h"
#include "runtime/compilation.h"
#include "tools/program/estimate.h"
#include "tools/program/profile.h"
#include "tools/program/verbs.h"

namespace weft {
namespace {

constexpr double kSampleSeconds = 0.002;
constexpr double kTotalSeconds = 0.5;
constexpr size_t kFewestSamples = 5;

double secondsFor(FunctionRef<void()> work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::string duration(double seconds) {
  if (seconds < 1e-6) return str("{:.0f} ns", seconds * 1e9);
  return seconds < 1e-3 ? str("{:.2f} us", seconds * 1e6) : str("{:.2f} ms", seconds * 1e3);
}

// Two for each step of a structured op that sums products, as BLAS figures count them.
double operationsOfContractions(const std::string& text, Options options, const Arrays& arguments) {
  options.observer = nullptr;
  options.pipeline = "none";
  options.workspace = false;
  options.passes = {"--import-onnx", "--import-daphne", "--inline", "--lower-array", "--canonicalize"};
  Compilation compilation(options, text);
  compilation.lower(false);
  Estimate estimate{0};
  for (Value argument : compilation.entry().body().arguments()) {
    const Array& given = arguments[argument.position()];
    estimate.shapes[argument] = given.shape();
    if (argument.type().isSignless()) estimate.numbers[argument] = given.at(0).asInt();
  }
  double total = 0;
  for (Op* op : compilation.entry().op()->collect()) {
    const auto structured = Structured::match(op);
    if (!structured || !sumsProducts(*structured)) continue;
    Builder builder(op);
    Indices trips = structured->extents(builder);
    for (Op* outer = op->parentOp(); outer; outer = outer->parentOp()) {
      if (!outer->has(kLoop) || outer->has(kStructured) || outer->is("affine.for")) continue;
      for (const Range& range : Loop(outer).ranges()) trips.push_back(range.trips());
    }
    double steps = 1;
    for (const Index& index : trips) steps *= static_cast<double>(std::max<int64_t>(estimate(index), 0));
    total += 2 * steps;
  }
  return total;
}

}  // namespace

void benchVerb(const Invocation& invocation) {
  const Options options = invocation.options();
  const std::string text = invocation.readInput();
  std::optional<Kernel> kernel;
  const double compileSeconds = secondsFor([&] { kernel = compile(text, options); });
  reportCrashesOfKernel();
  const Arrays inputs = argumentsFor(invocation, *kernel);
  const Arguments arguments(inputs.begin(), inputs.end());
  const Arrays outputs = kernel->call(arguments, kNoCallSite);
  const Arguments results(outputs.begin(), outputs.end());

  int64_t repeats = 1;
  const auto sample = [&] {
    return secondsFor([&] {
      for (int64_t call = 0; call < repeats; ++call) callAnew(*kernel, results, arguments, inputs);
    });
  };
  while (sample() < kSampleSeconds) repeats *= 2;
  std::vector<double> times;
  for (double spent = 0; spent < kTotalSeconds || times.size() < kFewestSamples;) {
    const double seconds = sample();
    spent += seconds;
    times.push_back(seconds / static_cast<double>(repeats));
  }
  std::ranges::sort(times);
  const double median = times[times.size() / 2];

  double bytes = 0;
  for (const Array& array : subrange(inputs, options.state.empty() ? 0 : 1) + outputs)
    bytes += static_cast<double>(array.numBytes());
  const double operations = options.state.empty() ? operationsOfContractions(text, options, inputs) : 0;
  printOut(str("call:    {} median, {} to {} between the quartiles, {} samples\n", duration(median),
               duration(times[times.size() / 4]), duration(times[times.size() * 3 / 4]), times.size()));
  printOut(str("rate:    {}{:.1f} GB/s of arguments and results\n",
               operations > 0 ? str("{:.1f} GFLOP/s, ", operations / median / 1e9) : "", bytes / median / 1e9));
  printOut(str("compile: {:.1f} ms ({})\n", compileSeconds * 1e3, kernel->wasCached() ? "cached" : "built"));
  if (invocation.has("--profile")) printOut(Profile(text, options).measure(inputs, kTotalSeconds));
}

}  // namespace weft
