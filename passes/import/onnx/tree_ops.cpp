// The tree ensembles: how their attributes spell a forest, and what becomes of its scores.
#include <cmath>
#include <map>
#include <set>

#include "passes/import/onnx/classical.h"
#include "passes/import/onnx/forest.h"

namespace weft::onnx {
namespace {

constexpr Name kBranchModes[] = {"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"};

// An attribute that lists something for each node or for each weight.
template <class List>
List column(const Node& node, Name name, List list, size_t length) {
  require(list.size() == length, node.op(), "needs '{}' to list {}, not {}", name, length, list.size());
  return list;
}

Ints integerColumn(const Node& node, Name name, size_t length) {
  return column(node, name, node.integers(name), length);
}

Ints missingColumn(const Node& node, size_t length) {
  const Ints given = node.integers("nodes_missing_value_tracks_true");
  return given.empty() ? Ints(length, 0) : column(node, "nodes_missing_value_tracks_true", given, length);
}

// The older ops name a node by its tree and its number there. The first of each tree is its root.
Forest forestByNames(const Node& node, Name prefix, int64_t numTargets) {
  const Ints trees = node.integers("nodes_treeids");
  const auto ofNodes = [&](Name name) { return integerColumn(node, name, trees.size()); };
  const auto [ids, features, ifTrue, ifFalse] = std::array{ofNodes("nodes_nodeids"), ofNodes("nodes_featureids"),
                                                           ofNodes("nodes_truenodeids"), ofNodes("nodes_falsenodeids")};
  const Strings modes = column(node, "nodes_modes", node.attr("nodes_modes").texts(), trees.size());
  const Reals values = column(node, "nodes_values", node.reals("nodes_values"), trees.size());
  const Ints missing = missingColumn(node, trees.size());
  Forest forest{.numTargets = numTargets};
  std::map<std::pair<int64_t, int64_t>, int64_t> places;
  std::set<int64_t> seen;
  for (int at = 0; at < count(trees); ++at) {
    require(places.try_emplace({trees[at], ids[at]}, at).second, node.op(), "has the node {} twice in its tree {}",
            ids[at], trees[at]);
    if (seen.insert(trees[at]).second) forest.roots.push_back(at);
  }
  const auto placeOf = [&](int64_t tree, int64_t id) {
    require(places.contains({tree, id}), node.op(), "refers to the node {} of its tree {}, which does not exist", id,
            tree);
    return places.at({tree, id});
  };
  for (int at = 0; at < count(trees); ++at) {
    Forest::Node& added = forest.nodes.emplace_back();
    if (modes[at] == "LEAF") continue;
    require(contains(kBranchModes, modes[at]), node.op(), "has a node of the mode '{:.40}'", modes[at]);
    added = {features[at],
             static_cast<Forest::Test>(indexOf(kBranchModes, modes[at])),
             {values[at]},
             missing[at] != 0,
             {placeOf(trees[at], ifTrue[at]), placeOf(trees[at], ifFalse[at])}};
  }
  const Reals weights = node.reals(str("{}_weights", prefix));
  const auto ofWeights = [&](Name name) { return integerColumn(node, str("{}_{}", prefix, name), weights.size()); };
  const auto [owners, leaves, targets] = std::array{ofWeights("treeids"), ofWeights("nodeids"), ofWeights("ids")};
  for (size_t at = 0; at < weights.size(); ++at)
    forest.nodes[placeOf(owners[at], leaves[at])].weights.emplace_back(targets[at], weights[at]);
  return forest;
}

// TreeEnsemble lists its branches and its leaves apart. The sets of members follow each other, each ended by NaN.
Forest forestByPositions(const Node& node, int64_t numTargets) {
  const Ints features = node.integers("nodes_featureids");
  const auto ofNodes = [&](Name name) { return integerColumn(node, name, features.size()); };
  const auto [modes, ifTrue, ifFalse, trueLeaves, falseLeaves] =
      std::array{ofNodes("nodes_modes"), ofNodes("nodes_truenodeids"), ofNodes("nodes_falsenodeids"),
                 ofNodes("nodes_trueleafs"), ofNodes("nodes_falseleafs")};
  const Reals splits = column(node, "nodes_splits", node.reals("nodes_splits"), features.size());
  const Ints missing = missingColumn(node, features.size());
  const Reals members = node.reals("membership_values");
  auto member = members.begin();
  const auto placeOf = [&](int64_t id, int64_t isLeaf) {
    const bool exists = id >= 0 && id <= (isLeaf != 0 ? INT32_MAX : count(features) - 1);
    return !exists ? -1 : isLeaf != 0 ? count(features) + id : id;
  };
  Forest forest{.roots = node.integers("tree_roots"), .numTargets = numTargets};
  for (size_t at = 0; at < features.size(); ++at) {
    require(modes[at] >= 0 && modes[at] <= count(kBranchModes), node.op(), "has a node of the mode {}", modes[at]);
    Forest::Node& added = forest.nodes.emplace_back(
        Forest::Node{features[at],
                     static_cast<Forest::Test>(modes[at]),
                     {splits[at]},
                     missing[at] != 0,
                     {placeOf(ifTrue[at], trueLeaves[at]), placeOf(ifFalse[at], falseLeaves[at])}});
    if (added.test != Forest::Test::Member) continue;
    const auto end = std::find_if(member, members.end(), [](double value) { return std::isnan(value); });
    added.values.assign(member, end);
    member = end == members.end() ? end : end + 1;
  }
  const Reals weights = node.reals("leaf_weights");
  const Ints targets = integerColumn(node, "leaf_targetids", weights.size());
  for (size_t at = 0; at < weights.size(); ++at) forest.nodes.push_back({.weights = {{targets[at], weights[at]}}});
  return forest;
}

int64_t targetsOf(const Node& node) {
  const int64_t number = node.integer("n_targets", 1);
  require(number >= 1 && number <= INT32_MAX, node.op(), "cannot have {} targets", number);
  return number;
}

Expr plusBase(const Node& node, Expr scores) {
  const bool hasBase = !node.reals("base_values").empty();
  return hasBase ? scores + constantOf(node, "base_values", {scores.extent(1).extent()}, scores.element()) : scores;
}

Expr aggregated(const Forest& forest, Expr x, Name function) {
  const Expr scores = scoresOf(forest, x, function == "MIN" ? "min" : function == "MAX" ? "max" : "add");
  return function == "AVERAGE" ? scores / count(forest.roots) : scores;
}

Results regressByTrees(const Node& node, Name /*name*/) {
  const Forest forest = forestByNames(node, "target", targetsOf(node));
  const Expr scores = aggregated(forest, rowsOf(node, true), node.text("aggregate_function", "SUM"));
  return {{cast(postTransformed(node, plusBase(node, scores)), node.type(DType::F32))}, 0};
}

Results treeEnsemble(const Node& node, Name /*name*/) {
  constexpr Name kFunctions[] = {"AVERAGE", "SUM", "MIN", "MAX"};
  const Forest forest = forestByPositions(node, targetsOf(node));
  return postTransformed(node,
                         aggregated(forest, rowsOf(node, true), kFunctions[node.integer("aggregate_function", 1)]));
}

// Of two classes, the leaves may all give to the first. That is then the second's score, and a probability if no weight
// is negative.
Results classifyByTrees(const Node& node, Name /*name*/) {
  const Ints classes = node.integers("class_ids");
  const Reals base = node.reals("base_values");
  const bool isBinary = numLabels(node) == 2 && base.size() < 2 && std::ranges::count(classes, 0) == count(classes);
  const Forest forest = forestByNames(node, "class", isBinary ? 1 : numLabels(node));
  const Type single = node.type(DType::F32);
  if (!isBinary) {
    const Expr scores = plusBase(node, scoresOf(forest, rowsOf(node, true), "add"));
    return {{labelsAt(node, argExtreme(scores, "max", 1, false)), cast(postTransformed(node, scores), single)}, 0};
  }
  const Expr sum = scoresOf(forest, rowsOf(node, true), "add");
  const Expr score = base.empty() ? sum : sum + base[0];
  const bool isProbability = allOf(node.reals("class_weights"), [](double weight) { return weight >= 0; });
  const Expr isSecond = itemAt(score, 1, 0) > (isProbability ? 0.5 : 0.0);
  return {{labelsAt(node, isSecond), cast(withFirstClass(node, score, isProbability), single)}, 0};
}

#define WEFT_TREE_ATTRS                                                                                            \
  WEFT_POST_TRANSFORM                                                                                              \
  "base_values base_values_as_tensor nodes_falsenodeids nodes_featureids nodes_hitrates nodes_hitrates_as_tensor " \
  "nodes_missing_value_tracks_true nodes_modes nodes_nodeids nodes_treeids nodes_truenodeids nodes_values "        \
  "nodes_values_as_tensor "

constexpr Rule kTreeRules[] = {
    {"ai.onnx.ml.TreeEnsemble", 1,
     "aggregate_function=0|1|2|3 leaf_targetids leaf_weights membership_values n_targets nodes_falseleafs "
     "nodes_falsenodeids nodes_featureids nodes_hitrates nodes_missing_value_tracks_true nodes_modes nodes_splits "
     "nodes_trueleafs nodes_truenodeids post_transform=0|1|2|3|4 tree_roots",
     treeEnsemble},
    {"ai.onnx.ml.TreeEnsembleClassifier", 1,
     WEFT_TREE_ATTRS "class_ids class_nodeids class_treeids class_weights class_weights_as_tensor classlabels_int64s "
                     "classlabels_strings",
     classifyByTrees},
    {"ai.onnx.ml.TreeEnsembleRegressor", 1,
     WEFT_TREE_ATTRS "aggregate_function=AVERAGE|SUM|MIN|MAX n_targets target_ids target_nodeids target_treeids "
                     "target_weights target_weights_as_tensor",
     regressByTrees},
};

}  // namespace

std::span<const Rule> treeRules() { return kTreeRules; }

}  // namespace weft::onnx
