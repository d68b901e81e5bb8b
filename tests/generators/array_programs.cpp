#include "ir/text/text.h"
#include "target/target.h"
#include "tests/generators/array_generator.h"

namespace weft::testing::arrays {

ArrayGenerator::ArrayGenerator(uint64_t seed)
    : random_(seed),
      element_(random_.among<DType>(
          {DType::F32, DType::F32, DType::F32, DType::F64, DType::I32, DType::I64, DType::U8, DType::I16})) {}

Program ArrayGenerator::run() {
  isLarge_ = random_.oneIn(3);
  const bool isNetwork = random_.oneIn(4);
  Dims first(isNetwork ? random_.between(3, 4) : random_.between(1, 3));
  for (Dim& dim : first) dim = drawDim(count(first));
  if (isNetwork) first[0].extent = random_.between(1, 2);
  if (isNetwork && !random_.oneIn(5)) first[1] = {random_.among<int64_t>({1, 3, 4, 8, 16, 20, 32}), true};
  values_.push_back(argument(first));
  // A long program becomes several functions.
  for (int64_t steps = random_.oneIn(20) ? 60 : random_.between(2, 12); steps > 0; --steps) step(isNetwork);
  std::vector<Tensor> results = {values_.back()};
  while (random_.oneIn(3)) results.push_back(random_.among(values_));
  for (Tensor& result : results) {
    if (!random_.oneIn(3)) continue;
    const Dims open = mapped(result.dims, [](Dim dim) { return Dim{dim.extent, false}; });
    result = {define(str("tensor.cast {} : {} to {}", result.name, typeOf(result.dims), typeOf(open))), open,
              result.bound};
  }
  const std::string types = join(mapped(results, [&](const Tensor& result) { return typeOf(result.dims); }));
  program_.text = str("func.func @f({}) -> ({}) {{\n{}  return {} : {}\n}}\n", join(parameters_), types, body_,
                      join(namesOf(results)), types);
  program_.options.target = random_.between(0, 2) == 2 && Target::named("x86-64").runsHere() ? "x86-64" : "native";
  if (random_.oneIn(8)) program_.options.pipeline = "plain";
  if (random_.oneIn(6)) {
    const Ints sizes = {random_.between(0, 9), random_.between(0, 9), random_.between(0, 9)};
    program_.options.passes = {"--lower-array", random_.oneIn(2) ? "--fuse-elementwise" : "--lower-concat",
                               "--linalg-tile=tile-sizes=" + join(sizes, ",")};
    // A range of a loop that runs backwards or wraps around is no slice, and the pass says so.
    if (failsWith(program_.text, Strings{"--insert-checks"} + program_.options.passes, "cannot be tiled along"))
      program_.options.passes.pop_back();
  }
  return program_;
}

Dim ArrayGenerator::drawDim(int rank) {
  if (random_.oneIn(9)) return {random_.oneIn(3) ? 0 : 1, random_.oneIn(2)};
  const int64_t most = !isLarge_ ? 20 : rank == 1 ? 100'000 : rank == 2 ? 380 : rank == 3 ? 50 : 32;
  return {random_.between(isLarge_ ? most / 4 : 2, most), !random_.oneIn(3)};
}

std::string ArrayGenerator::typeOf(const Dims& dims, std::optional<DType> element) const {
  return str("tensor<{}{}>",
             join(mapped(dims, [](Dim dim) { return dim.isStatic ? str("{}x", dim.extent) : "?x"; }), ""),
             nameOf(element.value_or(element_)));
}

Tensor ArrayGenerator::argument(const Dims& dims) {
  Tensor tensor{str("%in{}", parameters_.size()), dims, 8};
  parameters_.push_back(str("{}: {}", tensor.name, typeOf(dims)));
  const Shape shape = mapped(dims, [](Dim dim) { return dim.extent; });
  program_.arguments.push_back(
      randomArguments({{"", Parameter::Kind::Tensor, element_, shape}}, 0, random_.between(0, 999), true)[0]);
  return tensor;
}

Tensor ArrayGenerator::weights(const Dims& dims) {
  if (random_.oneIn(4) || sizeOf(dims) == 0) return argument(dims);
  const Dims fixed = mapped(dims, [](Dim dim) { return Dim{dim.extent, true}; });
  const Shape shape = mapped(dims, [](Dim dim) { return dim.extent; });
  const Array values =
      randomArguments({{"", Parameter::Kind::Tensor, element_, shape}}, 0, random_.between(0, 999), true)[0];
  const std::span bytes(static_cast<const uint8_t*>(values.data()), values.numBytes());
  const std::string digits = fmt::format("{:02X}", fmt::join(bytes, ""));
  return {define(str("arith.constant dense<\"0x{}\"> : {}", digits, typeOf(fixed))), fixed, 8};
}

Tensor ArrayGenerator::indices(const Dims& dims, int64_t extent) {
  const DType type = random_.oneIn(2) ? DType::I32 : DType::I64;
  Tensor tensor{str("%at{}", parameters_.size()), dims, 0, type};
  parameters_.push_back(str("{}: {}", tensor.name, typeOf(dims, type)));
  Array values(type, mapped(dims, [](Dim dim) { return dim.extent; }));
  for (int64_t at = 0; at < sizeOf(dims); ++at) values.set(at, Scalar::ofInt(random_.between(-extent, extent - 1)));
  program_.arguments.push_back(values);
  return tensor;
}

std::string ArrayGenerator::bound(int64_t value) {
  if (!random_.oneIn(6)) return std::to_string(value);
  std::string name = str("%bound{}_", parameters_.size());
  parameters_.push_back(name + ": i64");
  program_.arguments.push_back(Array::scalar(DType::I64, Scalar::ofInt(value)));
  bounds_[name] = value;
  return name;
}

Tensor ArrayGenerator::apply(const std::string& op, const std::vector<Tensor>& operands, double bound) {
  const auto shapeOf = [&](bool knowsAll) {
    std::string text = op;
    Strings parameters;
    for (const Tensor& operand : operands) {
      const Dims dims = mapped(operand.dims, [&](Dim dim) { return Dim{dim.extent, dim.isStatic || knowsAll}; });
      parameters.push_back(str("{}: {}", operand.name, typeOf(dims, operand.element)));
    }
    for (const auto& [name, value] : bounds_) {
      parameters.push_back(name + ": i64");
      if (knowsAll) text = replaceAll(text, name, std::to_string(value));
    }
    Context context;
    const Op* module = parse(context, str("func.func @f({}) {{ %r = {}\n return }}", join(parameters), text));
    return module->body().front()->body().front()->type().shape();
  };
  const Shape extents = shapeOf(true);
  const Shape written = shapeOf(false);
  return {define(op),
          mapped(iota(count(extents)),
                 [&](int64_t axis) {
                   return Dim{extents[axis], written[axis] != dynamic};
                 }),
          bound};
}

std::string ArrayGenerator::define(const std::string& op) {
  std::string name = str("%v{}", next_++);
  body_ += str("  {} = {}\n", name, op);
  return name;
}

std::string ArrayGenerator::constant(int64_t value) {
  return define(str("arith.constant {}{} : {}", value, isFloat(element_) ? ".0" : "", nameOf(element_)));
}

Strings ArrayGenerator::openExtents(const Tensor& x) {
  Strings extents;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.dims[axis].isStatic) continue;
    extents.push_back(
        define(str("tensor.dim {}, {} : {}", x.name, define(str("arith.constant {} : index", axis)), typeOf(x.dims))));
  }
  return extents;
}

Tensor ArrayGenerator::small(const Tensor& tensor) {
  if (tensor.bound <= 8 || !isFloat(element_)) return tensor;
  return {define(str("array.rem {}, {}", tensor.name, constant(7))), tensor.dims, 8};
}

Tensor ArrayGenerator::withExtents(const Dims& dims) {
  for (const Tensor& value : values_) {
    if (std::ranges::equal(value.dims, dims, {}, &Dim::extent, &Dim::extent) && random_.oneIn(2)) return value;
  }
  return argument(mapped(dims, [&](Dim dim) {
    return Dim{dim.extent, random_.oneIn(4) ? !dim.isStatic : dim.isStatic};
  }));
}

void ArrayGenerator::step(bool isNetwork) {
  using Self = ArrayGenerator;
  using Step = Tensor (Self::*)(const Tensor&);
  const Tensor x = random_.oneIn(3) ? random_.among(values_) : values_.back();
  const std::vector<Step> anyRank = {&Self::unary, &Self::binary, &Self::binary, &Self::binary};
  const std::vector<Step> shaped = {&Self::transpose, &Self::reshape, &Self::concat, &Self::matmul, &Self::matmul,
                                    &Self::reduce,    &Self::slice,   &Self::loop,   &Self::branch, &Self::remap};
  const std::vector<Step> indexing = {&Self::subscript, &Self::update, &Self::pad,    &Self::pool,
                                      &Self::stencil,   &Self::sweep,  &Self::take,   &Self::scatter,
                                      &Self::scan,      &Self::outer,  &Self::einsum, &Self::conv};
  const std::vector<Step> ofData = {&Self::sort,  &Self::compress, &Self::grow,
                                    &Self::halve, &Self::noise,    &Self::transform};
  const std::vector<Step> layers = {&Self::conv,   &Self::conv, &Self::conv,  &Self::binary,
                                    &Self::binary, &Self::pool, &Self::concat};
  const std::vector<Step> choices = x.rank() == 0                    ? anyRank
                                    : isNetwork && !random_.oneIn(5) ? layers
                                                                     : anyRank + shaped + indexing + ofData;
  const Tensor result = (this->*random_.among(choices))(x);
  if (sizeOf(result.dims) <= kMostElements && result.rank() <= 5) values_.push_back(result);
}

}  // namespace weft::testing::arrays

weft::testing::Program weft::testing::arrayProgram(uint64_t seed) { return arrays::ArrayGenerator(seed).run(); }
