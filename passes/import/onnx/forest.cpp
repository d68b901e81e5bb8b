// A forest becomes one table of steps, which all take the same form: `next = first + (v >= threshold)`, where v is a
// feature or its negative. A leaf leads to itself. So a row goes down all trees at once, a level at a time, without a
// branch, and the processor overlaps the loads of many trees. The deepest come first, so that each level
// leaves out those that are done.
#include "passes/import/onnx/forest.h"

#include <cmath>
#include <set>

namespace weft::onnx {
namespace {

using Test = Forest::Test;

struct Step {
  /// Twice the feature, and one more for its negative.
  int64_t operand = 0;
  /// NaN for a leaf, so that the test never holds.
  double threshold = NAN;
  int64_t first = 0;
  /// The most steps from here to a leaf.
  int64_t depth = 0;
  /// For a leaf, its node.
  int64_t leaf = -1;
};

Test oppositeOf(Test test) {
  constexpr Test kOpposites[] = {Test::Above, Test::AtLeast, Test::Below, Test::AtMost};
  return kOpposites[static_cast<int>(test)];
}

class StepTable {
 public:
  StepTable(const Forest& forest, DType real)
      : roots(forest.roots), steps(roots.size()), forest_(forest), real_(real), built_(forest.nodes.size()) {
    for (const int64_t root : roots) build(root);
    std::ranges::stable_sort(roots, std::greater(), [this](int64_t root) { return built_[root]->depth; });
    for (int tree = 0; tree < count(roots); ++tree) place(tree, *built_[roots[tree]]);
  }

  Ints roots;
  /// The roots come first. The two that follow a step lie side by side.
  std::vector<Step> steps;

 private:
  void place(int64_t at, Step step) {
    if (step.leaf >= 0) step.first = at;
    steps[at] = step;
  }

  // The least number that exceeds this one; NaN if there is none.
  double justAbove(double number) const {
    if (number == HUGE_VAL) return NAN;
    return real_ == DType::F64 ? std::nextafter(number, HUGE_VAL)
                               : std::nextafter(static_cast<float>(number), HUGE_VALF);
  }

  // For one of the four orderings, all of which NaN fails.
  Step ordering(int64_t feature, Test test, double bound, const Step& holds, const Step& fails) {
    const bool negates = test == Test::AtMost || test == Test::Below;
    const double threshold = Scalar::ofFloat(negates ? -bound : bound).fitted(real_).asFloat();
    const int64_t first = count(steps);
    steps.resize(first + 2);
    place(first, fails);
    place(first + 1, holds);
    return {2 * feature + (negates ? 1 : 0),
            test == Test::Below || test == Test::Above ? justAbove(threshold) : threshold, first,
            1 + std::max(holds.depth, fails.depth)};
  }

  Step equality(int64_t feature, double value, bool passesMissing, const Step& holds, const Step& fails) {
    if (passesMissing)
      return ordering(feature, Test::Above, value, fails, ordering(feature, Test::Below, value, fails, holds));
    return ordering(feature, Test::AtLeast, value, ordering(feature, Test::AtMost, value, holds, fails), fails);
  }

  // By bisection of the sorted members.
  Step membership(const Forest::Node& node, std::span<const double> members, const Step& holds, const Step& fails) {
    if (members.empty())
      return node.passesMissing ? ordering(node.feature, Test::AtLeast, -HUGE_VAL, fails, holds) : fails;
    if (members.size() == 1) return equality(node.feature, members[0], node.passesMissing, holds, fails);
    const size_t half = members.size() / 2;
    const Step lower = membership(node, members.first(half), holds, fails);
    return ordering(node.feature, Test::AtLeast, members[half], membership(node, members.subspan(half), holds, fails),
                    lower);
  }

  Step branch(const Forest::Node& node, const Step& holds, const Step& fails) {
    Reals values = node.values;
    std::erase_if(values, [](double value) { return std::isnan(value); });
    std::ranges::sort(values);
    if (node.test == Test::Unequal)
      return values.empty() ? holds : equality(node.feature, values[0], false, fails, holds);
    if (node.test >= Test::Equal || values.empty()) return membership(node, values, holds, fails);
    return node.passesMissing ? ordering(node.feature, oppositeOf(node.test), values[0], fails, holds)
                              : ordering(node.feature, node.test, values[0], holds, fails);
  }

  // Depth first, without recursion, since a tree may be one long chain.
  void build(int64_t root) {
    std::set<int64_t> onPath;
    for (Ints path = {root}; !path.empty();) {
      const int64_t at = path.back();
      if (at < 0 || at >= count(forest_.nodes)) fail("a tree leads to a node that does not exist");
      const Forest::Node& node = forest_.nodes[at];
      if (node.feature < 0 || node.feature > INT32_MAX / 2) fail("a tree tests the feature {}", node.feature);
      onPath.insert(at);
      const auto open = std::ranges::find_if(
          node.children, [&](int64_t child) { return child < 0 || child >= count(built_) || !built_[child]; });
      if (open != node.children.end()) {
        if (onPath.contains(*open)) fail("the nodes of a tree form a cycle");
        path.push_back(*open);
        continue;
      }
      if (!built_[at])
        built_[at] = node.children.empty() ? Step{.leaf = at}
                                           : branch(node, *built_[node.children[0]], *built_[node.children[1]]);
      onPath.erase(at);
      path.pop_back();
    }
  }

  const Forest& forest_;
  DType real_;
  std::vector<std::optional<Step>> built_;
};

class Walker {
 public:
  Walker(const Forest& forest, Expr x, Name combine)
      : forest_(forest),
        scope_(x.scope()),
        x_(x),
        word_(x.builder().type(wordOf(x.element().dtype()))),
        combine_(combine),
        neutral_(combine == "add"   ? 0
                 : combine == "min" ? HUGE_VAL
                                    : -HUGE_VAL),
        table_(forest, x.element().dtype()) {}

  Expr run() {
    const Expr table = tableOfSteps();
    const Index numTrees = count(forest_.roots);
    const Expr widths = treesAtEachLevel();
    const Expr operands = reshape(stack({x_, -x_}, 2), Indices{x_.extent(0), x_.extent(1) * 2}).named("operands");
    const Ints targets = targetOfEachTree();
    const Expr weights = weightsOfLeaves(targets.empty() ? forest_.numTargets : 1);
    return repeat(scope_, x_.extent(0), {}, {}, [&](const Index& row, const Exprs&) {
      const Expr own = itemAt(operands, 0, row);
      const Expr ends =
          loop(scope_, widths.extent(0), {iota(scope_, {numTrees}, 0, word_).named("at")},
               [&](const Index& level, const Exprs& all) {
                 const Subscript walking = {
                     .start = 0, .stop = boundedCount(itemAt(widths, 0, level), numTrees), .isInRange = true};
                 const Expr at = asIndices(slice(all[0], {walking}));
                 const auto field = [&](int column) { return gather(table, {at, scope_.index(column)}); };
                 const Expr operand = gather(own, {asIndices(field(0))});
                 const Expr holds = cast(operand >= bitcast(field(1), x_.element()), word_);
                 return Exprs{update(all[0], {walking}, field(2) + holds)};
               })[0];
      return Exprs{totalsAt(asIndices(gather(table, {asIndices(ends), scope_.index(3)})), weights, targets)};
    })[0];
  }

 private:
  Expr asIndices(Expr words) const { return cast(words, scope_.builder().indexType()); }

  Expr treesAtEachLevel() const {
    Reals widths;
    for (int tree = count(table_.roots); tree > 0; --tree) widths.resize(table_.steps[tree - 1].depth, tree);
    return scope_.table({count(widths)}, word_, widths).named("trees_at_level");
  }

  // A row for each step: the operand, the bits of the threshold, the first step that follows, and a leaf's row of
  // weights.
  Expr tableOfSteps() {
    const DType word = word_.dtype();
    if (count(table_.steps) > INT32_MAX / 4) fail("the trees have too many nodes");
    std::string bytes(table_.steps.size() * 4 * byteSize(word), '\0');
    char* next = bytes.data();
    int64_t lastFeature = -1;
    for (const Step& step : table_.steps) {
      lastFeature = std::max(lastFeature, step.operand / 2);
      const auto threshold = static_cast<int64_t>(infoOf(x_.element().dtype()).format.encode(step.threshold));
      for (const int64_t number : {step.operand, threshold, step.first, int64_t{count(leaves_)}})
        Scalar::ofInt(number).store(std::exchange(next, next + byteSize(word)), word);
      if (step.leaf >= 0) leaves_.push_back(step.leaf);
    }
    scope_.checkAtMost(lastFeature + 1, x_.extent(1), "a tree tests the feature {}, but a row has only {}",
                       {lastFeature, x_.extent(1)});
    return scope_
        .wrap(x_.builder().constant(Attr::dense(Type::tensor({count(table_.steps), 4}, word_), std::move(bytes))))
        .named("steps");
  }

  // Empty unless all leaves of each tree give to the same one target, as those of boosting do.
  Ints targetOfEachTree() const {
    Ints targets;
    std::vector<bool> seen(forest_.nodes.size());
    for (const int64_t root : table_.roots) {
      std::set<int64_t> own;
      for (Ints pending = {root}; !pending.empty();) {
        const int64_t at = pending.back();
        pending.pop_back();
        if (seen[at]) return {};
        seen[at] = true;
        append(pending, forest_.nodes[at].children);
        for (const auto& [target, weight] : forest_.nodes[at].weights) own.insert(target);
      }
      if (own.size() > 1) return {};
      targets.push_back(own.empty() ? 0 : *own.begin());
    }
    return targets;
  }

  Expr weightsOfLeaves(int64_t width) const {
    Reals all(product({count(leaves_), width}), neutral_);
    for (int row = 0; row < count(leaves_); ++row) {
      for (const auto& [target, weight] : forest_.nodes[leaves_[row]].weights) {
        if (target < 0 || target >= forest_.numTargets)
          fail("a leaf gives to the target {}, but there are {}", target, forest_.numTargets);
        double& total = all[row * width + target % width];
        total = combine_ == "add"   ? total + weight
                : combine_ == "min" ? std::min(total, weight)
                                    : std::max(total, weight);
      }
    }
    return scope_.table({count(leaves_), width}, x_.element(), all).named("leaves");
  }

  // A target that no leaf gives to has 0.
  Expr totalsAt(Expr leaves, Expr weights, const Ints& targets) const {
    Expr terms = gather(weights, {leaves, positions(scope_, weights.extent(1), 0, 2)});
    if (!targets.empty() && forest_.numTargets > 1) {
      const Expr owners = scope_.table({count(targets)}, word_, {targets.begin(), targets.end()}).named("targets");
      terms = where(equal(owners, iota(scope_, {forest_.numTargets, 1}, 0, word_)), terms, neutral_);
    }
    const Expr totals = reduce(terms, combine_, {1});
    return combine_ == "add" ? totals : where(equal(totals, neutral_), 0.0, totals);
  }

  const Forest& forest_;
  Scope& scope_;
  Expr x_;
  Type word_;
  Name combine_;
  double neutral_;
  StepTable table_;
  /// The node for each row of weights.
  Ints leaves_;
};

}  // namespace

Expr scoresOf(const Forest& forest, Expr x, Name combine) { return Walker(forest, x, combine).run(); }

}  // namespace weft::onnx
