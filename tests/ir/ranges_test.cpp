#include "ir/ranges.h"

#include "ir/text/text.h"
#include "passes/analysis/evolution.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

struct Program {
  explicit Program(const std::string& text) : module(parse(context, text)) {}

  Value operator[](std::string_view name) const {
    for (Op* op : module->collect()) {
      for (Value value : op->results() + (op->regions().empty() ? Values() : op->body().arguments())) {
        if (value.name() == name) return value;
      }
    }
    throw std::out_of_range(std::string(name));
  }
  /// The least, the most and the multiple.
  Ints facts(std::string_view name) const {
    const Facts found = Facts::of((*this)[name]);
    return {found.least, found.most, found.multiple};
  }

  Context context;
  Op* module;
};

TEST_CASE("ranges follow loops, arithmetic and conversions, and end where a type wraps") {
  const Program program(R"(func.func @f(%byte: i8, %flag: i1) {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %c30 = arith.constant 30 : index
    scf.for %i = %c0 to %c30 step %c4 {
      %twice = affine.apply affine_map<(d0) -> (d0 * 2 + 8)>(%i)
      %rest = affine.min affine_map<(d0) -> (4, 30 - d0)>(%i)
      %either = arith.select %flag, %twice, %c4 : index
    }
    %wide = arith.extui %byte : i8 to i32
    %square = arith.muli %wide, %wide : i32
    %wrapped = arith.muli %square, %square : i32
    return
  })");
  CHECK(program.facts("i") == Ints{0, 28, 4});
  CHECK(program.facts("twice") == Ints{8, 64, 8});
  CHECK(program.facts("rest") == Ints{2, 4, 2});
  CHECK(program.facts("either") == Ints{4, 64, 4});
  CHECK(program.facts("square") == Ints{0, 65025, 1});
  CHECK(program.facts("wrapped") == Ints{INT32_MIN, INT32_MAX, 1});
}

TEST_CASE("a quotient cancels against its dividend") {
  const Program program(R"(func.func @f(%n: index) {
    %slack = affine.apply affine_map<(d0) -> ((d0 ceildiv 3) * 3 - d0)>(%n)
    %odd = affine.apply affine_map<(d0) -> (d0 ceildiv 2 - d0 floordiv 2)>(%n)
    return
  })");
  CHECK(program.facts("slack") == Ints{0, 2, 1});
  CHECK(program.facts("odd") == Ints{0, 1, 1});
}

TEST_CASE("an extent has one estimate, which what is computed from it inherits") {
  const Program program(R"(func.func @f(%x: tensor<?x?xf32> {weft.axes = {most = [64, 100000], typical = [6, 0]}}) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %told = tensor.dim %x, %c0 : tensor<?x?xf32>
    %guessed = tensor.dim %x, %c1 : tensor<?x?xf32>
    %half = affine.apply affine_map<(d0) -> (d0 floordiv 2)>(%told)
    %quarter = affine.apply affine_map<(d0) -> (d0 floordiv 4)>(%guessed)
    return
  })");
  const auto [half, quarter] = std::pair(Facts::of(program["half"]), Facts::of(program["quarter"]));
  CHECK(std::tuple(half.most, half.typical, half.isGuess) == std::tuple(32, 3, false));
  CHECK(std::tuple(quarter.most, quarter.typical, quarter.isGuess) == std::tuple(25000, kAssumedExtent / 4, true));
}

TEST_CASE("scalar evolution gives an index's stride in each loop") {
  const Program program(R"(func.func @f(%n: index, %table: memref<?xindex>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    scf.parallel (%i, %j) = (%c0, %c0) to (%n, %n) step (%c1, %c1) {
      %row = arith.muli %i, %c3 : index
      %linear = arith.subi %row, %j : index
      %shifted = arith.addi %j, %n : index
      %loaded = memref.load %table[%i] : memref<?xindex>
    }
    return
  })");
  const Evolution evolution{Loop(program["row"].definingOp()->parentOp())};
  CHECK(evolution.linearOf(program["linear"]).value().strides == Ints{3, -1});
  CHECK(evolution.unitStrideLoop(program["shifted"]) == 1);
  CHECK(evolution.isInvariant(program["n"]));
  CHECK(!evolution.linearOf(program["loaded"]));
  CHECK(!evolution.isInvariant(program["loaded"]));
}

}  // namespace
}  // namespace weft::testing
