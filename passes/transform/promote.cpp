#include "passes/transform/promote.h"

#include "ir/dialects/access.h"
#include "ir/support.h"
#include "rewrite/rewrite.h"

namespace weft {

void promoteToValues(Op* allocation) {
  const Value memory = allocation->result();
  const auto isPlainAccess = [&](const Use& use) {
    return isScalarLoad(use.user()) || (isScalarStore(use.user()) && use.user()->parent() == allocation->parent());
  };
  if (memory.type().numElements() != 1 || !memory.isUsed() || !memory.allUses(isPlainAccess)) return;

  const auto beside = [&](const Op* op) { return op->ancestorIn(allocation->parent()); };
  Ops accesses = mapped(memory.uses(), [](const Use* use) { return use->user(); });
  std::ranges::stable_sort(accesses,
                           [&](const Op* left, const Op* right) { return beside(left)->isBefore(beside(right)); });
  if (!isScalarStore(accesses[0])) return;

  Rewriter rewriter(allocation);
  Value stored;
  for (Op* access : accesses) {
    if (isScalarStore(access)) stored = access->operand(0);
    if (!stored.isNamed() && !stored.constant() && stored.definingOp()) stored.namedAfter(memory);
    isScalarStore(access) ? rewriter.erase(access) : rewriter.replace(access, stored);
  }
  rewriter.erase(allocation);
}

}  // namespace weft
