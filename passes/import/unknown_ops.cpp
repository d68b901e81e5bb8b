// Names all that a program needs and weft lacks in one error, before a later pass trips over the first of them.
#include "passes/import/importer.h"
#include "passes/import/onnx/import.h"
#include "passes/import/passes.h"

namespace weft {
namespace {

// An ONNX op that stays only because one of its inputs does is not at fault.
Strings lacksFor(const Op* op) {
  return op->name().starts_with("onnx.") ? onnx::obstaclesOf(op) : Strings{str("'{}'", op->name())};
}

std::string placeOf(const Op* op) {
  const Attr node = attrOf(op, onnx::kNodeName);
  return node ? str("in the node '{:.80}'", node.text()) : str("on line {}", op->location().line());
}

}  // namespace

void refuseAmong(const Ops& ops) {
  std::map<std::string, std::vector<const Op*>> users;
  const Op* first = nullptr;
  for (const Op* op : ops) {
    for (const std::string& lack : op->has(kForeign) ? lacksFor(op) : Strings()) users[lack].push_back(op);
    if (!first && !users.empty()) first = op;
  }
  if (!first) return;
  std::string list;
  for (const auto& [lack, uses] : users)
    list += str("\n  {}: {}, the first {}", lack, counted(count(uses), "use"), placeOf(uses[0]));
  if (attrOf(first, onnx::kNodeName)) list += "\n--output NAME ends the model at a value before such a node";
  fail(first->location(), "this needs what weft does not know or import:{}", list);
}

void refuseUnknownOps(Op* module, const PassOptions& /*options*/) {
  Ops foreign = module->collect();
  std::erase_if(foreign, [](const Op* op) { return !op->has(kForeign) || !op->enclosing("func.func"); });
  refuseAmong(foreign);
  if (!foreign.empty()) require(false, foreign[0], "is not supported on ({})", join(typesOf(foreign[0]->operands())));
}

}  // namespace weft
