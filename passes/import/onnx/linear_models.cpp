// Linear models and support vector machines.
#include "passes/import/onnx/classical.h"

namespace weft::onnx {
namespace {

// As in LIBSVM.
constexpr int64_t kMostCouplingRounds = 100;
constexpr double kCouplingTolerance = 0.005;
constexpr double kLeastChance = 1e-7;

// An attribute that lists this many rows, each as long as those of the input.
Expr matrixOf(const Node& node, Name name, int64_t numRows) {
  require(numRows >= 1, node.op(), "needs at least one row of '{}'", name);
  return constantOf(node, name, {numRows, count(node.reals(name)) / numRows}, node.type(DType::F32));
}

Expr dotProducts(Expr x, Expr rows) { return matmul(x, transpose(rows, {1, 0})); }

Expr linearScores(const Node& node, int64_t numScores) {
  const Expr x = rowsOf(node);
  const Expr products = dotProducts(x, matrixOf(node, "coefficients", numScores));
  return node.reals("intercepts").empty() ? products
                                          : products + constantOf(node, "intercepts", {numScores}, x.element());
}

Results regressLinearly(const Node& node, Name /*name*/) {
  return {{postTransformed(node, linearScores(node, node.integer("targets", 1)))}, 0};
}

Results classifyLinearly(const Node& node, Name /*name*/) {
  const bool isBinary = numLabels(node) == 2 && node.reals("intercepts").size() == 1;
  const Expr scores = linearScores(node, isBinary ? 1 : numLabels(node));
  if (isBinary) return {{labelsAt(node, itemAt(scores, 1, 0) > 0.0), withFirstClass(node, scores, true)}, 0};
  return {{labelsAt(node, argExtreme(scores, "max", 1, false)), postTransformed(node, scores)}, 0};
}

// For each row and each of the vectors.
Expr kernelsOf(const Node& node, Expr vectors) {
  const Expr x = rowsOf(node);
  const std::string kind = node.text("kernel_type", "LINEAR");
  if (kind == "LINEAR") return dotProducts(x, vectors);
  const Reals parameters = node.reals("kernel_params");
  require(parameters.size() == 3, node.op(), "needs 'kernel_params' to list gamma, coef0 and the degree");
  if (kind == "RBF") {
    const Expr offsets = moveAxis(alignAt(x, 1, 3), 0, 1) - vectors;
    return exp(reduce(offsets * offsets, "add", {2}) * -parameters[0]);
  }
  const Expr scaled = dotProducts(x, vectors) * parameters[0] + parameters[1];
  return kind == "POLY" ? apply("pow", {scaled, parameters[2]}) : tanh(scaled);
}

Results regressBySupport(const Node& node, Name /*name*/) {
  const int64_t numVectors = node.integer("n_supports", 0);
  const Expr inputs = numVectors > 0 ? kernelsOf(node, matrixOf(node, "support_vectors", numVectors)) : rowsOf(node);
  const Expr sums = dotProducts(inputs, matrixOf(node, "coefficients", 1));
  const Expr score = sums + constantOf(node, "rho", {1}, sums.element());
  return {{node.flag("one_class") ? cast(score > 0.0, score.element()) * 2.0 - 1.0 : score}, 0};
}

/// Each pair of classes has a machine of its own, whose score is positive for the first.
class PairedClasses {
 public:
  explicit PairedClasses(const Node& node) : node_(node), numClasses_(numLabels(node)), real_(node.type(DType::F32)) {
    require(numClasses_ >= 2 && count(node.reals("rho")) == numClasses_ * (numClasses_ - 1) / 2, node.op(),
            "needs a 'rho' for each pair of classes");
    for (int64_t first = 0; first < numClasses_; ++first) {
      for (const int64_t second : axesFrom(first + 1, numClasses_)) pairs_.emplace_back(first, second);
    }
  }

  // A support vector has a coefficient for each class but its own.
  Expr scores() const {
    const Ints sizes = node_.integers("vectors_per_class");
    const Reals coefficients = node_.reals("coefficients");
    Ints owners;
    for (int kind = 0; kind < count(sizes); ++kind)
      owners.resize(owners.size() + std::clamp<int64_t>(sizes[kind], 0, count(coefficients)), kind);
    require(count(sizes) == numClasses_ && count(coefficients) == count(owners) * (numClasses_ - 1), node_.op(),
            "needs the number of vectors for each class, and their coefficients for each other class");
    Reals weights;
    for (const auto& [first, second] : pairs_) {
      for (size_t at = 0; at < owners.size(); ++at) {
        const int64_t row = owners[at] == first ? second - 1 : first;
        weights.push_back(owners[at] == first || owners[at] == second ? coefficients[row * owners.size() + at] : 0);
      }
    }
    const Expr kernels = kernelsOf(node_, matrixOf(node_, "support_vectors", count(owners)));
    const Expr sums = dotProducts(kernels, node_.scope().table({count(pairs_), count(owners)}, real_, weights));
    return sums + constantOf(node_, "rho", {count(pairs_)}, real_);
  }

  Expr winners(Expr scores) const {
    return argExtreme(reduce(asMatrices(cast(scores > 0.0, real_)), "add", {2}), "max", 1, false);
  }

  // Platt's scaling for each pair, and then the second method of Wu, Lin and Weng (2004), which minimizes p'Qp.
  Expr probabilities(Expr scores) const {
    Scope& scope = node_.scope();
    const Expr scaled = scores * constantOf(node_, "prob_a", {count(pairs_)}, real_);
    const Expr chances = sigmoid(-(scaled + constantOf(node_, "prob_b", {count(pairs_)}, real_)));
    const Expr wins = asMatrices(min(max(chances, kLeastChance), 1 - kLeastChance));
    const Expr losses = transpose(wins, {0, 2, 1});
    const Expr classes = positions(scope, numClasses_, 0, 1);
    const Expr diagonal = reduce(losses * losses, "add", {2});
    const Expr crossed = -(wins * losses);
    const Expr isDiagonal = equal(classes, alignAt(classes, 0, 2));
    const Expr q = where(isDiagonal, alignAt(diagonal, 0, 3), crossed);
    const auto gapsOf = [&](Expr p) {
      const Expr pulls = einsum("bij,bj->bi", {q, p});
      return reduce(p * pulls, "add", {1}, true) - pulls;
    };
    const Expr even = broadcast(scope.number(1.0 / static_cast<double>(numClasses_), real_), diagonal.extents());
    return repeat(scope, kMostCouplingRounds, scope.number(1, node_.type(DType::Bool)), {even},
                  [&](const Index&, const Exprs& start) {
                    const Expr isOpen = reduce(abs(gapsOf(start[0])), "max", {1}, true) >=
                                        kCouplingTolerance / static_cast<double>(numClasses_);
                    const Exprs next = loop(scope, numClasses_, start, [&](const Index& kind, const Exprs& p) {
                      const Expr step = where(isOpen, alignAt(itemAt(gapsOf(p[0]) / diagonal, 1, kind), 0, 2), 0.0);
                      const Expr moved = p[0] + where(equal(classes, scope.index(kind)), step, 0.0);
                      return Exprs{moved / (step + 1.0)};
                    });
                    return Exprs{reduce(isOpen, "or", {0, 1}), next[0]};
                  })[0];
  }

 private:
  // [row, i, j] is the chance that i beats j, and 0 on the diagonal.
  Expr asMatrices(Expr chances) const {
    Scope& scope = node_.scope();
    Reals places(numClasses_ * numClasses_);
    for (int at = 0; at < count(pairs_); ++at) {
      const auto [first, second] = pairs_[at];
      places[first * numClasses_ + second] = places[second * numClasses_ + first] = at;
    }
    const auto [row, own, other] = std::array{positions(scope, chances.extent(0), 0, 3),
                                              positions(scope, numClasses_, 1, 3), positions(scope, numClasses_, 2, 3)};
    const Expr given = gather(chances, {row, scope.table({numClasses_, numClasses_}, row.element(), places)});
    const Expr complement = 1.0 - given;
    const Expr lower = where(own > other, complement, 0.0);
    return where(own < other, given, lower);
  }

  const Node& node_;
  int64_t numClasses_;
  Type real_;
  std::vector<std::pair<int64_t, int64_t>> pairs_;
};

Results classifyBySupport(const Node& node, Name /*name*/) {
  if (node.integers("vectors_per_class").empty()) {
    const Reals rho = node.reals("rho");
    const Expr x = rowsOf(node);
    const Expr scores = dotProducts(x, matrixOf(node, "coefficients", numLabels(node))) + (rho.empty() ? 0 : rho[0]);
    return {{labelsAt(node, argExtreme(scores, "max", 1, false)), postTransformed(node, scores)}, 0};
  }
  const PairedClasses classes(node);
  const Expr scores = classes.scores();
  const Expr labels = labelsAt(node, classes.winners(scores));
  if (!node.reals("prob_a").empty()) return {{labels, postTransformed(node, classes.probabilities(scores))}, 0};
  const bool isPlain = node.text("post_transform", "NONE") == "NONE";
  return {{labels, numLabels(node) == 2 ? withFirstClass(node, scores, !isPlain) : postTransformed(node, scores)}, 0};
}

#define WEFT_SVM_ATTRS \
  WEFT_POST_TRANSFORM "coefficients kernel_params kernel_type=LINEAR|POLY|RBF|SIGMOID rho support_vectors "

constexpr Rule kLinearRules[] = {
    {"ai.onnx.ml.LinearClassifier", 1,
     WEFT_POST_TRANSFORM "classlabels_ints classlabels_strings coefficients intercepts multi_class", classifyLinearly},
    {"ai.onnx.ml.LinearRegressor", 1, WEFT_POST_TRANSFORM "coefficients intercepts targets", regressLinearly},
    {"ai.onnx.ml.SVMClassifier", 1,
     WEFT_SVM_ATTRS "classlabels_ints classlabels_strings prob_a prob_b vectors_per_class", classifyBySupport},
    {"ai.onnx.ml.SVMRegressor", 1, WEFT_SVM_ATTRS "n_supports one_class", regressBySupport},
};

}  // namespace

std::span<const Rule> linearRules() { return kLinearRules; }

}  // namespace weft::onnx
