// ONNX ops, from a file or as onnx-mlir prints them, become array ops.
#include "passes/import/onnx/import.h"

#include "ir/dialects/weft.h"
#include "passes/import/importer.h"
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

constexpr Name kPrefix = "onnx.";
constexpr Name kDomainName = "domain_name";
constexpr Name kFunctionName = "function_name";
constexpr Rule kIf = {"If", 1, "region_names", nullptr};

const std::map<Name, const Rule*>& allRules() {
  static const std::map<Name, const Rule*> kRules = [] {
    std::map<Name, const Rule*> rules = {{kIf.name, &kIf}};
    for (const auto& table : {mathRules(), shapeRules(), reshapeRules(), indexRules(), reductionRules(), windowRules(),
                              normalizationRules(), productRules(), resizeRules(), recurrentRules(), attentionRules(),
                              fusedRules(), quantizedRules()}) {
      for (const Rule& rule : table) rules[rule.name] = &rule;
    }
    return rules;
  }();
  return kRules;
}

// onnx-mlir spells an earlier version of an op as `SoftmaxV11`.
std::pair<const Rule*, int64_t> ruleAndOpset(const Op* op) {
  Name name = op->name().substr(kPrefix.size());
  const Op* function = op->enclosing("func.func");
  int64_t opset = function && function->attr(kOpset) ? function->attr(kOpset).scalar().asInt() : kLastOpset;
  if (op->is("onnx.Custom"))
    return {findRule(str("{}.{}", attrOf(op, kDomainName).text(), attrOf(op, kFunctionName).text())), opset};
  if (const size_t mark = name.rfind('V'); mark != Name::npos && parseInteger(name.substr(mark + 1))) {
    opset = std::max(kFirstOpset, parseInteger(name.substr(mark + 1)).value_or(0));
    name = name.substr(0, mark);
  }
  return {contains(name, '.') ? nullptr : findRule(name), opset};
}

// Empty if the rule honours the attribute with this value.
std::string obstacleIn(const Rule& rule, const NamedAttr& attr) {
  if (attr.name == kNodeName || attr.name == kDomainName || attr.name == kFunctionName || contains(attr.name, '.'))
    return "";
  const std::string op = str("'{}{}'", contains(rule.name, '.') ? "" : kPrefix, rule.name);
  for (const std::string& declared : split(rule.attrs, ' ')) {
    const Strings parts = split(declared, '=');
    if (parts[0] != attr.name) continue;
    const int64_t number = attr.value.scalar().asInt();
    if (parts.size() > 1 && parts[1] == "TYPE")
      return !attr.value.isInteger() || number == 0 || elementTypeFor(attr.value.type().context(), number)
                 ? ""
                 : "the type " + elementTypeName(number);
    const std::string value = attr.value.isInteger() ? std::to_string(number) : attr.value.text();
    return parts.size() == 1 || contains(split(parts[1], '|'), value)
               ? ""
               : str("{} with {} = {:.40}", op, attr.name, value);
  }
  return str("{} with the attribute '{:.40}'", op, attr.name);
}

// Whether weft has a rule for each op in the regions. Those of a further If may never be taken.
bool knowsAllWithin(const Op* op) {
  for (const Region* region : op->regions()) {
    for (const Op* inner : *region) {
      if (inner->name().starts_with(kPrefix) ? !obstaclesOf(inner).empty() : inner->has(kForeign)) return false;
    }
  }
  return true;
}

// No ONNX op has an effect, so a node that no result needs is not even read.
bool eraseDeadNodes(Op* module) {
  const auto erase = [](Op* op, Rewriter& rewriter) {
    const bool isDead = op->has(kForeign) && op->name().starts_with(kPrefix) && op->numResults() > 0 && op->next() &&
                        !anyOf(op->results(), [](Value result) { return result.isUsed(); });
    return isDead ? rewriter.erase(op) : Outcome::Skipped;
  };
  return applyOnce(module, {{"erase-dead-node", "", erase}}, Order::Backward) > 0;
}

class OnnxImporter final : public Importer {
 public:
  explicit OnnxImporter(Evaluator evaluate) : Importer(kPrefix, "onnx.Return"), evaluate_(evaluate) {}

 private:
  // Extents that share a symbol are checked once, and are one index from then on.
  void enter(Function function, Scope& scope) override {
    std::map<std::string, std::pair<Index, std::string>> symbols;
    for (Value argument : function.body().arguments()) {
      if (!function.argumentAttr(argument.position(), kSymbols) || !argument.type().isTensor()) continue;
      const Strings names = function.symbolsOf(argument.position());
      const std::string input = function.argumentName(argument.position());
      Indices extents = scope.wrap(argument).extents();
      for (int axis = 0; axis < count(names); ++axis) {
        const std::string& symbol = names[axis];
        if (symbol.empty()) continue;
        const auto& [extent, owner] = symbols.try_emplace(symbol, extents[axis], input).first->second;
        checkEqual(scope.builder(), extent, extents[axis],
                   str("the extent '{:.40}' is {{}} in '{:.40}', but {{}} in '{:.40}'", symbol, owner, input));
        if (!extents[axis].constant()) extents[axis] = extent;
      }
      scope.wrap(argument, extents);
    }
  }

  std::optional<Exprs> build(Op* op, const Exprs& operands, Scope& scope) override {
    const auto [rule, opset] = ruleAndOpset(op);
    if (!rule || !obstaclesOf(op).empty()) return std::nullopt;
    require(count(operands) >= rule->inputs.least && count(operands) <= rule->inputs.most, op, "cannot have {}",
            counted(count(operands), "operand"));
    require(count(op->regions()) == (rule == &kIf ? 2 : 0), op, "cannot have {}",
            counted(count(op->regions()), "region"));
    const Node node(op, operands, scope, opset, evaluate_);
    if (rule == &kIf) return buildIf(node);
    return rule->build(node, rule->argument);
  }

  // Moves the branch's ops to the insertion point, and imports them there. Those that weft lacks stay as they are,
  // which they can only in a branch that `isTaken` for certain.
  Exprs importBranch(Region& region, Scope& scope, bool isTaken) {
    Builder& builder = scope.builder();
    if (region.empty() || region.numArguments() > 0 || region.back()->numResults() > 0)
      fail("a branch of 'onnx.If' takes nothing, and ends with 'onnx.Yield'");
    std::vector<Op*> left;
    for (Op* op : region) {
      if (op == region.back()) break;
      builder.adopt(op);
      if (op->has(kForeign) && op->numResults() > 0) builder.excursion([&] { import(op, scope); });
      if (!op->isErased()) left.push_back(op);
    }
    const Values yielded = region.back()->operands();
    region.back()->setOperands({});
    return mapped(yielded, [&](Value value) {
      const Expr result = operandFor(value, scope).value_or(Expr());
      if (!result && isTaken) return scope.wrap(value);
      if (!result) refuseAmong(left);
      require(!!result, region.back(), "has an operand whose type weft lacks");
      return result;
    });
  }

  // A condition that is known leaves the other branch unread, which exporters rely on: it need not even be valid.
  std::optional<Exprs> buildIf(const Node& node) {
    const Value known =
        node[0].type().numElements() == 1 ? node.knownElements(node[0]).value_or(Values(1))[0] : Value();
    const bool isDecided = known && known.constant();
    const auto branchOf = [&](int position) {
      return importBranch(node.op()->body(position), node.scope(), isDecided);
    };
    if (isDecided) return branchOf(known.constantInt() != 0 ? 0 : 1);
    if (!knowsAllWithin(node.op())) return std::nullopt;
    // PyTorch exports the squeeze of an open axis as an If on its extent.
    return branch(
        known ? node.scope().wrap(known) : node[0], [&] { return branchOf(0); }, [&] { return branchOf(1); },
        known ? "with these extents an If gives another rank than it was compiled for; fix them with --shape" : "");
  }

  Evaluator evaluate_;
};

}  // namespace

const Rule* findRule(Name name) {
  const auto found = allRules().find(name);
  return found == allRules().end() ? nullptr : found->second;
}

Strings obstaclesOf(const Op* op) {
  Strings obstacles;
  for (Type type : typesOf(op->operands() + op->results())) {
    if (type.kind() != TypeKind::Foreign || type.str() == kAnyType || type.str() == "none") continue;
    const std::string obstacle = "the type " + replaceAll(type.str(), "!onnx.", "");
    if (!contains(obstacles, obstacle)) obstacles.push_back(obstacle);
  }
  const auto [rule, opset] = ruleAndOpset(op);
  if (!rule && op->is("onnx.Custom"))
    return obstacles + Strings{str("'{:.60}' of the domain '{:.60}'", attrOf(op, kFunctionName).text(),
                                   attrOf(op, kDomainName).text())};
  if (!rule)
    return contains(Strings{"onnx.NoValue", "onnx.Return", "onnx.Yield"}, op->name())
               ? obstacles
               : obstacles + Strings{str("'{:.60}'", op->name())};
  if (opset < kFirstOpset || opset > kLastOpset)
    obstacles.push_back(str("opset {} (it reads {} to {})", opset, kFirstOpset, kLastOpset));
  for (const NamedAttr& attr : attrsOf(op)) {
    if (const std::string obstacle = obstacleIn(*rule, attr); !obstacle.empty()) obstacles.push_back(obstacle);
  }
  return obstacles;
}

Strings supportedOps() {
  return mapped(allRules(), [](const auto& entry) { return std::string(entry.first); });
}

}  // namespace weft::onnx

namespace weft {

void importOnnx(Op* module, Evaluator evaluate) {
  const uint64_t before = module->context().numChanges();
  onnx::eraseDeadNodes(module);
  applyOnce(module, {{"fold-batch-norm", "onnx.BatchNormalization", onnx::foldBatchNorm}});
  onnx::OnnxImporter(evaluate).run(module);
  if (module->context().numChanges() == before) return;
  // What only decided shapes, or fed a branch that is not taken, is dead by now.
  do {
    applyGreedily(module, {});
  } while (onnx::eraseDeadNodes(module));
}

}  // namespace weft
