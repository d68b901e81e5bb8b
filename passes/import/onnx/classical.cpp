#include "passes/import/onnx/classical.h"

#include <cmath>
#include <numbers>

namespace weft::onnx {
namespace {

// In the order of TreeEnsemble's numbers for them.
constexpr Name kTransforms[] = {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"};

std::string transformOf(const Node& node) {
  const Attr given = node.attr("post_transform");
  return given.isInteger() ? std::string(kTransforms[given.scalar().asInt()]) : node.text("post_transform", "NONE");
}

// With Winitzki's approximation of the inverse error function, as ONNX's reference has it.
Expr probit(Expr chance) {
  constexpr double kShape = 0.147;
  const Expr x = chance * 2.0 - 1.0;
  const Expr below = 1.0 - x;
  const Expr logarithm = log(below * (x + 1.0));
  const Expr offset = logarithm * 0.5 + 2 / (std::numbers::pi * kShape);
  const Expr square = offset * offset;
  const Expr size = sqrt(sqrt(square - logarithm / kShape) - offset) * std::numbers::sqrt2;
  return where(x < 0.0, -size, size);
}

// Scores of 0 stay 0.
Expr softmaxOfOthers(Expr scores) {
  const Expr powers = exp(scores - reduce(scores, "max", {1}, true));
  const Expr counted = where(abs(scores) > 1e-7, powers, 0.0);
  return counted / reduce(counted, "add", {1}, true);
}

Ints integerLabels(const Node& node) { return node.integers("classlabels_ints", node.integers("classlabels_int64s")); }

}  // namespace

Expr rowsOf(const Node& node, bool keepsDoubles) {
  require(node[0].rank() == 1 || node[0].rank() == 2, node.op(), "needs a row or a matrix, not {}", node[0].type());
  const Expr x = alignAt(node[0], 2 - node[0].rank(), 2);
  return keepsDoubles && x.element().dtype() == DType::F64 ? x : cast(x, node.type(DType::F32));
}

Expr constantOf(const Node& node, Name name, const Shape& shape, Type element) {
  const Reals numbers = node.reals(name);
  require(count(numbers) == product(shape), node.op(), "needs '{}' to list {} numbers, not {}", name,
          join(shape, " x "), numbers.size());
  return node.scope().table(shape, element, numbers).named(name);
}

Expr postTransformed(const Node& node, Expr scores) {
  const std::string transform = transformOf(node);
  // As in ONNX Runtime, a single score takes no transform but this one.
  if (transform == "PROBIT") return probit(scores);
  if (scores.extent(1) == 1) return scores;
  if (transform == "SOFTMAX") return softmax(scores, {1});
  if (transform == "SOFTMAX_ZERO") return softmaxOfOthers(scores);
  return transform == "LOGISTIC" ? sigmoid(scores) : scores;
}

Expr withFirstClass(const Node& node, Expr score, bool isProbability) {
  require(transformOf(node) != "PROBIT", node.op(), "with one score for two classes cannot apply PROBIT");
  const Expr scores = concat({isProbability ? 1.0 - score : -score, score}, 1);
  return isProbability || transformOf(node) != "LOGISTIC" ? scores : sigmoid(scores);
}

int64_t numLabels(const Node& node) {
  const int64_t number = std::max(count(integerLabels(node)), count(node.attr("classlabels_strings").items()));
  require(number > 0, node.op(), "needs the labels of its classes");
  return number;
}

Expr labelsAt(const Node& node, Expr places) {
  const Ints labels = integerLabels(node);
  if (labels.empty() || labels == weft::iota(count(labels))) return cast(places, node.type(DType::I64));
  return gather(integerTable(node, labels).named("labels"), {cast(places, places.builder().indexType())});
}

Expr integerTable(const Node& node, const Ints& numbers) {
  const std::string bytes(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(int64_t));
  return node.scope().wrap(
      node.scope().builder().constant(Attr::dense(Type::tensor({count(numbers)}, node.type(DType::I64)), bytes)));
}

}  // namespace weft::onnx
