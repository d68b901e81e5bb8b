#include "runtime/interpreter/row.h"

#include "ir/dialects/arith.h"
#include "ir/support.h"

namespace weft {
namespace {

// A shorter last axis gives way to a longer one, though that one's elements lie apart.
constexpr int64_t kShortestFastRow = 16;

template <class Float, class Function>
void onFloats(const Row& left, const Row& right, Row& result) {
  const Scalar* a = left.numbers.data();
  const Scalar* b = right.numbers.data();
  const auto [stepOfA, stepOfB] = std::pair(left.step(), right.step());
  for (Scalar& number : result.numbers) {
    number = Scalar::ofFloat(static_cast<Float>(Function()(a->asFloat(), b->asFloat())));
    a += stepOfA;
    b += stepOfB;
  }
}

template <class Whole, class Function>
void onIntegers(const Row& left, const Row& right, Row& result) {
  const Scalar* a = left.numbers.data();
  const Scalar* b = right.numbers.data();
  const auto [stepOfA, stepOfB] = std::pair(left.step(), right.step());
  const auto bitsOf = [](const Scalar* number) {
    return uint64_t{static_cast<std::make_unsigned_t<Whole>>(number->asInt())};
  };
  for (Scalar& number : result.numbers) {
    number = Scalar::ofInt(static_cast<Whole>(Function()(bitsOf(a), bitsOf(b))));
    a += stepOfA;
    b += stepOfB;
  }
}

/// Nearly all steps are one of these, for which a call in each lane would take several times as long as the work. Those
/// on integers unpack and pack quantized weights.
struct Inlined {
  std::string_view name;
  std::array<DType, 2> types;
  std::array<void (*)(const Row&, const Row&, Row&), 2> functions;
};

template <class Function>
constexpr Inlined forFloats(std::string_view name) {
  return {name, {DType::F32, DType::F64}, {onFloats<float, Function>, onFloats<double, Function>}};
}

template <class Function>
constexpr Inlined forIntegers(std::string_view name) {
  return {name, {DType::I8, DType::I32}, {onIntegers<int8_t, Function>, onIntegers<int32_t, Function>}};
}

using ShiftLeft = decltype([](uint64_t bits, uint64_t count) { return bits << (count & 63); });
using ShiftRight = decltype([](uint64_t bits, uint64_t count) { return bits >> (count & 63); });

constexpr Inlined kInlined[] = {forFloats<std::plus<>>("arith.addf"),       forFloats<std::minus<>>("arith.subf"),
                                forFloats<std::multiplies<>>("arith.mulf"), forFloats<std::divides<>>("arith.divf"),
                                forIntegers<std::bit_and<>>("arith.andi"),  forIntegers<std::bit_or<>>("arith.ori"),
                                forIntegers<ShiftLeft>("arith.shli"),       forIntegers<ShiftRight>("arith.shrui")};

int64_t jointLength(std::span<const Row* const> rows) {
  int64_t length = 1;
  for (const Row* row : rows) length = std::max(length, row->size());
  return length;
}

}  // namespace

void Row::set(int64_t lane, Element element) {
  numbers[lane] = element.value;
  if (!element.unwritten && unwritten.empty()) return;
  unwritten.resize(numbers.size());
  unwritten[lane] = element.unwritten;
}

void Row::assign(Element element) {
  reset(1);
  set(0, element);
}

const Row& Row::requireWritten() const {
  for (const Op* reader : unwritten) {
    if (reader) fail(reader->location(), "this reads memory that was never written");
  }
  return *this;
}

RowFunction::RowFunction(const ScalarOp& scalar, DType type, DType resultType)
    : scalar_(&scalar), type_(type), resultType_(resultType) {
  const Inlined* row = findNamed(kInlined, scalar.name);
  if (row && contains(row->types, type)) inlined_ = row->functions[indexOf(row->types, type)];
}

RowFunction::RowFunction(const Op* op)
    : RowFunction(*scalarOpOf(op), op->operand(0).type().dtype(), op->type().dtype()) {}

void RowFunction::apply(std::span<const Row* const> operands, Row& result) const {
  result.reset(jointLength(operands));
  if (inlined_) {
    inlined_(*operands[0], *operands[1], result);
  } else {
    std::array<Scalar, 3> values;
    for (int64_t lane = 0; lane < result.size(); ++lane) {
      for (size_t at = 0; at < operands.size(); ++at) values[at] = operands[at]->numbers[lane * operands[at]->step()];
      result.numbers[lane] = (*scalar_)({values.data(), type_, resultType_});
    }
  }
  for (int at = count(operands) - 1; at >= 0; --at) {
    for (int64_t lane = 0; !operands[at]->unwritten.empty() && lane < result.size(); ++lane) {
      const bool isPassedOver =
          scalar_->form == ScalarOp::Form::Select && at > 0 && ((*operands[0])[lane].value.asInt() != 0) != (at == 1);
      const Op* reader = (*operands[at])[lane].unwritten;
      if (reader && !isPassedOver) result.set(lane, {result.numbers[lane], reader});
    }
  }
}

void evaluate(const AffineExpr& expr, int numDims, std::span<const Row* const> inputs, Row& result) {
  result.reset(jointLength(inputs));
  std::ranges::fill(result.numbers, Scalar::ofInt(expr.constant()));
  for (const AffineTerm& term : expr.terms()) {
    const auto add = [&](int64_t lane, int64_t factor) {
      result.numbers[lane] =
          Scalar::ofInt(wrappingAdd(result.numbers[lane].asInt(), wrappingMultiply(term.coefficient, factor)));
    };
    if (term.isLeaf()) {
      const Row& input = *inputs[term.position + (term.kind == AffineKind::Dim ? 0 : numDims)];
      const int64_t step = input.step();
      for (int64_t lane = 0, length = result.size(); lane < length; ++lane)
        add(lane, input.numbers[lane * step].asInt());
      continue;
    }
    std::array<Row, 2> parts;
    for (int part = 0; part < 2; ++part) evaluate(term.operands[part], numDims, inputs, parts[part]);
    for (int64_t lane = 0; lane < result.size(); ++lane)
      add(lane, term.apply(parts[0].numbers[lane].asInt(), parts[1].numbers[lane].asInt()));
  }
}

void forEachRow(const Shape& shape, const std::vector<Ints>& strides,
                FunctionRef<void(const std::vector<Places>&)> visit) {
  // An axis joins the one in front of it where that continues it in every array.
  Shape extents = {1};
  std::vector<Ints> steps = {Ints(strides.size(), 0)};
  for (int axis = 0; axis < count(shape); ++axis) {
    if (shape[axis] == 1) continue;
    const Ints own = mapped(strides, [&](const Ints& each) { return each[axis]; });
    if (steps.back() != mapped(own, [&](int64_t stride) { return wrappingMultiply(stride, shape[axis]); })) {
      extents.push_back(1);
      steps.emplace_back();
    }
    extents.back() = wrappingMultiply(extents.back(), shape[axis]);
    steps.back() = own;
  }
  const auto along =
      extents.back() >= kShortestFastRow ? count(extents) - 1 : std::ranges::max_element(extents) - extents.begin();
  const int64_t total = std::exchange(extents[along], ceilDiv(extents[along], kRowLength));
  std::vector<Places> places(strides.size());
  forEachIndex(extents, [&](const Ints& index) {
    for (int array = 0; array < count(places); ++array) {
      places[array] = {0, steps[along][array], std::min(kRowLength, total - index[along] * kRowLength)};
      for (int axis = 0; axis < count(index); ++axis)
        places[array].first += index[axis] * (axis == along ? kRowLength : 1) * steps[axis][array];
    }
    visit(places);
  });
}

void forEachIndex(const Shape& shape, FunctionRef<void(const Ints&)> visit) {
  if (anyOf(shape, [](int64_t extent) { return extent <= 0; })) return;
  Ints index(shape.size(), 0);
  while (true) {
    visit(index);
    int axis = count(shape) - 1;
    for (; axis >= 0 && ++index[axis] == shape[axis]; --axis) index[axis] = 0;
    if (axis < 0) return;
  }
}

}  // namespace weft
