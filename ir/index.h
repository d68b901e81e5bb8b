// Index arithmetic for passes. An Index is simplified as it is built, and becomes an op only when a value is needed.
#pragma once

#include "builder.h"

namespace weft {

/// An affine expression over values of type `index`.
class Index {
 public:
  Index(int64_t constant = 0) : expr_(constant) {}
  /// Looks through constants and through `affine.apply`s other than those that `named` made.
  Index(Value value);
  // Inline, these would be repeated in thousands of places.
  Index(const Index&);
  Index(Index&&) noexcept;
  Index& operator=(const Index&);
  Index& operator=(Index&&) noexcept;
  ~Index();
  /// The results of a map on these operands.
  static std::vector<Index> apply(const AffineMap& map, const std::vector<Index>& operands);
  /// The results of the `map` of an affine op, whose operands start at `first`.
  static std::vector<Index> resultsOf(const Op* op, int first = 0);

  std::optional<int64_t> constant() const { return expr_.asConstant(); }
  /// The constant, or `dynamic`.
  int64_t extent() const { return constant().value_or(dynamic); }
  bool operator==(const Index& other) const { return expr_ == other.expr_; }
  Values operands() const;
  Value materialize(Builder& builder) const;

  friend Index operator+(const Index& left, const Index& right) { return {left.expr_ + right.expr_, left, right}; }
  friend Index operator-(const Index& left, const Index& right) { return {left.expr_ - right.expr_, left, right}; }
  friend Index operator*(const Index& left, const Index& right) { return {left.expr_ * right.expr_, left, right}; }
  Index floorDiv(const Index& divisor) const { return binary(AffineKind::FloorDiv, divisor); }
  Index ceilDiv(const Index& divisor) const { return binary(AffineKind::CeilDiv, divisor); }
  Index mod(const Index& divisor) const { return binary(AffineKind::Mod, divisor); }
  // With a constant, these spare each of many calls a temporary.
  bool operator==(int64_t number) const noexcept;
  Index operator+(int64_t number) const;
  Index operator-(int64_t number) const;
  Index operator*(int64_t number) const;
  Index floorDiv(int64_t divisor) const;
  Index ceilDiv(int64_t divisor) const;

  /// How much the index grows with the value, if that is a constant. Other values are taken not to move.
  std::optional<int64_t> slopeIn(Value value) const;

  /// One map for all the indices, and its operands.
  static std::pair<AffineMap, Values> toMap(const std::vector<Index>& indices);

  /// For analyses: the expression, a part of it as an index, and what one of its terms multiplies.
  const AffineExpr& expr() const { return expr_; }
  Index with(AffineExpr part) const { return {std::move(part), *this, {}}; }
  Index factorOf(const AffineTerm& term) const;
  Value valueOf(const AffineTerm& leaf) const { return valueOf(leaf.position); }
  Index binary(AffineKind kind, const Index& right) const {
    return {AffineExpr::binary(kind, expr_, right.expr_), *this, right};
  }
  /// Whether the expression is small enough to be composed into others.
  bool isShort() const;

 private:
  Index(AffineExpr expr, const Index& left, const Index& right);
  static Index leaf(Value value);
  Value valueOf(int64_t id) const;

  AffineExpr expr_;  // a symbol's position is its value's id
  Values values_;
};

using Indices = std::vector<Index>;

Indices toIndices(const Values& values);
Values materialize(Builder& builder, const Indices& indices);
Shape extentsOf(const Indices& indices);
Index productOf(const Indices& factors);
/// The least or greatest of the indices. An op that has to be created for it gets the name.
Index minOf(Builder& builder, const Indices& indices, std::string_view name = {});
Index maxOf(Builder& builder, const Indices& indices, std::string_view name = {});
/// The index as a variable of this name, which generated code keeps, unless it is a constant or a value already.
Index named(Builder& builder, const Index& index, std::string_view name);
/// The indices that no other one makes needless in a minimum (`sign` 1) or a maximum (`sign` -1).
Indices pruneExtremes(const Indices& indices, int sign);

}  // namespace weft
