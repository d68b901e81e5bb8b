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

  /// How much the index grows with the value, if that is a constant. Other values are taken not to move.
  std::optional<int64_t> slopeIn(Value value) const;
  /// Whether the index is a multiple of `factor` for all that loop steps and `affine.min`s allow.
  bool isMultipleOf(int64_t factor) const;
  /// Whether the index is at least 0, given that extents are.
  bool isNeverNegative() const { return isNeverNegative(kReach); }
  /// An index that is never less and uses only `known` values, if the `affine.min`s behind this one give one.
  std::optional<Index> boundAbove(FunctionRef<bool(Value)> known) const { return boundAbove(known, kReach); }
  std::optional<int64_t> constantBound() const;

  /// One map for all the indices, and its operands.
  static std::pair<AffineMap, Values> toMap(const std::vector<Index>& indices);

 private:
  static constexpr int kReach = 6;  // how many definitions an analysis looks through

  Index(AffineExpr expr, const Index& left, const Index& right);
  static Index leaf(Value value);
  Index binary(AffineKind kind, const Index& right) const {
    return {AffineExpr::binary(kind, expr_, right.expr_), *this, right};
  }
  Index with(AffineExpr expr) const { return {std::move(expr), *this, {}}; }
  Value valueOf(int64_t id) const;
  bool isMultipleOf(int64_t factor, int reach) const;
  bool isNeverNegative(int reach) const;
  std::optional<Index> boundAbove(FunctionRef<bool(Value)> known, int reach) const;
  std::optional<Index> boundFactor(const AffineTerm& term, FunctionRef<bool(Value)> known, int reach) const;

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
