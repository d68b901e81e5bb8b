#include "passes/transform/symbols.h"

#include <set>

#include "ir/support.h"

namespace weft {
namespace {

void sweep(Op* module, const std::set<Op*>& reached) {
  for (Op* op : module->body()) {
    if (op->is("builtin.module")) {
      sweep(op, reached);
    } else if (op->attr("sym_name") && !op->has(kForeign) && !reached.contains(op)) {
      op->erase();
    }
  }
}

}  // namespace

void keepReachable(Op* module, Ops roots) {
  SymbolTable symbols;
  std::set<Op*> reached(roots.begin(), roots.end());
  while (!roots.empty()) {
    Op* function = roots.back();
    roots.pop_back();
    const auto reach = [&](Op* target) {
      if (target && reached.insert(target).second) roots.push_back(target);
    };
    for (std::string_view companion : {kExtents, kWorkspace}) {
      if (const Attr name = function->attr(companion)) reach(symbols.find(function->parentOp(), name.text()));
    }
    function->walk([&](Op* op) {
      if (!op->def().symbol.empty()) reach(symbols.resolve(op));
    });
  }
  sweep(module, reached);
}

Function isolateEntry(Op* module, std::string_view name) {
  const Function entry = findEntry(module, name);
  keepReachable(module, {entry.op()});
  for (Function function : functionsIn(module)) {
    function.op()->setAttr("sym_visibility",
                           function.op() == entry.op() ? Attr() : Attr::string(module->context(), "private"));
  }
  return entry;
}

std::string SymbolNamer::claim(Op* module, const std::string& wanted) {
  std::string name = wanted;
  while (claimed_.contains(name) || symbols_.find(module, name)) name = str("{}_{}", wanted, ++claimed_[wanted]);
  claimed_.emplace(name, 0);
  return name;
}

}  // namespace weft
