#include "runtime/stages.h"

#include <cmath>

#include "ir/dialects/shapes.h"

namespace weft {
namespace {

double largestMagnitude(const Array& array) {
  double largest = 0;
  for (int64_t at = 0; isFloat(array.dtype()) && at < array.size(); ++at) {
    const double number = std::fabs(array.at(at).asFloat());
    if (std::isfinite(number)) largest = std::max(largest, number);
  }
  return largest;
}

double scaleOf(const Arrays& arguments) {
  double scale = 0;
  for (const Array& argument : arguments) scale = std::max(scale, largestMagnitude(argument));
  return scale;
}

std::string differenceOf(const Array& actual, const Array& expected, double inputScale) {
  const double relative = isFloat(expected.dtype()) ? infoOf(expected.dtype()).format.tolerance : 0;
  return firstDifference(actual, expected, {0, relative * (largestMagnitude(expected) + inputScale / 100)});
}

Location placeOf(Value value) {
  return (value.definingOp() ? value.definingOp() : value.region()->parentOp())->location();
}

// A value is taken to be the same one in both stages if it has the same name, place and kind of type.
void blameFirstValue(const Stages::Stage& before, const Stages::Stage& after, const Arrays& arguments,
                     RunOptions options) {
  std::array<TracedValues, 2> traces;
  for (int side = 0; side < 2; ++side) {
    options.trace = &traces[side];
    Stages::run(side == 0 ? before : after, arguments, options);
  }
  const auto keyOf = [](Value value, const Array& array) {
    return str("{} {} {} {}", value.name(), placeOf(value).offset, value.type().isMemRef(), array.typeName());
  };
  std::map<std::string, std::vector<const Array*>> earlier;
  for (const auto& [value, array] : traces[0]) earlier[keyOf(value, array)].push_back(&array);
  for (const auto& [value, array] : traces[1]) {
    const std::vector<const Array*>& namesakes = earlier[keyOf(value, array)];
    if (value.name().empty() || namesakes.size() != 1) continue;
    const std::string difference = differenceOf(array, *namesakes[0], scaleOf(arguments));
    if (!difference.empty())
      fail(placeOf(value), "the pass '{}' changed %{}: {}", after.pass, value.name(), difference);
  }
}

}  // namespace

Stages::Stages(std::string text, const Options& options) : ForwardingObserver(options.observer) {
  Options observed = options;
  observed.observer = this;
  record("", compilation_.emplace(observed, std::move(text)).module());
  try {
    compilation_->lower(false);
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
}

void Stages::record(std::string_view pass, Op* module) {
  Mapping values;
  const Function entry = findEntry(module->clone(values));
  Interpreter interpreter(entry);
  // An import or an embedder's pass may yet lower it.
  const bool takesArrays = allOf(entry.type().inputs(), [](Type type) { return type.isScalar() || type.isArray(); });
  obstacle_ = takesArrays ? interpreter.unsupportedOp() : entry.op();
  if (!obstacle_)
    stages_.push_back({std::string(pass), entry, std::move(interpreter),
                       stages_.empty() || (pass == "distribute" && asksForProcessor_)});
}

void Stages::passStarting(std::string_view pass, Op* module) {
  ForwardingObserver::passStarting(pass, module);
  asksForProcessor_ = !module->collect("weft.proc_id").empty() || !module->collect("weft.num_procs").empty();
}

void Stages::passFinished(std::string_view pass, Op* module, bool changed) {
  ForwardingObserver::passFinished(pass, module, changed);
  if (changed) record(pass, module);
}

Arrays Stages::run(const Stage& stage, const Arrays& arguments, RunOptions options) {
  const Parameters parameters = Signature::of(stage.entry).parameters;
  requireCount(count(arguments), parameters, "argument");
  for (size_t at = 0; at < arguments.size(); ++at) requireFit(arguments[at], parameters[at], "argument");
  const Arrays inputs = mapped(arguments, [](const Array& array) { return array.copy(); });
  options.isChecked = true;
  return stage.interpreter.run(inputs, options) + inputs;
}

int64_t Stages::compareStage(int at, const Arrays& arguments, const RunOptions& options, Arrays& expected,
                             bool blames) const {
  const Stage& stage = stages_[at];
  const auto report =
      options.onProgress
          ? options.onProgress
          : reporter(compilation_->options().progress,
                     str("checking {} ({} of {})", at == 0 ? "the input" : stage.pass, at + 1, stages_.size()));
  int64_t work = 0;
  RunOptions watched = options;
  watched.onProgress = [&](Progress progress) {
    work = progress.work;
    report(progress);
  };
  Arrays outcome;
  try {
    outcome = run(stage, arguments, watched);
  } catch (const Error& error) {
    if (at == 0) throw;
    fail("the pass '{}' broke the program:\n{}", stage.pass, error.what());
  }
  if (stage.startsAnew) expected = outcome;
  try {
    requireSame(stage, outcome, expected, str("the pass '{}' changed", stage.pass));
  } catch (const Error&) {
    if (blames) blameFirstValue(stages_[at - 1], stage, arguments, watched);
    throw;
  }
  return work;
}

Arrays Stages::compare(const Arrays& arguments, const RunOptions& options, int64_t budget) const {
  Arrays expected;
  int64_t stride = 1;
  for (int at = 0, unchecked = 0; at < count(stages_); ++at) {
    const bool isLast = at + 1 == count(stages_) || stages_[at + 1].startsAnew;
    if (at % stride != 0 && !isLast && !stages_[at].startsAnew) continue;
    try {
      const int64_t work = compareStage(at, arguments, options, expected, unchecked == at);
      if (at == 0) stride = 1 + work * count(stages_) / budget;
    } catch (const Error&) {
      if (unchecked == at) throw;
      for (; unchecked <= at; ++unchecked) compareStage(unchecked, arguments, options, expected, true);
      throw;
    }
    unchecked = at + 1;
  }
  if (failure_) std::rethrow_exception(failure_);
  if (stages_.empty()) Interpreter(compilation_->entry()).run(arguments);
  return expected;
}

void Stages::requireSame(const Stage& stage, const Arrays& actual, const Arrays& expected, std::string_view culprit) {
  const Signature signature = Signature::of(stage.entry);
  const Parameters names = signature.results + signature.parameters;
  if (actual.size() != expected.size())
    fail(stage.entry.op()->location(), "{} the number of results to {}", culprit, signature.results.size());
  const Values values = stage.entry.returned() + stage.entry.body().arguments();
  const double scale = scaleOf(subrange(expected, count(signature.results)));
  for (size_t at = 0; at < actual.size(); ++at) {
    const std::string difference = differenceOf(actual[at], expected[at], scale);
    if (!difference.empty()) fail(placeOf(underlying(values[at])), "{} %{}: {}", culprit, names[at].name, difference);
  }
}

}  // namespace weft
