#include "tools/program/explain/layers.h"

#include "ir/dialects/access.h"
#include "ir/dialects/func.h"
#include "passes/analysis/aliasing.h"
#include "tools/program/explain/json.h"

namespace weft {
namespace {

constexpr std::string_view kDialect = "onnx.";

bool doesWork(Op* op) {
  return isScalarStore(op) || (op->def().scalar && !op->type().element().isIndex() && !op->type().element().isBool());
}

int64_t bytesOf(Op* allocation, Estimate& estimate) {
  int64_t bytes = byteSize(allocation->type().dtype());
  int next = 0;
  for (int64_t extent : allocation->type().shape())
    bytes = checkedMultiply(bytes, extent == dynamic ? estimate(allocation->operand(next++)) : extent).value_or(0);
  return std::max<int64_t>(bytes, 0);
}

}  // namespace

Layers::Layers(Op* module) {
  module->walk([&](Op* op) {
    if (!op->name().starts_with(kDialect) || op->numResults() == 0 || op->numOperands() == 0) return;
    const std::string result(op->result(0).name());
    const std::string& name = op->attr("onnx_node_name").text();
    layers_[op->location().lineOfText()] = {name.empty() ? result : name,
                                            std::string(op->name().substr(kDialect.size())), result};
  });
}

void Layers::findTypes(Op* module) {
  std::set<int> found;
  module->walk([&](Op* op) {
    const auto layer = layers_.find(op->location().lineOfText());
    if (layer == layers_.end() || found.contains(layer->first) || op->numResults() == 0) return;
    layer->second.type = op->result(0).type().str();
    if (op->result(0).name() == layer->second.result) found.insert(layer->first);
  });
}

void Layers::addNests(const Region& region, std::unordered_map<const Op*, int>& nestOf) {
  for (Op* op : region) {
    if (op->has(kBranches)) {
      for (const Region* branch : op->regions()) addNests(*branch, nestOf);
      continue;
    }
    // What stands behind a loop finishes its work, as the stores of a register tile do.
    if (op->has(kLoop) || bytesInNest_.empty()) bytesInNest_.push_back(0);
    op->walk([&](Op* inner) {
      const int nest = nestOf[inner] = count(bytesInNest_) - 1;
      const auto layer = layers_.find(inner->location().lineOfText());
      if (layer != layers_.end() && doesWork(inner)) layer->second.nest = nest;
    });
  }
}

void Layers::findNests(Op* module, Estimate estimate) {
  std::unordered_map<const Op*, int> nestOf;
  for (Function function : functionsIn(module)) addNests(function.body(), nestOf);
  for (Op* allocation : module->collect("memref.alloc")) {
    int first = INT32_MAX;
    int last = -1;
    for (const Use* use : usesThroughViews(allocation->result())) {
      if (use->user()->has(kGivesExtent) || !nestOf.contains(use->user())) continue;
      first = std::min(first, nestOf.at(use->user()));
      last = std::max(last, nestOf.at(use->user()));
    }
    const int64_t bytes = bytesOf(allocation, estimate);
    for (int nest = first; nest <= last; ++nest) bytesInNest_[nest] = wrappingAdd(bytesInNest_[nest], bytes);
  }
}

std::string Layers::json() const {
  const Strings rows = mapped(layers_, [&](const auto& entry) {
    const Layer& layer = entry.second;
    return str(R"({{"line":{},"name":{},"op":{},"type":{},"nest":{},"bytes":{}}})", entry.first, jsonString(layer.name),
               jsonString(layer.op), jsonString(layer.type), layer.nest, layer.nest < 0 ? 0 : bytesInNest_[layer.nest]);
  });
  return str("[{}]", join(rows, ",\n"));
}

}  // namespace weft
