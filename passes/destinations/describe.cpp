// Notes on each structured op what it computes, as a formula in the user's names, while those are still at hand.
#include "passes/analysis/body.h"
#include "passes/destinations/passes.h"

namespace weft {
namespace {

// A formula shares its line of comment with the op's tiles and its place in the input.
constexpr size_t kLongestFormula = 64;

struct Spelling {
  std::string_view name;
  std::string_view text;
  int precedence = 0;  // 0 for a function
};

constexpr Spelling kSpellings[] = {{"addf", "+", 1},    {"addi", "+", 1},    {"subf", "-", 1},    {"subi", "-", 1},
                                   {"mulf", "*", 2},    {"muli", "*", 2},    {"divf", "/", 2},    {"divsi", "/", 2},
                                   {"divui", "/", 2},   {"negf", "-"},       {"absf", "abs"},     {"absi", "abs"},
                                   {"maximumf", "max"}, {"minimumf", "min"}, {"maxsi", "max"},    {"minsi", "min"},
                                   {"maxui", "max"},    {"minui", "min"},    {"powf", "pow"},     {"andi", "and"},
                                   {"ori", "or"},       {"xori", "xor"},     {"select", "where"}, {"larger", "max"}};

struct Term {
  std::string text;
  int precedence = 3;

  std::string within(int outer) const { return precedence < outer ? "(" + text + ")" : text; }
};

std::string nameOf(Value value, std::string_view otherwise) {
  value = value.isNamed() ? value : underlying(value);
  return std::string(value.nameOr(otherwise));
}

Spelling spellingOf(const Op* op) {
  const std::string_view name = op->name().substr(op->name().find('.') + 1);
  const Spelling* known = findNamed(kSpellings, name);
  return known ? *known : Spelling{name, name.starts_with("cmp") ? std::string_view(scalarOpOf(op)->name) : name};
}

/// Gives up, with an empty text, on what is too long or has no name.
class Formula {
 public:
  explicit Formula(const Structured& op) {
    for (const Use& use : op.op()->uses()) terms_[op.body().argument(use.position())] = termOf(use.value());
    for (const Op* inner : op.body()) {
      if (inner->numResults() == 1 && !inner->has(kConstant)) terms_[inner->result()] = describe(inner);
    }
  }

  Term termOf(Value value) const {
    if (const auto found = terms_.find(value); found != terms_.end()) return found->second;
    const Attr constant = value.constant();
    const auto producer = Structured::match(value.definingOp());
    const std::string_view otherwise = producer && !producer->reductionLoops().empty() ? "that" : "";
    return {constant.isSplat() ? constant.scalar().str(constant.type().dtype()) : nameOf(value, otherwise)};
  }

 private:
  Term describe(const Op* op) const {
    const auto operands = mapped(op->operands(), [this](Value operand) { return termOf(operand); });
    if (!op->def().scalar || anyOf(operands, [](const Term& term) { return term.text.empty(); })) return {};
    const ScalarOp::Form form = op->def().scalar->form;
    if (form >= ScalarOp::Form::Convert && form <= ScalarOp::Form::ToOrFromIndex) return operands[0];
    const auto [name, text, precedence] = spellingOf(op);
    const Term term =
        precedence > 0 ? Term{str("{} {} {}", operands[0].within(precedence), text, operands[1].within(precedence + 1)),
                              precedence}
                       : Term{str("{}({})", text, join(mapped(operands, [](const Term& part) { return part.text; })))};
    return term.text.size() > kLongestFormula ? Term() : term;
  }

  ValueMap<Term> terms_;
};

std::string formulaOf(const Structured& op) {
  if (op.numOutputs() != 1) return "";
  const auto accumulation = op.accumulation();
  if (!accumulation || op.reductionLoops().empty()) return Formula(op).termOf(op.yielded()).text;
  const std::string term = Formula(op).termOf(accumulation->second).text;
  const std::string_view combiner = spellingOf(op.yielded().definingOp()).text;
  return term.empty() ? "" : str("{}({})", combiner == "+" ? "sum" : combiner == "*" ? "product" : combiner, term);
}

Outcome describeOp(const Structured& op, Rewriter& rewriter) {
  if (op.op()->attr(kNote) || (op.fillValue() && op.isOnTensors() && !op.op()->result().isNamed()))
    return Outcome::Skipped;
  const std::string target = nameOf(op.isOnTensors() ? op.op()->result() : op.output(), "");
  const std::string formula = formulaOf(op);
  Strings sources;
  for (Value input : op.inputs() + mapped(gathersOf(op), [](const Op* gather) { return Access(gather).array(); })) {
    if (const std::string name = nameOf(input, ""); !name.empty() && !contains(sources, name)) sources.push_back(name);
  }
  std::string note = target.empty() ? formula : str("{} = {}", target, formula);
  if (formula.empty()) {
    Strings steps;
    for (const Op* inner : op.op()->collect()) {
      const std::string name = inner != op.op() && inner->numResults() == 1 ? nameOf(inner->result(), "") : "";
      if (!name.empty() && name != target && !contains(steps, name)) steps.push_back(name);
    }
    note = str("{}{}{}{}{}", target.empty() ? "a temporary" : target, sources.empty() ? "" : " from ", join(sources),
               steps.empty() ? "" : ", by way of ", join(abridged(steps)));
  }
  if (!target.empty() && formula == target) note = target + ", rearranged";
  return rewriter.update(op.op(), [&] { op.op()->setAttr(kNote, rewriter.stringAttr(note)); });
}

}  // namespace

void describeOps(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {structuredPattern("describe", describeOp)});
}

}  // namespace weft
