#include "passes/buffer/promote.h"

#include "ir/support.h"
#include "rewrite/rewrite.h"

namespace weft {

bool promoteToValues(Op* allocation) {
  const Value memory = allocation->result();
  const auto isPlainAccess = [&](const Use& use) {
    return use.user()->is("memref.load") ||
           (use.user()->is("memref.store") && use.user()->parent() == allocation->parent());
  };
  if (memory.type().numElements() != 1 || !memory.isUsed() || !memory.allUses(isPlainAccess)) return false;

  const auto beside = [&](const Op* op) {
    while (op->parent() != allocation->parent()) op = op->parentOp();
    return op;
  };
  std::vector<Op*> accesses = mapped(memory.uses(), [](const Use* use) { return use->user(); });
  std::ranges::stable_sort(accesses,
                           [&](const Op* left, const Op* right) { return beside(left)->isBefore(beside(right)); });
  if (!accesses[0]->is("memref.store")) return false;

  Rewriter rewriter(allocation);
  Value stored;
  for (Op* access : accesses) {
    if (access->is("memref.store")) stored = access->operand(0);
    if (!stored.isNamed() && !stored.constant() && stored.definingOp()) stored.namedAfter(memory);
    access->is("memref.store") ? rewriter.erase(access) : rewriter.replace(access, stored);
  }
  rewriter.erase(allocation);
  return true;
}

}  // namespace weft
