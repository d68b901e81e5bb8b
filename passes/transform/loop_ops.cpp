#include "passes/transform/loop_ops.h"

#include "ir/ranges.h"
#include "ir/support.h"

namespace weft {
namespace {

bool hasTail(const Range& tiles) {
  return !tiles.step.constant() || !isMultipleOf(tiles.upper - tiles.lower, tiles.step.extent());
}

}  // namespace

Op* forEach(Builder& builder, const Range& range, std::string_view name, FunctionRef<void(Value)> body) {
  const auto trip = [&](const Values& variable, const Values&) {
    body(variable[0]);
    return Values();
  };
  return buildFor(builder, range, name, {}, trip).op();
}

Values repeatWhile(Builder& builder, const Values& inits, FunctionRef<Value(const Values&)> test,
                   FunctionRef<Values(const Values&)> body) {
  const auto trip = [&](const Values& /*variable*/, const Values& carried) {
    builder.create("weft.exit_unless", {test(carried)});
    return body(carried);
  };
  return buildFor(builder, {0, INT64_MAX}, "trip", inits, trip).op()->results();
}

Tile tileAt(Builder& builder, const Range& tiles, const Index& first, Tail tail, std::string_view name) {
  if (!hasTail(tiles)) return {first, tiles.step};
  if (tail == Tail::Shorten) return {first, minOf(builder, {tiles.step, tiles.upper - first}, name)};
  return {minOf(builder, {first, tiles.upper - tiles.step}, name), tiles.step};
}

Index endOfWholeTiles(Builder& builder, const Range& tiles, std::string_view name) {
  if (!hasTail(tiles)) return tiles.upper;
  const Index span = maxOf(builder, {0, tiles.upper - tiles.lower});
  return named(builder, tiles.lower + span.floorDiv(tiles.step) * tiles.step, name);
}

Values version(Builder& builder, Value test, FunctionRef<Values()> fast, FunctionRef<Values()> general) {
  if (test.constant()) return test.constantInt() == 0 ? general() : fast();
  return buildIf(builder, test, fast, general)->results();
}

void guard(Builder& builder, Value test, FunctionRef<void()> body) {
  const auto then = [&] {
    body();
    return Values();
  };
  buildIf(builder, test, then, [] { return Values(); });
}

Value compareIndices(Builder& builder, std::string_view predicate, const Index& left, const Index& right) {
  const Values sides = materialize(builder, {left, right});
  return compare(builder, predicate, sides[0], sides[1]);
}

std::string loopName(int64_t loop) {
  constexpr std::string_view kLetters = "ijklmn";
  return loop < count(kLetters) ? std::string(1, kLetters[loop]) : str("i{}", loop);
}

}  // namespace weft
