// The dependence analysis beside brute force, on nests small enough to run through.
#include "passes/analysis/dependence.h"

#include <set>

#include "ir/text/text.h"
#include "tests/generators/generators.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

constexpr int kDepth = 3;

/// `(constant + coefficients . variables) floordiv divisor`
struct Formula {
  Ints coefficients;
  int64_t constant = 0;
  int64_t divisor = 1;

  int64_t at(const Ints& point) const {
    int64_t sum = constant;
    for (size_t depth = 0; depth < coefficients.size(); ++depth) sum += coefficients[depth] * point[depth];
    return (sum - (sum % divisor + divisor) % divisor) / divisor;
  }

  std::string applied() const {
    std::string sum = str("{}", constant);
    for (size_t depth = 0; depth < coefficients.size(); ++depth) sum += str(" + d{} * {}", depth, coefficients[depth]);
    const auto list = [&](const char* prefix) {
      return join(mapped(iota(count(coefficients)), [&](int64_t depth) { return str("{}{}", prefix, depth); }));
    };
    return str("affine.apply affine_map<({}) -> (({}) floordiv {})>({})", list("d"), sum, divisor, list("%i"));
  }
};

/// Three loops around a store and then a load.
struct SmallNest {
  std::vector<Formula> lowers;
  std::vector<Formula> uppers;
  Ints steps;
  std::array<std::vector<Formula>, 2> subscripts;

  explicit SmallNest(Random random) {
    const auto formula = [&](int depth, const Ints& coefficients, int64_t least, int64_t most) {
      return Formula{mapped(iota(depth), [&](int64_t) { return random.among(coefficients); }),
                     random.between(least, most)};
    };
    for (int depth = 0; depth < kDepth; ++depth) {
      lowers.push_back(formula(depth, {0, 0, 0, 1}, -1, 1));
      uppers.push_back(formula(depth, {0, 0, 0, 0, 1, -1}, 2, 5));
      steps.push_back(random.among<int64_t>({1, 1, 1, 2}));
    }
    for (int axis = 0; axis < 2; ++axis) {
      Formula subscript = formula(kDepth, {0, 0, 0, 1, 1, -1, 2, 3}, -2, 2);
      subscript.divisor = random.among<int64_t>({1, 1, 1, 1, 2});
      subscripts[0].push_back(subscript);
      subscript.constant = random.between(-2, 2);
      subscripts[1].push_back(random.oneIn(2) ? subscript : formula(kDepth, {0, 0, 1, -1, 2}, -2, 2));
    }
  }

  std::string text() const {
    std::string body;
    for (int depth = 0; depth < kDepth; ++depth) {
      body += str("%lower{0} = {1}\n%upper{0} = {2}\n%step{0} = arith.constant {3} : index\n", depth,
                  lowers[depth].applied(), uppers[depth].applied(), steps[depth]);
      body += str("scf.for %i{0} = %lower{0} to %upper{0} step %step{0} {{\n", depth);
    }
    for (int side = 0; side < 2; ++side)
      body +=
          str("%row{0} = {1}\n%column{0} = {2}\n", side, subscripts[side][0].applied(), subscripts[side][1].applied());
    return "func.func @f(%m: memref<?x?xf32>, %x: f32) {\n" + body + R"(
      memref.store %x, %m[%row0, %column0] : memref<?x?xf32>
      %y = memref.load %m[%row1, %column1] : memref<?x?xf32>
      }}} return })";
  }

  void listPoints(const Ints& prefix, std::vector<Ints>& points) const {
    const size_t depth = prefix.size();
    if (depth == kDepth) return points.push_back(prefix);
    for (int64_t at = lowers[depth].at(prefix); at < uppers[depth].at(prefix); at += steps[depth])
      listPoints(prefix + Ints{at}, points);
  }

  /// For each store and load of one element, how much greater each variable is in the load.
  std::set<Ints> gaps() const {
    std::vector<Ints> points;
    listPoints({}, points);
    const auto element = [&](int side, const Ints& point) {
      return std::pair(subscripts[side][0].at(point), subscripts[side][1].at(point));
    };
    std::set<Ints> found;
    for (const Ints& first : points) {
      for (const Ints& second : points) {
        if (element(0, first) == element(1, second))
          found.insert({second[0] - first[0], second[1] - first[1], second[2] - first[2]});
      }
    }
    return found;
  }
};

TripOrder directionOf(int64_t gap) {
  return gap > 0 ? TripOrder::Earlier : gap == 0 ? TripOrder::Same : TripOrder::Later;
}

TEST_CASE("no dependence is missed, and nearly all that do not exist are refuted") {
  int numAbsent = 0;
  int numRefuted = 0;
  int numPresent = 0;
  for (uint64_t seed = 1; seed <= 150; ++seed) {
    const SmallNest nest{Random(seed)};
    INFO(nest.text());
    Context context;
    Op* module = parse(context, nest.text());
    const std::vector<Op*> loops = module->collect("scf.for");
    const std::vector<Op*> accesses = accessesIn(loops[0]);
    const std::set<Ints> gaps = nest.gaps();
    std::set<std::vector<TripOrder>> present;
    for (const Ints& gap : gaps) present.insert(mapped(gap, directionOf));
    for (int64_t digits = 0; digits < 27; ++digits) {
      const auto directions = mapped(Ints{digits % 3 - 1, digits / 3 % 3 - 1, digits / 9 - 1}, directionOf);
      const bool isFound = mayDepend({accesses[0], accesses[1], loops, directions});
      CHECK((isFound || !present.contains(directions)));
      ++(present.contains(directions) ? numPresent : numAbsent);
      numRefuted += isFound ? 0 : 1;
    }
    const auto [least, isExact] = Dependence{accesses[0], accesses[1]}.distanceIn(loops[0]);
    for (const Ints& gap : gaps) {
      const int64_t trips = gap[0] / nest.steps[0];
      CHECK((trips <= 0 || trips == least || (trips > least && !isExact)));
    }
  }
  CHECK(numPresent > 200);
  CHECK(numRefuted > 0.97 * numAbsent);
}

}  // namespace
}  // namespace weft::testing
