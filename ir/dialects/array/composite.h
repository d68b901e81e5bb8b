// How a file of the dialect defines its ops: a row for each, with the function that infers a primitive's type or
// builds a composite.
#pragma once

#include "ir/dialects/array/elementwise.h"
#include "ir/dialects/array/nd.h"

namespace weft::nd {

/// One use of a composite. The accessors throw an Error for an attribute that is missing or of another kind.
class Call {
 public:
  Call(Scope& scope, const OpState& state) : scope_(scope), state_(state) {}

  Scope& scope() const { return scope_; }
  std::string_view name() const { return state_.def->name; }
  int numOperands() const { return count(state_.operands); }
  Expr operator[](int position) const { return scope_.wrap(state_.operands.at(position)); }
  Exprs operands() const;
  /// An operand that must be a tensor of such elements.
  Expr tensor(int position, Accepts accepts = Accepts::Anything) const;
  /// The result type as it is written.
  Type written() const;
  /// The written extents, with the operands from `first` on for its `?`s as far as they go.
  std::vector<std::optional<Index>> writtenExtents(int first) const;
  /// The same where each `?` needs an operand, which must not be negative.
  Indices givenExtents(int first) const;

  Attr attrs() const { return Attr::dictionary(*state_.def->context, state_.attrs); }
  int64_t integer(std::string_view attr, std::optional<int64_t> otherwise = {}) const;
  Ints integers(std::string_view attr, std::optional<Ints> otherwise = {}) const;
  std::string text(std::string_view attr, std::optional<std::string> otherwise = {}) const;

 private:
  Scope& scope_;
  const OpState& state_;
};

struct Composite {
  std::string_view name;
  Arity operands;
  /// The names of its attributes, between spaces.
  std::string_view attrs;
  Expr (*build)(const Call&);
};

struct Primitive {
  std::string_view name;
  Arity operands;
  std::string_view attrs;
  Type (*infer)(const OpState&);
};

std::span<const Primitive> primitives();
std::span<const Composite> shapingOps();
std::span<const Composite> partOps();
std::span<const Composite> indexingOps();
std::span<const Composite> productOps();
std::span<const Composite> reductionOps();
std::span<const Composite> activationOps();
std::span<const Composite> maskOps();
std::span<const Composite> randomOps();

/// The attribute of `slice` and `update` that holds their subscripts, with a `?` for each operand among them.
inline constexpr std::string_view kSubscripts = "at";

Type inferElementwise(const OpState& state);
/// The types of the operands, which must be ranked tensors or, unless `needsTensors`, scalars.
Types numericOperands(const OpState& state, bool needsTensors);
Type writtenType(const OpState& state);
void requireAccepted(std::string_view opName, Accepts accepts, Type element);
void requireSameElements(std::string_view opName, Type left, Type right);
void requireOneOf(std::string_view what, std::string_view word, const Strings& known);

}  // namespace weft::nd
