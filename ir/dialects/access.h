// One view of the ops that load or store elements: scalars or vectors, of memrefs or tensors.
#pragma once

#include "ir/index.h"

namespace weft {

class Access {
 public:
  explicit Access(const Op* op) : op_(op), position_(op->def().accessed) {}
  static std::optional<Access> match(const Op* op) {
    return op && op->def().accessed >= 0 ? std::optional(Access(op)) : std::nullopt;
  }

  const Op* op() const { return op_; }
  bool isStore() const { return op_->numResults() == 0; }
  /// Whether it moves one element, not a vector of them.
  bool isScalar() const { return data().type().isScalar(); }
  Value array() const { return op_->operand(position_); }
  /// The operands that the indices are made from. Unless the op has a `map`, they are the indices.
  Values indexOperands() const {
    return op_->operands(position_ + 1, op_->numOperands() - position_ - (mask() ? 3 : 1));
  }
  Indices indices() const {
    return op_->attr("map") ? Index::resultsOf(op_, position_ + 1) : toIndices(indexOperands());
  }
  /// What is loaded or stored.
  Value data() const { return !isStore() ? op_->result() : position_ > 0 ? op_->operand(0) : last(); }
  /// Which lanes take part; null for all.
  Value mask() const {
    return !op_->attr("map") && op_->numOperands() > position_ + 1 + array().type().rank()
               ? op_->operand(op_->numOperands() - 2)
               : Value();
  }
  /// For a masked load, the lanes that stand in for those which are off.
  Value rest() const { return !isStore() && mask() ? last() : Value(); }

 private:
  Value last() const { return op_->operand(op_->numOperands() - 1); }

  const Op* op_;
  int position_;
};

inline bool isScalarLoad(const Op* op) { return Access::match(op) && !Access(op).isStore() && Access(op).isScalar(); }
inline bool isScalarStore(const Op* op) { return Access::match(op) && Access(op).isStore() && Access(op).isScalar(); }

/// Whether the op stores or computes data, as opposed to indices and conditions.
inline bool computesData(const Op* op) {
  if (const auto access = Access::match(op)) return access->isStore();
  return op->def().scalar && !op->type().element().isIndex() && !op->type().element().isBool();
}

}  // namespace weft
