#include "passes/legalize/nest_names.h"

#include <map>

#include "ir/dialects/access.h"
#include "ir/dialects/shapes.h"
#include "ir/support.h"
#include "passes/transform/extraction.h"

namespace weft {
namespace {

// The steps between layers. Beside another op they are left out of a name, and a comment leaves out their nodes' names.
constexpr std::string_view kMinorKinds =
    "add sub mul div neg pow sqrt cast where reshape transpose flatten squeeze unsqueeze expand broadcast slice split "
    "pad concat identity batch_normalization quantize_linear dequantize_linear";

bool isMinor(const SourceOp* source) { return contains(split(kMinorKinds, ' '), source->kind); }

// In the order of the file.
std::vector<const SourceOp*> sourcesOf(const Ops& nest) {
  std::map<uint32_t, const SourceOp*> sources;
  for (const Op* op : opsOf(nest)) {
    if (computesData(op) && op->location().sourceOp()) sources[op->location().offset] = op->location().sourceOp();
  }
  return mapped(sources, [](const auto& entry) { return entry.second; });
}

// The last array that the nest writes and that outlives it, or null.
Value resultOf(const Ops& nest) {
  Value result;
  for (const Op* op : opsOf(nest)) {
    const auto access = Access::match(op);
    Value array = access && access->isStore() ? access->array() : Value();
    const auto isWithin = [&] { return anyOf(nest, [&](const Op* part) { return part->defines(array); }); };
    const auto isReshaped = [&] {
      return array.definingOp() && array.definingOp()->has(kReshapes) && !expands(array.definingOp());
    };
    while (array && (isWithin() || isReshaped())) {
      const Op* view = array.definingOp();
      array = view && view->has(kView) && !view->is("memref.view") ? view->operand(0) : Value();
    }
    if (array) result = array;
  }
  return result;
}

std::string shapeOf(Value array) {
  const Strings extents = mapped(iota(array.type().rank()), [&](int axis) -> std::string {
    const auto extent = findExtent(array, axis);
    if (!extent) return "?";
    return extent->expr().str([&](AffineKind kind, int64_t id) {
      const std::string name = nameInSource(extent->valueOf(AffineTerm{1, kind, id, {}}));
      return name.empty() ? "?" : name;
    });
  });
  return str("[{}]", join(extents));
}

}  // namespace

std::string nameOfNest(const Ops& nest, bool isOneOfSeveral) {
  std::vector<const SourceOp*> sources = sourcesOf(nest);
  if (!allOf(sources, isMinor)) std::erase_if(sources, isMinor);
  Value result = resultOf(nest);
  while (result && !result.isNamed() && extractsSlice(result.definingOp())) result = result.definingOp()->operand(0);
  const std::string array(result ? result.nameOr("") : "");
  const std::string_view verb = !readsMemory(nest)                                  ? "fill"
                                : nest[0]->attr(kNote).text().starts_with("a copy") ? "copy"
                                                                                    : "compute";
  if (sources.empty() || verb != "compute") return str("{}_{:.40}", verb, array.empty() ? "temporary" : array);
  Strings parts;
  const auto add = [&](const std::string& part) {
    // A number may follow, to tell it from its like.
    if (!contains(parts, part) && (parts.empty() || join(parts + Strings{part, "99"}, "_").size() <= kLongestName))
      parts.push_back(part);
  };
  for (const SourceOp* source : sources) add(source->kind);
  if (isOneOfSeveral && !array.empty()) add(array);
  // A single word may be a function of the C library.
  return parts.size() > 1 || !allOf(parts[0], [](char letter) { return letter >= 'a'; }) ? join(parts, "_")
                                                                                         : "compute_" + parts[0];
}

std::string noteOfNest(const Ops& nest) {
  std::vector<const SourceOp*> nodes = sourcesOf(nest);
  std::erase_if(nodes, [](const SourceOp* source) { return source->op.empty(); });
  const std::string& own = nest[0]->attr(kNote).text();
  if (nodes.empty()) return own;
  // The first layer has its name, and so has each convolution.
  const SourceOp* first = std::ranges::min(nodes, {}, isMinor);
  const Strings parts = mapped(nodes, [&](const SourceOp* node) {
    return node == first || node->op.ends_with("Conv") ? str("{} '{:.100}'", node->op, node->name) : node->op;
  });
  if (!readsMemory(nest) && !own.empty()) return str("{}, for {}", own.substr(0, own.find(';')), parts[0]);
  const Value result = resultOf(nest);
  return join(abridged(parts), " + ") + (result && result.type().rank() > 0 ? " -> " + shapeOf(result) : "");
}

}  // namespace weft
