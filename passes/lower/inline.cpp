// Inlines every call that is not part of a recursion, and drops the private functions that are then unused.
#include <set>

#include "ir/limits.h"
#include "passes/lower/passes.h"
#include "passes/transform/symbols.h"

namespace weft {
namespace {

int depthOf(const Op* op) { return op->parentOp() ? 1 + depthOf(op->parentOp()) : 0; }

class Inliner {
 public:
  // Callees come first, so a body is final by the time that it is copied. A call to a function that is not finished
  // closes a cycle.
  void visit(Op* root) {
    std::vector<std::pair<Op*, Ops>> stack;
    const auto open = [&](Op* function) {
      if (started_.insert(function).second) stack.emplace_back(function, function->collect("func.call"));
    };
    open(root);
    while (!stack.empty()) {
      auto& [function, calls] = stack.back();
      if (calls.empty()) {
        const auto isFinished = [&](const Op* call) { return finished_.contains(symbols_.resolve(call)); };
        if (allOf(function->collect("func.call"), isFinished) && !function->body().empty()) inlinable_.insert(function);
        finished_.insert(function);
        stack.pop_back();
        continue;
      }
      Op* callee = symbols_.resolve(calls.back());
      if (!started_.contains(callee)) {
        open(callee);
        continue;
      }
      if (inlinable_.contains(callee) && Function(callee).hasReturn()) inlineCall(calls.back(), callee);
      calls.pop_back();
    }
  }

 private:
  void inlineCall(Op* call, Op* callee) {
    const Ops ops = callee->collect();
    const int added = depthOf(call) - depthOf(callee);
    copied_ += count(ops);
    require(copied_ <= limits::kInlinedOps, call, "makes the program too large: inlining would copy over {} ops",
            limits::kInlinedOps);
    require(allOf(ops, [&](const Op* op) { return depthOf(op) + added <= limits::kNesting; }), call,
            "would nest ops more than {} deep when inlined", limits::kNesting);
    Rewriter rewriter(call);
    rewriter.replace(call, rewriter.cloneBody(callee->body(), call->operands()));
  }

  SymbolTable symbols_;
  std::set<Op*> started_;
  std::set<Op*> finished_;
  std::set<Op*> inlinable_;
  int64_t copied_ = 0;
};

}  // namespace

void inlineCalls(Op* module, const PassOptions& /*options*/) {
  Inliner inliner;
  Ops roots;
  for (Function function : functionsIn(module)) {
    inliner.visit(function.op());
    if (function.isPublic()) roots.push_back(function.op());
  }
  if (!roots.empty()) keepReachable(module, roots);
}

}  // namespace weft
