#include "runtime/jit/trace.h"

#include "codegen/names.h"
#include "ir/dialects/array/nd.h"
#include "runtime/compilation.h"
#include "runtime/specialize.h"

namespace weft {
namespace {

thread_local Trace* current = nullptr;

// Makes a trace the current one while it lives; a function that `jit` runs may itself call `jit`.
class Tracing {
 public:
  explicit Tracing(Trace& trace) : outer_(std::exchange(current, &trace)) {}
  Tracing(const Tracing&) = delete;
  ~Tracing() { current = outer_; }

 private:
  Trace* outer_;
};

Type tensorType(const Shape& shape, Type element) {
  if (anyOf(shape, [](int64_t extent) { return extent < 0 && extent != dynamic; }))
    fail("an extent is weft::dynamic, or at least 0");
  return Type::tensor(shape, element);
}

}  // namespace

Trace& Trace::of(const std::vector<Operand>& operands) {
  Trace* found = nullptr;
  for (const Operand& operand : operands) {
    if (!operand.tensor_) continue;
    if (found && found != operand.tensor_->trace_) fail("the tensors of one expression must come from one call of jit");
    found = operand.tensor_->trace_;
  }
  if (!found) found = current;
  if (!found) fail("outside jit, an expression needs at least one Tensor");
  if (!operands.empty()) found->moveTo(operands[0].site_);
  return *found;
}

Value Trace::valueOf(Tensor tensor) {
  const Value value = tensor.trace_->values[tensor.id_];
  if (!value) {
    fail(tensor.trace_->builder.location(),
         "this uses a Tensor from the body of a loop or a cond that has ended; return it from that body instead");
  }
  return value;
}

DType Trace::typeOf(const Operand& operand) {
  return operand.tensor_ ? operand.tensor_->dtype() : operand.constant_.dtype();
}

Tensor Trace::add(Value value) {
  values.push_back(value);
  return {this, count(values) - 1};
}

void Trace::moveTo(CallSite site) {
  const SourceFile*& file = files[site.file];
  if (!file) file = &builder.context().addSource(site.file, "");
  builder.setLocation({file, static_cast<uint32_t>(site.line)});
}

Values Trace::inRegion(FunctionRef<Tensors()> build) {
  const Location location = builder.location();
  const int outside = count(values);
  Values results = mapped(build(), [](Tensor result) { return valueOf(result); });
  std::fill(values.begin() + outside, values.end(), Value());
  builder.setLocation(location);
  return results;
}

void Trace::atLine(FunctionRef<void()> build) const {
  const Location location = builder.location();
  try {
    build();
  } catch (const Error& error) {
    if (error.line() != 0) throw;
    throw Error(replaceAll(error.message(), "with array.cast", "with weft::cast"), location);
  }
}

Value Trace::valueOf(const Operand& operand, std::optional<DType> beside) {
  if (operand.tensor_) return valueOf(*operand.tensor_);
  const Array& array = operand.constant_;
  if (!operand.isNumber_) {
    return builder.constant(
        Attr::dense(Type::tensor(array.shape(), builder.type(array.dtype())),
                    {static_cast<const char*>(array.data()), static_cast<size_t>(array.numBytes())}));
  }
  if (array.dtype() == DType::I64 && array.at(0).asInt() == dynamic)
    fail(builder.location(), "this extent is known only at run time; use weft::dim(tensor, axis) for it");
  const DType type = beside.value_or(array.dtype());
  const std::string text = array.at(0).str(array.dtype());
  const auto number =
      isFloat(type) ? Scalar::ofFloat(array.at(0).toDouble(array.dtype())).fitted(type) : Scalar::parse(text, type);
  if (!number)
    fail(builder.location(), "the number {} is not a value of {}; cast the tensor first", text, nameOf(type));
  return builder.constant(Attr::number(builder.type(type), *number));
}

Tensor Trace::create(std::string_view name, const Values& operands, const Attributes& attrs, Type written) {
  OpState state{builder.context().findOp(str("array.{}", name)), builder.location(), operands};
  if (!state.def) fail(builder.location(), "there is no op 'array.{}'", name);
  atLine([&] {
    if (attrs) state.attrs = attrs(builder.context());
    if (written) state.resultTypes = {written};
    state.resultTypes = {state.def->infer(state)};
  });
  return add(builder.create(state)->result());
}

Tensor Trace::apply(std::string_view name, const std::vector<Operand>& operands, const Attributes& attrs) {
  Trace& trace = of(operands);
  std::optional<DType> beside;
  for (const Operand& operand : subrange(operands, name == "where" ? 1 : 0)) {
    if (!operand.isNumber_) beside = typeOf(operand);
  }
  for (const Operand& operand : operands) {
    if (!beside && operand.isNumber_ && isFloat(typeOf(operand))) beside = typeOf(operand);
  }
  return trace.create(name, mapped(operands, [&](const Operand& operand) { return trace.valueOf(operand, beside); }),
                      attrs);
}

Tensor Trace::applyShaped(std::string_view name, const std::vector<Operand>& operands, const Extents& extents,
                          DType element, const Attributes& attrs) {
  Trace& trace = of(operands + extents.extents_);
  trace.moveTo(extents.site_);
  Values values = mapped(operands, [&](const Operand& operand) { return trace.valueOf(operand); });
  Type written;
  trace.atLine([&] {
    nd::Scope scope(trace.builder);
    Shape shape;
    for (const Operand& extent : extents.extents_) {
      if (isFloat(typeOf(extent))) fail("an extent is an integer, not {}", nameOf(typeOf(extent)));
      if (!extent.isNumber_ && count(values) - count(operands) < std::ranges::count(shape, dynamic))
        fail("an extent that is weft::dynamic must come after those that are tensors");
      if (!extent.isNumber_)
        values.push_back(nd::toIndex(scope.wrap(trace.valueOf(extent))).materialize(trace.builder));
      shape.push_back(extent.isNumber_ ? extent.constant_.at(0).asInt() : dynamic);
    }
    written = tensorType(shape, trace.builder.type(element));
  });
  return trace.create(name, values, attrs, written);
}

DType Tensor::dtype() const { return Trace::valueOf(*this).type().dtype(); }
Shape Tensor::shape() const { return Trace::valueOf(*this).type().shape(); }

Tensor::Extents Tensor::extents(CallSite site) const {
  Extents extents(Shape(), site);
  for (const int64_t extent : shape())
    extents.extents_.push_back(extent == dynamic ? Operand(dim(*this, count(extents.extents_), site))
                                                 : Operand(extent));
  return extents;
}

Tensor Tensor::named(std::string_view name) const {
  Trace::valueOf(*this).named(identifierCharacters(name));
  return *this;
}

Kernel jitList(const std::vector<Spec>& specs, const std::function<Tensors(const Tensors&)>& build,
               const Options& options, CallSite site) {
  auto compilation = std::make_unique<Compilation>(forKernel(options), [&](Context& context) {
    Op* module = createModule(context);
    Trace trace{Builder(context, module->body(), {})};
    const Tracing tracing(trace);
    trace.moveTo(site);
    const Function function = Function::create(trace.builder, options.entry.empty() ? "kernel" : options.entry, {});
    trace.builder.insertAtEnd(function.body());
    Tensors inputs;
    trace.atLine([&] {
      for (const Spec& spec : specs) {
        const Type element = trace.builder.type(spec.dtype);
        const Tensor input =
            trace.add(function.body().addArgument(spec.shape ? tensorType(*spec.shape, element) : element));
        inputs.push_back(input.named(spec.name.empty() ? str("x{}", inputs.size()) : spec.name));
      }
    });
    trace.builder.create("func.return", trace.inRegion([&] { return build(inputs); }));
    function.updateType();
    specialize(function, options);
    verify(module);
    return module;
  });
  return makeKernel(std::move(compilation), options.threads);
}

}  // namespace weft
