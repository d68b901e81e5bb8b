// The last pass. It works around the miscompilations of host compilers, so that the emitter only has to print.
#include "passes/analysis/aliasing.h"
#include "passes/analysis/dependence.h"
#include "passes/legalize/passes.h"

namespace weft {
namespace {

// g++ unrolls such a loop completely, and may then vectorize the one around it.
bool isShort(Op* op) {
  const Loop loop(op);
  return loop.hasRanges() && loop.rank() == 1 && loop.variable().type().isIndex() &&
         mostOf(loop.range().trips()) <= kMostUnrolledTrips;
}

// The outermost loop around the op that a host compiler could vectorize, or null. It holds no vector and no long loop.
Op* vectorizableLoopAround(const Op* op) {
  Op* outermost = nullptr;
  for (Op* loop = op->parentOp(); loop; loop = loop->parentOp()) {
    if (!loop->has(kLoop)) continue;
    const auto isObstacle = [&](Op* inner) {
      return (inner != loop && inner->has(kLoop) && !isShort(inner)) ||
             (inner->numResults() == 1 && inner->type().isVector());
    };
    if (anyOf(loop->collect(), isObstacle)) break;
    outermost = loop;
  }
  return outermost;
}

bool isLinearIn(const Op* loop, const Index& index) {
  return allOf(index.operands(), [&](Value value) {
    return !loop->defines(value) || (index.slopeIn(value) && rangeOfInductionVariable(value));
  });
}

// g++ 12 turns a branch around an indirect load into a masked gather, and builds a wrong mask where the condition does
// not change with the loop. It also sinks loads into branches, and finds conditions invariant that weft does not, so
// every branch in a loop with such a load has to stay one.
Outcome keepBranch(Op* branch, Rewriter& rewriter) {
  Op* loop = vectorizableLoopAround(branch);
  const auto gathers = [&](const Op* load) {
    return !allOf(subscriptsOf(load), [&](const Index& index) { return isLinearIn(loop, index); });
  };
  if (!loop || branch->attr(kKeepBranch) || !anyOf(loop->collect("memref.load"), gathers))
    return rewriter.skip("it cannot become a masked gather");
  return rewriter.update(branch, [&] { branch->setAttr(kKeepBranch, Attr::unit(branch->context())); });
}

}  // namespace

void legalize(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {{"keep-branch", "scf.if", keepBranch}});
  // The header says `const` for what is only read.
  for (Function function : functionsIn(module)) {
    for (Value argument : function.isPublic() ? function.body().arguments() : Values()) {
      const bool isPlain =
          !function.argumentAttr(argument.position(), kReadOnly) && !function.argumentAttr(argument.position(), kBlock);
      if (isPlain && argument.type().isMemRef() && !mayBeWritten(argument))
        function.setArgumentAttr(argument.position(), kUnwritten, Attr::unit(module->context()));
    }
  }
}

}  // namespace weft
