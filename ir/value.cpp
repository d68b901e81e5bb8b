#include "ir/context_tables.h"
#include "ir/support.h"

namespace weft {

void Value::setType(Type type) const {
  if (storage_->type != type) type.context().noteChange();
  storage_->type = type;
}

Value Value::named(std::string_view name) const {
  auto* copy = static_cast<char*>(type().context().tables().arena.allocate(name.size() + 1, 1));
  std::copy(name.begin(), name.end(), copy);
  copy[name.size()] = '\0';
  storage_->name = copy;
  return *this;
}

Op* Value::definedBy(std::string_view opName) const noexcept {
  Op* op = definingOp();
  return op && op->is(opName) ? op : nullptr;
}

Region* Value::region() const noexcept {
  return storage_->isArgument ? static_cast<Region*>(storage_->owner) : definingOp()->parent();
}

Attr Value::constant() const noexcept {
  const Op* op = definingOp();
  return op && op->has(kConstant) ? op->attr("value") : Attr();
}

std::optional<int64_t> Value::constantInt() const noexcept {
  const Attr value = constant();
  return value.isInteger() ? std::optional(value.scalar().asInt()) : std::nullopt;
}

bool Value::hasOneUse() const noexcept { return isUsed() && !storage_->firstUse->next_; }

Op* Value::onlyUser() const noexcept { return hasOneUse() ? storage_->firstUse->user() : nullptr; }

std::vector<Use*> Value::uses() const {
  std::vector<Use*> all;
  for (Use* use = storage_->firstUse; use; use = use->next_) all.push_back(use);
  return all;
}

bool Value::allUses(FunctionRef<bool(const Use&)> predicate) const {
  const Use* use = storage_->firstUse;
  while (use && predicate(*use)) use = use->next_;
  return use == nullptr;
}

void Value::replaceUsesWith(Value replacement) const {
  while (replacement != *this && isUsed()) storage_->firstUse->set(replacement);
}

Types typesOf(const Values& values) {
  return mapped(values, [](Value value) { return value.type(); });
}

void Mapping::map(const Values& from, const Values& to) {
  for (size_t at = 0; at < from.size(); ++at) map(from[at], to[at]);
}

Value Mapping::operator()(Value value) const {
  const auto found = values_.find(value);
  return found == values_.end() ? value : found->second;
}

Values Mapping::operator()(const Values& values) const {
  return mapped(values, [this](Value value) { return (*this)(value); });
}

int Use::position() const { return static_cast<int>(this - user_->uses().data()); }

void Use::set(Value value) {
  if (value == value_) return;
  user_->context().noteChange();
  if (value_) {
    *back_ = next_;
    if (next_) next_->back_ = back_;
  }
  value_ = value;
  if (!value) return;
  back_ = &value.storage_->firstUse;
  next_ = *back_;
  if (next_) next_->back_ = &next_;
  *back_ = this;
}

Region* Region::create(Context& context, const Types& argumentTypes) {
  Region* region = &context.tables().regions.emplace_back();
  for (Type type : argumentTypes) region->addArgument(type);
  return region;
}

Value Region::addArgument(Type type) {
  ContextTables& tables = type.context().tables();
  auto* storage = new (tables.arena.allocate(sizeof(Value::Storage), alignof(Value::Storage)))
      Value::Storage{.type = type, .owner = this, .id = tables.numValues++, .isArgument = 1};
  storage->position = arguments_.size();
  return arguments_.emplace_back(storage);
}

void Region::setArguments(const Values& arguments) {
  arguments_ = arguments;
  for (size_t at = 0; at < arguments_.size(); ++at) arguments_[at].storage_->position = at;
}

}  // namespace weft
