// RNN, GRU and LSTM. The inputs of all steps are projected in one product, and a loop carries the state.
#include <cmath>
#include <map>

#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

enum Slot : uint8_t { kInput, kWeights, kRecurrence, kBiases, kLengths, kInitialState, kInitialCell, kPeepholes };

Expr at(Expr x, int64_t axis, const Index& index) { return slice(x, axis, {.start = index, .isIndex = true}); }

/// The weights and functions of one direction.
class Cell {
 public:
  Cell(const Node& node, int64_t direction, const Strings& activations)
      : node_(node), direction_(direction), activations_(activations), hidden_(node[kRecurrence].extent(-1)) {}

  Expr own(Slot slot) const { return at(node_[slot], 0, direction_); }
  /// Gates `first` to `end - 1` of an array that holds them all along the axis.
  Expr gates(Expr all, int64_t first, int64_t end, int64_t axis = -1) const {
    return slice(all, axis, {hidden_ * first, hidden_ * end});
  }
  Expr gate(Expr all, int64_t which) const { return gates(all, which, which + 1); }
  Expr recur(Expr state, int64_t first, int64_t end) const {
    return einsum("bh,gh->bg", {state, gates(own(kRecurrence), first, end, 0)}).named("recurred");
  }
  bool hasBiases() const { return node_.has(kBiases); }
  const Node& node() const { return node_; }

  /// The direction's function `which`, after the clipping. Functions take their parameters from two lists in turn.
  Expr activated(int which, Expr x, bool clips = true) const {
    const double limit = node_.real("clip", HUGE_VAL);
    if (clips && limit != HUGE_VAL) x = min(max(x, -limit), limit);
    std::map<Name, size_t> next;
    const auto parameter = [&](Name name, double otherwise) {
      const Reals given = node_.reals(str("activation_{}", name));
      return next[name] < given.size() ? given[next[name]++] : otherwise;
    };
    const int64_t position = direction_ * count(activations_) / node_[kWeights].extent(0).extent() + which;
    for (int64_t earlier = 0; earlier < position; ++earlier) activate(activations_[earlier], x, parameter);
    return activate(activations_[position], x, parameter);
  }

 private:
  const Node& node_;
  int64_t direction_;
  const Strings& activations_;
  Index hidden_;
};

Exprs plainStep(const Cell& cell, Expr input, const Exprs& state) {
  return {cell.activated(0, input + cell.recur(state[0], 0, 1))};
}

// The recurrence's bias of the last gate is not among the inputs, since the reset gate may scale it.
Exprs gatedStep(const Cell& cell, Expr input, const Exprs& state) {
  const Expr both = cell.activated(0, cell.gates(input, 0, 2) + cell.recur(state[0], 0, 2)).named("gates");
  const auto [keep, reset] = std::pair(cell.gate(both, 0), cell.gate(both, 1));
  const bool resetsLast = cell.node().flag("linear_before_reset");
  Expr recurred = cell.recur(resetsLast ? state[0] : reset * state[0], 2, 3);
  if (cell.hasBiases()) recurred = recurred + cell.gate(cell.own(kBiases), 5);
  const Expr candidate = cell.activated(1, cell.gate(input, 2) + (resetsLast ? reset * recurred : recurred));
  return {(1.0 - keep) * candidate + keep * state[0]};
}

// The gates are input, output, forget and cell.
Exprs memoryStep(const Cell& cell, Expr input, const Exprs& state) {
  const Expr all = (input + cell.recur(state[0], 0, 4)).named("gates");
  const auto opening = [&](int which, Expr memory) {
    const Expr sum = cell.gate(all, which);
    return cell.activated(0, cell.node().has(kPeepholes) ? sum + cell.gate(cell.own(kPeepholes), which) * memory : sum);
  };
  const Expr kept = opening(2, state[1]) * state[1];
  const Expr admitted = opening(0, state[1]);
  const Expr memory = (kept + admitted * cell.activated(1, cell.gate(all, 3))).named("memory");
  const Expr shown = opening(1, memory);
  return {shown * cell.activated(2, memory, false), memory};
}

struct Kind {
  Name name;
  int numGates;
  int numStates;
  Name activations;
  Exprs (*step)(const Cell&, Expr input, const Exprs& state);
};

constexpr Kind kKinds[] = {{"RNN", 1, 1, "Tanh", plainStep},
                           {"GRU", 3, 1, "Sigmoid Tanh", gatedStep},
                           {"LSTM", 4, 2, "Sigmoid Tanh Tanh", memoryStep}};

Expr withBiases(const Kind& kind, const Cell& cell, Expr products) {
  if (!cell.hasBiases()) return products;
  const Expr biases = cell.own(kBiases);
  const int shared = kind.name == "GRU" ? 2 : kind.numGates;
  const Expr ofInputs = cell.gates(biases, 0, kind.numGates);
  const Expr ofState = cell.gates(biases, kind.numGates, kind.numGates + shared);
  const Expr sum = ofInputs + pad(ofState, {0}, {ofInputs.extent(0) - ofState.extent(0)}, "constant");
  // Folded later, the two halves would by then have been fused into the epilogue.
  const Attr folded = evaluateConstant(sum.value(), cell.node().surroundings().evaluate);
  return products + (folded ? sum.scope().wrap(sum.builder().constant(folded)) : sum).named("biases");
}

// Steps x batch x gates. An open batch is often 1, so it makes up the rows of the product together with the steps.
Expr projectedInputs(const Kind& kind, const Cell& cell, bool isBatchFirst) {
  const Expr x = isBatchFirst ? transpose(cell.node()[kInput], {1, 0, 2}) : cell.node()[kInput];
  const Expr weights = cell.own(kWeights);
  if (x.extent(1).constant()) return withBiases(kind, cell, einsum("tbi,gi->tbg", {x, weights}));
  const Expr rows = reshape(x, Indices{x.extent(0) * x.extent(1), x.extent(2)});
  return reshape(withBiases(kind, cell, einsum("ri,gi->rg", {rows, weights})).named("projected"),
                 Indices{x.extent(0), x.extent(1), weights.extent(0)});
}

// The outputs of all steps, and then the last states.
Exprs runDirection(const Kind& kind, const Cell& cell, int64_t direction, bool runsBackwards) {
  const Node& node = cell.node();
  Scope& scope = node.scope();
  const bool isBatchFirst = node.flag("layout");
  const Expr inputs = projectedInputs(kind, cell, isBatchFirst).named("projected");
  const Index steps = inputs.extent(0);
  const Indices extents = {inputs.extent(1), node[kRecurrence].extent(-1)};
  const Expr zero = scope.number(0, inputs.element());
  Exprs carried = {broadcast(zero, Indices{steps} + extents).named("outputs")};
  for (int slot = kInitialState; slot < kInitialState + kind.numStates; ++slot)
    carried.push_back(broadcast(node.has(slot) ? at(node[slot], isBatchFirst ? 1 : 0, direction) : zero, extents)
                          .named(slot == kInitialState ? "state" : "memory"));
  return loop(scope, steps, carried, [&](const Index& trip, const Exprs& values) {
    const Subscript step = {.start = runsBackwards ? steps - 1 - trip : trip, .isIndex = true, .isInRange = true};
    Exprs state = kind.step(cell, slice(inputs, {step}), subrange(values, 1));
    Expr output = state[0].named("state");
    if (node.has(kLengths)) {
      const Expr isLive = alignAt(scope.index(*step.start) < cast(node[kLengths], scope.builder().indexType()), 0, 2);
      output = where(isLive, output, 0.0);
      for (int which = 0; which < kind.numStates; ++which)
        state[which] = where(isLive, state[which], values[which + 1]);
    }
    return Exprs{update(values[0], {step}, output)} + state;
  });
}

void requireShapes(const Node& node, const Kind& kind, int64_t numDirections) {
  require(node[kInput].rank() == 3, node.op(), "needs an input with three axes, not {}", node[kInput].type());
  const Index hidden = node.attr("hidden_size") ? node.integer("hidden_size") : node[kRecurrence].extent(-1);
  const Index gates = hidden * kind.numGates;
  const Index batch = node[kInput].extent(node.flag("layout") ? 0 : 1);
  const Indices state =
      node.flag("layout") ? Indices{batch, numDirections, hidden} : Indices{numDirections, batch, hidden};
  const std::pair<Slot, Indices> shapes[] = {{kWeights, {numDirections, gates, node[kInput].extent(2)}},
                                             {kRecurrence, {numDirections, gates, hidden}},
                                             {kBiases, {numDirections, gates * 2}},
                                             {kLengths, {batch}},
                                             {kInitialState, state},
                                             {kInitialCell, state},
                                             {kPeepholes, {numDirections, hidden * 3}}};
  for (const auto& [slot, extents] : shapes) {
    if (slot <= kRecurrence || node.has(slot)) node.shaped(slot, extents);
  }
}

Results recurrent(const Node& node, Name name) {
  const Kind& kind = *findNamed(kKinds, name);
  const int numDirections = node.text("direction") == "bidirectional" ? 2 : 1;
  requireShapes(node, kind, numDirections);
  const Strings usual = split(join(Strings(numDirections, std::string(kind.activations)), " "), ' ');
  Strings activations = node.attr("activations") ? node.attr("activations").texts() : usual;
  require(activations.size() >= usual.size(), node.op(), "needs {}", counted(count(usual), "activation"));
  activations.resize(usual.size());
  const auto runs = mapped(weft::iota(numDirections), [&](int64_t direction) {
    return runDirection(kind, Cell(node, direction, activations), direction,
                        direction == 1 || node.text("direction") == "reverse");
  });
  return mapped(weft::iota(1 + kind.numStates), [&](int64_t result) {
    const int axis = result == 0 ? 1 : 0;
    const Expr joined =
        concat(mapped(runs,
                      [&](const Exprs& run) {
                        const Indices extents = run[result].extents();
                        return reshape(run[result], subrange(extents, 0, axis) + Indices{1} + subrange(extents, axis));
                      }),
               axis);
    return node.flag("layout") ? transpose(joined, result == 0 ? Ints{2, 0, 1, 3} : Ints{1, 0, 2}) : joined;
  });
}

#define RECURRENT \
  "activation_alpha activation_beta activations clip direction=forward|reverse|bidirectional hidden_size layout "
constexpr Rule kRecurrentRules[] = {{"GRU", {3, 6}, RECURRENT "linear_before_reset", recurrent, "GRU"},
                                    {"LSTM", {3, 8}, RECURRENT "input_forget=0", recurrent, "LSTM"},
                                    {"RNN", {3, 6}, RECURRENT, recurrent, "RNN"}};
#undef RECURRENT

}  // namespace

std::span<const Rule> recurrentRules() { return kRecurrentRules; }

}  // namespace weft::onnx
