// Checks each pass against the interpreter, and makes arguments to check with.
#include <cmath>
#include <random>

#include "ir/support.h"
#include "runtime/compilation.h"
#include "runtime/forwarding_observer.h"
#include "runtime/interpreter/interpreter.h"

namespace weft {
namespace {

double largestMagnitude(const Array& array) {
  double largest = 0;
  for (int64_t at = 0; isFloat(array.dtype()) && at < array.size(); ++at) {
    if (std::isfinite(array.at(at).asFloat())) largest = std::max(largest, std::fabs(array.at(at).asFloat()));
  }
  return largest;
}

Arrays copiesOf(const Arrays& arrays) {
  return mapped(arrays, [](const Array& array) { return array.copy(); });
}

class Checker final : public ForwardingObserver {
 public:
  Checker(const Arrays& arguments, Observer* next) : ForwardingObserver(next), arguments_(arguments) {
    for (const Array& argument : arguments) inputScale_ = std::max(inputScale_, largestMagnitude(argument));
  }

  void interpret(Op* module, std::string_view pass) {
    const Function entry = findEntry(module);
    const Interpreter interpreter(entry);
    const bool takesArrays = allOf(entry.type().inputs(), [](Type type) { return type.isScalar() || type.isArray(); });
    if (interpreter.unsupportedOp() || !takesArrays) return;  // until an import or an embedder's pass has lowered it
    const Signature signature = Signature::of(entry);
    requireCount(count(arguments_), signature.parameters, "argument");
    for (size_t at = 0; at < arguments_.size(); ++at) requireFit(arguments_[at], signature.parameters[at], "argument");
    const Arrays inputs = copiesOf(arguments_);
    Arrays outcome;
    try {
      outcome = interpreter.run(inputs, true) + inputs;
    } catch (const Error& error) {
      if (!expected_) throw;
      fail("the pass '{}' broke the program:\n{}", pass, error.what());
    }
    // Distribution is what gives the processor queries their values.
    if (expected_ && !(pass == "distribute" && asksForProcessor_)) compare(outcome, str("the pass '{}' changed", pass));
    if (!expected_ || (pass == "distribute" && asksForProcessor_)) expected_ = outcome;
    names_ =
        mapped(signature.results + signature.parameters, [](const Parameter& parameter) { return parameter.name; });
  }

  void compare(const Arrays& outcome, std::string_view culprit) const {
    for (size_t at = 0; expected_ && at < outcome.size(); ++at) {
      const Array& expected = expected_->at(at);
      const double relative = expected.dtype() == DType::F32 ? 1e-4 : 1e-10;
      const std::string difference =
          firstDifference(outcome[at], expected, {0, relative * (largestMagnitude(expected) + inputScale_ / 100)});
      if (!difference.empty()) fail("{} %{}: {}", culprit, names_[at], difference);
    }
  }

  bool hasRun() const { return expected_.has_value(); }

  void passStarting(std::string_view pass, Op* module) override {
    ForwardingObserver::passStarting(pass, module);
    asksForProcessor_ = !module->collect("weft.proc_id").empty() || !module->collect("weft.num_procs").empty();
  }

  void passFinished(std::string_view pass, Op* module, bool changed) override {
    ForwardingObserver::passFinished(pass, module, changed);
    if (changed) interpret(module, pass);
  }

 private:
  const Arrays& arguments_;
  double inputScale_ = 0;
  std::optional<Arrays> expected_;  // the results, and then the arguments as the call leaves them
  Strings names_;
  bool asksForProcessor_ = false;
};

}  // namespace

void check(std::string text, const Arrays& arguments, const Options& options) {
  if (options.spmd) fail("an SPMD kernel cannot be checked; check it without that option");
  Checker checker(arguments, options.observer);
  Options observed = options;
  observed.observer = &checker;
  auto compilation = std::make_unique<Compilation>(observed, std::move(text));
  checker.interpret(compilation->module(), "");
  compilation->lower(false);
  if (!checker.hasRun()) Interpreter(compilation->entry()).run(arguments);
  if (options.interpret) return;
  const Arrays inputs = copiesOf(arguments);
  checker.compare(makeKernel(std::move(compilation)).call({inputs.begin(), inputs.end()}, kNoCallSite) + inputs,
                  "the compiled kernel differs from the interpreter in");
}

Arrays randomArguments(const Parameters& parameters, int64_t extent, uint64_t seed, bool whole) {
  std::mt19937_64 random(seed);
  return mapped(parameters, [&](const Parameter& parameter) {
    Array array(parameter.dtype,
                mapped(parameter.shape, [&](int64_t given) { return given == dynamic ? extent : given; }));
    for (int64_t at = 0; at < array.size(); ++at) {
      const uint64_t bits = random();
      const auto small = static_cast<int64_t>(bits % 9);
      // A lone integer is often a count or a step, which should be positive.
      const int64_t number = isFloat(parameter.dtype)         ? small - 4
                             : parameter.dtype == DType::Bool ? small % 2
                             : parameter.shape.empty()        ? small % 4 + 1
                                                              : small;
      array.set(at, isFloat(parameter.dtype) && !whole
                        ? Scalar::ofFloat(std::ldexp(static_cast<double>(bits >> 11), -52) - 1)
                        : Scalar::of(number, parameter.dtype));
    }
    return array;
  });
}

}  // namespace weft
