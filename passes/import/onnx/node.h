// One ONNX node on its way to array ops, and the rows that say how.
#pragma once

#include "ir/dialects/array/nd.h"
#include "passes/analysis/constants.h"
#include "rewrite/rewrite.h"

namespace weft::onnx {

using namespace nd;
using nd::operator+;
using Name = std::string_view;
using Reals = std::vector<double>;

inline constexpr int64_t kFirstOpset = 7;
inline constexpr int64_t kLastOpset = 28;
inline constexpr double kDefaultEpsilon = 1e-5;

/// The attributes of a sliding window, for the `attrs` of a Rule.
#define WEFT_WINDOW_ATTRS "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER dilations kernel_shape pads strides "

/// What a node needs of the importer.
struct Surroundings {
  Evaluator evaluate;
  /// Imports a copy of a subgraph at the insertion point, and gives its outputs. Ops that weft lacks stay as they are,
  /// which they can only if it `isReached` for certain.
  std::function<Exprs(const Region& graph, const Exprs& inputs, Scope& scope, bool isReached)> importGraph = {};
  /// The trip of each loop around the node.
  Indices trips = {};
};

/// The accessors throw an Error for what is missing or of another kind.
class Node {
 public:
  Node(const Op* op, Exprs inputs, Scope& scope, int64_t opset, Surroundings& surroundings)
      : op_(op), inputs_(std::move(inputs)), scope_(scope), opset_(opset), surroundings_(surroundings) {}

  const Op* op() const { return op_; }
  Scope& scope() const { return scope_; }
  Type type(DType type) const { return scope_.builder().type(type); }
  int64_t opset() const { return opset_; }
  Surroundings& surroundings() const { return surroundings_; }
  /// Whether anything reads this output.
  bool gives(int position) const { return position < op_->numResults() && op_->result(position).isUsed(); }

  int numInputs() const { return count(inputs_); }
  bool has(int slot) const { return slot < count(inputs_) && inputs_[slot]; }
  Expr operator[](int slot) const;
  Expr inputOr(int slot, Expr otherwise) const { return has(slot) ? inputs_[slot] : otherwise; }
  Exprs inputs() const;
  /// What the op of this name gives for these inputs and this node's attributes.
  Exprs as(Name name, Exprs inputs) const;

  Attr attr(Name name) const;
  int64_t integer(Name name, std::optional<int64_t> otherwise = {}) const;
  bool flag(Name name, bool otherwise = false) const { return integer(name, otherwise ? 1 : 0) != 0; }
  double real(Name name, double otherwise) const;
  std::string text(Name name, Name otherwise = {}) const;
  Ints integers(Name name, Ints otherwise = {}) const;
  /// A list, or a tensor, which may also be called `NAME_as_tensor`.
  Reals reals(Name name) const;
  /// An element type, given by ONNX's number for it or as a type.
  Type element(Name name, Type otherwise = {}) const;

  // What later opsets take as an input and earlier ones as an attribute. Each is empty where neither is given.
  Indices indices(int slot, Name name = {}) const;
  Ints constants(int slot, Name name = {}) const;

  /// The numbers of a constant input, or none.
  Reals realConstants(int slot) const;
  /// The only integer of an input.
  Index index(int slot, std::optional<Index> otherwise = {}) const;
  /// As scalars, which are computed at run time where they depend on open extents or on data.
  Values scalars(int slot) const;
  /// The elements of a small array as scalars, unless they depend on data.
  std::optional<Values> knownElements(Expr x) const;
  /// The integers of two inputs, in which an element that both read is one value.
  std::pair<Indices, Indices> bounds(int firstSlot, int secondSlot) const;

  /// The input, which ONNX wants to have just these extents.
  Expr shaped(int slot, const Indices& extents) const;
  /// `result`, where broadcasting may have stretched the other inputs to `x`, but not `x` to them.
  Expr unstretched(Expr result, Expr x) const;

 private:
  [[noreturn]] void failUnknown(int slot) const;
  std::optional<Values> elementsAtRunTime(Expr x) const;

  const Op* op_;
  Exprs inputs_;
  Scope& scope_;
  int64_t opset_;
  Surroundings& surroundings_;
};

/// The scalar as index arithmetic, seen through the integer ops that it came from.
Index asIndex(Builder& builder, Value scalar);
/// The same for a float, if it is a whole number that comes from constants and integers.
std::optional<Index> asWholeNumber(Builder& builder, Value scalar);
/// Whether the index depends on the values of an input, or on a loop.
bool dependsOnData(const Index& index);
/// The name of an input of the model whose values it depends on, or nothing.
std::string inputBehind(Value value);
/// Whether it is made from constants alone.
bool isConstantExpression(Value value);
/// The element type that ONNX gives this number, or null if weft lacks it.
Type elementTypeFor(Context& context, int64_t code);
/// ONNX's name for it.
std::string elementTypeName(int64_t code);

struct Results : Exprs {
  Results(Expr only) : Exprs{only} {}
  /// None at all leaves the node as it is.
  Results(Exprs all, int likeInputs = INT32_MAX) : Exprs(std::move(all)), numLikeInputs(likeInputs) {}

  /// So many of the first have the inputs' type if they are floats. The types of the others are the node's own choice.
  int numLikeInputs = INT32_MAX;
};

struct Rule {
  /// With its domain in front, unless that is the default one.
  Name name;
  Arity inputs;
  /// The attributes that it honours, between spaces. `name=a|b` honours only those values,
  /// and `name=TYPE` only the element types that weft has.
  Name attrs;
  Results (*build)(const Node&, Name argument);
  Name argument = {};
  int numGraphs = 0;
};

std::span<const Rule> mathRules();
std::span<const Rule> shapeRules();
std::span<const Rule> reshapeRules();
std::span<const Rule> indexRules();
std::span<const Rule> reductionRules();
std::span<const Rule> windowRules();
std::span<const Rule> poolRules();
std::span<const Rule> normalizationRules();
std::span<const Rule> productRules();
std::span<const Rule> resizeRules();
std::span<const Rule> recurrentRules();
std::span<const Rule> attentionRules();
std::span<const Rule> fusedRules();
std::span<const Rule> quantizedRules();
std::span<const Rule> controlRules();
std::span<const Rule> sequenceRules();
std::span<const Rule> selectionRules();
std::span<const Rule> samplingRules();
std::span<const Rule> signalRules();
std::span<const Rule> randomRules();
std::span<const Rule> treeRules();
std::span<const Rule> linearRules();
std::span<const Rule> featureRules();
/// Null if there is none.
const Rule* findRule(Name name);

/// A pattern on `onnx.BatchNormalization`, for before the import.
Outcome foldBatchNorm(Op* norm, Rewriter& rewriter);

/// A sequence is known at compile time. It is an op that holds its items, and that goes once nothing uses it.
bool isSequence(Value value);
Expr sequenceOf(Scope& scope, const Exprs& items);
Exprs itemsOf(Expr sequence);
/// The arrays along a new axis.
Expr stack(const Exprs& items, int64_t axis);
/// `x[..., index, ...]` for an index that is known to be in range.
Expr itemAt(Expr x, int64_t axis, const Index& index);
/// `x` with the axis moved to another place.
Expr moveAxis(Expr x, int64_t from, int64_t to);
/// The integers that an input stands for, given it or a part of it: itself, unless it holds two in each byte.
Expr unpackedInput(const Node& node, int slot, Expr bytes);
/// A parameter with one entry for each block along the axis, repeated to match `x`.
Expr perBlock(const Node& node, Expr parameter, Expr x, int64_t axis, int64_t block);

/// `array.NAME` with ONNX's broadcasting, under which a `?` may be 1.
Expr broadcasting(Name name, const Exprs& operands);
/// Pads where an amount is positive, and cuts where it is negative.
Expr padOrCrop(Expr x, const Indices& low, const Indices& high, Name mode = "constant", Expr value = {});
/// A parameter for each index of the axis, or one for all, ready to broadcast with `x`.
Expr perAxis(Expr parameter, Expr x, int64_t axis);
/// ONNX's Conv without its bias.
Expr convolve(const Node& node, Expr x, Expr w);
/// ONNX's ConvTranspose without its bias: the part of the full result that starts at `sliding.low` and has these
/// extents.
Expr convolveTransposed(Expr x, Expr w, const Sliding& sliding, const Indices& extents, int64_t groups);
/// `product(x, w)`, on the integers where both come from DequantizeLinear. The filters of `w` lie along its axis 0 or
/// 1, and its channels along the other.
Expr productOnIntegers(Expr x, Expr w, int filterAxis, int64_t resultAxis, FunctionRef<Expr(Expr, Expr)> product);
/// Keys' kernel for cubic interpolation, with this slope at a distance of 1.
Expr cubicKernel(Expr distance, double slope);
/// Rounds, adds the zero point, and saturates to its type.
Expr quantized(Expr steps, Expr zero);
/// Adds the input in `slot` along the last axis, if it is given.
Expr plusBias(const Node& node, Expr x, int slot);
/// One of the activation functions, by its name as an op. Without parameters it has the op's defaults.
Expr activate(Name name, Expr x, FunctionRef<double(Name, double)> parameter);
/// `first`, ..., `end - 1`.
Ints axesFrom(int64_t first, int64_t end);

}  // namespace weft::onnx
