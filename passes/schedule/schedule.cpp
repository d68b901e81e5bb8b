#include "passes/schedule/schedule.h"

#include "ir/scalar_op.h"

namespace weft {
namespace {

constexpr int64_t kLargestSize = int64_t{1} << 40;

class Fields {
 public:
  Fields(const Op* op, std::string_view name) : op_(op), name_(name), entries_(op->attr(name, AttrKind::Dictionary)) {}

  int64_t number(std::string_view key, int64_t least, int64_t most) const {
    const Attr value = entries_.get(key);
    if (!value) return least;
    require(value.isInteger() && value.scalar().asInt() >= least && value.scalar().asInt() <= most, op_,
            "needs '{}' in '{}' to be an integer from {} to {}", key, name_, least, most);
    return value.scalar().asInt();
  }

  Ints numbers(std::string_view key) const {
    const Attr value = entries_.get(key);
    require(!value || (value.holdsInts() &&
                       allOf(value.ints(), [](int64_t size) { return size >= 0 && size <= kLargestSize; })),
            op_, "needs '{}' in '{}' to be a list of integers from 0 to {}", key, name_, kLargestSize);
    return value.ints();
  }

  Attr operator[](std::string_view key) const { return entries_.get(key); }

 private:
  const Op* op_;
  std::string_view name_;
  Attr entries_;
};

// Entries that say nothing are left out.
void write(Op* op, std::string_view name, NamedAttrs entries) {
  std::erase_if(entries, [](const NamedAttr& entry) { return !entry.value; });
  op->setAttr(name, Attr::dictionary(op->context(), entries));
}

Attr ifAny(Op* op, const Ints& numbers) { return numbers.empty() ? Attr() : Attr::integers(op->context(), numbers); }
Attr ifAbove(Op* op, int64_t number, int64_t least) {
  return number > least ? Attr::integer(op->context(), number) : Attr();
}
Attr ifSet(Op* op, bool flag) { return flag ? Attr::unit(op->context()) : Attr(); }

}  // namespace

std::optional<TileSchedule> TileSchedule::of(const Op* op) {
  if (!op->attr(kAttr)) return std::nullopt;
  const Fields fields(op, kAttr);
  return TileSchedule{fields.numbers("sizes"), fields["distribution"].texts(), fields.numbers("granules"),
                      fields.numbers("divided_by"), fields.number("piece", 0, kLargestSize)};
}

void TileSchedule::writeOn(Op* op) const {
  write(op, kAttr,
        {{"sizes", ifAny(op, sizes)},
         {"granules", ifAny(op, granules)},
         {"divided_by", ifAny(op, dividedBy)},
         {"piece", ifAbove(op, piece, 0)},
         {"distribution", distribution.empty() ? Attr() : Attr::strings(op->context(), distribution)}});
}

Indices TileSchedule::sizesFor(Builder& builder, const Indices& trips, const Strings& loopNames) const {
  Indices chosen(trips.size(), 0);
  int last = -1;
  for (int loop = 0; loop < std::min(count(sizes), count(trips)); ++loop) {
    if (sizes[loop] == 0) continue;
    chosen[last = loop] = sizes[loop];
    if (loop >= count(granules) || granules[loop] == 0) continue;
    // An even number of equal tiles keeps two, four or eight threads equally busy.
    const Index tiles = maxOf(builder, {1, trips[loop].ceilDiv(2 * sizes[loop])}) * 2;
    const Index granulesEach =
        maxOf(builder, {1, trips[loop].ceilDiv(tiles * granules[loop])}, loopNames[loop] + "_granules");
    chosen[loop] = minOf(builder, {sizes[loop], granulesEach * granules[loop]}, loopNames[loop] + "_step");
  }
  if (last < 0 || dividedBy.empty()) return chosen;
  Index divisor = 1;
  for (int64_t loop : dividedBy) divisor = loop < count(trips) ? divisor * trips[loop] : divisor;
  chosen[last] = maxOf(builder, {1, chosen[last].floorDiv(maxOf(builder, {1, divisor}))}, loopNames[last] + "_step");
  return chosen;
}

std::optional<RegisterSchedule> RegisterSchedule::of(const Op* op) {
  if (!op->attr(kAttr)) return std::nullopt;
  const Fields fields(op, kAttr);
  return RegisterSchedule{fields.number("rows", 1, 32),  fields.number("vectors", 1, 32),
                          fields.number("lanes", 1, 64), fields.number("depth", 0, kLargestSize),
                          !!fields["pack_columns"],      !!fields["pack_rows"],
                          !!fields["prefetch"],          fields.number("unroll", 1, 64)};
}

void RegisterSchedule::writeOn(Op* op) const {
  write(op, kAttr,
        {{"rows", ifAbove(op, rows, 0)},
         {"vectors", ifAbove(op, vectors, 0)},
         {"lanes", ifAbove(op, lanes, 0)},
         {"depth", ifAbove(op, depth, 0)},
         {"pack_columns", ifSet(op, packsColumns)},
         {"pack_rows", ifSet(op, packsRows)},
         {"prefetch", ifSet(op, prefetches)},
         {"unroll", ifAbove(op, unroll, 1)}});
}

std::optional<VectorSchedule> VectorSchedule::of(const Op* op) {
  if (!op->attr(kAttr)) return std::nullopt;
  const Fields fields(op, kAttr);
  return VectorSchedule{fields.number("lanes", 0, 64), fields.number("accumulators", 1, 16),
                        fields.number("block", 0, kLargestSize), !!fields["stream"],
                        fields.number("prefetch", 0, 1 << 20)};
}

void VectorSchedule::writeOn(Op* op) const {
  write(op, kAttr,
        {{"lanes", ifAbove(op, lanes, 0)},
         {"accumulators", ifAbove(op, accumulators, 1)},
         {"block", ifAbove(op, block, 0)},
         {"stream", ifSet(op, streams)},
         {"prefetch", ifAbove(op, prefetch, 0)}});
}

bool callsLibrary(Op* loop) {
  return anyOf(loop->collect(),
               [](const Op* op) { return op->def().scalar && op->def().scalar->vectorCpp.starts_with("vector_"); });
}

std::string loopName(int64_t loop) {
  constexpr std::string_view kLetters = "ijklmn";
  return loop < count(kLetters) ? std::string(1, kLetters[loop]) : str("i{}", loop);
}

}  // namespace weft
