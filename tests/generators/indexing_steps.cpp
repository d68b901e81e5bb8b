// Steps that read and write parts of arrays: subscripts, windows, gathers and the products built on them.
#include "tests/generators/array_generator.h"

namespace weft::testing::arrays {

// Bounds may lie outside the axis, count from its end, or be known only at run time.
std::string ArrayGenerator::subscripts(const Tensor& x) {
  Strings all;
  for (const Dim dim : subrange(x.dims, 0, static_cast<int>(random_.between(1, x.rank())))) {
    if (dim.extent > 0 && count(all) + 1 < x.rank() && random_.oneIn(6)) {
      all.push_back(bound(random_.between(-dim.extent, dim.extent - 1)));
      continue;
    }
    const auto step = random_.among<int64_t>({1, 1, 1, 1, 2, 3, -1, -2});
    std::string first = random_.oneIn(3) ? "" : bound(random_.between(0, dim.extent / 3));
    std::string last =
        random_.oneIn(3) ? "" : bound(random_.oneIn(5) ? dim.extent + 2 : -random_.between(1, 1 + dim.extent / 3));
    if (step < 0) std::swap(first, last);
    all.push_back(str("{}:{}:{}", first, last, step));
  }
  return join(all);
}

Tensor ArrayGenerator::subscript(const Tensor& x) {
  return apply(str("array.slice {}[{}]", x.name, subscripts(x)), {x}, x.bound);
}

Tensor ArrayGenerator::update(const Tensor& x) {
  const std::string place = str("{}[{}]", x.name, subscripts(x));
  const std::string values = random_.oneIn(3) ? constant(3) : unary(apply("array.slice " + place, {x}, x.bound)).name;
  return {define(str("array.update {}, {}", place, values)), x.dims, x.bound};
}

Tensor ArrayGenerator::pad(const Tensor& x) {
  const auto amounts = [&] {
    return join(mapped(x.dims, [&](Dim) { return random_.oneIn(2) ? 0 : random_.between(1, 4); }));
  };
  const auto [low, high] = std::array{amounts(), amounts()};
  const std::string mode =
      sizeOf(x.dims) == 0 ? "constant" : random_.among<std::string>({"constant", "edge", "reflect", "wrap"});
  return apply(str("array.pad {} {{low = [{}], high = [{}], mode = \"{}\"}}", x.name, low, high, mode), {x}, x.bound);
}

Tensor ArrayGenerator::pool(const Tensor& given) {
  Tensor x = random_.oneIn(2) ? small(given) : pad(small(given));
  Ints axes, sizes, strides, dilations;
  for (int axis = std::max(0, x.rank() - 2); axis < x.rank(); ++axis) {
    const auto [size, dilation] =
        std::array{random_.among<int64_t>({1, 2, 3, 3, 5, 17}), random_.oneIn(4) ? int64_t{2} : 1};
    if ((size - 1) * dilation >= x.dims[axis].extent) continue;
    axes.push_back(axis);
    sizes.push_back(size);
    strides.push_back(random_.between(1, 2));
    dilations.push_back(dilation);
  }
  if (axes.empty()) return x;
  const Tensor patches = apply(str("array.windows {} {{axes = [{}], sizes = [{}], strides = [{}], dilations = [{}]}}",
                                   x.name, join(axes), join(sizes), join(strides), join(dilations)),
                               {x}, x.bound);
  return apply(str("array.reduce_{} {} {{axes = [{}]}}", random_.oneIn(2) ? "sum" : "max", patches.name,
                   join(subrange(iota(patches.rank()), x.rank()))),
               {patches}, kExact);
}

// The sum of shifted slices of a padded array, with the extents of the array.
Tensor ArrayGenerator::stencil(const Tensor& given) {
  Tensor x = small(given);
  if (sizeOf(x.dims) == 0) return x;
  const Ints radii = mapped(x.dims, [&](Dim) { return random_.between(0, 2); });
  const std::string padded =
      define(str("array.pad {0} {{low = [{1}], high = [{1}], mode = \"{2}\"}}", x.name, join(radii),
                 random_.among<std::string>({"constant", "edge", "reflect", "wrap"})));
  std::string total = x.name;
  for (int64_t taps = random_.between(1, 5); taps > 0; --taps) {
    const Strings shifts = mapped(radii, [&](int64_t radius) {
      const int64_t first = random_.between(0, 2 * radius);
      return first == 2 * radius ? str("{}:", first) : str("{}:{}", first, first - 2 * radius);
    });
    total = define(str("array.add {}, {}", total, define(str("array.slice {}[{}]", padded, join(shifts)))));
  }
  return {total, x.dims, 64};
}

// A loop whose trips read what they overwrite, with two arrays that may change places.
Tensor ArrayGenerator::sweep(const Tensor& given) {
  const Tensor x = small(given);
  const Tensor y = unary(x);
  const Strings bounds = mapped(Ints{0, random_.between(0, 4), 1},
                                [&](int64_t number) { return define(str("arith.constant {} : index", number)); });
  const int id = next_++;
  const Tensor now{str("%now{}", id), x.dims, 8};
  const Tensor before{str("%before{}", id), x.dims, 8};
  const std::string type = typeOf(x.dims);
  body_ +=
      str("  %last{0}, %other{0} = scf.for %trip{0} = {1} to {2} step {3} iter_args({4} = {5}, {6} = {7}) -> ({8}, "
          "{8}) {{\n",
          id, bounds[0], bounds[1], bounds[2], now.name, x.name, before.name, y.name, type);
  Tensor next = random_.oneIn(3) ? update(now) : random_.oneIn(4) ? scatter(now) : stencil(now);
  if (random_.oneIn(2)) next = {define(str("array.sub {}, {}", next.name, before.name)), x.dims, kExact};
  if (x.dims[0].extent > 2 && random_.oneIn(2))
    next.name = define(str("array.update {}[1:-1], {}", now.name, define(str("array.slice {}[2:]", next.name))));
  next = small(next);
  body_ += str("  scf.yield {0}, {1} : {2}, {2}\n  }}\n", next.name, random_.oneIn(2) ? now.name : before.name, type);
  return {str("%{}{}", random_.oneIn(4) ? "other" : "last", id), x.dims, 8};
}

Tensor ArrayGenerator::take(const Tensor& x) {
  const int64_t axis = random_.between(0, x.rank() - 1);
  const int64_t extent = x.dims[axis].extent;
  const Dim taken = {extent == 0 ? 0 : random_.between(0, extent + 3), random_.oneIn(2)};
  const bool isAlong = random_.oneIn(2);
  Dims dims = x.dims;
  dims[axis] = taken;
  const Tensor at = indices(isAlong ? dims : random_.oneIn(4) ? Dims{{2, true}, taken} : Dims{taken}, extent);
  return apply(str("array.{} {}, {} {{axis = {}}}", isAlong ? "take_along" : "take", x.name, at.name, axis), {x, at},
               x.bound);
}

Tensor ArrayGenerator::scatter(const Tensor& given) {
  const Tensor x = small(given);
  const int64_t axis = random_.between(0, x.rank() - 1);
  const int64_t extent = x.dims[axis].extent;
  const int64_t most = isLarge_ ? kMostElements * extent / (sizeOf(x.dims) + 1) : 2 * extent;
  Dims dims = x.dims;
  dims[axis] = {extent == 0 ? 0 : random_.between(0, most), random_.oneIn(2)};
  const Tensor at = indices({dims[axis]}, extent);
  const std::string values = random_.oneIn(3) ? constant(1) : argument(dims).name;
  return {define(str("array.scatter {}, {}, {} {{axis = {}, combine = \"{}\"}}", x.name, at.name, values, axis,
                     random_.among<std::string>({"set", "add", "add", "min", "max"}))),
          x.dims, kExact};
}

Tensor ArrayGenerator::scan(const Tensor& given) {
  const Tensor x = small(given);
  return {define(str("array.cumsum {} {{axis = {}}}", x.name, random_.between(0, x.rank() - 1))), x.dims, kExact};
}

// A new axis, filled by broadcasting or with positions.
Tensor ArrayGenerator::outer(const Tensor& given) {
  const Tensor x = small(given);
  const Dims dims = Dims{{random_.between(1, 5), true}} + x.dims;
  const Strings extents = openExtents(x);
  if (random_.oneIn(2))
    return {define(str("array.broadcast {} : {}", join(Strings{x.name} + extents), typeOf(dims))), dims, x.bound};
  const std::string positions =
      define(str("array.iota {} {{axis = {}}} : {}", join(extents), random_.between(0, x.rank()), typeOf(dims)));
  return {define(str("array.add {}, {}", positions, x.name)), dims, kExact};
}

// Each axis is summed, shared or kept, and the other factor brings up to two of its own.
Tensor ArrayGenerator::einsum(const Tensor& given) {
  Tensor x = small(given);
  std::string left, right, result;
  Dims dims;
  int64_t depth = 1;
  for (const Dim dim : x.dims) {
    const char label = static_cast<char>('a' + left.size());
    const int64_t role = random_.between(0, 4);
    left += label;
    if (role <= 2) right += label;
    if (role <= 2) dims.push_back(dim);
    if (role >= 2) result += label;
    if (role < 2) depth *= dim.extent;
  }
  for (const char label : std::string("xy", random_.between(right.empty() ? 1 : 0, 2))) {
    right += label;
    result += label;
    dims.push_back({random_.between(1, label == 'x' ? 40 : 3), !random_.oneIn(4)});
  }
  if (64 * static_cast<double>(depth) > kExact || sizeOf(dims) > kMostElements || result.empty()) return x;
  const Ints order = random_.permutation(count(dims));
  const Tensor y = weights(mapped(order, [&](int64_t axis) { return dims[axis]; }));
  const auto shuffled = [](const std::string& labels, const Ints& places) {
    return join(mapped(places, [&](int64_t at) { return labels.substr(at, 1); }), "");
  };
  if (random_.oneIn(2)) result = shuffled(result, random_.permutation(count(result)));
  return apply(
      str("array.einsum {}, {} {{spec = \"{},{}->{}\"}}", x.name, y.name, left, shuffled(right, order), result), {x, y},
      kExact);
}

Tensor ArrayGenerator::conv(const Tensor& given) {
  Tensor x = small(given);
  if (x.rank() < 3 || sizeOf(x.dims) == 0) return x;
  const int64_t channels = x.dims[1].extent;
  const int64_t groups = random_.oneIn(3) ? channels : random_.oneIn(4) && channels % 2 == 0 ? 2 : 1;
  const auto filters = groups == channels && groups > 1 ? random_.among<int64_t>({1, 1, 1, 2})
                                                        : random_.among<int64_t>({1, 3, 8, 16, 24, 32, 37});
  Dims dims = {{filters * groups, true}, {channels / groups, true}};
  Ints strides, dilations, low, high;
  const auto size = random_.among<int64_t>({1, 1, 2, 3, 3, 3, 5});
  for (const Dim dim : subrange(x.dims, 2)) {
    strides.push_back(random_.oneIn(4) ? 2 : 1);
    dilations.push_back(random_.oneIn(6) ? 2 : 1);
    const int64_t reach = (size - 1) * dilations.back();
    low.push_back(random_.oneIn(4) ? 0 : reach / 2);
    high.push_back(std::max(random_.oneIn(4) ? 0 : reach / 2, reach + 1 - dim.extent - low.back()));
    dims.push_back({size, true});
  }
  // The interpreter takes every product on its own.
  if (sizeOf(dims) * sizeOf(x.dims) / channels > 40 * kMostElements) return x;
  const Tensor w = weights(dims);
  return apply(str("array.conv {}, {} {{strides = [{}], dilations = [{}], low = [{}], high = [{}], groups = {}}}",
                   x.name, w.name, join(strides), join(dilations), join(low), join(high), groups),
               {x, w}, kExact);
}

}  // namespace weft::testing::arrays
