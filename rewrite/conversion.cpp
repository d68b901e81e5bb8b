// The conversion driver. Casts stand wherever a converted value meets an op that is not converted yet, so the IR is
// consistent after every pattern and nothing needs undoing. The casts between two converted ops end up unused.

#include "ir/support.h"
#include "rewrite/pattern_table.h"

namespace weft {
namespace {

constexpr std::string_view kConversionCast = "builtin.unrealized_conversion_cast";
// How many times a pattern may turn an op into others that need converting too.
constexpr int kLongestChain = 32;

class ConversionDriver final : public Rewriter {
 public:
  ConversionDriver(Op* root, const Conversion& conversion, const Patterns& patterns, bool isFull)
      : Rewriter(root->context(), root->body(), root->location()),
        conversion_(conversion),
        table_(patterns),
        isFull_(isFull) {}

  void legalize(Op* op, int depth) {
    if (op->isErased() || op->is(kConversionCast)) return;
    const Legality legality = conversion_.legalityOf(op);
    if (legality == Legality::Legal) return;
    if (depth > kLongestChain) throw InternalError(str("the conversion of '{}' does not end", op->name()));
    created_.clear();
    if (table_.tryOn(op, *this)) {
      for (Op* created : std::exchange(created_, {})) legalize(created, depth + 1);
      if (op->isErased() || conversion_.legalityOf(op) != Legality::Illegal) return;
    }
    const std::string_view reason = skipReason();
    require(legality == Legality::Unknown && !isFull_, op, "cannot be converted{}{}", reason.empty() ? "" : ": ",
            reason);
  }

  void removeUnusedCasts() {
    for (auto cast = casts_.rbegin(); cast != casts_.rend(); ++cast) {
      if (!(*cast)->isErased() && (*cast)->isDead()) (*cast)->erase();
    }
  }

  Value converted(Value value) override {
    if (backCasts_.contains(value)) return value.definingOp()->operand(0);
    const Type type = conversion_.convert(value.type());
    if (type == value.type()) return value;
    Op*& earlier = forwardCasts_[value];
    const Op* here = insertionPoint();
    const bool isInReach =
        earlier && here && !earlier->isErased() && earlier->parent() == here->parent() && earlier->isBefore(here);
    if (!isInReach) earlier = cast(value, type).definingOp();
    return earlier->result();
  }

  void convertArguments(Region& region) override {
    for (Value argument : region.arguments()) {
      const Type before = argument.type();
      const std::vector<Use*> uses = argument.uses();
      argument.setType(conversion_.convert(before));
      if (argument.type() == before) continue;
      excursion([&] {
        insertAtStart(region);
        const Value original = adapt(argument, before);
        for (Use* use : uses) use->set(original);
      });
    }
  }

 private:
  void notifyCreated(Op* op) override { created_.push_back(op); }

  Value adapt(Value replacement, Type type) override {
    if (replacement.type() == type) return replacement;
    return *backCasts_.insert(cast(replacement, type)).first;
  }

  Value cast(Value value, Type type) {
    return casts_.emplace_back(create(kConversionCast, {value}, {type}))->result().namedAfter(value);
  }

  const Conversion& conversion_;
  PatternTable table_;
  ValueMap<Op*> forwardCasts_;
  bool isFull_;
  Ops created_;
  Ops casts_;
  ValueSet backCasts_;
};

}  // namespace

Conversion& Conversion::allowIf(std::string name, std::function<bool(Op*)> isLegal) {
  rules_[std::move(name)] = std::move(isLegal);
  return *this;
}

Conversion& Conversion::convertTypes(std::function<Type(Type)> converter) {
  converter_ = std::move(converter);
  return *this;
}

Legality Conversion::legalityOf(Op* op) const {
  auto rule = rules_.find(op->def().name);
  if (rule == rules_.end()) rule = rules_.find(op->def().name.substr(0, op->name().find('.')));
  if (rule == rules_.end()) return Legality::Unknown;
  return rule->second(op) ? Legality::Legal : Legality::Illegal;
}

void Conversion::apply(Op* root, const Patterns& patterns, bool isFull) const {
  ConversionDriver driver(root, *this, patterns, isFull);
  for (Op* op : opsWithin(root)) driver.legalize(op, 0);
  driver.removeUnusedCasts();
}

}  // namespace weft
