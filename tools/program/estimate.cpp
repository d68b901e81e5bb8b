#include "tools/program/estimate.h"

#include "ir/dialects/weft.h"
#include "ir/support.h"

namespace weft {
namespace {

// The values that this one follows from.
Values inputsOf(Value value) {
  const Op* op = value.definingOp();
  if (!op) {
    Op* owner = value.region()->parentOp();
    return rangeOfInductionVariable(value) ? Values{Loop(owner).lower(value.position())} : Values();
  }
  if (op->is("weft.num_procs")) {
    const auto [grid, position] = findGrid(op, op->attr("name").text());
    return grid ? Values{grid->operand(position)} : Values();
  }
  if (op->has(kGivesExtent)) return {op->operand(1)};
  const bool isComputed =
      isAffineArithmetic(op) ||
      (scalarOpOf(op) && allOf(typesOf(op->operands()), [](Type type) { return type.isSignless(); }));
  return isComputed ? op->operands() : Values();
}

int64_t evaluate(const Estimate& estimate, Value value, const Ints& inputs) {
  const Op* op = value.definingOp();
  if (const auto number = value.constantInt()) return *number;
  if (!op) return inputs.empty() ? estimate.unknown : inputs[0];
  if (op->is("weft.num_threads")) return estimate.numThreads;
  if (op->is("weft.proc_id")) return estimate.processor;
  if (op->is("weft.num_procs")) return inputs.empty() ? 1 : inputs[0];
  if (inputs.empty()) return estimate.unknown;
  if (op->has(kGivesExtent)) {
    const auto shape = estimate.shapes.find(op->operand(0));
    return shape != estimate.shapes.end() && inputs[0] >= 0 && inputs[0] < count(shape->second)
               ? shape->second[inputs[0]]
               : estimate.unknown;
  }
  if (isAffineArithmetic(op)) {
    const Ints results = op->attr("map").map().evaluate(inputs);
    return op->is("affine.max") ? std::ranges::max(results) : std::ranges::min(results);
  }
  const std::vector<Scalar> operands = mapped(inputs, Scalar::ofInt);
  return (*scalarOpOf(op))({operands.data(), op->operand(0).type().dtype(), value.type().dtype()}).asInt();
}

}  // namespace

int64_t Estimate::operator()(Value value) {
  for (Values pending = {value}; !pending.empty();) {
    const Value next = pending.back();
    const Values inputs = numbers.contains(next) ? Values() : inputsOf(next);
    const size_t before = pending.size();
    std::ranges::copy_if(inputs, std::back_inserter(pending), [&](Value input) { return !numbers.contains(input); });
    if (pending.size() > before) continue;
    if (!numbers.contains(next))
      numbers[next] = evaluate(*this, next, mapped(inputs, [&](Value input) { return numbers.at(input); }));
    pending.pop_back();
  }
  return numbers.at(value);
}

int64_t Estimate::operator()(const Index& index) {
  const auto [map, operands] = Index::toMap({index});
  return map.evaluate(mapped(operands, [&](Value operand) { return (*this)(operand); }))[0];
}

}  // namespace weft
