#include <cmath>
#include <cstring>
#include <forward_list>
#include <memory_resource>
#include <mutex>

#include "runtime/compilation.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/library_cache.h"
#include "runtime/model_cache.h"
#include "runtime/onnx/model.h"
#include "target/target.h"

namespace weft {

// The status of a call whose results have too little room.
constexpr int kNoRoom = 5;

struct Kernel::State {
  using Trampoline = int (*)(void* const*);

  Signature signature;
  /// Few callers ask for the source, whose weights are large as text.
  std::function<Source()> makeSource = [] { return Source(); };
  mutable std::once_flag hasSource = {};
  mutable Source source = {};
  std::function<std::string()> makeIr = {};
  mutable std::once_flag hasIr = {};
  mutable std::string ir = {};

  std::unique_ptr<Compilation> compilation = {};
  std::optional<Interpreter> interpreter = {};

  std::optional<LoadedLibrary> loaded = {};
  Trampoline function = nullptr;
  Trampoline extents = nullptr;
  const char* (*error)() = nullptr;
  int threads = 0;
  int (*getThreads)() = nullptr;
  void (*setThreads)(int) = nullptr;

  // A kernel with a workspace keeps no message.
  void requireSuccess(int status) const {
    constexpr const char* kCauses[] = {"the extents do not fit", "there is no memory", "an index is out of range",
                                       "this processor has none of the targets", "a result has too little room"};
    if (status != 0) fail("{}", error ? error() : kCauses[status - 1]);
  }

  const Source& generated() const {
    std::call_once(hasSource, [this] { source = makeSource(); });
    return source;
  }
};

namespace {

// A number takes the parameter's type if that keeps its value, or if the type is a float, to which it is rounded.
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
  if (array.dtype() == DType::U16 && isHalf(parameter.dtype))
    return adapt(array.reinterpreted(parameter.dtype), parameter);
  Shape shape = parameter.shape;
  const int open = indexOf(shape, dynamic);
  if (open >= 0) shape[open] = 1;
  if (open >= 0 && !contains(shape, dynamic)) shape[open] = floorDiv(array.size(), product(shape));
  if (contains(shape, dynamic))
    fail("%{} is {}, so the elements alone do not tell its shape; use Array::view", parameter.name,
         typeName(parameter));
  return product(shape) == array.size() ? array.reshaped(std::move(shape)) : array;
}

// As many as the target has.
void copyBytes(const Array& source, const Array& target) {
  if (target.size() > 0) std::memcpy(target.data(), source.data(), target.numBytes());
}

bool overlap(const Array& left, const Array& right) {
  const auto [first, second] =
      std::pair(reinterpret_cast<uintptr_t>(left.data()), reinterpret_cast<uintptr_t>(right.data()));
  return left.size() > 0 && right.size() > 0 && first < second + right.numBytes() && second < first + left.numBytes();
}

// A result whose extents depend on data gets its bounds as room, if they are known and modest. Pages that the call
// leaves alone cost nothing, so a guess can be generous.
Shape roomFor(const Parameter& result, Shape bounds) {
  constexpr double kMostElements = 1 << 22;
  double others = 1;
  for (int axis = 0; axis < count(bounds); ++axis)
    others *= contains(result.axesFromData, axis) ? 1 : static_cast<double>(std::max<int64_t>(bounds[axis], 1));
  for (const int64_t axis : result.axesFromData) {
    const int64_t guess = std::llround(std::pow(kMostElements / others, 1.0 / count(result.axesFromData)));
    if (bounds[axis] < 0 || bounds[axis] > guess) bounds[axis] = guess;
  }
  return bounds;
}

template <class Function>
void lookUp(Function& function, const SharedLibrary& library, const std::string& symbol) {
  function = reinterpret_cast<Function>(library.find(symbol));
}

void linkTo(Kernel::State& state, LoadedLibrary loaded, const std::string& symbol, int threads) {
  const SharedLibrary& library = state.loaded.emplace(std::move(loaded)).library;
  lookUp(state.function, library, symbol + "_call");
  lookUp(state.extents, library, symbol + "_call_extents");
  lookUp(state.error, library, symbol + "_error");
  lookUp(state.getThreads, library, "omp_get_max_threads");
  lookUp(state.setThreads, library, "omp_set_num_threads");
  if (!state.function) fail("the built library lacks the function {}", symbol);
  state.threads = threads;
}

// Empty where the passes have to run in any case. They also say best what is wrong with a damaged model.
std::string keyIfModel(const std::string& bytes, const Options& options) {
  if (options.interpret || isInspected(options) || !onnx::isModel(bytes, options.fileName)) return "";
  try {
    return keyOfModel(bytes, options);
  } catch (const Error&) {
    return "";
  }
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

/// One call. Its lists lie on the stack, since a few allocations would take longer than a small kernel.
class Kernel::Call {
 public:
  Call(const State& state, const Arguments& arguments) : state_(state) {
    requireCount(count(arguments), state.signature.parameters, "argument");
    bound_.reserve(arguments.size() + state.signature.results.size());
    for (const Argument& argument : arguments) bind(argument, state.signature.parameters[bound_.size()], "argument");
    for (const Bound& input : bound_) {
      if (input.parameter->kind == Parameter::Kind::MemRef && input.parameter->isWritten) requireApart(input);
    }
    state.interpreter ? interpret() : findOpenExtents();
    if (!state.interpreter &&
        anyOf(state.signature.results, [](const Parameter& result) { return !result.axesFromData.empty(); }))
      callWithRoom();
  }

  Arrays intoNewArrays() {
    if (finished_) return *finished_;
    Arrays results = mapped(state_.signature.results,
                            [this](const Parameter& result) { return Array(result.dtype, shapeOf(result)); });
    state_.requireSuccess(invokeInto(results));
    return results;
  }

  void into(const Arguments& results) {
    const Parameters& parameters = state_.signature.results;
    requireCount(count(results), parameters, "result");
    for (size_t at = 0; at < results.size(); ++at) {
      const Parameter& result = parameters[at];
      const bool isOpen = contains(result.shape, dynamic);
      bind(results[at],
           isOpen ? exact_.emplace_front(Parameter{result.name, result.kind, result.dtype, shapeOf(result)}) : result,
           "result");
      requireApart(bound_.back());
    }
    if (!finished_) return state_.requireSuccess(invoke());
    for (size_t at = 0; at < results.size(); ++at)
      copyBytes((*finished_)[at], *bound_[bound_.size() - results.size() + at].array);
  }

 private:
  struct Bound {
    const Array* array;
    const Parameter* parameter;
  };

  void bind(const Argument& argument, const Parameter& parameter, std::string_view role) {
    const Array* array = &argument.array_;
    if (array->dtype() != parameter.dtype || !compatible(array->shape(), parameter.shape)) {
      if (argument.isLoose_) array = &adapted_.emplace_front(adapt(*array, parameter));
      requireFit(*array, parameter, role);
    }
    if (argument.isCopy_ && role == "result")
      fail("the result %{} would go to a copy of the number; pass Array::view(&number, {{}})", parameter.name);
    bound_.push_back({array, &parameter});
  }

  void requireApart(const Bound& written) const {
    const std::string& name = written.parameter->name;
    if (written.array->isReadOnly()) fail("%{} is written, but the array for it is constant", name);
    for (const Bound& other : bound_) {
      if (&other != &written && overlap(*written.array, *other.array))
        fail("%{} is written, so its memory must not overlap that of %{}", name, other.parameter->name);
    }
  }

  void interpret() {
    finish(state_.interpreter->run(mapped(bound_, [](const Bound& input) { return *input.array; }),
                                   {.onProgress = reporter(state_.compilation->options().progress, "interpreting")}));
  }

  void finish(Arrays results) {
    openExtents_.clear();
    nextOpen_ = 0;
    for (size_t at = 0; at < results.size(); ++at) {
      const Shape& declared = state_.signature.results[at].shape;
      for (size_t axis = 0; axis < declared.size(); ++axis) {
        if (declared[axis] == dynamic) openExtents_.push_back(results[at].shape()[axis]);
      }
    }
    finished_ = std::move(results);
  }

  // A call that lacks room tells how much it needs. It is made again, on the arguments as they were.
  void callWithRoom() {
    const Parameters& declared = state_.signature.results;
    std::vector<std::pair<Array, Array>> saved;
    for (const auto& [array, parameter] : bound_) {
      if (parameter->kind == Parameter::Kind::MemRef && parameter->isWritten) saved.emplace_back(array->copy(), *array);
    }
    shapes_ = mapped(declared, [this](const Parameter& result) { return roomFor(result, shapeOf(result)); });
    const auto allocate = [&] {
      return mapped(iota(count(declared)), [&](int64_t at) { return Array(declared[at].dtype, shapes_[at]); });
    };
    Arrays results = allocate();
    int status = invokeInto(results);
    if (status == kNoRoom) {
      for (const auto& [before, argument] : saved) copyBytes(before, argument);
      status = invokeInto(results = allocate());
    }
    state_.requireSuccess(status);
    Arrays exact = allocate();
    for (size_t at = 0; at < exact.size(); ++at) copyBytes(results[at], exact[at]);
    finish(std::move(exact));
  }

  void findOpenExtents() {
    if (!state_.extents) return;
    for (const Parameter& result : state_.signature.results)
      openExtents_.resize(openExtents_.size() + std::ranges::count(result.shape, dynamic));
    fillSlots(false);
    for (int64_t& extent : openExtents_) slots_.push_back(&extent);
    state_.requireSuccess(state_.extents(slots_.data()));
  }

  // For each result in turn.
  Shape shapeOf(const Parameter& result) {
    return mapped(result.shape,
                  [this](int64_t extent) { return extent == dynamic ? openExtents_[nextOpen_++] : extent; });
  }

  void fillSlots(bool withData) {
    slots_.clear();
    slots_.reserve(4 * bound_.size());
    for (size_t at = 0; at < bound_.size(); ++at) {
      const auto& [array, parameter] = bound_[at];
      if (withData || parameter->isState || parameter->kind == Parameter::Kind::Scalar) slots_.push_back(array->data());
      for (size_t axis = 0; at < state_.signature.parameters.size() && axis < parameter->shape.size(); ++axis) {
        if (parameter->shape[axis] == dynamic) slots_.push_back(const_cast<int64_t*>(&array->shape()[axis]));
      }
      for (const int64_t axis : parameter->axesFromData)
        slots_.push_back(&shapes_[at - state_.signature.parameters.size()][axis]);
    }
  }

  int invokeInto(const Arrays& results) {
    for (size_t at = 0; at < results.size(); ++at) bound_.push_back({&results[at], &state_.signature.results[at]});
    const int status = invoke();
    bound_.resize(state_.signature.parameters.size());
    return status;
  }

  int invoke() {
    fillSlots(true);
    const int usualThreads = state_.threads > 0 && state_.setThreads ? state_.getThreads() : 0;
    if (usualThreads > 0) state_.setThreads(state_.threads);
    const int status = state_.function(slots_.data());
    if (usualThreads > 0) state_.setThreads(usualThreads);
    return status;
  }

  const State& state_;
  std::array<std::byte, 2048> stack_;
  std::pmr::monotonic_buffer_resource memory_{stack_.data(), stack_.size()};
  std::pmr::vector<Bound> bound_{&memory_};  // the arguments, and then the results
  std::pmr::vector<void*> slots_{&memory_};
  std::pmr::vector<int64_t> openExtents_{&memory_};
  std::pmr::forward_list<Array> adapted_{&memory_};
  std::pmr::forward_list<Parameter> exact_{&memory_};
  size_t nextOpen_ = 0;
  /// The results' extents where some depend on data: the room before a call, and the true ones after it.
  std::vector<Shape> shapes_;
  /// The results, where they had to be computed to learn their extents.
  std::optional<Arrays> finished_;
};

Arrays Kernel::call(const Arguments& arguments, CallSite site) const {
  Arrays results;
  atCallSite(site, [&] { results = Call(*state_, arguments).intoNewArrays(); });
  return results;
}

void Kernel::callInto(const Arguments& results, const Arguments& arguments, CallSite site) const {
  atCallSite(site, [&] { Call(*state_, arguments).into(results); });
}

Array Kernel::only(Arrays results) {
  if (results.size() != 1)
    fail("the function has {}; use call() for any number but one", counted(count(results), "result"));
  return std::move(results[0]);
}

const Parameters& Kernel::parameters() const { return state_->signature.parameters; }
const Parameters& Kernel::results() const { return state_->signature.results; }
Array Kernel::newState() const {
  if (parameters().empty() || !parameters()[0].isState) fail("the kernel has no state; Options::state gives it one");
  return {DType::I8, parameters()[0].shape};
}

const std::string& Kernel::ir() const {
  std::call_once(state_->hasIr, [this] { state_->ir = state_->makeIr ? state_->makeIr() : state_->ir; });
  return state_->ir;
}

const std::string& Kernel::source() const { return state_->generated().cpp; }
const std::string& Kernel::header() const { return state_->generated().header; }
bool Kernel::wasCached() const { return state_->loaded && state_->loaded->wasCached; }

Kernel makeKernel(std::unique_ptr<Compilation> compilation, int threads, const std::string& keyOfModel) {
  const Options options = compilation->options();
  const auto state = std::make_shared<Kernel::State>();
  state->ir = compilation->printed();
  compilation->lower(options.interpret);
  if (options.interpret) {
    const Op* unsupported = state->interpreter.emplace(compilation->entry()).unsupportedOp();
    if (unsupported) state->interpreter->run({});
    state->signature = Signature::of(compilation->entry());
    state->compilation = std::move(compilation);
    return Kernel(state);
  }
  if (!Target::named(options.target).runsHere())
    fail("this machine cannot run code for the target {}; it can only be emitted or built", options.target);
  const auto code = std::make_shared<const GeneratedCode>(compilation->generate());
  state->signature = Signature::of(compilation->entry());
  const bool hasOpenExtent =
      anyOf(state->signature.results, [](const Parameter& result) { return contains(result.shape, dynamic); });
  if (hasOpenExtent && !compilation->entry().op()->attr(kExtents))
    fail("a result has a '?', so the pipeline needs --add-extents-function");
  const HostCompiler compiler(options.compiler, options.compilerFlags, options.target);
  if (options.progress) options.progress("building with the host compiler");
  compilation.reset();
  linkTo(*state, loadOrBuild(*code, compiler, options.cacheDir, cacheLimit(options.cacheMegabytes)), code->symbol,
         threads);
  state->makeSource = [code] { return Source{code->source + code->weights.inlined(), code->header}; };
  if (!keyOfModel.empty() && !code->hasState)
    recordModel(keyOfModel, options, {state->loaded->entry, code->symbol, state->signature});
  return Kernel(state);
}

Kernel compile(std::string text, const Options& options) {
  const std::string key = keyIfModel(text, options);
  const auto model = key.empty() ? std::nullopt : findModel(key, options);
  if (const auto library = model ? loadEntry(options.cacheDir, model->entry) : std::nullopt) {
    const auto state = std::make_shared<Kernel::State>();
    state->signature = model->signature;
    linkTo(*state, {*library, true}, model->symbol, options.threads);
    Options unobserved = forKernel(options);
    unobserved.observer = nullptr;
    unobserved.weightsFile = {};
    for (auto& [name, array] : unobserved.constants) array = array.copy();
    const auto bytes = std::make_shared<const std::string>(std::move(text));
    state->makeSource = [bytes, unobserved] { return emit(*bytes, unobserved); };
    state->makeIr = [bytes, unobserved] { return Compilation(unobserved, *bytes).printed(); };
    return Kernel(state);
  }
  return makeKernel(std::make_unique<Compilation>(forKernel(options), std::move(text)), options.threads, key);
}

Kernel compile(Op* module, const Options& options) {
  return makeKernel(std::make_unique<Compilation>(forKernel(options), module), options.threads);
}

}  // namespace weft
