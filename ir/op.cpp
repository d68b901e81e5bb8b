#include "ir/op.h"

#include "ir/context_tables.h"
#include "ir/support.h"

namespace weft {
namespace {

// Orders leave gaps, so that most insertions need no renumbering.
constexpr uint32_t kOrderGap = 64;

std::string_view describe(AttrKind kind) {
  constexpr std::string_view kNames[] = {"a unit",
                                         "a number",
                                         "a string",
                                         "a symbol",
                                         "a type",
                                         "an array",
                                         "an array<i64>",
                                         "a dictionary",
                                         "an affine map",
                                         "dense elements",
                                         "a dialect's attribute"};
  return kNames[static_cast<int>(kind)];
}

}  // namespace

Attr OpState::attr(std::string_view name) const {
  const NamedAttr* entry = findNamed(attrs, name);
  return entry ? entry->value : Attr();
}

void OpState::setAttr(std::string_view name, Attr value) {
  std::erase_if(attrs, [&](const NamedAttr& entry) { return entry.name == name; });
  if (value) attrs.push_back({std::string(name), value});
}

Op* Op::create(const OpState& state) {
  constexpr size_t kMostResults = UINT16_MAX;
  constexpr size_t kMostRegions = 10'000;
  if (state.resultTypes.size() > kMostResults || state.regions.size() > kMostRegions) {
    fail(state.location, "an op has at most {} results and {} regions", kMostResults, kMostRegions);
  }
  Context& context = *state.def->context;
  ContextTables& tables = context.tables();
  const size_t bytes =
      sizeof(Op) + state.resultTypes.size() * sizeof(Value::Storage) + state.regions.size() * sizeof(void*);
  Op* op = new (tables.arena.allocate(bytes, alignof(Op))) Op();
  op->def_ = state.def;
  op->file_ = state.location.file;
  op->offset_ = state.location.offset;
  op->numResults_ = static_cast<uint16_t>(state.resultTypes.size());
  op->numRegions_ = static_cast<uint16_t>(state.regions.size());
  if (!state.attrs.empty()) op->attrs_ = Attr::dictionary(context, state.attrs);
  for (uint32_t at = 0; at < op->numResults_; ++at) {
    new (op->resultStorage() + at)
        Value::Storage{.type = state.resultTypes[at], .owner = op, .id = tables.numValues++, .position = at};
  }
  for (size_t at = 0; at < state.regions.size(); ++at) {
    op->regions()[at] = state.regions[at];
    state.regions[at]->parentOp_ = op;
  }
  op->setOperands(state.operands);
  return op;
}

Effect Op::effect() const noexcept {
  Effect strongest = def_->effect;
  if (has(kStructured) && anyOf(uses(), [](const Use& use) { return use.value().type().isMemRef(); })) {
    return Effect::Writes;
  }
  for (const Region* region : regions()) {
    for (const Op* op = region->front(); op && strongest != Effect::Writes; op = op->next()) {
      strongest = std::max(strongest, op->effect());
    }
  }
  return strongest;
}

bool Op::isDead() const {
  for (int at = 0; at < numResults(); ++at) {
    if (result(at).isUsed()) return false;
  }
  return !has(kTerminator) && effect() <= Effect::Reads;
}

Values Op::operands(int first, int length) const {
  return mapped(uses().subspan(first, length < 0 ? std::dynamic_extent : length),
                [](const Use& use) { return use.value(); });
}

void Op::setOperands(const Values& values) {
  if (values.size() != numOperands_) {
    for (Use& use : uses()) use.set({});
    if (values.size() > numOperands_) {
      operands_ = static_cast<Use*>(context().tables().arena.allocate(values.size() * sizeof(Use), alignof(Use)));
    }
    numOperands_ = static_cast<uint32_t>(values.size());
    for (Use& use : uses()) (new (&use) Use())->user_ = this;
  }
  for (int at = 0; at < numOperands(); ++at) setOperand(at, values[at]);
}

Values Op::results() const {
  Values all(numResults_);
  for (int at = 0; at < numResults(); ++at) all[at] = result(at);
  return all;
}

Attr Op::attr(std::string_view name, AttrKind kind) const {
  const Attr value = attr(name);
  require(value.is(kind), this, "needs the attribute '{}' to be {}", name, describe(kind));
  return value;
}

int64_t Op::intAttr(std::string_view name) const {
  require(attr(name).isInteger(), this, "needs the attribute '{}' to be an integer", name);
  return attr(name).scalar().asInt();
}

const Ints& Op::intsAttr(std::string_view name) const {
  require(attr(name).holdsInts(), this, "needs the attribute '{}' to be a list of integers", name);
  return attr(name).ints();
}

void Op::setAttr(std::string_view name, Attr value) {
  if (attr(name) == value) return;
  OpState changed{.attrs = attrs_.entries()};
  changed.setAttr(name, value);
  attrs_ = changed.attrs.empty() ? Attr() : Attr::dictionary(context(), changed.attrs);
  context().noteChange();
}

Op* Op::parentOp() const noexcept { return parent_ ? parent_->parentOp() : nullptr; }

Op* Op::enclosing(std::string_view name) const noexcept {
  Op* op = parentOp();
  while (op && !op->is(name)) op = op->parentOp();
  return op;
}

bool Op::contains(const Op* other) const noexcept {
  while (other && other != this) other = other->parentOp();
  return other != nullptr;
}

bool Op::defines(Value value) const noexcept { return contains(value.region()->parentOp()); }

Op* Op::ancestorIn(const Region* region) const noexcept {
  Op* op = const_cast<Op*>(this);
  while (op && op->parent() != region) op = op->parentOp();
  return op;
}

bool Op::isBefore(const Op* other) const noexcept {
  if (!parent_->isOrdered_) {
    uint32_t order = 0;
    for (const Op* op = parent_->first_; op; op = op->next_) op->order_ = order += kOrderGap;
    parent_->isOrdered_ = true;
  }
  return order_ < other->order_;
}

void Op::unlink() {
  context().noteChange();
  if (!parent_) return;
  (previous_ ? previous_->next_ : parent_->first_) = next_;
  (next_ ? next_->previous_ : parent_->last_) = previous_;
  parent_ = nullptr;
}

void Op::moveTo(Region& region, Op* before) {
  if (before == this || (parent_ == &region && next_ == before)) return;
  unlink();
  parent_ = &region;
  next_ = before;
  previous_ = before ? before->previous_ : region.last_;
  (previous_ ? previous_->next_ : region.first_) = this;
  (next_ ? next_->previous_ : region.last_) = this;

  const uint32_t low = previous_ ? previous_->order_ : 0;
  const uint32_t high = next_ ? next_->order_ : low + 2 * kOrderGap;
  order_ = low + (high - low) / 2;
  if (order_ <= low || order_ >= high) region.isOrdered_ = false;
}

void Op::erase() {
  for (int at = 0; at < numResults(); ++at) {
    if (result(at).isUsed()) throw InternalError(str("'{}' was erased while its result is in use", name()));
  }
  unlink();
  walk([](Op* op) {
    for (Use& use : op->uses()) use.set({});
  });
  for (Op* op : numRegions_ > 0 ? collect() : Ops()) op->isErased_ = 1;
  isErased_ = 1;
}

OpState Op::state() const { return {def_, location(), operands(), typesOf(results()), attrs_.entries()}; }

Op* Op::clone(Mapping& mapping) const {
  OpState copied{def_, location(), mapping(operands()), typesOf(results())};
  for (const Region* region : regions()) {
    Region* copy = copied.regions.emplace_back(Region::create(context()));
    for (Value argument : region->arguments())
      mapping.map(argument, copy->addArgument(argument.type()).namedAfter(argument));
    for (const Op* op : *region) op->clone(mapping)->moveTo(*copy);
  }
  Op* copy = create(copied);
  copy->attrs_ = attrs_;
  for (int at = 0; at < numResults(); ++at) mapping.map(result(at), copy->result(at).namedAfter(result(at)));
  return copy;
}

void Op::walk(FunctionRef<void(Op*)> visit) {
  visit(this);
  if (isErased_) return;
  for (const Region* region : regions()) {
    for (Op* op : *region) op->walk(visit);
  }
}

Ops Op::collect(std::string_view name) {
  Ops ops;
  walk([&](Op* op) {
    if (name.empty() || op->is(name)) ops.push_back(op);
  });
  return ops;
}

}  // namespace weft
