// A `memref.copy` becomes a structured op, which later stages tile and vectorize like any other.
#include "passes/analysis/aliasing.h"
#include "passes/buffer/passes.h"

namespace weft {
namespace {

// Views that may overlap are copied through a temporary, as memmove would.
Outcome lowerCopy(Op* op, Rewriter& rewriter) {
  Value source = op->operand(0);
  const auto copy = [&](Value target) {
    const Strings names =
        mapped(Values{target, source}, [](Value array) { return std::string(underlying(array).nameOr("")); });
    buildNamed(rewriter, "linalg.copy", {source}, target)
        ->setAttr(kNote, rewriter.stringAttr(contains(names, "")    ? "a copy"
                                             : names[0] == names[1] ? "a copy into " + names[0]
                                                                    : join(names, " = ")));
    source = target;
  };
  if (mayAlias(source, op->operand(1)))
    copy(allocate(rewriter, extentsOf(rewriter, source), source.type().element(), "memref.alloc"));
  copy(op->operand(1));
  return rewriter.erase(op);
}

}  // namespace

void lowerCopies(Op* module, const PassOptions& /*options*/) {
  applyOnce(module, {{"lower-copy", "memref.copy", lowerCopy}});
}

}  // namespace weft
