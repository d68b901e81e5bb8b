// The random ops. Each takes the model's seed as its last input, and draws from a stream of its own.
#include <numbers>

#include "passes/import/importer.h"
#include "passes/import/onnx/import.h"
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

/// On a node that has the seed: its number among such nodes.
constexpr Name kStream = "onnx.stream";

// The node's own seed stands for its number, so that nodes with the same one draw the same. A loop draws anew in each
// trip.
Expr seedOf(const Node& node, int64_t draw) {
  const int64_t stream = node.attr("seed") ? ~std::bit_cast<int64_t>(node.real("seed", 0)) : node.integer(kStream);
  Expr seed = node[node.numInputs() - 1];
  for (const Index& step : Indices{stream, draw} + node.surroundings().trips)
    seed = hashed(seed, node.scope().index(step));
  return seed;
}

Type realFor(const Node& node, Type element) {
  return node.type(element.dtype() == DType::F64 ? DType::F64 : DType::F32);
}

// Normal numbers come from the Box-Muller transform.
Results drawNumbers(const Node& node, Name distribution) {
  const bool isLike = node.numInputs() > 1;
  const Ints shape = node.integers("shape");
  require(allOf(shape, [](int64_t extent) { return extent >= 0; }), node.op(), "cannot have a negative extent");
  const Indices extents = isLike ? node[0].extents() : Indices(shape.begin(), shape.end());
  const Type element = node.element("dtype", isLike ? node[0].element() : node.type(DType::F32));
  require(element.isFloat(), node.op(), "gives floats, not {}", element);
  const auto uniform = [&](int64_t draw) { return random(seedOf(node, draw), extents, realFor(node, element)); };
  if (distribution == "uniform")
    return cast(uniform(0) * (node.real("high", 1) - node.real("low", 0)) + node.real("low", 0), element);
  const Expr radius = sqrt(log(1.0 - uniform(0)) * -2.0);
  const Expr normal = radius * apply("cos", {uniform(1) * (2 * std::numbers::pi)});
  return cast(normal * node.real("scale", 1) + node.real("mean", 0), element);
}

Results bernoulli(const Node& node, Name /*name*/) {
  const Expr chances = cast(node[0], realFor(node, node[0].element()));
  return cast(random(seedOf(node, 0), chances.extents(), chances.element()) < chances,
              node.element("dtype", node[0].element()));
}

// The class is the number of running totals that a uniform share of the whole has reached. That leaves out those
// without a chance, also at the end.
Results multinomial(const Node& node, Name /*name*/) {
  const int64_t numSamples = node.integer("sample_size", 1);
  require(node[0].rank() == 2 && numSamples >= 0, node.op(),
          "needs a row of logarithms for each batch, and a sample size");
  const Expr logs = cast(node[0], node.type(DType::F64));
  const Expr totals = moveAxis(alignAt(scan(exp(logs - reduce(logs, "max", {1}, true)), "add", 1), 1, 3), 0, 1);
  const Expr whole = slice(totals, 2, {.start = -1});
  const Expr shares = random(seedOf(node, 0), {logs.extent(0), numSamples, 1}, logs.element()) * whole;
  const Expr isReached = shares >= totals;
  return reduce(cast(isReached & (totals < whole), node.element("dtype", node.type(DType::I32))), "add", {2});
}

constexpr Rule kRandomRules[] = {
    {"Bernoulli", 2, "dtype=TYPE seed", bernoulli},
    {"Multinomial", 2, "dtype=6|7 sample_size seed", multinomial},
    {"RandomNormal", 1, "dtype=TYPE mean scale seed shape", drawNumbers, "normal"},
    {"RandomNormalLike", 2, "dtype=TYPE mean scale seed", drawNumbers, "normal"},
    {"RandomUniform", 1, "dtype=TYPE high low seed shape", drawNumbers, "uniform"},
    {"RandomUniformLike", 2, "dtype=TYPE high low seed", drawNumbers, "uniform"},
};

Ops unseededIn(Function function) {
  Ops ops = function.op()->collect();
  std::erase_if(ops, [](const Op* op) {
    return !op->name().starts_with(kPrefix) || !findNamed(kRandomRules, op->name().substr(kPrefix.size())) ||
           attrOf(op, kStream);
  });
  return ops;
}

}  // namespace

std::span<const Rule> randomRules() { return kRandomRules; }

void addSeed(Function function) {
  if (unseededIn(function).empty()) return;
  eraseDeadNodes(function.op());
  const Ops ops = unseededIn(function);
  if (ops.empty()) return;
  // The results keep the types that were declared for them.
  Context& context = function.op()->context();
  const Types results = function.type().results();
  const Value seed =
      function.insertArgument(function.body().numArguments(), Type::of(context, DType::I64)).named("seed");
  function.op()->setAttr("function_type",
                         Attr::of(Type::function(context, typesOf(function.body().arguments()), results)));
  for (int at = 0; at < count(ops); ++at) {
    ops[at]->setOperands(ops[at]->operands() + Values{seed});
    ops[at]->setAttr(kStream, Attr::integer(context, at));
  }
}

}  // namespace weft::onnx
