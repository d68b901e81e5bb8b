// Steps that order, select and grow by data, and round trips through halves and the Fourier transform.
#include "tests/generators/array_generator.h"

namespace weft::testing::arrays {

// Values or places, whole or sliced, which makes the sort a selection.
Tensor ArrayGenerator::sort(const Tensor& x) {
  const int64_t axis = random_.between(0, x.rank() - 1);
  const std::string order = str("{} {{axis = {}, descending = {}}}", x.name, axis, random_.oneIn(2));
  Tensor sorted = x;
  if (random_.oneIn(2))
    sorted.name = define("array.sort " + order);
  else
    sorted.name = define(str("array.take_along {}, {} {{axis = {}}}", x.name, define("array.argsort " + order), axis));
  return random_.oneIn(2) ? sorted : subscript(sorted);
}

Tensor ArrayGenerator::compress(const Tensor& x) {
  const int64_t axis = random_.between(0, x.rank() - 1);
  Array mask(DType::Bool, {x.dims[axis].extent});
  Dims dims = x.dims;
  dims[axis] = {0, false};
  const int64_t rarity = random_.between(1, 4);
  for (int64_t at = 0; at < x.dims[axis].extent; ++at) {
    const int kept = random_.oneIn(rarity) ? 1 : 0;
    mask.set(at, Scalar::ofInt(kept));
    dims[axis].extent += kept;
  }
  const std::string name = str("%mask{}", parameters_.size());
  parameters_.push_back(str("{}: {}", name, typeOf({x.dims[axis]}, DType::Bool)));
  program_.arguments.push_back(mask);
  return {define(str("array.compress {}, {} {{axis = {}}}", x.name, name, axis)), dims, x.bound};
}

// A loop whose carried array gains a piece in each trip.
Tensor ArrayGenerator::grow(const Tensor& x) {
  const int64_t axis = random_.between(0, x.rank() - 1);
  const int64_t trips = random_.between(0, 4);
  Dims dims = x.dims;
  dims[axis] = {x.dims[axis].extent * (trips + 1), false};
  const std::string type = typeOf(dims);
  const std::string first = define(str("tensor.cast {} : {} to {}", x.name, typeOf(x.dims), type));
  const Strings bounds =
      mapped(Ints{0, trips, 1}, [&](int64_t number) { return define(str("arith.constant {} : index", number)); });
  const std::string carried = str("%carried{}", next_);
  const std::string name = define(str("scf.for %trip{} = {} to {} step {} iter_args({} = {}) -> ({}) {{", next_,
                                      bounds[0], bounds[1], bounds[2], carried, first, type));
  const Tensor piece = unary(x);
  Strings parts = {carried, piece.name};
  if (random_.oneIn(4)) std::ranges::reverse(parts);
  body_ += str("  scf.yield {} : {}\n  }}\n", define(str("array.concat {} {{axis = {}}}", join(parts), axis)), type);
  return {name, dims, std::max(x.bound, piece.bound)};
}

// Small whole numbers and their squares are exact in both kinds of halves.
Tensor ArrayGenerator::halve(const Tensor& given) {
  if (!isFloat(element_)) return given;
  const Tensor x = small(given);
  std::string half =
      define(str("array.cast {} : {}", x.name, typeOf(x.dims, random_.oneIn(2) ? DType::F16 : DType::BF16)));
  if (random_.oneIn(2)) half = define(str("array.{0} {1}, {1}", random_.among<std::string>({"add", "mul"}), half));
  return {define(str("array.cast {} : {}", half, typeOf(x.dims))), x.dims, 64};
}

// Adds random numbers along the last axis.
Tensor ArrayGenerator::noise(const Tensor& given) {
  const Tensor x = small(given);
  const std::string seed = define(str("arith.constant {} : i64", random_.between(0, 99)));
  const Dims row = {{x.dims.back().extent, true}};
  const std::string drawn = define(str("array.random {} : {}", seed, typeOf(row, DType::I32)));
  const std::string digits = define(str("array.mod {}, {}", drawn, define("arith.constant 8 : i32")));
  const Tensor added{define(str("array.cast {} : {}", digits, typeOf(row))), row, 8};
  return apply(str("array.add {}, {}", x.name, added.name), {x, added}, 16);
}

// There and back along the last axis, which rounding makes exact.
Tensor ArrayGenerator::transform(const Tensor& given) {
  const Dim last = given.dims.back();
  if (!isFloat(element_) || !last.isStatic || last.extent == 0 || last.extent > 400) return given;
  const Tensor x = small(given);
  const std::string real =
      define(str("array.reshape {} : {}", join(Strings{x.name} + openExtents(x)), typeOf(x.dims + Dims{{1, true}})));
  const std::string spectrum = define("array.fft " + real);
  const std::string back = define(str("array.fft {} {{inverse = true}}", spectrum));
  const std::string part = define(str("array.slice {}[{}, 0]", back, join(Strings(x.rank(), ":"))));
  return {define("array.round " + define(str("array.add {}, {}", part, constant(9)))), x.dims, 17};
}

}  // namespace weft::testing::arrays
