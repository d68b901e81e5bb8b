// Names every op that weft lacks in one error, before a later pass trips over the first of them.
#include "passes/builtin_passes.h"

namespace weft {

void refuseUnknownOps(Op* module, const PassOptions& /*options*/) {
  std::vector<Op*> unknown = module->collect();
  std::erase_if(unknown, [](const Op* op) { return !op->has(kForeign) || !op->enclosing("func.func"); });
  if (unknown.empty()) return;
  std::map<std::string_view, std::vector<const Op*>> byName;
  for (const Op* op : unknown) byName[op->name()].push_back(op);
  require(byName.size() > 1, unknown[0], "is not an op that weft knows or imports");
  std::string list;
  for (const auto& [name, ops] : byName)
    list += str("\n  '{}': {}, the first on line {}", name, counted(count(ops), "use"), ops[0]->location().line());
  fail(unknown[0]->location(), "weft does not know or import these ops:{}", list);
}

}  // namespace weft
