#include "ir/context.h"

#include "ir/context_tables.h"
#include "ir/dialects/dialects.h"
#include "ir/support.h"

namespace weft {

Context::Context() : tables_(std::make_unique<ContextTables>()) {
  for (auto add : {addBuiltinOps, addFuncOps, addArrayOps, addArithOps, addAffineOps, addScfOps, addMemRefOps,
                   addTensorOps, addSliceOps, addReshapeOps, addStructuredOps, addTiledLoopOp, addVectorOps, addWeftOps,
                   addNamedOps, addTensorShorthand, addScfShorthand, addAffineShorthand, addBufferizationOps}) {
    add(*this);
  }
}

Context::~Context() = default;

void Context::registerOp(OpDef def) {
  if (findOp(def.name)) fail("the op '{}' is registered already", def.name);
  def.context = this;
  def.index = count(tables_->defs);
  const OpDef& stored = tables_->defs.emplace_back(std::move(def));
  tables_->defsByName[stored.name] = &stored;
}

const OpDef* Context::findOp(std::string_view name) const {
  const auto found = tables_->defsByName.find(name);
  return found == tables_->defsByName.end() || (found->second->traits & kForeign) != 0 ? nullptr : found->second;
}

std::vector<const OpDef*> Context::registeredOps() const {
  std::vector<const OpDef*> defs;
  for (const OpDef& def : tables_->defs) {
    if ((def.traits & kForeign) == 0) defs.push_back(&def);
  }
  return defs;
}

const OpDef& Context::foreignOp(std::string_view name) {
  if (!tables_->defsByName.contains(name)) {
    registerOp({.name = std::string(name),
                .operands = atLeast(0),
                .results = atLeast(0),
                .effect = Effect::Writes,
                .traits = kForeign,
                .regions = atLeast(0)});
  }
  return *tables_->defsByName.at(name);
}

const SourceFile& Context::addSource(std::string name, std::string text, bool isListing) {
  SourceFile& source = tables_->sources.emplace_back(std::move(name), std::move(text), isListing);
  return *tables_->sourcesByName.emplace(source.name(), &source)->second;
}

Location Context::locate(const std::string& file, int64_t line, int64_t column, Location mention) {
  if (!SourceFile({}, {}).offsetOf(line, column)) return {};
  for (auto [known, end] = tables_->sourcesByName.equal_range(file); known != end; ++known) {
    SourceFile& source = *known->second;
    const auto offset = source.offsetOf(line, column);
    if (offset && mention && mention.file != &source) source.mentions_.emplace(*offset, mention.line());
    if (offset) return {&source, *offset};
  }
  addSource(file, {});
  return locate(file, line, column, mention);
}

void Context::freeConstantsBesides(const Ops& roots) {
  if (tables_->largeConstants.empty()) return;
  std::unordered_set<const void*> held;
  Attrs pending;
  for (Op* root : roots) root->walk([&](const Op* op) { pending.push_back(op->attrs()); });
  while (!pending.empty()) {
    const Attr attr = pending.back();
    pending.pop_back();
    if (!held.insert(attr.identity()).second) continue;
    append(pending, attr.items());
    for (const NamedAttr& entry : attr.entries()) pending.push_back(entry.value);
  }
  std::erase_if(tables_->largeConstants, [&](Attr::Storage* constant) {
    if (!held.contains(constant)) std::string().swap(constant->text);
    return constant->text.empty();
  });
}

Observer& Context::observer() const { return observer_ ? *observer_ : tables_->idleObserver; }
uint32_t Context::numValues() const { return tables_->numValues; }

}  // namespace weft
