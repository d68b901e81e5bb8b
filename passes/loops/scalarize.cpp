// Replaces each vector by a value for each of its lanes, for a compiler that has no vector types. Prefetches go too.
#include "ir/dialects/vector.h"
#include "passes/loops/passes.h"
#include "passes/transform/loop_ops.h"

namespace weft {
namespace {

int64_t numLanes(Type type) { return type.isVector() ? type.shape()[0] : 1; }

Types laneTypesOf(const Values& values) {
  Types types;
  for (Type type : typesOf(values)) append(types, Types(numLanes(type), type.isVector() ? type.element() : type));
  return types;
}

class Scalarizer {
 public:
  explicit Scalarizer(Op* module) : builder_(module->context(), module->body(), {}) {}

  // The old ops stay until all is rebuilt, and then go last to first.
  void run(Function function) {
    const Values arguments = function.body().arguments();
    const bool passesVectors = anyOf(arguments + function.returned(), isVector);
    require(!passesVectors || !function.isPublic(), function.op(), "cannot take or give a vector");
    splitArguments(function.body());
    visit(function.body());
    for (Op* op : obsolete_) op->setOperands({});
    for (auto op = obsolete_.rbegin(); op != obsolete_.rend(); ++op) (*op)->erase();
    for (const auto& [region, kept] : arguments_) region->setArguments(kept);
    if (!passesVectors) return;
    for (std::string_view listed : {"arg_attrs", "res_attrs"}) function.op()->setAttr(listed, {});
    function.updateType();
  }

 private:
  Value laneOf(Value value, int64_t lane) const { return isVector(value) ? lanes_.at(value)[lane] : value; }

  Values flattened(const Values& values) const {
    Values all;
    for (Value value : values) append(all, isVector(value) ? lanes_.at(value) : Values{value});
    return all;
  }

  void define(Value vector, FunctionRef<Value(int64_t)> build) {
    lanes_[vector] = mapped(iota(numLanes(vector.type())), [&](int64_t lane) {
      const Value value = build(lane);
      return vector.isNamed() && !value.isNamed() && !value.constant() ? value.named(str("{}_{}", vector.name(), lane))
                                                                       : value;
    });
  }

  void splitArguments(Region& region) {
    const Values arguments = region.arguments();
    if (!anyOf(arguments, isVector)) return;
    for (Value argument : arguments) {
      if (isVector(argument)) define(argument, [&](int64_t) { return region.addArgument(argument.type().element()); });
    }
    arguments_.emplace_back(&region, flattened(arguments));
  }

  // A loop, a branch, a call or a terminator passes on the lanes in place of each vector.
  void passLanes(Op* op) {
    OpState state = op->state();
    state.operands = flattened(op->operands());
    state.resultTypes = laneTypesOf(op->results());
    for (Region* region : op->regions()) {
      Region* copy = state.regions.emplace_back(Region::create(op->context()));
      for (Value argument : region->arguments())
        argument.replaceUsesWith(copy->addArgument(argument.type()).namedAfter(argument));
      for (Op* inner : *region) inner->moveTo(*copy);
      splitArguments(*copy);
    }
    const Op* rebuilt = builder_.create(state);
    for (int next = 0; Value result : op->results()) {
      isVector(result) ? define(result, [&](int64_t) { return rebuilt->result(next++); })
                       : result.replaceUsesWith(rebuilt->result(next++).namedAfter(result));
    }
    for (const Region* region : rebuilt->regions()) visit(*region);
  }

  void splitAccess(const Access& access) {
    const auto addressOf = [&](int64_t lane) {
      Indices indices = access.indices();
      indices.back() = indices.back() + lane;
      return Values{access.array()} + materialize(builder_, indices);
    };
    const auto isOn = [&](int64_t lane) {
      return access.mask() ? laneOf(access.mask(), lane) : builder_.constant(builder_.type(DType::Bool), 1);
    };
    if (!access.isStore()) {
      return define(access.data(), [&](int64_t lane) {
        const auto load = [&] { return Values{builder_.make("memref.load", addressOf(lane))}; };
        return version(builder_, isOn(lane), load, [&] { return Values{laneOf(access.rest(), lane)}; })[0];
      });
    }
    for (int64_t lane = 0; lane < numLanes(access.data().type()); ++lane)
      guard(builder_, isOn(lane),
            [&] { builder_.create("memref.store", Values{laneOf(access.data(), lane)} + addressOf(lane)); });
  }

  // In halves, as vectors would be combined.
  Value reduce(const Op* op) {
    Values terms = lanes_.at(op->operand(0));
    for (size_t half = 0; terms.size() > 1; terms.resize(half)) {
      half = (terms.size() + 1) / 2;
      for (size_t at = half; at < terms.size(); ++at)
        terms[at - half] = builder_.make(combinerOfReduction(op)->name, {terms[at - half], terms[at]});
    }
    return terms[0];
  }

  Value computeLane(const Op* op, int64_t lane) {
    const Type element = op->type().element();
    if (op->has(kConstant)) return builder_.constant(Attr::number(element, op->attr("value").element(lane)));
    if (op->is("vector.step")) return builder_.constant(element, lane);
    if (op->is("vector.broadcast")) return op->operand(0);
    if (op->is("vector.create_mask")) return compareIndices(builder_, "slt", lane, op->operand(0));
    if (op->is("vector.shuffle")) return flattened(op->operands())[op->intsAttr("mask")[lane]];
    const Values operands = mapped(op->operands(), [&](Value operand) { return laneOf(operand, lane); });
    return builder_.make(op->name(), operands, element, op->attrs().entries());
  }

  void visit(const Region& region) {
    for (Op* op : region) {
      if (op->is("weft.prefetch")) obsolete_.push_back(op);
      if (!anyOf(op->operands() + op->results(), isVector)) {
        for (const Region* inner : op->regions()) visit(*inner);
        continue;
      }
      obsolete_.push_back(op);
      builder_.insertBefore(op);
      builder_.setLocation(op->location());
      if (const auto access = Access::match(op)) {
        splitAccess(*access);
      } else if (op->is("vector.reduction")) {
        op->result().replaceUsesWith(reduce(op));
      } else if (op->has(kSequential) || op->has(kBranches) || op->has(kTerminator) || isCall(op)) {
        passLanes(op);
      } else {
        require(op->regions().empty() && op->numResults() == 1 && isVector(op->result()), op,
                "on vectors has no scalar form; lower it first");
        define(op->result(), [&](int64_t lane) { return computeLane(op, lane); });
      }
    }
  }

  Builder builder_;
  ValueMap<Values> lanes_;
  Ops obsolete_;
  std::vector<std::pair<Region*, Values>> arguments_;
};

}  // namespace

void scalarize(Op* module, const PassOptions& /*options*/) {
  for (Function function : functionsIn(module)) Scalarizer(module).run(function);
}

}  // namespace weft
