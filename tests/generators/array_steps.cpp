// Steps that compute on whole arrays, reshape them, or carry them through regions.
#include "tests/generators/array_generator.h"

namespace weft::testing::arrays {

Tensor ArrayGenerator::unary(const Tensor& x) {
  return {define(str("array.{} {}", random_.among<std::string>({"neg", "abs", "sign"}), x.name)), x.dims, x.bound};
}

Tensor ArrayGenerator::binary(const Tensor& given) {
  const Tensor x = small(given);
  Dims dims = subrange(x.dims, random_.oneIn(3) ? static_cast<int>(random_.between(0, x.rank())) : 0);
  for (Dim& dim : dims) dim.extent = random_.oneIn(6) ? 1 : dim.extent;
  Tensor y = small(withExtents(dims));
  Dims result = x.dims;
  for (int axis = 0; axis < y.rank(); ++axis) {
    Dim& dim = result[x.rank() - y.rank() + axis];
    const Dim other = y.dims[axis];
    const bool stretches = other.extent == 1 && other.isStatic;
    if (!stretches && other.extent != dim.extent) return unary(x);
    if (!stretches) dim.isStatic = dim.extent == 1 && dim.isStatic ? other.isStatic : dim.isStatic || other.isStatic;
  }
  const std::string operands = random_.oneIn(2) ? x.name + ", " + y.name : y.name + ", " + x.name;
  if (random_.oneIn(6)) return {define(str("array.where {}, {}", define("array.lt " + operands), operands)), result, 8};
  return {define(str("array.{} {}", random_.among<std::string>({"add", "sub", "mul", "min", "max"}), operands)), result,
          64};
}

Tensor ArrayGenerator::transpose(const Tensor& x) {
  const Ints order = random_.permutation(x.rank());
  return {define(str("array.transpose {} {{perm = [{}]}}", x.name, join(order))),
          mapped(order, [&](int64_t axis) { return x.dims[axis]; }), x.bound};
}

Tensor ArrayGenerator::reshape(const Tensor& x) {
  const Dims dims = x.rank() > 1 && random_.oneIn(2)
                        ? Dims{{sizeOf(x.dims), allOf(x.dims, [](Dim dim) { return dim.isStatic; })}}
                        : mapped(random_.permutation(x.rank()), [&](int64_t axis) {
                            return Dim{x.dims[axis].extent, true};
                          });
  return {define(str("array.reshape {} : {}", x.name, typeOf(dims))), dims, x.bound};
}

Tensor ArrayGenerator::concat(const Tensor& x) {
  const int64_t axis = random_.between(0, x.rank() - 1);
  Tensor joined = x;
  do {
    Dims dims = x.dims;
    if (random_.oneIn(2)) dims[axis] = {random_.between(0, 5), true};
    const Tensor part = random_.oneIn(2) ? withExtents(dims) : unary(withExtents(dims));
    joined.name = random_.oneIn(2) ? joined.name + ", " + part.name : part.name + ", " + joined.name;
    joined.bound = std::max(joined.bound, part.bound);
    for (int at = 0; at < x.rank(); ++at) {
      const Dim mine = joined.dims[at];
      const Dim other = part.dims[at];
      joined.dims[at] = at == axis ? Dim{mine.extent + other.extent, mine.isStatic && other.isStatic}
                                   : Dim{mine.extent, mine.isStatic || other.isStatic};
    }
  } while (random_.oneIn(3));
  return {define(str("array.concat {} {{axis = {}}}", joined.name, axis)), joined.dims, joined.bound};
}

Tensor ArrayGenerator::matmul(const Tensor& given) {
  Tensor x = small(given);
  const Dim depth = x.dims.back();
  const Dim columns = {random_.between(1, std::clamp<int64_t>(20 * kMostElements / (sizeOf(x.dims) + depth.extent + 1),
                                                              1, isLarge_ ? 300 : 40)),
                       !random_.oneIn(3)};
  const int64_t kind = random_.between(0, 4);
  const Tensor y = kind == 0   ? small(withExtents({depth}))
                   : kind == 1 ? weights({columns, depth})
                   : kind == 2 ? weights({depth, columns})
                               : small(withExtents({depth, columns}));
  const std::string right = kind == 1 ? define(str("array.transpose {} {{perm = [1, 0]}}", y.name)) : y.name;
  const Dims dims = subrange(x.dims, 0, x.rank() - 1) + (kind == 0 ? Dims() : Dims{y.dims[kind == 1 ? 0 : 1]});
  if (64 * static_cast<double>(depth.extent) > kExact) return x;
  return {define(str("array.matmul {}, {}", x.name, right)), dims, kExact};
}

Tensor ArrayGenerator::reduce(const Tensor& given) {
  const Tensor x = small(given);
  const int64_t axis = random_.between(0, x.rank() - 1);
  const std::string op =
      x.dims[axis].extent == 0
          ? "reduce_sum"
          : random_.among<std::string>({"reduce_sum", "reduce_sum", "reduce_max", "reduce_min", "argmax", "argmin"});
  const bool keeps = random_.oneIn(2);
  Dims dims = x.dims;
  dims[axis] = {1, true};
  if (!keeps) dims.erase(dims.begin() + axis);
  if (op.starts_with("reduce"))
    return {define(str("array.{} {} {{axes = [{}], keepdims = {}}}", op, x.name, axis, keeps)), dims, kExact};
  const std::string positions = define(str("array.{} {} {{axis = {}, keepdims = {}}}", op, x.name, axis, keeps));
  return {define(str("array.cast {} : {}", positions, typeOf(dims))), dims, kExact};
}

Tensor ArrayGenerator::slice(const Tensor& x) {
  const Ints offsets =
      mapped(x.dims, [&](Dim dim) { return random_.oneIn(2) ? 0 : random_.between(0, dim.extent / 2); });
  const Ints strides = mapped(x.dims, [&](Dim) -> int64_t { return random_.oneIn(4) ? 2 : 1; });
  const Ints sizes =
      mapped(iota(x.rank()), [&](int64_t axis) { return (x.dims[axis].extent - offsets[axis]) / strides[axis]; });
  if (contains(sizes, 0)) return x;
  const Dims dims = mapped(sizes, [](int64_t size) { return Dim{size, true}; });
  const std::string place = str("{}[{}] [{}] [{}]", x.name, join(offsets), join(sizes), join(strides));
  Tensor part{define(str("tensor.extract_slice {} : {} to {}", place, typeOf(x.dims), typeOf(dims))), dims, x.bound};
  if (random_.oneIn(2)) return part;
  return {
      define(str("tensor.insert_slice {} into {} : {} into {}", unary(part).name, place, typeOf(dims), typeOf(x.dims))),
      x.dims, x.bound};
}

// A `linalg.generic` that reads through a map which rolls, repeats, reverses or shifts each axis.
Tensor ArrayGenerator::remap(const Tensor& x) {
  if (sizeOf(x.dims) == 0) return x;
  AffineMap map{x.rank()};
  Dims dims;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const AffineExpr i = AffineExpr::dim(axis);
    const int64_t extent = x.dims[axis].extent;
    const int64_t shift = random_.between(0, extent - 1);
    const auto [index, length] = random_.among<std::pair<AffineExpr, int64_t>>(
        {{i, extent},
         {AffineExpr::binary(AffineKind::Mod, i + shift, extent), extent},
         {AffineExpr::binary(AffineKind::FloorDiv, i + shift, 2), std::min(extent + 1, 2 * extent - shift)},
         {AffineExpr(extent - 1) - i, extent},
         {i + shift, extent - shift}});
    map.results.push_back(index);
    dims.push_back({index.asDim() < 0 ? length : extent, true});
  }
  const std::string empty = define("tensor.empty() : " + typeOf(dims));
  return {
      define(str("linalg.generic {{indexing_maps = [{0}, {1}], iterator_types = [{2}]}} ins({3} : {4}) outs({5} : {6}) "
                 "{{ ^bb0(%in: {7}, %out: {7}): linalg.yield %in : {7} }} -> {6}",
                 map.str(), AffineMap::identity(x.rank()).str(), join(Strings(x.rank(), "\"parallel\"")), x.name,
                 typeOf(x.dims), empty, typeOf(dims), nameOf(element_))),
      dims, x.bound};
}

// Yields a new value in the type of `like`, and forgets what the region defined.
void ArrayGenerator::finishRegion(const Tensor& from, const Tensor& like) {
  const size_t outside = values_.size();
  const Tensor result = random_.oneIn(5) ? from : small(binary(from));
  const bool fits = typeOf(result.dims) == typeOf(like.dims);
  body_ += str("  scf.yield {} : {}\n  }}\n", fits ? result.name : from.name, typeOf(like.dims));
  values_.resize(outside);
}

Tensor ArrayGenerator::loop(const Tensor& x) {
  const Strings bounds = mapped(Ints{0, random_.between(0, 3), 1},
                                [&](int64_t number) { return define(str("arith.constant {} : index", number)); });
  const Tensor carried{str("%carried{}", next_), x.dims, x.bound};
  const std::string name = define(str("scf.for %trip{} = {} to {} step {} iter_args({} = {}) -> ({}) {{", next_,
                                      bounds[0], bounds[1], bounds[2], carried.name, x.name, typeOf(x.dims)));
  finishRegion(carried, x);
  return {name, x.dims, std::max(x.bound, 64.0)};
}

Tensor ArrayGenerator::branch(const Tensor& x) {
  const std::string condition = str("%if{}", parameters_.size());
  parameters_.push_back(condition + ": i1");
  program_.arguments.push_back(Array::scalar(DType::Bool, Scalar::ofInt(random_.between(0, 1))));
  const std::string name = define(str("scf.if {} -> ({}) {{", condition, typeOf(x.dims)));
  finishRegion(x, x);
  body_ += "  else {\n";
  finishRegion(x, x);
  return {name, x.dims, std::max(x.bound, 64.0)};
}

}  // namespace weft::testing::arrays
