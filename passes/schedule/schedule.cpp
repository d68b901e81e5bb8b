#include "passes/schedule/schedule.h"

#include "ir/builders.h"
#include "ir/dialects/access.h"
#include "ir/dialects/shapes.h"
#include "ir/scalar_op.h"
#include "passes/analysis/evolution.h"

namespace weft {
namespace {

// Packing a column of a product takes as long as this many of its rows.
constexpr int64_t kRowsWorthPacking = 16;

int64_t numberIn(Attr fields, std::string_view key, int64_t otherwise) {
  return fields.get(key) ? fields.get(key).scalar().asInt() : otherwise;
}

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
  const Attr fields = op->attr(kTiles);
  if (!fields) return std::nullopt;
  return TileSchedule{fields.get("sizes").ints(),        fields.get("distribution").texts(),
                      fields.get("multiples").ints(),    fields.get("divided_by").ints(),
                      numberIn(fields, "inner_tile", 0), !!fields.get("in_blocks")};
}

void TileSchedule::writeOn(Op* op) const {
  write(op, kTiles,
        {{"sizes", ifAny(op, sizes)},
         {"multiples", ifAny(op, multiples)},
         {"divided_by", ifAny(op, dividedBy)},
         {"inner_tile", ifAbove(op, innerTile, 0)},
         {"in_blocks", ifSet(op, isInBlocks)},
         {"distribution", distribution.empty() ? Attr() : Attr::strings(op->context(), distribution)}});
}

int64_t TileSchedule::multipleOf(int64_t loop) const {
  return loop < std::min(count(sizes), count(multiples)) && sizes[loop] > 0 ? std::min(multiples[loop], sizes[loop])
                                                                            : 0;
}

// An even number of equal tiles keeps two, four or eight threads equally busy. One of two loops is enough for that.
Indices TileSchedule::countsFor(Builder& builder, const Indices& trips, const Strings& loopNames) const {
  Indices counts(trips.size(), 0);
  Ints even = iota(count(trips));
  std::erase_if(even, [&](int64_t loop) { return multipleOf(loop) == 0; });
  Value isTall;
  if (even.size() == 2) {
    const Values rows = materialize(builder, {trips[even[0]], fewestRowsToShare(trips[even[1]], multipleOf(even[1]))});
    isTall = compare(builder, "sge", rows[0], rows[1]).named("is_tall");
  }
  for (int64_t loop : even) {
    const int64_t size = sizes[loop] / multipleOf(loop) * multipleOf(loop);
    counts[loop] = trips[loop].ceilDiv(2 * size) * 2;
    if (isTall) {
      const Values either = materialize(builder, {counts[loop], trips[loop].ceilDiv(size)});
      const int own = loop == even[0] ? 0 : 1;
      counts[loop] =
          builder.make("arith.select", {isTall, either[own], either[1 - own]}).named(loopNames[loop] + "_wanted");
    }
    counts[loop] = minOf(builder, {counts[loop], trips[loop].ceilDiv(multipleOf(loop))}, loopNames[loop] + "_tiles");
  }
  return counts;
}

Indices TileSchedule::sizesFor(Builder& builder, const Indices& trips, const Strings& loopNames) const {
  Indices chosen(trips.size(), 0);
  int last = -1;
  for (int loop = 0; loop < std::min(count(sizes), count(trips)); ++loop) {
    if (sizes[loop] != 0) chosen[last = loop] = sizes[loop];
  }
  if (last < 0 || dividedBy.empty()) return chosen;
  Index divisor = 1;
  for (int64_t loop : dividedBy) divisor = loop < count(trips) ? divisor * trips[loop] : divisor;
  chosen[last] = maxOf(builder, {1, chosen[last].floorDiv(maxOf(builder, {1, divisor}))}, loopNames[last] + "_step");
  return chosen;
}

std::optional<RegisterSchedule> RegisterSchedule::of(const Op* op) {
  const Attr fields = op->attr(kRegisters);
  if (!fields) return std::nullopt;
  return RegisterSchedule{.rows = numberIn(fields, "rows", 1),
                          .vectors = numberIn(fields, "vectors", 1),
                          .lanes = numberIn(fields, "lanes", 1),
                          .depth = numberIn(fields, "depth", 0),
                          .packsColumns = !!fields.get("pack_columns"),
                          .packsRows = !!fields.get("pack_rows"),
                          .prefetches = !!fields.get("prefetch"),
                          .unroll = numberIn(fields, "unroll", 1),
                          .fewRows = numberIn(fields, "few_rows", 0),
                          .wrapsRows = !!fields.get("wrap_rows"),
                          .pinsSums = !!fields.get("pin_sums"),
                          .prefetchesResults = !!fields.get("prefetch_results"),
                          .prefetchesRows = !!fields.get("prefetch_rows")};
}

// The copy of a panel has to stay in L1.
RegisterSchedule RegisterSchedule::streamed() const {
  // Each block passes over the results, and takes cache lines from the thread that has the columns beside them.
  const int64_t steps = vectors <= 2 ? 256 : 64;
  return {.rows = rows, .vectors = vectors, .lanes = lanes, .depth = steps, .prefetches = true, .unroll = unroll};
}

void RegisterSchedule::writeOn(Op* op) const {
  write(op, kRegisters,
        {{"rows", ifAbove(op, rows, 0)},
         {"vectors", ifAbove(op, vectors, 0)},
         {"lanes", ifAbove(op, lanes, 0)},
         {"depth", ifAbove(op, depth, 0)},
         {"pack_columns", ifSet(op, packsColumns)},
         {"pack_rows", ifSet(op, packsRows)},
         {"prefetch", ifSet(op, prefetches)},
         {"unroll", ifAbove(op, unroll, 1)},
         {"few_rows", ifAbove(op, fewRows, 0)},
         {"wrap_rows", ifSet(op, wrapsRows)},
         {"pin_sums", ifSet(op, pinsSums)},
         {"prefetch_results", ifSet(op, prefetchesResults)},
         {"prefetch_rows", ifSet(op, prefetchesRows)}});
}

std::optional<VectorSchedule> VectorSchedule::of(const Op* op) {
  const Attr fields = op->attr(kVectors);
  if (!fields) return std::nullopt;
  return VectorSchedule{numberIn(fields, "lanes", 0),    numberIn(fields, "accumulators", 1),
                        numberIn(fields, "block", 0),    !!fields.get("stream"),
                        numberIn(fields, "prefetch", 0), !!fields.get("invert_divisors"),
                        numberIn(fields, "overlap", 0),  numberIn(fields, "simd_length", 0)};
}

void VectorSchedule::writeOn(Op* op) const {
  write(op, kVectors,
        {{"lanes", ifAbove(op, lanes, 0)},
         {"accumulators", ifAbove(op, accumulators, 1)},
         {"block", ifAbove(op, block, 0)},
         {"stream", ifSet(op, streams)},
         {"prefetch", ifAbove(op, prefetch, 0)},
         {"invert_divisors", ifSet(op, invertsDivisors)},
         {"overlap", ifAbove(op, overlap, 0)},
         {"simd_length", ifAbove(op, simdLength, 0)}});
}

Index fewestRowsToShare(const Index& columns, int64_t panel) {
  const Index idle = (Index(0) - columns).mod(2 * panel);
  return (columns * kRowsWorthPacking).floorDiv(idle + kRowsWorthPacking / 2);
}

bool callsLibrary(Op* loop) {
  return anyOf(loop->collect(),
               [](const Op* op) { return op->def().scalar && !op->def().scalar->libraryFunction.empty(); });
}

bool dividesByRowValue(Loop loop, const Op* op) {
  if (!op->is("arith.divf") || op->type() != Type::of(op->context(), DType::F32)) return false;
  const Op* source = op->operand(1).definingOp();
  if (!source || source->has(kConstant)) return false;
  const bool isComputed = !isScalarLoad(source) || underlying(Access(source).array()).definingOp();
  const Evolution evolution(loop);
  return isComputed && !evolution.loopsOf(op->operand(1)).back() && evolution.loopsOf(op->operand(0)).back();
}

std::string loopName(int64_t loop) {
  constexpr std::string_view kLetters = "ijklmn";
  return loop < count(kLetters) ? std::string(1, kLetters[loop]) : str("i{}", loop);
}

}  // namespace weft
