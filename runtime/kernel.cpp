#include <cstring>

#include "passes/schedule/target.h"
#include "runtime/compilation.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/library_cache.h"

namespace weft {

struct Kernel::State {
  using Trampoline = int (*)(void* const*);

  Signature signature;
  GeneratedCode code = {};

  std::unique_ptr<Compilation> compilation = {};
  std::optional<Interpreter> interpreter = {};

  std::optional<LoadedLibrary> loaded = {};
  Trampoline function = nullptr;
  Trampoline extents = nullptr;
  const char* (*error)() = nullptr;
  int threads = 0;
  int (*getThreads)() = nullptr;
  void (*setThreads)(int) = nullptr;

  std::vector<Shape> resultShapes(const Arrays& arguments) const;
  void invoke(const Arrays& arguments, const Arrays& results) const;
};

namespace {

using Slots = std::vector<void*>;

Slots slotsFor(const Arrays& arguments, const Parameters& parameters, bool withData) {
  Slots slots;
  slots.reserve(4 * arguments.size());
  for (size_t at = 0; at < arguments.size(); ++at) {
    if (withData || parameters[at].kind == Parameter::Kind::Scalar) slots.push_back(arguments[at].data());
    for (size_t axis = 0; axis < parameters[at].shape.size(); ++axis) {
      if (parameters[at].shape[axis] == dynamic) slots.push_back(const_cast<int64_t*>(&arguments[at].shape()[axis]));
    }
  }
  return slots;
}

// A number takes the parameter's type if that keeps its value, or if both are floats.
Array adapt(const Array& array, const Parameter& parameter) {
  if (array.shape().empty()) {
    const Scalar number = array.at(0);
    const auto converted = isFloat(parameter.dtype) ? Scalar::ofFloat(number.toDouble(array.dtype()))
                                                    : Scalar::parse(number.str(array.dtype()), parameter.dtype);
    if (!converted)
      fail("the argument %{} is {}, which cannot hold {}", parameter.name, typeName(parameter),
           number.str(array.dtype()));
    return array.dtype() == parameter.dtype ? array : Array::scalar(parameter.dtype, *converted);
  }
  Shape shape = parameter.shape;
  const int open = indexOf(shape, dynamic);
  if (open >= 0) shape[open] = 1;
  if (open >= 0 && !contains(shape, dynamic)) shape[open] = floorDiv(array.size(), product(shape));
  if (contains(shape, dynamic))
    fail("%{} is {}, so the elements alone do not tell its shape; use Array::view", parameter.name,
         typeName(parameter));
  return product(shape) == array.size() ? array.reshaped(std::move(shape)) : array;
}

bool overlap(const Array& left, const Array& right) {
  const auto [first, second] =
      std::pair(reinterpret_cast<uintptr_t>(left.data()), reinterpret_cast<uintptr_t>(right.data()));
  return left.size() > 0 && right.size() > 0 && first < second + right.numBytes() && second < first + left.numBytes();
}

void requireApart(const Array& written, const std::string& name, const Arrays& others, const Parameters& parameters) {
  if (written.isReadOnly()) fail("%{} is written, but the array for it is constant", name);
  for (size_t at = 0; at < others.size(); ++at) {
    if (&others[at] != &written && overlap(written, others[at]))
      fail("%{} is written, so its memory must not overlap that of %{}", name, parameters[at].name);
  }
}

template <class Function>
void lookUp(Function& function, const SharedLibrary& library, const std::string& symbol) {
  function = reinterpret_cast<Function>(library.find(symbol));
}

void atCallSite(CallSite site, FunctionRef<void()> work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.line() > 0 || site.line == 0) throw;
    const SourceFile file(site.file, "");
    throw Error(error.message(), {&file, static_cast<uint32_t>(site.line)});
  }
}

}  // namespace

std::vector<Shape> Kernel::State::resultShapes(const Arrays& arguments) const {
  std::vector<Shape> shapes = mapped(signature.results, [](const Parameter& result) { return result.shape; });
  if (!extents) return shapes;
  Slots slots = slotsFor(arguments, signature.parameters, false);
  for (Shape& shape : shapes) {
    for (int64_t& extent : shape) {
      if (extent == dynamic) slots.push_back(&extent);
    }
  }
  if (extents(slots.data()) != 0) fail("{}", error());
  return shapes;
}

void Kernel::State::invoke(const Arrays& arguments, const Arrays& results) const {
  Slots slots = slotsFor(arguments, signature.parameters, true);
  for (const Array& result : results) slots.push_back(result.data());
  const int usualThreads = threads > 0 && setThreads ? getThreads() : 0;
  if (usualThreads > 0) setThreads(threads);
  const int status = function(slots.data());
  if (usualThreads > 0) setThreads(usualThreads);
  if (status != 0) fail("{}", error());
}

Arrays Kernel::resolve(const Arguments& given, const Parameters& parameters, bool areResults) {
  const std::string_view role = areResults ? "result" : "argument";
  requireCount(count(given), parameters, role);
  Arrays arrays;
  arrays.reserve(given.size());
  for (const Argument& argument : given) {
    const Parameter& parameter = parameters[arrays.size()];
    requireFit(arrays.emplace_back(argument.isLoose_ ? adapt(argument.array_, parameter) : argument.array_), parameter,
               role);
  }
  for (size_t at = 0; at < arrays.size(); ++at) {
    if (areResults || parameters[at].kind == Parameter::Kind::MemRef)
      requireApart(arrays[at], parameters[at].name, arrays, parameters);
  }
  return arrays;
}

Arrays Kernel::call(const Arguments& arguments, CallSite site) const {
  Arrays outputs;
  atCallSite(site, [&] {
    const Arrays inputs = resolve(arguments, parameters(), false);
    if (state_->interpreter) {
      outputs = state_->interpreter->run(inputs);
      return;
    }
    for (Shape& shape : state_->resultShapes(inputs))
      outputs.emplace_back(results()[outputs.size()].dtype, std::move(shape));
    state_->invoke(inputs, outputs);
  });
  return outputs;
}

void Kernel::callInto(const Arguments& results, const Arguments& arguments, CallSite site) const {
  atCallSite(site, [&] {
    const Arrays inputs = resolve(arguments, parameters(), false);
    const Arrays interpreted = state_->interpreter ? state_->interpreter->run(inputs) : Arrays();
    Parameters exact = this->results();
    std::vector<Shape> shapes = state_->interpreter
                                    ? mapped(interpreted, [](const Array& array) { return array.shape(); })
                                    : state_->resultShapes(inputs);
    for (size_t at = 0; at < exact.size(); ++at) exact[at].shape = std::move(shapes[at]);
    const Arrays outputs = resolve(results, exact, true);
    for (size_t at = 0; at < outputs.size(); ++at) requireApart(outputs[at], exact[at].name, inputs, parameters());
    if (!state_->interpreter) return state_->invoke(inputs, outputs);
    for (size_t at = 0; at < outputs.size(); ++at) {
      if (outputs[at].size() > 0) std::memcpy(outputs[at].data(), interpreted[at].data(), outputs[at].numBytes());
    }
  });
}

Array Kernel::only(Arrays results) {
  if (results.size() != 1)
    fail("the function has {}; use call() for any number but one", counted(count(results), "result"));
  return std::move(results[0]);
}

const Parameters& Kernel::parameters() const { return state_->signature.parameters; }
const Parameters& Kernel::results() const { return state_->signature.results; }
const std::string& Kernel::source() const { return state_->code.source; }
const std::string& Kernel::header() const { return state_->code.header; }
bool Kernel::wasCached() const { return state_->loaded && state_->loaded->wasCached; }

Kernel makeKernel(std::unique_ptr<Compilation> compilation) {
  const Options& options = compilation->options();
  const auto state = std::make_shared<Kernel::State>();
  if (options.interpret) {
    const Op* unsupported = state->interpreter.emplace(compilation->entry()).unsupportedOp();
    if (unsupported) state->interpreter->run({});
    state->signature = Signature::of(compilation->entry());
    state->compilation = std::move(compilation);
    return Kernel(state);
  }
  if (!Target::named(options.target).runsHere())
    fail("this machine cannot run code for the target {}; it can only be emitted or built", options.target);
  const GeneratedCode& code = state->code = compilation->generate();
  state->signature = Signature::of(compilation->entry());
  const bool hasOpenExtent =
      anyOf(state->signature.results, [](const Parameter& result) { return contains(result.shape, dynamic); });
  if (hasOpenExtent && !compilation->entry().op()->attr(kExtents))
    fail("a result has a '?', so the pipeline needs --add-extents-function");
  const HostCompiler compiler(options.compiler, options.compilerFlags, options.target);
  const SharedLibrary& library =
      state->loaded.emplace(loadOrBuild(code.source + code.trampolines, compiler, options.cacheDir)).library;
  lookUp(state->function, library, code.symbol + "_call");
  lookUp(state->extents, library, code.symbol + "_call_extents");
  lookUp(state->error, library, code.symbol + "_error");
  lookUp(state->getThreads, library, "omp_get_max_threads");
  lookUp(state->setThreads, library, "omp_set_num_threads");
  if (!state->function) fail("the built library lacks the function {}", code.symbol);
  state->threads = options.threads;
  return Kernel(state);
}

}  // namespace weft
