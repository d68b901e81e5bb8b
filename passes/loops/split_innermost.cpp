// Gives each loop that has a `weft.vectors` schedule one dimension, ready for vectors. A long float sum is cut into
// blocks, and sums of f32 are carried across blocks and rows in f64, which keeps them as accurate as pairwise ones.
#include "passes/loops/parallel_tiling.h"
#include "passes/loops/passes.h"
#include "passes/schedule/schedule.h"
#include "passes/transform/loop_ops.h"

namespace weft {
namespace {

Value resize(Builder& builder, Value value, Type type) {
  if (value.type() == type) return value;
  return builder.make(bitWidth(type.dtype()) > bitWidth(value.type().dtype()) ? "arith.extf" : "arith.truncf", {value},
                      type);
}

Outcome splitLoop(Op* op, Rewriter& rewriter) {
  const auto schedule = scheduleOf<VectorSchedule>(op);
  const Loop loop(op);
  const auto combiners = combinersOf(loop);
  if (!schedule || !combiners) return rewriter.skip("it has no vector schedule");
  const Range row = loop.range(loop.rank() - 1);
  const int64_t block = mostOf(row.trips()) > schedule->block && row.step == 1 ? schedule->block : 0;
  if (loop.rank() == 1 && block == 0) return rewriter.skip("it has one short dimension");

  Values neutrals;
  Values inits;
  std::vector<Region*> reducers;
  for (Value result : op->results()) {
    const Combiner& combiner = *(*combiners)[result.position()];
    const Type wide = combiner.isFloatSum() ? rewriter.type(DType::F64) : result.type();
    neutrals.push_back(combiner.neutralValue(rewriter, result.type()));
    inits.push_back(resize(rewriter, loop.inits()[result.position()], wide));
    reducers.push_back(buildReducer(rewriter, combiner, wide));
  }
  Ranges outer = subrange(loop.ranges(), 0, loop.rank() - 1);
  if (block > 0) outer.push_back({row.lower, row.upper, block});
  const Value last = loop.variable(loop.rank() - 1);
  const Loop rows = buildParallel(rewriter, outer, inits, reducers, [&](const Values& variables, const Values&) {
    for (Value variable : variables) variable.namedAfter(loop.variable(variable.position()));
    const Indices point = toIndices(subrange(variables, 0, loop.rank() - 1));
    Values terms;
    if (block == 1) {
      terms = copyBodyAt(rewriter, loop, toIndices(variables));
    } else {
      const Index start = block > 0 ? Index(variables.back().named("block")) : 0;
      const Range within =
          block == 0 ? row : Range{0, tileAt(rewriter, outer.back(), start, Tail::Shorten, "block_length").length};
      Op* inner =
          buildParallel(rewriter, {within}, neutrals, copyReducers(rewriter, loop),
                        [&](const Values& variable, const Values&) {
                          return copyBodyAt(rewriter, loop, point + Indices{start + variable[0].namedAfter(last)});
                        })
              .op();
      setSchedule(inner, *schedule);
      terms = inner->results();
    }
    for (int at = 0; at < count(terms); ++at) terms[at] = resize(rewriter, terms[at], inits[at].type());
    return terms;
  });
  rows.op()->setAttr(kNote, op->attr(kNote));
  return rewriter.replace(op, mapped(op->results(), [&](Value result) {
                            const Value total = rows.op()->result(result.position());
                            return resize(rewriter, total.named("total"), result.type());
                          }));
}

}  // namespace

void splitInnermost(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {{"split-innermost", "scf.parallel", splitLoop}});
}

}  // namespace weft
