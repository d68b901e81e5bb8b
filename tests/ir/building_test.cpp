// What a front end needs: places in its own source, modules made in C++, matchers, and the lowerings as patterns.
#include "rewrite/ir.h"
#include "tests/support.h"

namespace weft::testing {
namespace {

using namespace matchers;

std::string adding(const std::string& place, const std::string& aliases = {}) {
  return str(R"(func.func @f(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {{
  %s = array.add %a, %b loc({})
  return %s : tensor<?xf32>
}}
{})",
             place, aliases);
}

std::string placeOfSum(const std::string& text) {
  Context context;
  return parse(context, text)->collect("array.add")[0]->location().render("note", "here");
}

TEST_CASE("each form of location gives an op its place") {
  for (const char* place : {R"("echo.filter":77:3)", R"("sum"("echo.filter":77:3 to :9))", "#far",
                            R"(callsite(#far at "main":1:1))", R"(fused<"why">[unknown, "name", #near])"})
    CHECK(placeOfSum(adding(place, "#near = loc(\"echo.filter\":77:3)\n#far = loc(#near)")) ==
          "echo.filter:77:3: note: here");
  for (const char* nowhere : {"unknown", "#missing", R"("file":0:0)"})
    CHECK(placeOfSum(adding(nowhere)).starts_with("<text>:2:3"));
  CHECK(failsWith([] { placeOfSum(adding("\"file\":x")); }, "expected", 2));
}

TEST_CASE("a location reaches comments, #line, run-time errors and the page") {
  const std::string text = adding(R"("echo.filter":77:3)");
  const Kernel kernel = compile(text, {.lineDirectives = true});
  CHECK(mentions(kernel.source(), "#line 77 \"echo.filter\""));
  CHECK(mentions(kernel.source(), "; echo.filter:77\n"));
  CHECK(failsWith([&] { kernel(Array(DType::F32, {3}), Array(DType::F32, {4})); }, "echo.filter:77"));
  const Workspace workspace;
  workspace.write("f.mlir", text);
  CHECK(workspace.expect("weft opt f.mlir --lower-array --print-locations", 0,
                         "-> tensor<?xf32> loc(\"echo.filter\":77:3)"));
  CHECK(workspace.expect("weft explain f.mlir -o page.html && cat page.html", 0,
                         R"("line":2,"pass":"choose-schedule","choice":"echo.filter:77: )"));
}

TEST_CASE("a module that was built in C++ is compiled with its places, and stays as it is") {
  Context context;
  context.addSource("sum.txt", "first\n  a + b\n");
  Op* module = createModule(context);
  const Type row = Type::tensor({dynamic}, Type::of(context, DType::F32));
  buildFunction(module, "sum", {row, row}, [&](Builder& builder, const Values& terms) {
    builder.setLocation(context.locate("sum.txt", 2, 5));
    return Values{builder.make("array.add", terms).named("total")};
  });
  const std::string before = print(module);
  const Kernel kernel = compile(module, {.interpret = true});
  CHECK(matches(kernel(numbers(DType::F32, "1 2"), numbers(DType::F32, "3 4")), numbers(DType::F32, "4 6")));
  CHECK(failsWith([&] { kernel(Array(DType::F32, {3}), Array(DType::F32, {4})); }, "3", 2));
  CHECK(mentions(emit(module).cpp, "sum.txt:2"));
  CHECK(kernel.ir() == before);
  CHECK(print(module) == before);
}

TEST_CASE("matchers bind operands, constants and ops") {
  Context context;
  Op* module = parse(context, R"(func.func @f(%a: f32) -> f32 {
    %two = arith.constant 2.0 : f32
    %twice = arith.mulf %two, %a : f32
    %sum = arith.addf %twice, %a : f32
    return %sum : f32
  })");
  const Op* sum = module->collect("arith.addf")[0];
  Value x;
  Attr factor;
  Op* product = nullptr;
  CHECK(
      match(sum, is("arith.addf", bind(product, onlyUse(commuted("arith.mulf", any(x), constant(factor)))), same(x))));
  CHECK((x.name() == "a" && factor.scalar().asFloat() == 2 && product->result().name() == "twice"));
  CHECK(match(product, is("arith.mulf", number(2), any())));
  CHECK(!match(product, is("arith.mulf", number(3), any())));
  CHECK(!match(sum, is("arith.addf", any(), onlyUse(any()))));
  CHECK(!match(sum, is("arith.addf", any())));
}

TEST_CASE("the public patterns take elementwise ops, a concatenation and a product down to loops") {
  const std::string text = R"(func.func @f(%a: tensor<?x3xf32>, %b: tensor<3x2xf32>) -> tensor<?x5xf32> {
    %n = array.relu %a
    %p = array.matmul %a, %b
    %r = array.concat %n, %p {axis = 1}
    return %r : tensor<?x5xf32>
  })";
  const Patterns onTensors = {arrayLoweringPattern(), concatLoweringPattern()};
  CHECK(changesAndKeepsResults(text, onTensors));
  const std::string buffers = transformed(transformed(text, onTensors), {"--bufferize"});
  CHECK((!mentions(buffers, "array.") && !mentions(transformed(text, onTensors), "concat")));
  for (const bool usesParallelLoops : {false, true}) {
    const Patterns onBuffers = finerGrainPatterns() + Patterns{loopLoweringPattern(usesParallelLoops)};
    CHECK(changesAndKeepsResults(buffers, onBuffers));
    CHECK(!mentions(transformed(buffers, onBuffers), "linalg."));
    CHECK(mentions(transformed(buffers, onBuffers), "scf.parallel") == usesParallelLoops);
  }
}

}  // namespace
}  // namespace weft::testing
