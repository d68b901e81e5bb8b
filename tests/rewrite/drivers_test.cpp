#include "ir/text/text.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

std::string function(const std::string& body) {
  return "func.func @f(%x: i32) -> i32 {\n" + body + "\nreturn %r : i32\n}";
}

Pattern renaming(const std::string& from, const std::string& to, int priority = 0) {
  const auto apply = [to](Op* op, Rewriter& rewriter) {
    const Values operands = rewriter.converted(op->operands());
    return rewriter.replace(op, rewriter.create(to, operands, {operands[0].type()})->result());
  };
  return {from + " to " + to, from, apply, priority};
}

TEST_CASE("the greedy driver revisits what a pattern made, folds, and removes dead ops") {
  CHECK(transformsTo(function(R"(%two = arith.constant 2 : i32
                                 %dead = arith.muli %x, %x : i32
                                 %four = arith.muli %two, %two : i32
                                 %r = arith.xori %x, %four : i32)"),
                     Patterns{renaming("arith.ori", "arith.andi"), renaming("arith.xori", "arith.ori")},
                     function("%four = arith.constant 4 : i32\n%r = arith.andi %x, %four : i32")));
}

TEST_CASE("the pattern of higher priority goes first") {
  CHECK(transformsTo(function("%r = arith.addi %x, %x : i32"),
                     Patterns{renaming("arith.addi", "arith.divsi"), renaming("arith.addi", "arith.muli", 1)},
                     function("%r = arith.muli %x, %x : i32")));
}

TEST_CASE("patterns that undo each other are named") {
  const Patterns cycle = {renaming("arith.addi", "arith.muli"), renaming("arith.muli", "arith.addi")};
  CHECK_THROWS_WITH_AS(transformed(function("%r = arith.addi %x, %x : i32"), cycle),
                       doctest::Contains("'arith.addi to arith.muli'"), InternalError);
}

TEST_CASE("an observer hears why a pattern did not fire") {
  struct Listener final : Observer {
    void patternSkipped(std::string_view pattern, const Op* op, std::string_view reason) override {
      heard.push_back(str("{} {} {}", pattern, op->location().line(), reason));
    }
    Strings heard;
  } listener;
  Context context;
  context.setObserver(&listener);
  const Pattern shy = {"shy", "arith.addi", [](Op*, Rewriter& rewriter) { return rewriter.skip("not today"); }};
  CHECK(applyGreedily(parse(context, function("%r = arith.addi %x, %x : i32")), {shy}) == 0);
  CHECK(listener.heard == Strings{"shy 2 not today"});
}

TEST_CASE("a marker filter makes an update in place happen once") {
  const MarkerFilter filter{{}, "seen"};
  const Pattern mark = {"mark", "arith.addi", [&](Op* op, Rewriter& rewriter) {
                          return filter.accepts(op) ? rewriter.update(op, [&] { filter.mark(op); })
                                                    : rewriter.skip("marked");
                        }};
  CHECK(transformsTo(function("%r = arith.addi %x, %x : i32"), mark,
                     function("%r = arith.addi %x, %x {weft.marker = \"seen\"} : i32")));
}

TEST_CASE("conversion") {
  Context context;
  Op* module = parse(context, R"(func.func @f(%x: !toy.int) -> !toy.int {
    %a = "toy.add"(%x, %x) : (!toy.int, !toy.int) -> !toy.int
    %b = "toy.add"(%a, %x) : (!toy.int, !toy.int) -> !toy.int
    %c = "toy.odd"(%b) : (!toy.int) -> !toy.int
    return %c : !toy.int
  })");
  Conversion conversion;
  conversion.forbid("toy.add").allow("arith").allow("func").convertTypes(
      [&](Type type) { return type.str() == "!toy.int" ? Type::of(context, DType::I32) : type; });
  const Patterns patterns = {renaming("toy.add", "arith.addi")};

  SUBCASE("a partial one leaves unknown ops, with casts only at the borders") {
    conversion.applyPartially(module, patterns);
    CHECK(transformsTo(print(module), {}, R"(func.func @f(%x: !toy.int) -> !toy.int {
      %in = builtin.unrealized_conversion_cast %x : !toy.int to i32
      %a = arith.addi %in, %in : i32
      %b = arith.addi %a, %in : i32
      %out = builtin.unrealized_conversion_cast %b : i32 to !toy.int
      %c = "toy.odd"(%out) : (!toy.int) -> !toy.int
      return %c : !toy.int
    })"));
  }
  SUBCASE("a full one refuses them") {
    CHECK(failsWith([&] { conversion.applyFully(module, patterns); }, "toy.odd", 4));
  }
  SUBCASE("an illegal op without a pattern is an error") {
    CHECK(failsWith([&] { conversion.applyPartially(module, {}); }, "toy.add", 2));
  }
  SUBCASE("legality may depend on the op") {
    conversion.allowIf("toy.add", [](Op* op) { return op->result().name() == "a"; }).applyPartially(module, patterns);
    CHECK(module->collect("toy.add").size() == 1);
    CHECK(module->collect("arith.addi").size() == 1);
  }
}

}  // namespace
}  // namespace weft::testing
