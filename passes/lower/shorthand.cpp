#include "passes/lower/shorthand.h"

#include "ir/support.h"
#include "rewrite/rewrite.h"

namespace weft {

// Inner ops go first, since an outer one copies its regions.
void lowerShorthand(Op* root, std::string_view prefix) {
  const auto lower = [prefix](Op* op, Rewriter& rewriter) {
    if (!op->def().lower || !op->name().starts_with(prefix)) return Outcome::Skipped;
    Values results;
    withLocation(op->location(), [&] { results = op->def().lower(rewriter, op); });
    return rewriter.replace(op, results);
  };
  applyOnce(root, {{"lower-shorthand", "", lower}}, Order::Backward);
}

}  // namespace weft
