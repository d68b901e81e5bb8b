#include "passes/lower/sorting_networks.h"

#include <bit>

#include "ir/dialects/weft_attrs.h"
#include "ir/support.h"
#include "passes/transform/loop_ops.h"

namespace weft {
namespace {

Value powerOfTwo(Builder& builder, const Index& exponent) {
  return builder.make("arith.shli", materialize(builder, {1, exponent}));
}

// The binary logarithm, rounded up.
Index levelsFor(Builder& builder, const Index& length) {
  if (length.constant()) return std::bit_width(static_cast<uint64_t>(std::max<int64_t>(length.extent(), 1) - 1));
  const auto isShort = [&](const Values& levels) {
    return compareIndices(builder, "slt", powerOfTwo(builder, levels[0]), length);
  };
  const auto next = [&](const Values& levels) { return materialize(builder, {Index(levels[0]) + 1}); };
  return repeatWhile(builder, {builder.index(0)}, isShort, next)[0].named("levels");
}

}  // namespace

// The odd-even merge sort, less the comparators that would reach past the end.
std::vector<std::pair<int, int>> comparatorsFor(int length) {
  std::vector<std::pair<int, int>> pairs;
  for (int run = 1; run < length; run *= 2) {
    for (int gap = run; gap > 0; gap /= 2) {
      for (int low = gap % run; low + gap < length; ++low) {
        const bool isLowerHalf = (low - gap % run) / gap % 2 == 0;
        if (isLowerHalf && low / (2 * run) == (low + gap) / (2 * run)) pairs.emplace_back(low, low + gap);
      }
    }
  }
  return pairs;
}

// The merge exchange (Knuth, The Art of Computer Programming, algorithm 5.2.2M), whose passes need no test of a
// position. Each compares runs of keys with the runs that lie a gap further on.
void forEachComparator(Builder& builder, const Index& length, FunctionRef<void(const Index&, const Index&)> body) {
  const Index levels = levelsFor(builder, length);
  const auto repeat = [&](const Range& range, std::string_view name, FunctionRef<void(Value)> trip) {
    forEach(builder, range, name, trip)->setAttr(kSerial, Attr::unit(builder.context()));
  };
  const auto halved = [&](const Index& times) { return powerOfTwo(builder, levels - times); };
  repeat({1, levels + 1}, "level", [&](Value level) {
    const Index run = halved(level).named("run");
    repeat({0, level}, "pass", [&](Value pass) {
      const Value isFirst = compareIndices(builder, "eq", pass, 0).named("is_first");
      const auto either = [&](const Indices& choices) {
        return builder.make("arith.select", Values{isFirst} + materialize(builder, choices));
      };
      const Index gap = either({run, Index(halved(pass)) - run}).named("gap");
      repeat({either({0, run}).named("offset"), length - gap, run * 2}, "start", [&](Value start) {
        repeat({start, minOf(builder, {run + start, length - gap}, "stop")}, "low",
               [&](Value low) { body(low, gap + low); });
      });
    });
  });
}

}  // namespace weft
