// What holds for every op: its counts match its definition, its operands dominate it, and its regions end as they
// must. Then each op's own `verify` runs, after those of the ops that it holds.
#include "ir/context.h"
#include "ir/dialects/weft_attrs.h"
#include "ir/support.h"

namespace weft {
namespace {

void verifyCount(const Op* op, int actual, Arity allowed, std::string_view noun) {
  if (actual >= allowed.least && actual <= allowed.most) return;
  const bool tooFew = actual < allowed.least;
  const std::string_view bound = allowed.least == allowed.most ? "" : tooFew ? "at least " : "at most ";
  require(false, op, "needs {}{}, but has {}", bound, counted(tooFew ? allowed.least : allowed.most, noun), actual);
}

void verifyDominance(const Op* op, Value operand) {
  require(static_cast<bool>(operand), op, "has a null operand");
  const Op* definition = operand.definingOp();
  require(!definition || !definition->isErased(), op, "uses the result of an erased op");
  const Op* ancestor = op;
  while (ancestor->parent() != operand.region()) {
    ancestor = ancestor->parentOp();
    require(ancestor && !ancestor->has(kIsolated), op, "uses %{}, which is not visible here", operand.name());
  }
  require(!definition || definition->isBefore(ancestor), op, "uses %{} before its definition", operand.name());
}

bool mayEnd(const Op* last, const Op* parent) {
  const std::string_view choices = parent->def().terminator;
  return last->is(choices) || contains(split(choices, ' '), last->name());
}

void verifyTerminators(const Op* op) {
  const std::string_view terminator = op->def().terminator;
  for (const Region* region : op->regions()) {
    // Another dialect's return may end a function until it is imported.
    if (terminator.empty() || region->empty() || (op->has(kIsolated) && region->back()->has(kForeign))) continue;
    require(mayEnd(region->back(), op), op, "needs its region to end with '{}', not '{}'", terminator,
            region->back()->name());
  }
  const Op* parent = op->parentOp();
  if (!op->has(kTerminator) || !parent || parent->has(kForeign)) return;
  require(!op->next(), op, "must be the last op of its region");
  require(mayEnd(op, parent), op, "cannot end a region of '{}'", parent->name());
}

}  // namespace

void verify(Op* op) {
  verifyCount(op, op->numOperands(), op->def().operands, "operand");
  verifyCount(op, op->numResults(), op->def().results, "result");
  verifyCount(op, count(op->regions()), op->def().regions, "region");
  for (const Use& use : op->uses()) verifyDominance(op, use.value());
  for (const Region* region : op->regions()) {
    for (Op* inner : *region) verify(inner);
  }
  verifyTerminators(op);
  if (op->attrs()) verifyWeftAttrs(op, op->attrs());
  if (op->def().verify) withLocation(op->location(), [op] { op->def().verify(op); });
}

}  // namespace weft
