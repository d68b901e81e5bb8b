// The weft program with ops, patterns and passes of its own.
#include <weft/cli.h>
#include <weft/ir/builders.h>
#include <weft/ir/scalar_op.h>
#include <weft/passes/passes.h>

#include <cmath>

namespace {

const weft::ScalarOp kCubeRoot = {.name = "my.cbrt",
                                  .arity = 1,
                                  .domain = weft::Domain::Float,
                                  .evaluate = [](weft::Operands x) -> weft::Number { return std::cbrt(x.f(0)); },
                                  .cpp = "__builtin_cbrt$f($0)"};

weft::Type typeOfOperand(const weft::OpState& op) { return op.operands[0].type(); }

weft::Arrays interpretSquare(const weft::Op* /*op*/, const weft::Arrays& operands) {
  const weft::Array squares = operands[0].copy();
  for (float& element : squares.elements<float>()) element *= element;
  return {squares};
}

weft::Outcome lowerSquare(weft::Op* op, weft::Rewriter& rewriter) {
  if (!op->type().isTensor()) return rewriter.skip("it is not on a tensor");
  const int rank = op->type().rank();
  const weft::Value empty = allocate(rewriter, extentsOf(rewriter, op->operand(0)), op->type().element());
  const auto multiply = [&](const weft::Values& x) { return weft::Values{rewriter.make("arith.mulf", {x[0], x[0]})}; };
  const weft::AffineMaps maps(2, weft::AffineMap::identity(rank));
  return rewriter.replace(
      op, buildGeneric(rewriter, op->operands(), {empty}, maps, std::vector(rank, true), multiply)->result());
}

// my.horner(coefficients, x): a polynomial, from its highest coefficient down.
weft::Arrays interpretHorner(const weft::Op* /*op*/, const weft::Arrays& operands) {
  float total = 0;
  for (const float coefficient : operands[0].elements<float>())
    total = total * operands[1].elements<float>()[0] + coefficient;
  return {weft::Array::of<float>({}, {total})};
}

weft::Outcome lowerHorner(weft::Op* op, weft::Rewriter& rewriter) {
  const auto step = [&](const weft::Values& index, const weft::Values& total) {
    const weft::Value coefficient = rewriter.make("tensor.extract", {op->operand(0), index[0]});
    return weft::Values{rewriter.make("math.fma", {total[0], op->operand(1), coefficient})};
  };
  const weft::Range all = {0, extentOf(rewriter, op->operand(0), 0)};
  return rewriter.replace(op, buildFor(rewriter, all, "term", {rewriter.constant(op->type(), 0)}, step).op()->result());
}

// This tool's functions take a node's id and the number of nodes as their first arguments.
weft::Processor nodeFromArguments(weft::Builder& builder) {
  const weft::Region& body = builder.insertionPoint()->enclosing("func.func")->body();
  return {body.argument(0), body.argument(1)};
}

void extend(weft::Context& context, weft::PassRegistry& passes) {
  weft::registerScalarOp(context, kCubeRoot);
  context.registerOp({.name = "my.square",
                      .operands = 1,
                      .results = 1,
                      .format = "% {} : t0",
                      .infer = typeOfOperand,
                      .interpret = interpretSquare});
  context.registerOp({.name = "my.horner", .operands = 2, .results = 1, .interpret = interpretHorner});
  passes.add({"lower-mine", "Turns my ops into weft's", [](weft::Op* module, const weft::PassOptions&) {
                weft::applyGreedily(
                    module, {{"lower-square", "my.square", lowerSquare}, {"lower-horner", "my.horner", lowerHorner}});
              }});
  passes.add({"over-nodes", "Deals out the loops named \"node\"", [](weft::Op* module, const weft::PassOptions&) {
                weft::applyOnce(module, {weft::distributionPattern({.processors = {{"node", nodeFromArguments}}})});
              }});
}

}  // namespace

int main(int argc, char** argv) { return weft::runCommandLine(argc, argv, extend); }
