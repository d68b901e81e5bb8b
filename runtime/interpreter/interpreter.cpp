#include "ir/dialects/array.h"
#include "passes/lower/passes.h"
#include "passes/lower/shorthand.h"
#include "runtime/interpreter/meanings.h"

namespace weft {
namespace {

Meaning meaningOf(const Op* op) {
  for (const auto& table : {numberMeanings(), controlMeanings(), viewMeanings(), arrayMeanings(), lineMeanings()}) {
    if (const Meaning* meaning = findNamed(table, op->name())) return *meaning;
  }
  if (op->def().interpret) return {"", runOwnOp};
  if (op->def().scalar)
    return op->type().isTensor() ? Meaning{"", runOnTensors} : Meaning{"", nullptr, prepareScalarOp};
  return {"", op->def().expand           ? runComposite
              : op->has(kStructured)     ? runStructured
              : isElementwiseArrayOp(op) ? runElementwiseArrayOp
                                         : nullptr};
}

const Region* buildScalarRegion(Op* op) {
  Builder builder(op);
  const Types elements = mapped(op->operands(), [](Value operand) { return signless(operand.type().element()); });
  return builder.region(elements, "linalg.yield",
                        [&](const Values& scalars) { return Values{buildScalarForm(builder, op, scalars)}; });
}

// The function itself, or the same one in a lowered copy of the module.
Function withoutShorthand(Function function) {
  Op* module = function.op()->parentOp();
  const bool roundsOnce = module && hasHalfReduction(module);
  if (!module || (!roundsOnce && !anyOf(module->collect(), [](const Op* op) { return op->def().lower; })))
    return function;
  Mapping values;
  Op* copy = module->clone(values);
  lowerShorthand(copy, "");
  if (roundsOnce) widenHalves(copy, {});
  return Function(SymbolTable().find(copy, function.name()));
}

}  // namespace

std::function<void(Progress)> reporter(std::function<void(std::string_view)> listener, std::string activity) {
  return [listener = std::move(listener), activity = std::move(activity)](Progress progress) {
    if (listener)
      listener(
          str("{}: op {} of {}, {} million steps", activity, progress.done + 1, progress.total, progress.work >> 20));
  };
}

Interpreter::Interpreter(Function entry) : entry_(withoutShorthand(entry)), functions_{entry_.op()} {
  SymbolTable symbols;
  // NOLINTNEXTLINE(modernize-loop-convert): calls add to the list
  for (size_t at = 0; at < functions_.size(); ++at) prepare(functions_[at]->body(), symbols);
  firstValue_ = std::min(firstValue_, numValues_);
}

void Interpreter::prepare(const Region& region, SymbolTable& symbols) {
  Block& block = blocks_[&region];
  Values defined = region.arguments();
  for (Op* op : region) {
    append(defined, op->results());
    if (!op->has(kTerminator)) block.steps.push_back({op, prepare(op, symbols)});
    for (const Region* inner : op->regions()) prepare(*inner, symbols);
    for (Value operand : op->has(kTerminator) ? op->operands() : Values())
      block.yielded.emplace_back(operand,
                                 operand.region() == &region && std::ranges::count(op->operands(), operand) == 1);
  }
  for (Value value : defined) {
    firstValue_ = std::min(firstValue_, value.id());
    numValues_ = std::max(numValues_, value.id() + 1);
  }
  findLastUses(region, block);
}

Action Interpreter::prepare(Op* op, SymbolTable& symbols) {
  const Meaning meaning = meaningOf(op);
  bool isSupported = (meaning.run || meaning.prepare) && allOf(typesOf(op->results()), [](Type type) {
                       return type.kind() <= TypeKind::Vector && type.element().isScalar();
                     });
  if (!op->def().symbol.empty()) {
    Op* target = symbols_[op] = symbols.resolve(op);
    isSupported = isSupported && (isCall(op) ? !target->body().empty() : !!target->attr("initial_value"));
    if (isCall(op) && !contains(functions_, target)) functions_.push_back(target);
    if (isSupported && isGlobalReference(op) && !target->attr("constant") && !globals_.contains(target))
      globals_[target] = initialValueOf(target, op->type());
  }
  if (!isSupported) {
    unsupported_ = unsupported_ ? unsupported_ : op;
    return {};
  }
  if (meaning.run == runComposite || meaning.run == runElementwiseArrayOp)
    prepare(*(definitions_[op] = op->def().expand ? expansionOf(op->state()) : buildScalarRegion(op)), symbols);
  return meaning.prepare ? meaning.prepare(op) : [op, run = meaning.run](Machine& machine) { run(machine, op); };
}

// An array is let go after its last use, so that the op there may update it in place.
void Interpreter::findLastUses(const Region& region, Block& block) {
  ValueSet usedLater;
  for (const Op* op : block.yielded.empty() ? Ops() : region.back()->collect()) {
    for (Value operand : op->operands()) usedLater.insert(operand);
  }
  for (auto step = block.steps.rbegin(); step != block.steps.rend(); ++step) {
    // A loop that ends there gives what it carried in.
    if (step->op->has(kExitsLoop)) usedLater.insert(region.arguments().begin(), region.arguments().end());
    Values used;
    const_cast<Op*>(step->op)->walk([&](const Op* inner) {
      for (const Use& use : inner->uses()) {
        if (use.value().type().isArray() && use.value().region() == &region) used.push_back(use.value());
      }
    });
    for (const Use& use : step->op->uses()) {
      if (use.value().type().isTensor() && !usedLater.contains(use.value()) &&
          std::ranges::count(used, use.value()) == 1)
        lastUses_.insert(&use);
    }
    for (Value value : used) {
      if (usedLater.insert(value).second) step->dying.push_back(value);
    }
  }
}

Arrays Interpreter::run(const Arrays& arguments, const RunOptions& options) const {
  if (unsupported_)
    require(false, unsupported_, "cannot be interpreted: weft does not know it, its type, or what it refers to");
  Machine machine(*this, options);
  if (options.isSecondCall) machine.runEntry(mapped(arguments, [](const Array& array) { return array.copy(); }));
  return machine.runEntry(arguments);
}

}  // namespace weft
