// How `run` gets its inputs.
#include "tests/onnx_files.h"

namespace weft::testing {
namespace {

using enum DType;

TEST_CASE("inputs come by position, by name and from an archive") {
  const Workspace workspace;
  workspace.write("m.onnx", proto::Graph()
                                .input("in:0", F32, {"n"})
                                .input("b", F32, {"n"})
                                .node("Sub", {"in:0", "b"}, {"y"})
                                .output("y")
                                .model());
  REQUIRE(workspace.expect(R"py(/usr/bin/python3 -c "
from numpy import *
both = {'b': float32([1, 2]), 'in:0': float32([5, 7])}
savez('all.npz', **both), savez_compressed('small.npz', **both), savez('b.npz', b=both['b']), savez('c.npz', c=0)
save('a=1.npy', both['in:0']), save('b.npy', both['b'])")py"));
  const auto run = [&](const char* inputs, int status, const char* words) {
    return workspace.expect(str("weft run m.onnx --interpret {}", inputs), status, words);
  };
  for (const char* inputs : {"-i all.npz", "-i b=b.npy -i in:0=a=1.npy", "-i b.npz -i a=1.npy", "-i a=1.npy -i b.npy"})
    CHECK(run(inputs, 0, "[4.0 5.0]"));
  CHECK(run("-i small.npz", 1, "it is compressed"));
  CHECK(run("-i b.npz", 1, "no -i gives the argument %in"));
  CHECK(run("-i all.npz -i b=b.npy", 1, "%b is given twice"));
  CHECK(run("-i c.npz", 1, "there is no input 'c'"));
  REQUIRE(workspace.expect("head -c 150 all.npz > cut.npz"));
  CHECK(run("-i cut.npz", 1, "ends too early"));
}

TEST_CASE("random inputs suit a mask that is as long as two others, and a table of two rows") {
  const Workspace workspace;
  workspace.write("m.onnx", proto::Graph()
                                .input("old", I64, {"past"})
                                .input("new", I64, {"fresh"})
                                .input("mask", F32, {"total"})
                                .initializer(proto::tensor("table", numbers(F32, "1 2")))
                                .node("Concat", {"old", "new"}, {"types"}, {"axis=0"})
                                .node("Gather", {"table", "types"}, {"rows"})
                                .node("MatMul", {"rows", "mask"}, {"y"})
                                .output("y")
                                .model());
  CHECK(workspace.expect("weft run m.onnx --interpret --dim 5", 0, "i64[5], i64[5], f32[10]"));
}

TEST_CASE("a model that builds prints no remark, unless the decisions are asked for") {
  const Workspace workspace;
  workspace.write("m.onnx", proto::Graph()
                                .input("x", F32, {"300", "400"})
                                .input("at", I64, {"400"})
                                .node("Gather", {"x", "at"}, {"picked"}, {"axis=1"})
                                .node("Exp", {"picked"}, {"y"})
                                .output("y")
                                .model());
  CHECK(workspace.run("weft emit m.onnx -o m.cpp").output == "");
  CHECK(workspace.expect("weft emit m.onnx -o m.cpp --decisions", 0, "remark"));
}

TEST_CASE("random inputs fit a state's room, and a profile starts from a reset state") {
  const Workspace workspace;
  workspace.write("f.mlir", R"(func.func @f(%x: tensor<?xf32>, %past: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
    %all = array.concat %past, %x {axis = 0}
    %y = array.neg %all
    return %y, %all : tensor<?xf32>, tensor<?xf32>
  })");
  CHECK(
      workspace.expect("weft bench f.mlir --state all=past --extent past_dim0=0..20 --profile", 0, "numbers: f32[1]"));
}

}  // namespace
}  // namespace weft::testing
