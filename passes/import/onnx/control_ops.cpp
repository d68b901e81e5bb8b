// If, Loop and Scan.
#include "ir/dialects/weft.h"
#include "ir/limits.h"
#include "passes/import/importer.h"
#include "passes/import/onnx/import.h"
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

// Whether weft has a rule for each op in the regions. Those of a further If may never be taken.
bool knowsAllWithin(const Op* op) {
  for (const Region* region : op->regions()) {
    for (const Op* inner : *region) {
      if (inner->name().starts_with(kPrefix) ? !obstaclesOf(inner).empty() : inner->has(kForeign)) return false;
    }
  }
  return true;
}

Exprs importTrip(const Node& node, const Index& trip, const Exprs& inputs) {
  Surroundings& around = node.surroundings();
  around.trips.push_back(trip);
  Exprs outputs = around.importGraph(node.op()->body(), inputs, node.scope(), false);
  around.trips.pop_back();
  return outputs;
}

/// Null unless it follows from constants and extents.
Value knownCondition(const Node& node, Expr condition) {
  return condition.type().numElements() == 1 ? node.knownElements(condition).value_or(Values(1))[0] : Value();
}

// A condition that is known leaves the other branch unread, which exporters rely on: it need not even be valid.
Results ifElse(const Node& node, Name /*name*/) {
  const Value known = knownCondition(node, node[0]);
  const bool isDecided = known && known.constant();
  const auto branchOf = [&](int position) {
    Exprs outputs = node.surroundings().importGraph(node.op()->body(position), {}, node.scope(), isDecided);
    require(isDecided || !anyOf(outputs, [](Expr x) { return isSequence(x.value()); }), node.op(),
            "gives a sequence, and so needs a condition that is known at compile time");
    return outputs;
  };
  if (isDecided) return branchOf(known.constantInt() != 0 ? 0 : 1);
  if (!knowsAllWithin(node.op())) return Exprs();
  // PyTorch exports the squeeze of an open axis as an If on its extent.
  const Name complaint = "with these extents an If gives another rank than it was compiled for; fix them with --shape";
  try {
    return branch(
        known ? node.scope().wrap(known) : node[0], [&] { return branchOf(0); }, [&] { return branchOf(1); },
        known ? complaint : "");
  } catch (const Error& error) {
    const std::string input = inputBehind(node[0].value());
    if (error.line() > 0 || input.empty()) throw;
    fail("{0}; the condition depends on the input '{1}', which --constant {1}=FILE.npy fixes", error.message(), input);
  }
}

class LoopImporter {
 public:
  explicit LoopImporter(const Node& node)
      : node_(node),
        body_(node.op()->body()),
        limit_(node.index(0, INT64_MAX)),
        start_(node.inputOr(1, node.scope().number(1, node.type(DType::Bool)))),
        inits_(mapped(axesFrom(2, node.numInputs()), [&](int slot) { return node[slot]; })) {
    require(!body_.empty() && body_.numArguments() == node.numInputs() && body_.back()->numOperands() > count(inits_),
            node.op(),
            "needs a body that takes the trip, the condition and {}, and gives the next of those but the trip",
            counted(count(inits_), "value"));
  }

  Exprs run() {
    const Values read = mapped(inputsOf(const_cast<Op*>(node_.op())), [](Value value) { return throughCasts(value); });
    const bool isShort = limit_.constant().value_or(INT64_MAX) <= limits::kUnrolledAtImport;
    if (anyOf(read, isSequence) || (isShort && limit_.extent() > 0 && allOf(read, isConstantExpression))) {
      if (auto results = unrolled()) return *results;
    }
    require(!anyOf(inits_, [](Expr x) { return isSequence(x.value()); }), node_.op(),
            "carries a sequence, and so needs at most {} trips that are known at compile time",
            limits::kUnrolledAtImport);
    const bool isCounted = isTrue(start_) && passesConditionOn();
    const Expr yes = node_.scope().number(1, node_.type(DType::Bool));
    return repeat(node_.scope(), limit_, isCounted ? Expr() : start_, inits_,
                  [&](const Index& trip, const Exprs& carried) {
                    return subrange(runTrip(trip, yes, carried), isCounted ? 1 : 0);
                  });
  }

 private:
  static Value throughCasts(Value value) {
    const Op* cast = value.definedBy("builtin.unrealized_conversion_cast");
    return cast ? cast->operand(0) : value;
  }

  std::optional<int64_t> truthOf(Expr condition) const {
    const Value known = knownCondition(node_, condition);
    return known ? known.constantInt() : std::nullopt;
  }

  bool isTrue(Expr condition) const { return truthOf(condition).value_or(0) != 0; }

  // As the body of an exported `for` does.
  bool passesConditionOn() const {
    Value next = body_.back()->operand(0);
    while ((next.definedBy("onnx.Identity") || next.definedBy("onnx.Cast")) && next.definingOp()->numOperands() == 1)
      next = next.definingOp()->operand(0);
    if (const Op* constant = next.definedBy("onnx.Constant")) return attrOf(constant, "value").scalar().asInt() != 0;
    next = throughCasts(next);
    return next == body_.argument(1) ||
           (!node_.op()->defines(next) && next.type().isTensor() && isTrue(node_.scope().wrap(next)));
  }

  // The trip and the condition have the ranks that the body declares.
  Exprs runTrip(const Index& trip, Expr condition, const Exprs& carried) const {
    const auto declared = [&](Expr scalar, int position) {
      return broadcast(scalar, Indices(body_.argument(position).type().rank(), 1));
    };
    const Expr number = cast(node_.scope().index(trip), node_.type(DType::I64));
    return importTrip(node_, trip, Exprs{declared(number, 0), declared(item(condition), 1)} + carried);
  }

  // Nothing where the number of trips is not known. What it has built by then is unused.
  std::optional<Exprs> unrolled() const {
    if (!limit_.constant()) return std::nullopt;
    Exprs carried = Exprs{start_} + inits_;
    std::vector<Exprs> stacks(body_.back()->numOperands() - count(carried));
    for (int64_t trip = 0; trip < limit_.extent() && truthOf(carried[0]) != 0; ++trip) {
      if (!truthOf(carried[0]) || trip == limits::kUnrolledAtImport) return std::nullopt;
      const Exprs next = runTrip(trip, carried[0], subrange(carried, 1));
      carried = subrange(next, 0, count(carried));
      for (int at = 0; at < count(stacks); ++at) stacks[at].push_back(next[count(carried) + at]);
    }
    if (!stacks.empty() && stacks[0].empty()) return std::nullopt;
    return subrange(carried, 1) + mapped(stacks, [](const Exprs& items) { return stack(items, 0); });
  }

  const Node& node_;
  const Region& body_;
  Index limit_;
  Expr start_;
  Exprs inits_;
};

Results generalLoop(const Node& node, Name /*name*/) {
  return knowsAllWithin(node.op()) ? LoopImporter(node).run() : Exprs();
}

// The inputs are the states, and then the arrays to scan.
Exprs scanOver(const Node& node, const Exprs& inputs) {
  const int64_t numScanned = node.integer("num_scan_inputs");
  require(numScanned >= 1 && numScanned <= count(inputs), node.op(), "cannot scan {} of its {}", numScanned,
          counted(count(inputs), "input"));
  const int numStates = count(inputs) - static_cast<int>(numScanned);
  const auto setting = [&](Name name, int at) { return at < count(node.integers(name)) ? node.integers(name)[at] : 0; };
  const auto directed = [&](Expr x, Name name, int at) {
    return setting(name, at) == 0 ? x : slice(x, 0, {.step = -1});
  };
  const Exprs scanned = mapped(weft::iota(numScanned), [&](int at) {
    const Expr x = moveAxis(inputs[numStates + at], setting("scan_input_axes", at), 0);
    return directed(x, node.opset() < 9 ? "directions" : "scan_input_directions", at);
  });
  for (Expr x : scanned)
    checkEqual(x.builder(), scanned[0].extent(0), x.extent(0), "the arrays of a scan have the lengths {} and {}");
  Exprs results =
      repeat(node.scope(), scanned[0].extent(0), {}, subrange(inputs, 0, numStates),
             [&](const Index& trip, const Exprs& states) {
               return importTrip(node, trip, states + mapped(scanned, [&](Expr x) { return itemAt(x, 0, trip); }));
             });
  for (int at = 0; numStates + at < count(results); ++at) {
    Expr& result = results[numStates + at];
    result = moveAxis(directed(result, "scan_output_directions", at), 0, setting("scan_output_axes", at));
  }
  return results;
}

// In opset 8, all arrays have a batch in front.
Results scanLoop(const Node& node, Name /*name*/) {
  if (!knowsAllWithin(node.op())) return Exprs();
  const Exprs inputs =
      mapped(axesFrom(node.opset() < 9 ? 1 : 0, node.numInputs()), [&](int slot) { return node[slot]; });
  require(!inputs.empty() && !anyOf(inputs, [](Expr x) { return isSequence(x.value()); }), node.op(), "needs tensors");
  if (node.opset() >= 9) return scanOver(node, inputs);
  require(!node.has(0), node.op(), "with the lengths of its sequences is not supported");
  return repeat(node.scope(), inputs[0].extent(0), {}, {}, [&](const Index& batch, const Exprs&) {
    return scanOver(node, mapped(inputs, [&](Expr x) { return slice(x, 0, {.start = batch, .isIndex = true}); }));
  });
}

Results mapSequence(const Node& node, Name /*name*/) {
  if (!knowsAllWithin(node.op())) return Exprs();
  const int length = count(itemsOf(node[0]));
  std::vector<Exprs> results(node.op()->numResults());
  for (int at = 0; at < length; ++at) {
    const Exprs outputs = importTrip(node, at, mapped(node.inputs(), [&](Expr x) {
                                       require(!isSequence(x.value()) || count(itemsOf(x)) == length, node.op(),
                                               "needs sequences of one length");
                                       return isSequence(x.value()) ? itemsOf(x)[at] : x;
                                     }));
    require(outputs.size() == results.size(), node.op(), "needs a body that gives an item for each of its results");
    for (size_t result = 0; result < results.size(); ++result) results[result].push_back(outputs[result]);
  }
  return mapped(results, [&](const Exprs& items) { return sequenceOf(node.scope(), items); });
}

constexpr Rule kControlRules[] = {
    {"If", 1, "region_names", ifElse, "", 2},
    {"Loop", atLeast(2), "region_names", generalLoop, "", 1},
    {"Scan", atLeast(1),
     "region_names num_scan_inputs directions scan_input_axes scan_input_directions scan_output_axes "
     "scan_output_directions",
     scanLoop, "", 1},
    {"SequenceMap", atLeast(1), "region_names", mapSequence, "", 1},
};

}  // namespace

std::span<const Rule> controlRules() { return kControlRules; }

}  // namespace weft::onnx
