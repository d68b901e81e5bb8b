// Allows a multiplication to fuse with its addition where the two are a step of a sum of products. Any other product
// is rounded first, so that it has one value wherever it is used. An integer addition joins `weft.dot_pairs` likewise.
#include "passes/cleanup/passes.h"

namespace weft {
namespace {

bool addsFloats(const Op* op) { return op && (op->is("arith.addf") || op->is("arith.subf")); }

// Whether a loop around the store comes back to the same element.
bool isRevisited(const Op* store) {
  for (Op* loop = store->parentOp(); loop; loop = loop->parentOp()) {
    const auto stays = [&](const Index& index) {
      return !anyOf(index.operands(), [&](Value value) { return loop->defines(value); });
    };
    if (loop->has(kLoop) && !loop->defines(Access(store).array()) && allOf(Access(store).indices(), stays)) return true;
  }
  return false;
}

// Whether the addition gives the next value of what `total` held: a value that a loop carries, or an element in memory.
bool continuesSum(const Op* add, Value total) {
  Value next = add->result();
  while (addsFloats(next.onlyUser())) next = next.onlyUser()->result();
  const auto load = Access::match(total.definingOp());
  return !next.allUses([&](const Use& use) {
    const Op* user = use.user();
    if (user->has(kTerminator))
      return total.definingOp() || total.region() != user->parent() || !user->parentOp()->has(kLoop);
    return !(load && isScalarStore(user) && Access(user).array() == load->array() &&
             Access(user).indices() == load->indices() && isRevisited(user));
  });
}

bool isTermOfSum(Value product) {
  if (!product.hasOneUse()) return false;
  const Use& use = *product.uses()[0];
  const Op* add = use.user();
  if (add->has(kTerminator) && !add->regions().empty()) return addsFloats(add->body(use.position()).front());
  if (!addsFloats(add)) return false;
  Value total = add->operand(1 - use.position());
  while (addsFloats(total.definingOp()) && total.hasOneUse()) total = total.definingOp()->operand(0);
  return continuesSum(add, total);
}

}  // namespace

void contractProducts(Op* module, const PassOptions& /*options*/) {
  for (Op* product : module->collect("arith.mulf")) {
    if (isTermOfSum(product->result())) allow(product, "contract");
  }
  // These add their sum themselves, and exactly.
  for (Op* dot :
       module->collect("weft.dot_pairs") + module->collect("weft.dot_halves") + module->collect("weft.dot_quads")) {
    Op* add = dot->result().onlyUser();
    const Attr start = dot->operand(2).constant();
    if (!add || !add->is("arith.addi") || add->parent() != dot->parent() || !start.isSplat() ||
        start.scalar() != Scalar())
      continue;
    dot->moveBefore(add);
    dot->setOperand(2, add->operand(add->operand(0) == dot->result() ? 1 : 0));
    add->result().replaceUsesWith(dot->result().namedAfter(add->result()));
    add->erase();
  }
}

}  // namespace weft
