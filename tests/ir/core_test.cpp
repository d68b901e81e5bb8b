#include "ir/builder.h"
#include "ir/text/text.h"
#include "tests/generators/generators.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

const char* const kSum = R"(func.func @f(%a: i32, %b: i32) -> i32 {
  %sum = arith.addi %a, %b : i32
  %twice = arith.addi %sum, %sum : i32
  return %twice : i32
})";

TEST_CASE("types and attributes are interned") {
  Context context;
  CHECK(parseType(context, "tensor<? x 3 x f32>") == Type::tensor({dynamic, 3}, Type::of(context, DType::F32)));
  CHECK(parseType(context, "si8") != parseType(context, "i8"));
  CHECK(Attr::integers(context, {1, 2}) == Attr::integers(context, {1, 2}));
  CHECK(Attr::integers(context, {1, 2}) != Attr::integers(context, {2, 1}));
}

TEST_CASE("use lists follow replacement and erasure") {
  Context context;
  const std::vector<Op*> sums = parse(context, kSum)->collect("arith.addi");
  const Value a = sums[0]->operand(0);
  CHECK(sums[0]->result().uses().size() == 2);
  sums[0]->result().replaceUsesWith(a);
  CHECK(a.uses().size() == 3);
  CHECK(sums[0]->isDead());
  const Value b = sums[0]->operand(1);
  sums[0]->erase();
  CHECK(!b.isUsed());
  CHECK(sums[1]->previous() == nullptr);
}

TEST_CASE("the builder suggests the nearest op for one that it does not know") {
  Context context;
  Builder builder(parse(context, kSum)->collect("arith.addi")[0]);
  CHECK(failsWith([&] { builder.make("arith.mulli", {}); }, "did you mean 'arith.muli'"));
}

TEST_CASE("an op with uses cannot be erased") {
  Context context;
  CHECK_THROWS_AS(parse(context, kSum)->collect("arith.addi")[0]->erase(), InternalError);
}

TEST_CASE("the order of ops stays right under many insertions at one place") {
  Context context;
  Op* last = parse(context, kSum)->collect("func.return")[0];
  Builder builder(last);
  const Op* previous = last->previous();
  bool isOrdered = true;
  for (int64_t number = 0; number < 5000; ++number) {
    const Op* op = builder.index(number).definingOp();
    isOrdered = isOrdered && previous->isBefore(op) && op->isBefore(last) && !op->isBefore(previous);
    previous = op;
  }
  CHECK(isOrdered);
}

TEST_CASE("the verifier finds a use in front of its definition") {
  Context context;
  Op* module = parse(context, kSum);
  const std::vector<Op*> sums = module->collect("arith.addi");
  sums[1]->moveBefore(sums[0]);
  CHECK(failsWith([&] { verify(module); }, "%sum", 3));
}

// An expression, and its value worked out step by step without any simplification.
std::pair<AffineExpr, int64_t> drawExpression(Random& random, const Ints& dims, int depth) {
  const int64_t number = random.between(-6, 6);
  const int64_t dim = random.between(0, 2);
  if (depth == 0)
    return random.oneIn(3) ? std::pair(AffineExpr(number), number) : std::pair(AffineExpr::dim(dim), dims[dim]);
  const auto [left, value] = drawExpression(random, dims, depth - 1);
  const auto [right, other] = drawExpression(random, dims, depth - 1);
  const int64_t divisor = random.between(1, 6);
  const int64_t rest = (value % divisor + divisor) % divisor;
  return random.among<std::pair<AffineExpr, int64_t>>(
      {{left + right, value + other},
       {left - right, value - other},
       {left * number, value * number},
       {AffineExpr::binary(AffineKind::Mod, left, divisor), rest},
       {AffineExpr::binary(AffineKind::FloorDiv, left, divisor), (value - rest) / divisor},
       {AffineExpr::binary(AffineKind::CeilDiv, left, divisor), (value - rest) / divisor + (rest > 0 ? 1 : 0)}});
}

TEST_CASE("simplifying an affine expression keeps its value") {
  Random random(1);
  for (int trial = 0; trial < 1000; ++trial) {
    const Ints dims = {random.between(-20, 20), random.between(-20, 20), random.between(-20, 20)};
    const auto [expression, value] = drawExpression(random, dims, 3);
    REQUIRE(expression.evaluate(dims.data(), nullptr) == value);
  }
  CHECK(AffineExpr::dim(0) * 4 + 3 - AffineExpr::dim(0) * 4 == AffineExpr(3));
}

}  // namespace
}  // namespace weft::testing
