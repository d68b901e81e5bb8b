// The language's two ops, and the patterns on them.
#include "filter.h"

namespace filter {
namespace {

using namespace weft;
using namespace weft::matchers;

Type typeOfSignal(const OpState& state) { return state.operands[0].type(); }

// %wet = filter.delay %dry by 3 : tensor<?xf32>
void parseDelay(OpParser& parser, OpState& state) {
  state.operands = {parser.operand()};
  parser.expect("by");
  state.setAttr("samples", Attr::integer(parser.context(), parser.integer()));
  parser.expect(":");
  parser.operandTypes(state);
}

void printDelay(OpPrinter& printer, Op* op) {
  printer << " " << op->operand(0) << " by " << std::to_string(op->intAttr("samples")) << " : " << op->type();
}

void verifyDelay(Op* op) {
  if (op->intAttr("samples") < 0) throw Error("a filter cannot look ahead", op->location());
}

Value delay(Builder& builder, Value signal, int64_t samples) {
  return builder.make("filter.delay", {signal}, {}, {{"samples", builder.integerAttr(samples)}});
}

// delay(delay(x, m), n) -> delay(x, m + n)
Outcome mergeDelays(Op* op, Rewriter& rewriter) {
  Value x;
  Op* inner = nullptr;
  if (!match(op, is("filter.delay", bind(inner, is("filter.delay", any(x))))))
    return rewriter.skip("it is the only delay");
  return rewriter.replace(op, delay(rewriter, x, inner->intAttr("samples") + op->intAttr("samples")));
}

// delay(gain(x, g), n) -> gain(delay(x, n), g)
Outcome delayFirst(Op* op, Rewriter& rewriter) {
  Value x, g;
  if (!match(op, is("filter.delay", is("filter.gain", any(x), any(g))))) return rewriter.skip("it follows no gain");
  return rewriter.replace(op, rewriter.make("filter.gain", {delay(rewriter, x, op->intAttr("samples")), g}));
}

// gain(gain(x, g), h) -> gain(x, g * h)
Outcome mergeGains(Op* op, Rewriter& rewriter) {
  Value x, g, h;
  if (!match(op, is("filter.gain", is("filter.gain", any(x), any(g)), any(h))))
    return rewriter.skip("it is the only gain");
  return rewriter.replace(op, rewriter.make("filter.gain", {x, rewriter.make("arith.mulf", {g, h})}));
}

// Silence comes first, and the end is cut off.
Outcome lowerDelay(Op* op, Rewriter& rewriter) {
  const Attr silence = Attr::integers(op->context(), {op->intAttr("samples")});
  const Value padded = rewriter.make("array.pad", op->operands(), {}, {{"low", silence}});
  return rewriter.replace(op, extractSlice(rewriter, padded, Slice::whole(extentsOf(rewriter, op->operand(0)))));
}

Outcome lowerGain(Op* op, Rewriter& rewriter) {
  return rewriter.replace(op, rewriter.make("array.mul", op->operands()));
}

}  // namespace

void addOps(Context& context) {
  context.registerOp({.name = "filter.delay",
                      .operands = 1,
                      .results = 1,
                      .infer = typeOfSignal,
                      .verify = verifyDelay,
                      .parse = parseDelay,
                      .print = printDelay});
  context.registerOp(
      {.name = "filter.gain", .operands = 2, .results = 1, .format = "% , % : t0", .infer = typeOfSignal});
}

Patterns simplifications() {
  return {{"merge-delays", "filter.delay", mergeDelays},
          {"delay-first", "filter.delay", delayFirst},
          {"merge-gains", "filter.gain", mergeGains}};
}

Patterns lowerings() { return {{"lower-delay", "filter.delay", lowerDelay}, {"lower-gain", "filter.gain", lowerGain}}; }

Kernel compile(const std::string& text, const std::string& fileName, const Options& options) {
  Context context;
  addOps(context);
  Op* module = filter::parse(context, text, fileName);
  applyGreedily(module, simplifications());
  applyGreedily(module, lowerings());
  return weft::compile(module, options);
}

}  // namespace filter
