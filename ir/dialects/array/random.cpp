// Random numbers, each a hash of a seed and a position. The hash is the output function of SplitMix64 (Steele, Lea and
// Flood, 2014), so the elements of an array are the numbers that this generator gives in turn.
#include <cmath>

#include "ir/dialects/array/composite.h"

namespace weft::nd {
namespace {

constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
constexpr uint64_t kFirstMultiplier = 0xBF58476D1CE4E5B9;
constexpr uint64_t kSecondMultiplier = 0x94D049BB133111EB;

Expr times(Expr word, uint64_t factor) {
  return word * word.scope().number(Scalar::ofInt(static_cast<int64_t>(factor)), word.element());
}
Expr folded(Expr word, double bits) { return apply("xor", {word, apply("shr", {word, bits})}); }
Expr mixed(Expr word) {
  return folded(times(folded(times(folded(word, 30), kFirstMultiplier), 27), kSecondMultiplier), 31);
}

Expr buildRandom(const Call& call) { return random(call[0], call.givenExtents(1), call.written().element()); }

constexpr Composite kRandomOps[] = {{"array.random", atLeast(1), "", buildRandom}};

}  // namespace

std::span<const Composite> randomOps() { return kRandomOps; }

// The seed is hashed too, or seeds that lie close would give the same numbers at other positions.
Expr hashed(Expr seed, Expr position) {
  if (seed.element().isFloat() || seed.element().isBool()) fail("a seed must be an integer, not {}", seed.element());
  const Type word = seed.builder().type(DType::U64);
  return mixed(mixed(cast(item(seed), word)).named("key") + times(cast(position, word) + 1.0, kGoldenRatio));
}

Expr random(Expr seed, const Indices& extents, Type element) {
  Scope& scope = seed.scope();
  Expr position = broadcast(scope.index(0), Indices(extents.size(), 1));
  for (int axis = 0; axis < count(extents); ++axis)
    position = position * scope.index(extents[axis]) + positions(scope, extents[axis], axis, count(extents));
  const int bits = element.isFloat() ? infoOf(element.dtype()).format.precision : bitWidth(element.dtype());
  const Expr top = apply("shr", {hashed(seed, position), 64.0 - bits});
  if (!element.isFloat()) return cast(top, element);
  return cast(cast(top, scope.builder().type(dtypeWith(NumberKind::Signed, bits + 1))), element) *
         std::ldexp(1.0, -bits);
}

}  // namespace weft::nd
