#include "passes/analysis/equivalence.h"

#include "ir/dialects/weft_attrs.h"
#include "ir/support.h"

namespace weft {
namespace {

bool haveSameAttrs(const Op* left, const Op* right) {
  const auto essential = [](const Op* op) {
    NamedAttrs entries = op->attrs().entries();
    std::erase_if(entries, [](const NamedAttr& entry) { return entry.name == kNote || entry.name == "sym_name"; });
    return entries;
  };
  const auto areEqual = [](const NamedAttr& a, const NamedAttr& b) { return a.name == b.name && a.value == b.value; };
  return left->attrs() == right->attrs() || std::ranges::equal(essential(left), essential(right), areEqual);
}

class Comparison {
 public:
  explicit Comparison(FunctionRef<bool(Value, Value)> match) : match_(match) {}

  bool compare(const Op* left, const Op* right) {
    const bool isAlike =
        &left->def() == &right->def() && left->regions().size() == right->regions().size() &&
        haveSameAttrs(left, right) &&
        std::ranges::equal(left->operands(), right->operands(), [this](Value a, Value b) { return agree(a, b); });
    for (size_t at = 0; isAlike && at < left->regions().size(); ++at) {
      if (!compare(*left->regions()[at], *right->regions()[at])) return false;
    }
    return isAlike && pair(left->results(), right->results());
  }

 private:
  bool compare(const Region& left, const Region& right) {
    if (!pair(left.arguments(), right.arguments())) return false;
    const Op* other = right.front();
    for (const Op* op : left) {
      if (!other || !compare(op, other)) return false;
      other = other->next();
    }
    return other == nullptr;
  }

  bool pair(const Values& left, const Values& right) {
    if (typesOf(left) != typesOf(right)) return false;
    for (size_t at = 0; at < left.size(); ++at) {
      partners_[left[at]] = right[at];
      paired_.insert(right[at]);
    }
    return true;
  }

  bool agree(Value left, Value right) const {
    const auto partner = partners_.find(left);
    return partner != partners_.end() ? partner->second == right : !paired_.contains(right) && match_(left, right);
  }

  FunctionRef<bool(Value, Value)> match_;
  ValueMap<Value> partners_;
  ValueSet paired_;
};

}  // namespace

size_t hashOfForm(const Op* op) {
  size_t hash = op->def().index;
  for (Value result : op->results()) hash = hash * 31 + std::hash<const void*>()(result.type().identity());
  for (const Region* region : op->regions()) {
    for (const Op* inner : *region) hash = hash * 31 + hashOfForm(inner);
  }
  return hash;
}

bool haveSameForm(const Op* left, const Op* right, FunctionRef<bool(Value, Value)> match) {
  return Comparison(match).compare(left, right);
}

}  // namespace weft
