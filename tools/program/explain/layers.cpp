#include "tools/program/explain/layers.h"

#include "passes/import/onnx/import.h"
#include "tools/program/explain/json.h"

namespace weft {

Layers::Layers(Op* module) {
  module->walk([&](Op* op) {
    if (!op->name().starts_with(onnx::kPrefix) || op->numResults() == 0 || op->numOperands() == 0) return;
    // The nodes of an inlined function share a line.
    if (!layers_.empty() && layers_.back().location.offset == op->location().offset) layers_.pop_back();
    const std::string& name = op->attr(onnx::kNodeName).text();
    const std::string& custom = op->attr(onnx::kFunctionName).text();
    Ints readers;
    for (Value result : op->results()) {
      for (const Use* use : result.uses()) readers.push_back(use->user()->location().lineOfText());
    }
    std::ranges::sort(readers);
    layers_.push_back({op->location(), name.empty() ? std::string(op->result().name()) : name,
                       custom.empty() ? std::string(op->name().substr(onnx::kPrefix.size())) : custom, readers});
  });
}

std::string Layers::json() const {
  const Strings rows = mapped(layers_, [&](const Layer& layer) {
    const SourceOp* node = layer.location.sourceOp();
    return str(R"({{"line":{},"name":{},"op":{},"types":{},"readers":[{}]}})", layer.location.lineOfText(),
               jsonString(layer.name), jsonString(layer.op), jsonString(node ? node->types : ""),
               join(layer.readers, ","));
  });
  return str("[{}]", join(rows, ",\n"));
}

}  // namespace weft
