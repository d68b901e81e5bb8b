// Gives each public function a processor id and count as its first arguments. Each result is written by a copy that
// is marked as shared: the schedule deals its tiles to the callers, and whatever fuses into them is split as well.
#include "ir/dialects/weft.h"
#include "ir/limits.h"
#include "passes/analysis/aliasing.h"
#include "passes/cleanup/passes.h"
#include "passes/destinations/passes.h"
#include "passes/schedule/schedule.h"

namespace weft {
namespace {

void requireSplittable(Function function) {
  const auto refuse = [&](std::string_view reason) {
    fail(function.op()->location(), "@{} cannot be split among callers: {}", function.name(), reason);
  };
  if (!function.states().empty()) refuse("each of them would need all of its state");
  if (function.returned().empty()) refuse("it has no result whose tiles they could share");
  for (Value result : function.returned()) {
    if (!result.type().isTensor() || result.type().rank() == 0)
      refuse(str("its result of type {} has no tiles", result.type()));
  }
  for (int result = 0; result < count(function.returned()); ++result) {
    if (!function.axesFromData(result).empty()) refuse("the extent of a result depends on data");
  }
  for (Value argument : function.body().arguments()) {
    if (argument.type().isMemRef() && mayBeWritten(argument))
      refuse(str("each of them would write all of {}", describe(argument)));
  }
  if (const Ops calls = function.op()->collect("func.call"); !calls.empty())
    refuse(str("it calls @{}, which is not inlined", calls[0]->attr("callee").text()));
}

void addArguments(Function function) {
  const Type index = Type::index(function.op()->context());
  function.insertArgument(0, index).named("proc_id");
  function.insertArgument(1, index).named("num_procs");
}

// The copy goes below the casts and reshapes, where the producer can fuse into it.
Value share(Builder& builder, Value result) {
  const Op* view = result.definingOp();
  if (view && view->has(kView) && !view->has(kSlices) && view->operand(0).type().rank() > 0) {
    Mapping mapping;
    mapping.map(view->operand(0), share(builder, view->operand(0)));
    return builder.clone(view, mapping)->result();
  }
  Op* copy = buildNamed(
      builder, "linalg.copy", {result},
      castTo(builder, allocate(builder, extentsOf(builder, result), result.type().element()), result.type()));
  copy->setAttr(kSpmdResult, Attr::unit(builder.context()));
  return copy->result().namedAfter(result);
}

}  // namespace

void makeSpmd(Op* module, const PassOptions& /*options*/) {
  SymbolTable symbols;
  for (Function function : functionsIn(module)) {
    if (!function.isPublic() || function.op()->attr(kSpmd) || !function.hasReturn()) continue;
    requireSplittable(function);
    addArguments(function);
    if (const Attr extents = function.op()->attr(kExtents))
      addArguments(Function(symbols.find(function.op()->parentOp(), extents.text())));
    function.op()->setAttr(kSpmd, Attr::unit(module->context()));

    Builder builder(function.body().front());
    builder.setLocation(function.op()->location());
    const auto [id, number] = std::pair(function.body().argument(0), function.body().argument(1));
    const Value isAmong = compare(builder, "ult", id, number);
    const Value isValid =
        builder.make("arith.andi", {isAmong, compare(builder, "ule", number, builder.index(limits::kCallers))});
    buildCheck(builder, isValid, "there is no processor {} among {}", {id, number});
    Op* last = function.body().back();
    for (Use& use : last->uses()) {
      Builder end(last);
      use.set(share(end, use.value()));
    }
  }
  canonicalize(module);
}

}  // namespace weft
