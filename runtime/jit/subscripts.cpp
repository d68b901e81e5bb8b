// NumPy's subscripts in C++.
#include "ir/dialects/array/composite.h"
#include "runtime/jit/trace.h"

namespace weft {

// Ranges and single indices go into the op. A tensor of indices and new axes are applied to what that gives.
Tensor Trace::applySubscripts(const Operand& array, const std::vector<Subscript>& subscripts, const Operand* values) {
  Trace& trace = of({array});
  if (!subscripts.empty()) trace.moveTo(subscripts[0].site_);
  const Location location = trace.builder.location();
  Values operands = {trace.valueOf(array)};
  if (values) operands.push_back(trace.valueOf(*values, typeOf(array)));
  const auto spelled = [&](const Bound& bound) -> std::string {
    if (!bound) return "";
    if (bound->isNumber_) return bound->constant_.at(0).str(typeOf(*bound));
    operands.push_back(trace.valueOf(*bound));
    return "?";
  };
  Strings parts;
  Ints newAxes;
  std::optional<std::pair<Value, int64_t>> taken;
  int64_t kept = 0;
  for (const Subscript& subscript : subscripts) {
    if (subscript.kind_ == Subscript::Kind::NewAxis) {
      newAxes.push_back(kept + (taken ? taken->first.type().rank() - 1 : 0));
      continue;
    }
    const bool isIndex = subscript.kind_ == Subscript::Kind::Index;
    const Bound& start = subscript.start_;
    if (isIndex && (start->isNumber_ || start->tensor_->shape().empty())) {
      parts.push_back(spelled(start));
      continue;
    }
    if (isIndex && taken) fail(location, "only one subscript may be a tensor of indices; see weft::takeAlong");
    if (isIndex) taken = {trace.valueOf(*start), kept};
    parts.push_back((isIndex ? "" : spelled(start)) + ":");
    parts.back() += spelled(subscript.stop_) + (subscript.step_ == 1 ? "" : str(":{}", subscript.step_));
    ++kept;
  }
  if (values && taken) fail(location, "to write at a tensor of indices, use weft::scatter");
  if (values && !newAxes.empty()) fail(location, "a part that is written cannot have a new axis");
  Tensor result = trace.create(values ? "update" : "slice", operands, [&](Context& context) {
    return NamedAttrs{{std::string(nd::kSubscripts), Attr::string(context, join(parts))}};
  });
  if (taken) {
    result = trace.create("take", {valueOf(result), taken->first}, [&](Context& context) {
      return NamedAttrs{{"axis", Attr::integer(context, taken->second)}};
    });
  }
  if (newAxes.empty()) return result;
  nd::Scope scope(trace.builder);
  const nd::Expr part = scope.wrap(valueOf(result));
  Indices extents = part.extents();
  for (int at = 0; at < count(newAxes); ++at) extents.insert(extents.begin() + newAxes[at] + at, 1);
  return trace.add(nd::reshape(part, extents).value());
}

Tensor slice(const Operand& a, const std::vector<Tensor::Subscript>& subscripts) {
  return Trace::applySubscripts(a, subscripts, nullptr);
}

Tensor update(const Operand& a, const std::vector<Tensor::Subscript>& subscripts, const Operand& values) {
  return Trace::applySubscripts(a, subscripts, &values);
}

}  // namespace weft
