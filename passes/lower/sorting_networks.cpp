#include "passes/lower/sorting_networks.h"

#include <bit>

#include "ir/dialects/weft_attrs.h"
#include "ir/support.h"
#include "passes/transform/loop_ops.h"

namespace weft {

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
void forEachComparator(Builder& builder, const Index& length, int64_t longest,
                       FunctionRef<void(const Index&, const Index&)> body) {
  const int64_t levels = std::bit_width(static_cast<uint64_t>(std::max<int64_t>(longest, 2) - 1));
  const auto repeat = [&](const Range& range, std::string_view name, FunctionRef<void(Value)> trip) {
    forEach(builder, range, name, trip)->setAttr(kSerial, Attr::unit(builder.context()));
  };
  const auto halved = [&](const Index& times) {
    return builder.make("arith.shrsi", materialize(builder, {int64_t{1} << levels, times}));
  };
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
