// C++ expressions become array ops, each located at the line that wrote it.
#include "codegen/names.h"
#include "ir/dialects/shapes.h"
#include "ir/support.h"
#include "runtime/compilation.h"
#include "runtime/weft.h"

namespace weft {

struct Tensor::Trace {
  Builder builder;
  Values values = {};
  std::map<std::string, const SourceFile*> files = {};

  static Value valueOf(Tensor tensor) { return tensor.trace_->values[tensor.id_]; }

  Tensor add(Value value) {
    values.push_back(value);
    return {this, count(values) - 1};
  }

  void moveTo(CallSite site) {
    const SourceFile*& file = files[site.file];
    if (!file) file = &builder.context().addSource(site.file, "");
    builder.setLocation({file, static_cast<uint32_t>(site.line)});
  }

  static Trace& of(const std::vector<Operand>& operands) {
    Trace* found = nullptr;
    for (const Operand& operand : operands) {
      if (!operand.tensor_) continue;
      if (found && found != operand.tensor_->trace_)
        fail("the tensors of one expression must come from one call of jit");
      found = operand.tensor_->trace_;
    }
    if (!found) fail("an expression needs at least one Tensor");
    found->moveTo(operands[0].site_);
    return *found;
  }

  Value constantFor(const Operand& operand, std::optional<DType> beside) {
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

  /// `resultType` gets the type of the first operand, and is for the ops that cannot infer theirs.
  static Tensor apply(std::string_view name, const std::vector<Operand>& operands,
                      const std::function<NamedAttrs(Context&)>& attrs = {},
                      const std::function<Type(Type)>& resultType = {}) {
    Trace& trace = of(operands);
    Context& context = trace.builder.context();
    const OpDef* def = context.findOp(str("array.{}", name));
    if (!def) fail(trace.builder.location(), "there is no op 'array.{}'", name);
    std::optional<DType> beside;
    for (const Operand& operand : subrange(operands, name == "where" ? 1 : 0)) {
      if (!operand.isNumber_) beside = operand.tensor_ ? operand.tensor_->dtype() : operand.constant_.dtype();
    }
    for (const Operand& operand : operands) {
      if (!beside && operand.isNumber_ && isFloat(operand.constant_.dtype())) beside = operand.constant_.dtype();
    }
    OpState state{def, trace.builder.location()};
    state.operands = mapped(operands, [&](const Operand& operand) {
      return operand.tensor_ ? valueOf(*operand.tensor_) : trace.constantFor(operand, beside);
    });
    try {
      if (attrs) state.attrs = attrs(context);
      if (resultType) state.resultTypes = {resultType(state.operands[0].type())};
      state.resultTypes = {def->infer(state)};
    } catch (const Error& error) {
      throw Error(replaceAll(error.message(), "with array.cast", "with weft::cast"), state.location);
    }
    return trace.add(trace.builder.create(state)->result());
  }
};

namespace {

using Trace = Tensor::Trace;

Tensor reduce(std::string_view name, const Operand& a, const Ints& axes, bool keepDims) {
  return Trace::apply(name, {a}, [&](Context& context) {
    NamedAttrs attrs = {{"keepdims", Attr::boolean(context, keepDims)}};
    if (name.starts_with("arg")) attrs.push_back({"axis", Attr::integer(context, axes[0])});
    if (!name.starts_with("arg") && !axes.empty()) attrs.push_back({"axes", Attr::integers(context, axes)});
    return attrs;
  });
}

Type tensorType(const Shape& shape, Type element) {
  if (anyOf(shape, [](int64_t extent) { return extent < 0 && extent != dynamic; }))
    fail("an extent is weft::dynamic, or at least 0");
  return Type::tensor(shape, element);
}

}  // namespace

DType Tensor::dtype() const { return Trace::valueOf(*this).type().dtype(); }
Shape Tensor::shape() const { return Trace::valueOf(*this).type().shape(); }

Tensor Tensor::named(std::string_view name) const {
  Trace::valueOf(*this).named(identifierCharacters(name));
  return *this;
}

Tensor elementwise(std::string_view name, const std::vector<Operand>& operands) { return Trace::apply(name, operands); }
Tensor dim(Tensor a, int64_t axis, CallSite site) {
  Trace& trace = Trace::of({Operand(a, site)});
  Builder& builder = trace.builder;
  const Value array = Trace::valueOf(a);
  int along = 0;
  withLocation(builder.location(), [&] { along = normalizeAxis(axis, array.type().rank()); });
  const Value extent = builder.make("tensor.dim", {array, builder.index(along)});
  return trace.add(builder.make("arith.index_cast", {extent}, builder.type(DType::I64)));
}

Tensor matmul(const Operand& a, const Operand& b) { return Trace::apply("matmul", {a, b}); }

Tensor cast(const Operand& a, ElementType type) {
  return Trace::apply("cast", {a}, {},
                      [&](Type source) { return source.withElement(Type::of(source.context(), type.dtype)); });
}

Tensor reshape(const Operand& a, const Shape& shape) {
  return Trace::apply("reshape", {a}, {}, [&](Type source) { return tensorType(shape, source.element()); });
}

Tensor concat(const std::vector<Operand>& parts, int64_t axis) {
  return Trace::apply("concat", parts, [&](Context& context) {
    return NamedAttrs{{"axis", Attr::integer(context, axis)}};
  });
}

Tensor transpose(const Operand& a, const Ints& permutation) {
  return Trace::apply("transpose", {a}, [&](Context& context) {
    return permutation.empty() ? NamedAttrs() : NamedAttrs{{"perm", Attr::integers(context, permutation)}};
  });
}

Tensor reduceSum(const Operand& a, const Ints& axes, bool keepDims) { return reduce("reduce_sum", a, axes, keepDims); }
Tensor reduceProd(const Operand& a, const Ints& axes, bool keepDims) {
  return reduce("reduce_prod", a, axes, keepDims);
}
Tensor reduceMean(const Operand& a, const Ints& axes, bool keepDims) {
  return reduce("reduce_mean", a, axes, keepDims);
}
Tensor reduceMin(const Operand& a, const Ints& axes, bool keepDims) { return reduce("reduce_min", a, axes, keepDims); }
Tensor reduceMax(const Operand& a, const Ints& axes, bool keepDims) { return reduce("reduce_max", a, axes, keepDims); }
Tensor argmin(const Operand& a, int64_t axis, bool keepDims) { return reduce("argmin", a, {axis}, keepDims); }
Tensor argmax(const Operand& a, int64_t axis, bool keepDims) { return reduce("argmax", a, {axis}, keepDims); }

Kernel jitList(const std::vector<Spec>& specs, const std::function<Tensors(const Tensors&)>& build,
               const Options& options, CallSite site) {
  auto compilation = std::make_unique<Compilation>(options, [&](Context& context) {
    Region* body = Region::create(context);
    Op* module = Op::create({.def = context.findOp("builtin.module"), .regions = {body}});
    Trace trace{Builder(context, *body, {})};
    trace.moveTo(site);
    const Function function = Function::create(trace.builder, options.entry.empty() ? "kernel" : options.entry, {});
    trace.builder.insertAtEnd(function.body());
    Tensors inputs;
    withLocation(trace.builder.location(), [&] {
      for (const Spec& spec : specs) {
        const Type element = trace.builder.type(spec.dtype);
        const Tensor input =
            trace.add(function.body().addArgument(spec.shape ? tensorType(*spec.shape, element) : element));
        inputs.push_back(input.named(spec.name.empty() ? str("x{}", inputs.size()) : spec.name));
      }
    });
    trace.builder.create("func.return", mapped(build(inputs), Trace::valueOf));
    function.updateType();
    verify(module);
    return module;
  });
  compilation->lower(options.interpret);
  return makeKernel(std::move(compilation));
}

}  // namespace weft
