#include "runtime/compilation.h"

#include "ir/dialects/array.h"
#include "ir/dialects/shapes.h"
#include "ir/limits.h"
#include "ir/ranges.h"
#include "ir/text/text.h"
#include "passes/analysis/aliasing.h"
#include "passes/pipeline.h"
#include "passes/transform/symbols.h"
#include "runtime/host_compiler.h"
#include "runtime/onnx/model.h"
#include "runtime/specialize.h"
#include "target/target.h"

namespace weft {
namespace {

Parameter parameterFor(Type type, std::string name, bool isReadOnly) {
  if ((!type.isScalar() && !type.isArray()) || !type.element().isScalar())
    fail("{} has the type {}, for which there is no array", name, type);
  const auto kind = type.isScalar()                 ? Parameter::Kind::Scalar
                    : type.isTensor() || isReadOnly ? Parameter::Kind::Tensor
                                                    : Parameter::Kind::MemRef;
  return {std::move(name), kind, type.dtype(), type.shape()};
}

Shape typicalShape(Value argument) {
  return mapped(iota(argument.type().rank()), [&](int axis) {
    const Facts facts = Facts::ofExtent(argument, axis);
    return facts.most == limits::kElements && facts.isGuess ? dynamic : facts.typical;
  });
}

Strings symbolsOfOpenAxes(Function function, Value argument, const std::string& name) {
  const Strings symbols = function.symbolsOf(argument.position());
  Strings open;
  for (int axis = 0; axis < count(symbols); ++axis) {
    if (argument.type().shape()[axis] == dynamic)
      open.push_back(symbols[axis].empty() ? nameOfExtent(name, axis) : symbols[axis]);
  }
  return open;
}

std::string describeSignature(Function function) {
  const Strings arguments = mapped(function.body().arguments(), [](Value argument) {
    return argument.isNamed() ? str("{}: {}", argument.name(), argument.type()) : argument.type().str();
  });
  const Types& results = function.type().results();
  return str("{}({}){}{}", function.name(), join(arguments), results.empty() ? "" : " -> ", join(results));
}

// The user's passes may hide which extents must agree, so the checks go in before them.
Pipeline passesInFront(const Options& options) {
  if (options.passes.empty() || options.pipeline == "none") return {};
  return (options.state.empty() ? Pipeline() : Pipeline{"--import-onnx", "--carry-state"}) +
         Pipeline{"--insert-checks"};
}

Request requestOf(const Options& options) {
  return {options.pipeline, options.target, options.spmd, options.workspace, options.threads != 1};
}

// The interpreter needs only the imports, unless a state has to become one block.
SplitPipeline pipelineToInterpret(const Options& options) {
  return {options.state.empty() ? Pipeline{"--import-onnx", "--import-daphne", "--refuse-unknown-ops"}
                                : passesOf({"plain"}),
          {}};
}

Op* applyOptions(Op* module, const Options& options) {
  if (options.shapes.empty() && options.constants.empty() && options.extents.empty() && options.typical.empty() &&
      options.state.empty())
    return module;
  specialize(findEntry(module, options.entry), options);
  verify(module);
  return module;
}

// Types and attributes belong to their context, so the way to another leads through text.
Op* copyInto(Context& context, Op* module) {
  require(module->is("builtin.module"), module, "is not a module; make one with createModule");
  verify(module);
  for (const OpDef* def : module->context().registeredOps()) {
    if (!context.findOp(def->name)) context.registerOp(*def);
  }
  std::set<const SourceFile*> files;
  module->walk([&](const Op* op) {
    if (const SourceFile* file = op->location().file; file && files.insert(file).second)
      context.addSource(file->name(), std::string(file->text()), file->isListing());
  });
  Op* copy = parse(context, print(module, {.locations = true}), "<module>");
  // What had no place gets none, rather than one in a text that nobody has seen.
  const SourceFile* text = copy->location().file;
  copy->walk([&](Op* op) { op->setLocation(op->location().file == text ? Location() : op->location()); });
  return copy;
}

void requireLinkable(int64_t constantBytes) {
  if (constantBytes > limits::kConstantBytes)
    fail("the constants take {} bytes, and a linker can place at most {}; pass some as arguments, or use --interpret",
         constantBytes, limits::kConstantBytes);
}

// Equal constants are one attribute, and stored once.
int64_t bytesOfConstants(Op* module) {
  std::unordered_set<const void*> seen;
  int64_t bytes = 0;
  module->walk([&](const Op* op) {
    for (const NamedAttr& attr : op->attrs().entries()) {
      if (attr.value.is(AttrKind::Dense) && seen.insert(attr.value.identity()).second)
        bytes += std::ssize(attr.value.text());
    }
  });
  return bytes;
}

}  // namespace

Signature Signature::of(Function function) {
  Signature signature;
  withLocation(function.op()->location(), [&] {
    for (Value argument : function.body().arguments()) {
      const std::string& block = function.argumentAttr(argument.position(), kBlock).text();
      if (block == "workspace") continue;
      const std::string name =
          argument.name().empty() ? str("arg{}", argument.position()) : std::string(argument.name());
      signature.parameters.push_back(
          parameterFor(argument.type(), name, !!function.argumentAttr(argument.position(), kReadOnly)));
      signature.parameters.back().isWritten = argument.type().isMemRef() && mayBeWritten(argument);
      signature.parameters.back().typical = typicalShape(argument);
      signature.parameters.back().symbols = symbolsOfOpenAxes(function, argument, name);
      signature.parameters.back().isState = block == "state";
    }
    for (Value result : function.returned()) {
      const Value named = result.isNamed() ? result : underlying(result);
      std::string name(function.resultName(count(signature.results)));
      if (name.empty()) name = named.nameOr(str("result{}", signature.results.size()));
      signature.results.push_back(parameterFor(result.type(), name, true));
      signature.results.back().axesFromData = function.axesFromData(count(signature.results) - 1);
    }
  });
  return signature;
}

std::string typeName(const Parameter& parameter) {
  std::string name;
  for (int64_t extent : parameter.shape) name += extent == dynamic ? "?x" : str("{}x", extent);
  name += nameOf(parameter.dtype);
  return parameter.kind == Parameter::Kind::Scalar
             ? name
             : str("{}<{}>", parameter.kind == Parameter::Kind::Tensor ? "tensor" : "memref", name);
}

void requireFit(const Array& array, const Parameter& parameter, std::string_view role, std::string_view origin) {
  if (array.dtype() == parameter.dtype && compatible(array.shape(), parameter.shape)) return;
  fail("the {} %{} is {}, but {} is {}", role, parameter.name, typeName(parameter), origin, array.typeName());
}

void requireCount(int given, const Parameters& parameters, std::string_view role) {
  if (given == count(parameters)) return;
  const Strings listed = mapped(
      parameters, [](const Parameter& parameter) { return str("%{}: {}", parameter.name, typeName(parameter)); });
  fail("the function has {} ({}), but is given {}", counted(count(parameters), role), join(listed), given);
}

Compilation::Compilation(Options options, FunctionRef<Op*(Context&)> load) : options_(std::move(options)) {
  if (options_.spmd && options_.interpret) fail("an SPMD kernel cannot be interpreted");
  context_.setObserver(options_.observer);
  if (options_.extend) options_.extend(context_, registry_);
  module_ = load(context_);
  signature_ = describeSignature(isolateEntry(module_, options_.entry));
}

Compilation::Compilation(Options options, std::string text)
    : Compilation(options, [&](Context& context) { return readProgram(context, std::move(text), options); }) {}

Compilation::Compilation(Options options, Op* module)
    : Compilation(options, [&](Context& context) { return applyOptions(copyInto(context, module), options); }) {}

Op* readProgram(Context& context, std::string bytes, const Options& options) {
  const bool isModel = onnx::isModel(bytes, options.fileName);
  if (!isModel && !options.outputs.empty())
    fail("--output names values of an ONNX model, which '{}' is not", options.fileName);
  return applyOptions(isModel ? onnx::readModel(context, bytes, options.fileName, options.outputs)
                              : parse(context, std::move(bytes), options.fileName),
                      options);
}

Options forKernel(Options options) {
  options.threads = 0;
  return options;
}

bool isInspected(const Options& options) { return options.extend || (options.observer && options.observer->needsIr()); }

Pipeline pipelineFor(const Options& options) {
  return passesInFront(options) + options.passes + passesOf(requestOf(options));
}

void runRequested(const PassRegistry& registry, Op* module, const Pipeline& passes) {
  Context& context = module->context();
  for (const std::string& pass : passes) {
    const uint64_t before = context.numChanges();
    registry.run(module, {pass});
    if (context.numChanges() != before) continue;
    const bool needsLowering = pass.find("linalg") != std::string::npos && anyOf(module->collect(), isArrayOp);
    context.observer().remark(
        {}, str("{} matched nothing{}", pass, needsLowering ? "; array ops need --lower-array first" : ""));
  }
}

void Compilation::lower(bool forInterpreter) {
  const std::string_view own = Target::named(options_.target).name;
  const auto pipelineOf = [&](std::string_view target) {
    return SplitPipeline::of(stagesOf(requestOf(options_), target));
  };
  const SplitPipeline rest = forInterpreter ? pipelineToInterpret(options_) : pipelineOf(own);
  const bool isUntyped = !allOf(entry().type().results(), [](Type type) { return type.isScalar() || type.isArray(); });
  if (!forInterpreter) requireLinkable(bytesOfConstants(module_));
  registry_.run(module_, passesInFront(options_));
  // Without a pipeline the passes are a whole one, of which some always find nothing to do.
  options_.pipeline == "none" ? registry_.run(module_, options_.passes)
                              : runRequested(registry_, module_, options_.passes);
  for (const std::string& pass : rest.shared) {
    registry_.run(module_, {pass});
    if (!isInspected(options_)) context_.freeConstantsBesides({module_});
  }
  // A model's results get their types as it is imported.
  if (isUntyped) signature_ = describeSignature(entry());
  // The observer follows one target, or it would hear everything several times.
  context_.setObserver(nullptr);
  for (const Target& target : Target::listed(options_.target)) {
    if (forInterpreter || target.name == own) continue;
    Mapping values;
    registry_.run(siblings_[target.name] = module_->clone(values), pipelineOf(target.name).own);
  }
  context_.setObserver(options_.observer);
  registry_.run(module_, rest.own);
}

GeneratedCode Compilation::generate() const {
  const auto variants = mapped(Target::listed(options_.target), [&](const Target& target) {
    return Variant{siblings_.contains(target.name) ? findEntry(siblings_.at(target.name)) : entry(), target};
  });
  GeneratedCode code = generateCode(
      variants,
      {options_.symbol, signature_, compileFlags(options_.target, options_.threads != 1), options_.lineDirectives});
  requireLinkable(std::ssize(code.weights.bytes()));
  return code;
}

Source Compilation::emit() {
  lower(false);
  GeneratedCode code = generate();
  if (options_.weightsFile.empty()) return {code.source + code.weights.inlined(), std::move(code.header)};
  return {code.source + code.weights.takenFrom(options_.weightsFile, options_.sourceFile), std::move(code.header),
          code.weights.takeBytes()};
}

std::string Compilation::printed() const {
  return print(module_, {.elides = [](Attr constant) { return constant.text().size() > 64 * 1024; }});
}

Source emit(std::string text, const Options& options) { return Compilation(options, std::move(text)).emit(); }
Source emit(Op* module, const Options& options) { return Compilation(options, module).emit(); }

Kernel compileFile(const std::string& path, Options options) {
  options.fileName = path;
  return compile(readFile(path, limits::kFileBytes), options);
}

}  // namespace weft
