// Reading .onnx files, as exporters write them and as they get damaged.
#include "tests/onnx_files.h"

namespace weft::testing {
namespace {

using enum DType;
using namespace proto;

std::string giving(const std::string& stored, DType type = F32) {
  return Graph().initializer(stored).node("Identity", {"w"}, {"y"}).output("y", type).model();
}

std::string bytesOf(const Array& array) {
  return {static_cast<const char*>(array.data()), static_cast<size_t>(array.numBytes())};
}

Verdict holds(const Array& array, const std::string& data) {
  return matches(compile(giving(tensor("w", array, data), array.dtype()), {.interpret = true}).call({})[0], array);
}

TEST_CASE("a tensor's data may be raw, packed or listed, among unknown fields") {
  const Array floats = numbers(F32, "1.5 -2");
  const std::string raw = bytesOf(floats);
  CHECK(holds(floats, field(4, raw)));
  CHECK(holds(floats, varint(4 * 8 + 5) + raw.substr(0, 4) + field(99, "new") + varint(4 * 8 + 5) + raw.substr(4)));
  CHECK(holds(numbers(F64, "0.1"), field(10, bytesOf(numbers(F64, "0.1")))));
  CHECK(holds(numbers(I8, "-3 4"), field(5, varint(-3) + varint(4))));
  CHECK(holds(numbers(I64, "-3 5000000000"), field(7, -3) + field(7, 5'000'000'000)));
  CHECK(holds(numbers(U64, "18446744073709551615"), field(11, -1)));
  CHECK(holds(numbers(Bool, "1 0"), field(9, std::string("\x07\x00", 2))));
}

TEST_CASE("external data is read from the model's folder, and from nowhere else") {
  const Workspace workspace;
  const Array values = numbers(F32, "3 4");
  REQUIRE(workspace.expect("mkdir model && ln -s ../secret.bin model/link.bin"));
  workspace.write("model/w.bin", "skip" + bytesOf(values));
  workspace.write("secret.bin", "skip" + bytesOf(values));
  const auto read = [&](const std::string& location, const std::string& offset = "4") {
    const std::string place =
        field(13, field(1, "location") + field(2, location)) + field(13, field(1, "offset") + field(2, offset));
    workspace.write("model/m.onnx", giving(tensor("w", values, place + field(14, 1))));
    return compileFile(workspace.path("model/m.onnx"), {.interpret = true}).call({})[0];
  };
  CHECK(matches(read("w.bin"), values));
  CHECK(workspace.expect("cd model && weft run m.onnx --interpret", 0, "4"));
  for (const std::string& outside : Strings{"../secret.bin", "link.bin", workspace.path("secret.bin")})
    CHECK(failsWith([&] { read(outside); }, "outside the model's folder"));
  // A hub's cache, where both files are links into one folder, and a link to the model alone.
  REQUIRE(workspace.expect("mkdir blobs snapshot && cp model/w.bin blobs/2 && ln -s ../blobs/2 snapshot/w.bin"));
  read("w.bin");
  REQUIRE(
      workspace.expect("cp model/m.onnx blobs/1 && ln -s ../blobs/1 snapshot/m.onnx && ln -s model/m.onnx alone.onnx"));
  for (const char* path : {"snapshot/m.onnx", "alone.onnx"})
    CHECK(matches(compileFile(workspace.path(path), {.interpret = true}).call({})[0], values));
  CHECK(failsWith([&] { read("gone.bin"); }, "is missing"));
  CHECK(failsWith([&] { read("w.bin", "5"); }, "does not hold the 8 bytes"));
}

TEST_CASE("a damaged file is an error that says so") {
  const std::string model = giving(tensor("w", numbers(F32, "1 2")));
  for (size_t length = 0; length < model.size(); ++length) {
    CAPTURE(length);
    CHECK(failsWith([&] { emit(model.substr(0, length), {.fileName = "m.onnx"}); }, "truncated"));
  }
  CHECK(failsWith([] { emit("version https://git-lfs.github.com/spec/v1\n", {.fileName = "m.onnx"}); },
                  "Git LFS pointer"));
  CHECK(failsWith([] { emit(giving(field(8, "w") + field(2, 1) + field(1, int64_t{1} << 40))); }, "but it has 0"));
  std::string nested = Graph().output("y").bytes;
  for (int depth = 0; depth < 300; ++depth)
    nested = Graph().node("If", {}, {"y"}, {}, field(5, field(1, "then_branch") + field(6, nested))).bytes;
  CHECK(failsWith([&] { emit(Graph{nested}.model()); }, "nest"));
}

TEST_CASE("a name is defined once") {
  const auto graph = [] { return Graph().input("x", F32, {"2"}).output("y"); };
  const std::string weights = tensor("w", numbers(F32, "1 2"));
  const Graph twice[] = {
      graph().node("Neg", {"x"}, {"y"}).node("Abs", {"y"}, {"y"}),
      graph().node("Neg", {"x"}, {"x"}).node("Abs", {"x"}, {"y"}),
      graph().input("x", F32, {"2"}).node("Abs", {"x"}, {"y"}),
      graph().initializer(weights).node("Neg", {"x"}, {"w"}).node("Abs", {"w"}, {"y"}),
      graph().initializer(weights).initializer(tensor("w", numbers(F32, "1 3"))).node("Abs", {"w"}, {"y"})};
  for (const Graph& each : twice) CHECK(failsWith([&] { emit(each.model()); }, "more than once"));
  CHECK_NOTHROW(emit(graph().initializer(weights).initializer(weights).node("Abs", {"w"}, {"y"}).model()));
}

TEST_CASE("a model prints as IR that gives the same, and its weights may stay in a file") {
  const Workspace workspace;
  workspace.write("digits.onnx", readSource("examples/digits/digits.onnx"));
  CHECK(
      workspace.expect("weft opt digits.onnx -o digits.mlir && weft run digits.onnx --dim 3 -o a.npy && "
                       "weft run digits.mlir --dim 3 -o b.npy && cmp a.npy b.npy"));
  workspace.write("main.cpp", R"(#include <stdio.h>
    #include "d.h"
    float ink[64] = {1}, chances[10];
    int main(void) { return weft_digits(ink, chances) || printf("%.6f", chances[3]) < 0; })");
  const std::string build =
      " --shape ink=1x1x8x8 -o d.cpp --header d.h && $CXX -std=c++17 -march=native d.cpp main.cpp && ./a.out";
  const Finished spelledOut = workspace.run("weft emit digits.onnx" + build);
  REQUIRE_MESSAGE(spelledOut.output.starts_with("0."), spelledOut.output);
  const size_t longSource = workspace.read("d.cpp").size();
  CHECK(workspace.expect("weft emit digits.onnx --weights 'a \"b\".bin'" + build, 0, spelledOut.output));
  CHECK(workspace.read("d.cpp").size() + 70'000 < longSource);
}

}  // namespace
}  // namespace weft::testing
