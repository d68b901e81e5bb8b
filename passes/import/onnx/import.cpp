// ONNX ops, from a file or as onnx-mlir prints them, become array ops.
#include "passes/import/onnx/import.h"

#include <functional>

#include "ir/dialects/weft.h"
#include "passes/import/importer.h"
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

// These only move elements, so that f16 and bf16 need not be widened for them.
constexpr Name kMovers =
    "Concat Expand Flatten Gather GatherElements GatherND Identity Reshape Shape Size Slice Split Squeeze Tile "
    "Transpose "
    "Unsqueeze";
// These need the very types of their inputs, as do ops with subgraphs, on sequences, and random ones.
constexpr Name kTyped = "BitCast CastLike EyeLike ai.onnx.ml.ArrayFeatureExtractor com.microsoft.GatherBlockQuantized";

const std::map<Name, const Rule*>& allRules() {
  static const std::map<Name, const Rule*> kRules = [] {
    std::map<Name, const Rule*> rules;
    for (const auto& table :
         {mathRules(),   shapeRules(),         reshapeRules(), indexRules(),    reductionRules(), windowRules(),
          poolRules(),   normalizationRules(), productRules(), resizeRules(),   recurrentRules(), attentionRules(),
          fusedRules(),  quantizedRules(),     controlRules(), sequenceRules(), selectionRules(), samplingRules(),
          signalRules(), randomRules(),        treeRules(),    linearRules(),   featureRules()}) {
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

bool takesSequences(const Rule& rule) {
  return rule.numGraphs > 0 || findNamed(sequenceRules(), rule.name) || rule.name == "Identity";
}

// Messages call an op of another domain by its own name.
Results underOwnName(const Rule& rule, const Node& node) {
  try {
    return rule.build(node, rule.argument);
  } catch (const Error& error) {
    constexpr Name kCustom = "'onnx.Custom'";
    if (!node.op()->is("onnx.Custom") || !error.message().starts_with(kCustom)) throw;
    fail(node.op()->location(), "'{}'{}", rule.name, error.message().substr(kCustom.size()));
  }
}

// `GlobalAveragePool` gives `global_average_pool`, and a Conv `conv3x3` or `depthwise_conv3x3`.
std::string kindOf(Name op, const Node& node) {
  std::string kind;
  for (size_t at = 0; at < op.size(); ++at) {
    if (at > 0 && op[at] <= 'Z' && op[at - 1] >= 'a' && !op.substr(0, at).ends_with("Mat")) kind += '_';
    kind += static_cast<char>(std::tolower(op[at]));
  }
  if (!op.ends_with("Conv")) return kind;
  const Shape& weights = node[op == "QLinearConv" ? 3 : 1].type().shape();
  const bool isDepthwise = node.integer("group", 1) > 1 && weights[1] == 1;
  return str("{}conv{}", isDepthwise ? "depthwise_" : "",
             contains(weights, dynamic) ? "" : join(subrange(weights, 2), "x"));
}

// The nodes of an inlined function share the place of its call, where the last of them stands for all.
void recordNode(const Rule& rule, const Node& node, Exprs results) {
  const Name op = rule.name.substr(rule.name.rfind('.') + 1);
  std::erase_if(results, [](Expr result) { return !result; });
  const Strings types = mapped(results, [](Expr result) { return result.type().str(); });
  const std::string& name = attrOf(node.op(), kNodeName).text();
  if (op != "Constant")
    node.op()->location().record({kindOf(op, node), std::string(op),
                                  name.empty() ? std::string(node.op()->result().name()) : name, join(types)});
}

class OnnxImporter final : public Importer {
 public:
  explicit OnnxImporter(Evaluator evaluate)
      : Importer(kPrefix, "onnx.Return"), surroundings_{evaluate, std::bind_front(&OnnxImporter::importGraph, this)} {}

 private:
  // Extents that share a symbol are checked once, and are one index from then on.
  void enter(Function function, Scope& scope) override {
    const Location node = scope.builder().location();
    scope.builder().setLocation(function.op()->location());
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
    scope.builder().setLocation(node);
  }

  std::optional<Exprs> build(Op* op, const Exprs& operands, Scope& scope) override {
    const auto [rule, opset] = ruleAndOpset(op);
    if (!rule || !obstaclesOf(op).empty()) return std::nullopt;
    require(count(operands) >= rule->inputs.least && count(operands) <= rule->inputs.most, op, "cannot have {}",
            counted(count(operands), "operand"));
    require(count(op->regions()) == rule->numGraphs, op, "cannot have {}", counted(count(op->regions()), "region"));
    const bool hasSequence = anyOf(operands, [](Expr x) { return x && isSequence(x.value()); });
    require(!hasSequence || takesSequences(*rule), op, "cannot take a sequence");
    const Type half = halfTypeFor(*rule, operands);
    const Exprs inputs = half ? mapped(operands, [this](Expr x) { return unrounded(x); }) : operands;
    Results results = underOwnName(*rule, Node(op, inputs, scope, opset, surroundings_));
    for (int at = 0; half && at < std::min(count(results), results.numLikeInputs); ++at)
      results[at] = rounded(results[at], half, at < op->numResults() ? op->result(at).name() : "");
    if (rule->name == "Cast" && isHalf(results[0].element().dtype()))
      noteCast(results[0], inputs[0], half == results[0].element());
    if (!results.empty()) recordNode(*rule, Node(op, inputs, scope, opset, surroundings_), results);
    return results.empty() ? std::nullopt : std::optional<Exprs>(results);
  }

  // A node on f16 or bf16 computes in f32, and the next takes what it gave before that was rounded. This gives the type
  // of the node's results, or null if it is to take its inputs as they are.
  Type halfTypeFor(const Rule& rule, Exprs inputs) const {
    std::erase_if(inputs, [](Expr x) { return !x || !x.element().isFloat(); });
    if (!anyOf(inputs, [](Expr x) { return isHalf(x.element().dtype()); })) return {};
    const bool wasComputed = anyOf(inputs, [this](Expr x) { return computed_.contains(x.value()); });
    const bool isTyped =
        contains(split(kTyped, ' '), rule.name) || findNamed(randomRules(), rule.name) || takesSequences(rule);
    if (contains(split(kMovers, ' '), rule.name) || rule.name == "Cast" ? !wasComputed : isTyped) return {};
    return inputs[0].element();
  }

  Expr unrounded(Expr x) const {
    if (!x || !x.element().isFloat()) return x;
    const auto found = unrounded_.find(x.value());
    return found == unrounded_.end() ? widened(x).named(x.value().nameOr("wide")) : x.scope().wrap(found->second);
  }

  Expr rounded(Expr x, Type half, Name name) {
    if (!x || x.element().dtype() != DType::F32 || !isHalf(half.dtype())) return x;
    const Expr narrow = cast(x.named(name), half);
    unrounded_[narrow.value()] = x.value();
    computed_.insert(narrow.value());
    return narrow;
  }

  // Arithmetic also takes what a Cast was given. A further Cast sees the rounding, which such a pair is there for.
  void noteCast(Expr narrow, Expr given, bool keepsType) {
    if (given.element().isFloat() && isHalf(given.element().dtype())) return;
    unrounded_[narrow.value()] = cast(given, given.builder().type(DType::F32)).value();
    if (keepsType) computed_.insert(narrow.value());
  }

  bool isAggregate(Value value) const override { return isSequence(value); }

  Exprs importGraph(const Region& graph, const Exprs& inputs, Scope& scope, bool isReached) {
    Builder& builder = scope.builder();
    if (graph.empty() || graph.numArguments() != count(inputs) || graph.back()->numResults() > 0)
      fail("a subgraph of this node takes {}, and ends with 'onnx.Yield'", counted(count(inputs), "input"));
    Mapping values;
    for (Value argument : graph.arguments()) {
      const Expr input = inputs[argument.position()];
      values.map(argument, (input.type().isScalar() ? broadcast(input, {}) : input).named(argument.name()).value());
    }
    Ops copies;
    for (const Op* op : graph) copies.push_back(builder.clone(op, values));
    Ops left;
    for (Op* op : subrange(copies, 0, count(copies) - 1)) {
      if (op->has(kForeign) && op->numResults() > 0) builder.excursion([&] { import(op, scope); });
      if (!op->isErased()) left.push_back(op);
    }
    const Values yielded = copies.back()->operands();
    copies.back()->erase();
    return mapped(yielded, [&](Value value) {
      const Expr result = operandFor(value, scope).value_or(Expr());
      if (!result && isReached) return scope.wrap(value);
      if (!result) refuseAmong(left);
      require(!!result, graph.back(), "has an operand whose type weft lacks");
      return result;
    });
  }

  Surroundings surroundings_;
  ValueMap<Value> unrounded_;
  ValueSet computed_;
};

}  // namespace

bool eraseDeadNodes(Op* root) {
  const auto erase = [](Op* op, Rewriter& rewriter) {
    const bool isDead = op->has(kForeign) && op->name().starts_with(kPrefix) && op->numResults() > 0 && op->next() &&
                        !anyOf(op->results(), [](Value result) { return result.isUsed(); });
    return isDead ? rewriter.erase(op) : Outcome::Skipped;
  };
  return applyOnce(root, {{"erase-dead-node", "", erase}}, Order::Backward) > 0;
}

const Rule* findRule(Name name) {
  const auto found = allRules().find(name);
  return found == allRules().end() ? nullptr : found->second;
}

Strings obstaclesOf(const Op* op) {
  Strings obstacles;
  if (op->numResults() == 1 && isSequence(op->result())) return {"a sequence as a result of the model"};
  for (Value value : op->operands() + op->results()) {
    const Type type = value.type();
    if (type.kind() != TypeKind::Foreign || type.str() == kAnyType || type.str() == "none") continue;
    const bool isInput = !value.definingOp() && Function::match(value.region()->parentOp());
    if (isSequenceType(type) && !isInput) continue;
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
  if (!op->is("onnx.Custom") && (opset < kFirstOpset || opset > kLastOpset))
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
  for (Function function : functionsIn(module)) onnx::addSeed(function);
  applyOnce(module, {{"fold-batch-norm", "onnx.BatchNormalization", onnx::foldBatchNorm}});
  onnx::OnnxImporter(evaluate).run(module);
  if (module->context().numChanges() == before) return;
  // What only decided shapes, or fed a branch that is not taken, is dead by now.
  do {
    applyGreedily(module, {});
  } while (onnx::eraseDeadNodes(module));
}

}  // namespace weft
