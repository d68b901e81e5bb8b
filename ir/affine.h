// Affine expressions and maps. An expression is always in normal form, so building one also simplifies it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "function_ref.h"
#include "scalar.h"

namespace weft {

enum class AffineKind : uint8_t { Dim, Symbol, Product, FloorDiv, CeilDiv, Mod };

struct AffineTerm;

/// A constant plus a sum of terms, sorted and with like terms merged. Arithmetic wraps at 64 bits.
class AffineExpr {
 public:
  AffineExpr(int64_t constant = 0);
  static AffineExpr dim(int64_t position);
  static AffineExpr symbol(int64_t position);
  /// `left kind right`, for the kinds from Product on.
  static AffineExpr binary(AffineKind kind, const AffineExpr& left, const AffineExpr& right);

  int64_t constant() const { return constant_; }
  const std::vector<AffineTerm>& terms() const { return terms_; }
  std::optional<int64_t> asConstant() const;
  /// The position of the dimension where the expression is just that, or else -1.
  int asDim() const;
  bool usesDim(int position) const;
  /// The number of terms, nested ones included.
  int size() const;

  using Leaf = FunctionRef<AffineExpr(AffineKind, int64_t)>;
  /// Replaces every dimension and symbol.
  AffineExpr substitute(Leaf replacement) const;
  void forEachLeaf(FunctionRef<void(AffineKind, int64_t)> visit) const;
  int64_t evaluate(const int64_t* dims, const int64_t* symbols) const;
  std::string str(FunctionRef<std::string(AffineKind, int64_t)> nameOfLeaf) const;

  friend AffineExpr operator+(const AffineExpr& left, const AffineExpr& right);
  friend AffineExpr operator-(const AffineExpr& left, const AffineExpr& right);
  friend AffineExpr operator*(const AffineExpr& left, const AffineExpr& right);
  bool operator==(const AffineExpr& other) const { return compare(other) == 0; }
  int compare(const AffineExpr& other) const;

 private:
  explicit AffineExpr(AffineTerm term);
  AffineExpr scaled(int64_t factor) const;
  AffineExpr dividedBy(AffineKind kind, int64_t divisor) const;

  int64_t constant_ = 0;
  std::vector<AffineTerm> terms_;
};

/// A coefficient times a dimension, a symbol, or an operation on two expressions that is not linear.
struct AffineTerm {
  int64_t coefficient;
  AffineKind kind;
  int64_t position;
  std::vector<AffineExpr> operands;

  bool isLeaf() const { return operands.empty(); }
  /// What a term that is no leaf makes of the values of its operands, without its coefficient.
  int64_t apply(int64_t left, int64_t right) const;
};

inline AffineExpr::AffineExpr(int64_t constant) : constant_(constant) {}
inline AffineExpr operator-(const AffineExpr& left, const AffineExpr& right) { return left + right.scaled(-1); }
inline AffineExpr operator*(const AffineExpr& left, const AffineExpr& right) {
  return AffineExpr::binary(AffineKind::Product, left, right);
}

struct AffineMap {
  int numDims = 0;
  int numSymbols = 0;
  std::vector<AffineExpr> results = {};

  static AffineMap identity(int rank);
  /// The map whose results are these dimensions; -1 stands for the constant 0.
  static AffineMap projection(int numDims, const Ints& dims);

  int numInputs() const { return numDims + numSymbols; }
  int numResults() const { return static_cast<int>(results.size()); }
  /// For each result the dimension that it is, or -1.
  Ints dims() const;
  bool usesDim(int position) const;
  /// Whether each result is a constant or a dimension that no other result is.
  bool isProjection() const;
  /// This map applied to the results of `inner`. Neither may have symbols.
  AffineMap after(const AffineMap& inner) const;
  Ints evaluate(const Ints& inputs) const;
  std::string str() const;

  bool operator==(const AffineMap&) const = default;
};

}  // namespace weft
