// Adds to the message of each check in a model the node that needs it, and the inputs that decide it. The values that
// the message names by itself are the model's inner ones, which its user may never have seen.
#include <set>

#include "ir/dialects/weft.h"
#include "passes/lower/passes.h"

namespace weft {
namespace {

/// An argument's position, and one of its axes or -1 for its elements.
using Cause = std::pair<int, int64_t>;
using Causes = std::set<Cause>;

std::string quoted(const std::string& name) { return replaceAll(str("'{:.100}'", name), "{}", "()"); }

void addCauses(Function function, Op* check, const Causes& causes) {
  Builder builder(check);
  Strings inputs;
  Strings extents;
  Values numbers;
  for (const auto& [argument, axis] : causes) {
    const std::string name = quoted(function.argumentName(argument));
    if (axis < 0) inputs.push_back(name);
    if (axis < 0 || extents.size() == kMostListed) continue;
    extents.push_back(str("axis {} of the input {} is {{}}", axis, name));
    numbers.push_back(
        extentOf(builder, function.body().argument(argument), static_cast<int>(axis)).materialize(builder));
  }
  std::string message = check->attr("message").text();
  if (const SourceOp* node = check->location().sourceOp(); node && !node->op.empty())
    message += str(", in the {} {}", node->op, quoted(node->name));
  if (!inputs.empty()) {
    message += "; that follows from the elements of " + join(abridged(inputs));
  } else if (!extents.empty()) {
    // A check may have more numbers than its message shows.
    int shown = 0;
    for (size_t at = message.find("{}"); at != std::string::npos; at = message.find("{}", at + 2)) ++shown;
    message += "; " + join(extents);
    check->setOperands(check->operands(0, std::min(1 + shown, check->numOperands())) + numbers);
  }
  check->setAttr("message", builder.stringAttr(message));
}

class CheckDescriber {
 public:
  explicit CheckDescriber(Function function) : function_(function) {
    for (Value argument : function.body().arguments()) causes_[argument] = {{argument.position(), -1}};
  }

  // Returns the causes of all that the region uses.
  Causes visit(const Region& region) {
    Causes all;
    for (Op* op : region) {
      Causes own;
      for (Value operand : op->operands()) own.insert(causes_[operand].begin(), causes_[operand].end());
      if (op->has(kGivesExtent) && op->operand(0).region() == &function_.body() && !op->operand(0).definingOp())
        own = {{op->operand(0).position(), op->operand(1).constantInt().value_or(-1)}};
      for (const Region* inner : op->regions()) {
        for (Value argument : inner->arguments()) causes_[argument] = own;
        own.merge(visit(*inner));
      }
      for (Value result : op->results()) causes_[result] = own;
      // A check at the function's own place is about its arguments, and names them already.
      if (op->is("weft.check") && op->location().offset != function_.op()->location().offset)
        addCauses(function_, op, own);
      if (&region != &function_.body()) all.merge(own);
    }
    return all;
  }

 private:
  Function function_;
  ValueMap<Causes> causes_;
};

}  // namespace

void describeChecks(Op* module, const PassOptions& /*options*/) {
  for (Function function : functionsIn(module)) {
    if (function.isPublic() && function.body().numArguments() > 0 && function.argumentAttr(0, kGraphName))
      CheckDescriber(function).visit(function.body());
  }
}

}  // namespace weft
