// The last pass. It works around the miscompilations of host compilers, so that the emitter only has to print.
#include "ir/dialects/weft.h"
#include "ir/scalar_op.h"
#include "passes/analysis/aliasing.h"
#include "passes/analysis/dependence.h"
#include "passes/legalize/passes.h"
#include "passes/nests/nest.h"
#include "passes/transform/symbols.h"
#include "target/target.h"

namespace weft {
namespace {

Outcome mark(Rewriter& rewriter, Op* op, std::string_view flag) {
  return rewriter.update(op, [&] { op->setAttr(flag, Attr::unit(op->context())); });
}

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
  return mark(rewriter, branch, kKeepBranch);
}

// g++ 12 vectorizes two strided loads from one array by loading all that lies between them. With a stride of pages,
// that takes it minutes to compile.
Outcome keepScalar(Op* op, Rewriter& rewriter) {
  ValueSet strided;
  const auto repeatsLongStride = [&](const Op* load) {
    const int64_t bytes =
        wrappingMultiply(strideOf(load, Loop(op).variable()).value_or(0), byteSize(load->type().dtype()));
    return (bytes >= kPageBytes / 4 || bytes <= -kPageBytes / 4) &&
           !strided.insert(underlying(load->operand(0))).second;
  };
  if (!op->attr(kSimd) || !anyOf(op->collect("memref.load"), repeatsLongStride))
    return rewriter.skip("its loads lie close");
  return rewriter.update(op, [&] { op->setAttr(kSimd, {}); });
}

// Whether a host compiler could bring the product together with an addition: it sees through all but memory that
// outlives the call, and ops that round.
bool mayMeetAddition(Value product) {
  return !product.allUses([](const Use& use) {
    const Op* user = use.user();
    if (const auto store = Access::match(user)) return !underlying(store->array()).definedBy("memref.alloca");
    const ScalarOp* scalar = scalarOpOf(user);
    return scalar &&
           (scalar->form == ScalarOp::Form::Test || scalar->form == ScalarOp::Form::Convert || scalar->cost > 1);
  });
}

// Host compilers contract a product and a sum into an FMA wherever they can.
Outcome roundProduct(Op* product, Rewriter& rewriter) {
  if (product->attr(kRounded) || allows(product, "contract") || !mayMeetAddition(product->result()))
    return rewriter.skip("it may be contracted, or meets no addition");
  return mark(rewriter, product, kRounded);
}

// A loop with a trip for each thread is printed as a closure over the trip's number. That would copy an array on the
// stack, so a loop that uses one keeps its own pragma, unless it can fail: that closure then takes references.
Outcome keepPragma(Op* op, Rewriter& rewriter) {
  const Loop loop(op);
  const bool mayFail = anyOf(op->collect(), [&](Op* inner) {
    return inner->has(kMayFail) || (isCall(inner) && holdsCheck(SymbolTable().resolve(inner)));
  });
  if (!op->attr(kTripPerThread) || (loop.lower().constantInt() == 0 && loop.step().constantInt() == 1 &&
                                    loop.variable().type().isIndex() && (mayFail || !usesOuterStack(op))))
    return rewriter.skip("it has its pragma, or can be a closure");
  return rewriter.update(op, [&] { op->setAttr(kTripPerThread, {}); });
}

// Once g++ 12 has rewritten a loop's addresses, it may take a store for one to null, conclude that the function has no
// effect, and drop its calls. A function that is not inlined is printed as `noipa`, which forbids such conclusions.
void keepCalls(Op* module) {
  const std::set<std::string> called = calledNames(module);
  for (Function function : functionsIn(module)) {
    if (called.contains(function.name()) &&
        anyOf(function.op()->collect(), [](const Op* op) { return op->has(kLoop); }))
      function.op()->setAttr(kNoInline, Attr::unit(module->context()));
  }
}

}  // namespace

void legalize(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {{"keep-branch", "scf.if", keepBranch},
                     {"round-product", "arith.mulf", roundProduct},
                     {"keep-scalar", "scf.parallel", keepScalar},
                     {"keep-pragma", "scf.parallel", keepPragma}});
  keepCalls(module);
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
