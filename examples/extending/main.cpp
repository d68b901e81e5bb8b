// The weft program with an op, a pattern, and two passes of its own.
#include <weft/cli.h>
#include <weft/ir/scalar_op.h>
#include <weft/passes/passes.h>

#include <cmath>

namespace {

const weft::ScalarOp kCubeRoot = {.name = "my.cbrt",
                                  .arity = 1,
                                  .domain = weft::Domain::Float,
                                  .evaluate = [](weft::Operands x) -> weft::Number { return std::cbrt(x.f(0)); },
                                  .cpp = "__builtin_cbrt$f($0)"};

// my.square(x) -> x * x
weft::Outcome lowerSquare(weft::Op* op, weft::Rewriter& rewriter) {
  if (!op->type().isTensor()) return rewriter.skip("it is not on a tensor");
  return rewriter.replace(op, rewriter.make("array.mul", {op->operand(0), op->operand(0)}));
}

// This tool's functions take a node's id and the number of nodes as their first arguments.
weft::Processor nodeFromArguments(weft::Builder& builder) {
  const weft::Region& body = builder.insertionPoint()->enclosing("func.func")->body();
  return {body.argument(0), body.argument(1)};
}

void extend(weft::Context& context, weft::PassRegistry& passes) {
  weft::registerScalarOp(context, kCubeRoot);
  context.registerOp(
      {.name = "my.square", .operands = 1, .results = 1, .format = "% {} : t0", .infer = [](const weft::OpState& op) {
         return op.operands[0].type();
       }});
  passes.add({"lower-squares", "Turns my.square into array.mul", [](weft::Op* module, const weft::PassOptions&) {
                weft::applyGreedily(module, {{"lower-square", "my.square", lowerSquare}});
              }});
  passes.add({"over-nodes", "Deals out the loops named \"node\"", [](weft::Op* module, const weft::PassOptions&) {
                weft::applyOnce(module, {weft::distributionPattern({.processors = {{"node", nodeFromArguments}}})});
              }});
}

}  // namespace

int main(int argc, char** argv) { return weft::runCommandLine(argc, argv, extend); }
