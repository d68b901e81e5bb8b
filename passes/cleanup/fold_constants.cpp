// Computes at compile time the arrays that depend on constants alone, unless that would make them much larger.
#include "passes/cleanup/passes.h"
#include "passes/schedule/cost_model.h"

namespace weft {
namespace {

// A result may be this much larger than twice what it is made from.
constexpr double kSlackBytes = 16 * 1024;
// The interpreter gets this many steps, and some for each byte that it starts from.
constexpr double kFreeSteps = 1 << 24;
constexpr double kStepsPerByte = 4;

struct Origin {
  /// Of the constants that a value is made from.
  double bytes = 0;
  double steps = 0;
};

double bytesOf(Type type) { return static_cast<double>(type.numElements()) * byteSize(type.dtype()); }

bool isWorthFolding(Value value, const Origin& origin) {
  const auto op = Structured::match(value.definingOp());
  if (value.type().isScalar()) return origin.steps <= kFreeSteps;
  const bool isTable = origin.bytes > 0 || (op && workOf(op->body()) > kCheapWork);
  return isTable && bytesOf(value.type()) <= 2 * origin.bytes + kSlackBytes &&
         origin.steps <= kFreeSteps + kStepsPerByte * origin.bytes;
}

class Folder {
 public:
  explicit Folder(Evaluator evaluate) : evaluate_(evaluate) {}

  void run(Op* module) {
    visit(module->body());
    // From the last back, since what is not folded leaves its inputs to be.
    for (auto op = known_.rbegin(); op != known_.rend(); ++op) {
      for (Value result : (*op)->results()) {
        if (result.isUsed()) fold(result);
      }
      if ((*op)->isDead()) (*op)->erase();
    }
  }

 private:
  void visit(const Region& region) {
    for (Op* op : region) {
      if (op->has(kConstant)) {
        const bool holdsData = op->type().isTensor() && !op->attr("value").isSplat();
        origins_[op->result()] = {holdsData ? bytesOf(op->type()) : 0};
      } else if (!admit(op) && !op->has(kStructured)) {
        for (const Region* inner : op->regions()) visit(*inner);
      }
    }
  }

  bool admit(Op* op) {
    const auto isPlain = [](Type type) { return type.isScalar() || (type.isTensor() && type.isStatic()); };
    if (op->numResults() == 0 || op->has(kLoop) || op->has(kBranches) || !allOf(typesOf(op->results()), isPlain))
      return false;
    Origin origin;
    for (Value input : inputsOf(op)) {
      const auto found = origins_.find(input);
      if (found == origins_.end()) return false;
      origin.bytes += found->second.bytes;
      origin.steps += found->second.steps;
    }
    if (!isFoldable(op)) return false;
    origin.steps += stepsOf(op);
    for (Value result : op->results()) origins_[result] = origin;
    known_.push_back(op);
    return true;
  }

  void fold(Value value) {
    const Attr constant = isWorthFolding(value, origins_.at(value)) ? evaluateConstant(value, evaluate_) : Attr();
    if (!constant) return;
    Builder builder(value.definingOp());
    value.replaceUsesWith(builder.constant(constant).namedAfter(value.isNamed() ? value : underlying(value)));
  }

  Evaluator evaluate_;
  ValueMap<Origin> origins_;
  Ops known_;
};

}  // namespace

void foldConstants(Op* module, Evaluator evaluate) { Folder(evaluate).run(module); }

}  // namespace weft
