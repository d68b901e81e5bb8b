// NumPy-like builders of array ops. Composites, C++ expressions and the importers all come down to these, and these
// to the few primitives. Axes may be negative, and a builder throws an Error for what it cannot accept.
#pragma once

#include "ir/index.h"
#include "ir/support.h"

namespace weft::nd {

using weft::operator+;

class Expr;

/// Builds at a builder's insertion point, and remembers the extents of what it built as index arithmetic.
class Scope {
 public:
  explicit Scope(Builder& builder) : builder_(&builder) {}

  Builder& builder() const { return *builder_; }
  Expr wrap(Value value);
  Expr wrap(Value value, Indices extents);
  Index extentOf(Value value, int axis);

  /// Scalars.
  Expr number(double value, Type element);
  Expr number(Scalar value, Type element);
  Expr index(const Index& value);
  /// A constant tensor.
  Expr table(const Shape& shape, Type element, const std::vector<double>& numbers);
  /// Equal calls give equal indices, so that extents which must agree are seen to.
  Index min(const Index& left, const Index& right) { return extreme(left, right, 1); }
  Index max(const Index& left, const Index& right) { return extreme(left, right, -1); }
  Value compare(std::string_view predicate, const Index& left, const Index& right);
  /// Fails the call unless `left <= right`. Each `{}` in the message stands for one of the numbers.
  void checkAtMost(const Index& left, const Index& right, std::string_view message, const Indices& numbers);

  /// Runs `build` within a region, and then forgets the indices that it made there.
  void nested(FunctionRef<void()> build);

 private:
  struct Extreme {
    Index left;
    Index right;
    int sign;
    Index result;
  };

  Index extreme(const Index& left, const Index& right, int sign);

  Builder* builder_;
  ValueMap<Indices> extents_;
  std::vector<Extreme> extremes_;
};

/// A tensor or a scalar within a scope.
class Expr {
 public:
  Expr() = default;
  Expr(Scope& scope, Value value) : scope_(&scope), value_(value) {}

  explicit operator bool() const { return !!value_; }
  Scope& scope() const { return *scope_; }
  Builder& builder() const { return scope_->builder(); }
  Value value() const { return value_; }
  Type type() const { return value_.type(); }
  Type element() const { return type().element(); }
  int rank() const { return type().rank(); }
  /// The axis counted from 0.
  int axis(int64_t given) const;
  Index extent(int64_t given) const { return scope_->extentOf(value_, axis(given)); }
  Indices extents() const;
  /// What messages call it.
  std::string name() const;
  /// Gives it a name for generated source, unless it has one.
  Expr named(std::string_view name) const;

 private:
  Scope* scope_ = nullptr;
  Value value_;
};

using Exprs = std::vector<Expr>;

/// An Expr, or a number that takes the element type of the Expr beside it.
struct Operand {
  Operand(Expr given) : expr(given) {}
  Operand(double given) : number(given) {}

  Expr expr;
  double number = 0;
};

// Primitives: each has a lowering and a meaning in the interpreter.

/// Whether it is a constant that holds only zeros, as the biases of some exporters do.
bool isZero(Expr x);
/// The elementwise op `array.NAME`. An addition of zeros gives the other operand, whose -0 thus stays.
Expr apply(std::string_view name, const std::vector<Operand>& operands);
Expr cast(Expr x, Type element);
/// Each element is its index along the axis.
Expr iota(Scope& scope, const Indices& extents, int64_t axis, Type element);
/// `result[i...] = x[map(i...)]`, for a map of sums that stays within `x`.
Expr reindex(Expr x, const AffineMap& map, const Indices& extents);
/// `result[i...] = x[at[0][i...], at[1][i...], ...]`, for arrays of `index` that broadcast together and stay within
/// `x`. With `mayBeEmpty`, an `x` without elements gives zeros.
Expr gather(Expr x, const Exprs& at, bool mayBeEmpty = false);
/// `x` with each `values[..., p, ...]` combined into `x[..., at[p], ...]`, for an array of `index` that stays within
/// `x`.
Expr scatterAt(Expr x, Expr at, Expr values, int axis, std::string_view combine);
Expr concat(const Exprs& parts, int64_t axis);
/// The sum of `a * b`, whose axes run along these loops; -1 stretches an axis. The first `rank` loops index the result.
Expr contract(Expr a, const Ints& aLoops, Expr b, const Ints& bLoops, int rank);
/// `combine` names an elementwise op: add, mul, min, max, and, or. Nothing gives that op's neutral element.
Expr reduce(Expr x, std::string_view combine, const Ints& axes, bool keepDims = false);
Expr scan(Expr x, std::string_view combine, int64_t axis);
/// Both are stable, and take NaN for the greatest. Where only a slice of the result is used, only that is computed.
Expr sort(Expr x, int64_t axis, bool descending = false);
Expr argsort(Expr x, int64_t axis, bool descending = false);
/// Along the last axis but one. The last holds a real and an imaginary part, or just a real one. `oneSided` keeps
/// the first n / 2 + 1 results.
Expr fft(Expr x, bool inverse = false, bool oneSided = false);
/// The same bits as another type of that width.
Expr bitcast(Expr x, Type element);

// clang-format off
inline Expr operator-(Expr x) { return apply("neg", {x}); }
inline Expr operator+(Operand a, Operand b) { return apply("add", {a, b}); }
inline Expr operator-(Operand a, Operand b) { return apply("sub", {a, b}); }
inline Expr operator*(Operand a, Operand b) { return apply("mul", {a, b}); }
inline Expr operator/(Operand a, Operand b) { return apply("div", {a, b}); }
inline Expr operator&(Operand a, Operand b) { return apply("and", {a, b}); }
inline Expr operator|(Operand a, Operand b) { return apply("or", {a, b}); }
inline Expr operator<(Operand a, Operand b) { return apply("lt", {a, b}); }
inline Expr operator>(Operand a, Operand b) { return apply("gt", {a, b}); }
inline Expr operator>=(Operand a, Operand b) { return apply("ge", {a, b}); }
inline Expr equal(Operand a, Operand b) { return apply("eq", {a, b}); }
inline Expr min(Operand a, Operand b) { return apply("min", {a, b}); }
inline Expr max(Operand a, Operand b) { return apply("max", {a, b}); }
inline Expr where(Expr condition, Operand a, Operand b) { return apply("where", {condition, a, b}); }
inline Expr abs(Expr x) { return apply("abs", {x}); }
inline Expr exp(Expr x) { return apply("exp", {x}); }
inline Expr log(Expr x) { return apply("log", {x}); }
inline Expr sqrt(Expr x) { return apply("sqrt", {x}); }
inline Expr tanh(Expr x) { return apply("tanh", {x}); }
// clang-format on

/// Builds what a composite op stands for.
Expr expand(Scope& scope, const OpState& state);
/// The extents that arrays stretch to.
Indices jointExtents(const Exprs& operands);
/// f32 in place of f16 and bf16.
Expr widened(Expr x);
/// The only element of a scalar, or of a tensor that has one.
Expr item(Expr x);
/// That element as an index. One too large for an index becomes the largest.
Index toIndex(Expr x);
/// The indices along one axis of `rank`, with an extent of 1 on the others.
Expr positions(Scope& scope, const Index& extent, int axis, int rank);

// shaping.cpp

Expr transpose(Expr x, const Ints& permutation);
/// One extent may be left out.
Expr reshape(Expr x, const std::vector<std::optional<Index>>& extents);
Expr reshape(Expr x, const Indices& extents);
/// `x` with axes of extent 1 around its own, which start at `first` among `rank`.
Expr alignAt(Expr x, int first, int rank);
Expr broadcast(Expr x, const Indices& extents);
/// The operands with every `?` that is 1 at run time stretched, as other systems broadcast.
Exprs stretchOnes(const Exprs& operands, int skippedAxes = 0);
/// The same among the axes that have one label. Axes behind an operand's last label stay as they are.
Exprs stretchOnes(const Exprs& operands, const std::vector<Ints>& labels);

// parts.cpp

/// `start:stop:step`, or with `isIndex` just `start`, which drops its axis.
struct Subscript {
  std::optional<Index> start = {};
  std::optional<Index> stop = {};
  int64_t step = 1;
  bool isIndex = false;
  /// The index, or both bounds, are counted from the start and known to lie within the axis.
  bool isInRange = false;
};

using Subscripts = std::vector<Subscript>;

Expr slice(Expr x, const Subscripts& subscripts);
Expr slice(Expr x, int64_t axis, const Subscript& subscript);
Expr update(Expr x, const Subscripts& subscripts, Expr values);
/// `mode` is constant, edge, reflect or wrap.
Expr pad(Expr x, const Indices& low, const Indices& high, std::string_view mode, Expr value = {});
/// A window must fit its axis, or with `mayBeEmpty` be at most one stride too long, which leaves no place for it.
Expr windows(Expr x, const Ints& axes, const Indices& sizes, const Ints& strides, const Ints& dilations,
             bool mayBeEmpty = false);

// indexing.cpp

/// Indices into the axis as an array of `index`, counted from 0. One out of range fails the call.
Expr checkedIndices(Expr at, Expr x, int axis);
/// `takeAlong` for an array of `index` that stays within `x`, and so needs no check.
Expr gatherAlong(Expr x, Expr at, int64_t axis);
Expr take(Expr x, Expr at, int64_t axis);
Expr takeAlong(Expr x, Expr at, int64_t axis);
/// `combine` is set, add, mul, min or max.
Expr scatter(Expr x, Expr at, Expr values, int64_t axis, std::string_view combine);

// masks.cpp

/// An extent that depends on data, in the form that tells later passes its bound.
Index boundedCount(Expr number, const Index& bound);
/// The mask may be shorter than the axis.
Expr compress(Expr x, Expr mask, int64_t axis);
Expr nonzero(Expr x);

// random.cpp

/// 64 random bits for each position, as `ui64`.
Expr hashed(Expr seed, Expr position);
/// Floats in [0, 1), or integers of their whole range.
Expr random(Expr seed, const Indices& extents, Type element);

// products.cpp

/// Lists that are empty have their defaults.
struct Sliding {
  Ints strides = {};
  Ints dilations = {};
  Indices low = {};
  Indices high = {};
};

Expr matmul(Expr a, Expr b);
/// With `stretchesOnes`, a `?` that is 1 at run time broadcasts.
Expr einsum(std::string_view spec, const Exprs& operands, bool stretchesOnes = false);
/// With `reassoc`, floats may be rearranged by any rule of algebra, as under `fastmath<reassoc>`.
Expr conv(Expr x, Expr w, Sliding sliding, int64_t groups, bool reassoc = false);

// reductions.cpp

Expr mean(Expr x, const Ints& axes, bool keepDims = false);
/// The first position of the least or greatest element; `combine` is min or max. An empty axis fails the call, or with
/// `mayBeEmpty` gives a position beyond it.
Expr argExtreme(Expr x, std::string_view combine, int64_t axis, bool keepDims, bool mayBeEmpty = false);
Expr softmax(Expr x, const Ints& axes);

// control.cpp, repeat.cpp

/// Gets the number of a trip and the carried values.
using Trip = FunctionRef<Exprs(const Index&, const Exprs&)>;

/// Runs `body` for each index below `trips`, on what the last trip gave. The results keep the types of the `inits`.
Exprs loop(Scope& scope, const Index& trips, const Exprs& inits, Trip body);
/// The general loop, of up to `limit` trips. If `goesOn` is given, that i1 is tested before each trip, and the body
/// gives the next one in front of its other results. Carried arrays may change their extents. What the body gives
/// beyond them is stacked along a new first axis. To learn those types, it may build the body more than once.
Exprs repeat(Scope& scope, const Index& limit, Expr goesOn, const Exprs& inits, Trip body);
/// Runs one of two functions, whose results must agree in rank and element type. Given a `complaint`, they may differ
/// in rank: then only the one with fewer axes is kept, and a call that would take the other fails with that message.
Exprs branch(Expr condition, FunctionRef<Exprs()> then, FunctionRef<Exprs()> otherwise,
             std::string_view complaint = {});

// activations.cpp

Expr sigmoid(Expr x);

}  // namespace weft::nd
