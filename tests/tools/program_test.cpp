#include "tests/support.h"

namespace weft::testing {
namespace {

struct Program : Workspace {
  Program() {
    write("scale.mlir", R"(func.func @scale(%values: tensor<?x2xf32>, %factor: f32) -> tensor<?x2xf32> {
  %scaled = array.mul %values, %factor
  return %scaled : tensor<?x2xf32>
}
)");
    saveNpy(path("x.npy"), Array::of<float>({2, 2}, {1, 2, 3, 4}));
  }
};

TEST_CASE_FIXTURE(Program, "help, versions and mistakes in the command") {
  CHECK(expect("weft --help", 0, "explain"));
  CHECK(expect("weft --version", 0, "weft " WEFT_VERSION));
  CHECK(expect("weft run --help", 0, "--save-arg"));
  CHECK(expect("weft opt --list-passes", 0, "options: procs="));
  CHECK(expect("weft", 2, "usage"));
  CHECK(expect("weft emitt", 2, "did you mean 'emit'"));
  CHECK(expect("weft opt scale.mlir --cannonicalize", 2, "did you mean '--canonicalize'"));
  CHECK(expect("weft opt scale.mlir --dim 2", 2, "is a flag of run"));
  CHECK(expect("weft build scale.mlir", 2, "needs -o"));
  CHECK(expect("weft run scale.mlir --threads 0", 1, "--threads needs"));
  CHECK(expect("weft emit scale.mlir --linalg-tile=tile-sizes=4", 0, "array ops need --lower-array first"));
  CHECK(expect("weft opt scale.mlir --linalg-finer-grain", 0, "--linalg-finer-grain matched nothing"));
  CHECK(expect("weft opt missing.mlir", 1, "cannot read 'missing.mlir'"));
}

TEST_CASE_FIXTURE(Program, "run takes files and numbers, and prints or saves") {
  CHECK(expect("weft run scale.mlir -i x.npy -i -2.5", 0, "%scaled: f32[2, 2] =\n[[ -2.5  -5.0]"));
  CHECK(expect("weft run - --dim 7 < scale.mlir", 0, "f32[7, 2]"));
  CHECK(expect("weft run scale.mlir -i x.npy -i 2 --check --threads 3 -o \"it's here.npy\""));
  CHECK(matches(loadNpy(path("it's here.npy")), Array::of<float>({2, 2}, {2, 4, 6, 8})));
  CHECK(expect("WEFT_CXX=none weft run scale.mlir -i x.npy -i 2 --interpret", 0, "8.0"));
  CHECK(expect("weft run scale.mlir -i x.npy -i 2,5", 1, "'2,5'"));
  CHECK(expect("weft run scale.mlir -i x.npy", 1, "%factor"));
  CHECK(expect("weft run scale.mlir -i x.npy -i x.npy", 1, "'x.npy' is f32[2, 2]"));
}

TEST_CASE_FIXTURE(Program, "a memref argument is saved after the call, and a crash is no signal") {
  write("poke.mlir", R"(func.func @poke(%m: memref<2x2xf32>, %i: index, %x: f32) {
    memref.store %x, %m[%i, %i] : memref<2x2xf32>
    return
  })");
  CHECK(expect("weft run poke.mlir -i x.npy -i 1 -i 9 --save-arg 0=x.npy"));
  CHECK(matches(loadNpy(path("x.npy")), Array::of<float>({2, 2}, {1, 2, 3, 9})));
  CHECK(expect("weft run poke.mlir -i x.npy -i 100000000000000000 -i 9", 1, "--check"));
  CHECK(expect("weft run poke.mlir -i x.npy -i 2 -i 9 --check", 1,
               "poke.mlir:2:5: error: the index [2, 2] is out of bounds"));
}

TEST_CASE_FIXTURE(Program, "a failed command leaves its outputs as they were") {
  write("kept", "precious");
  CHECK(expect("weft emit scale.mlir --header kept -o no/such/folder.cpp", 1, "no/such/folder.cpp"));
  CHECK(expect("WEFT_CXX=false weft build scale.mlir -o kept", 1, "host compiler"));
  CHECK(expect("(ulimit -f 1; weft explain scale.mlir -o kept)", 1, "cannot write 'kept'"));
  CHECK(expect("weft opt scale.mlir -o /dev/full", 1, "No space left"));
  CHECK(read("kept") == "precious");
  CHECK(expect("ls -A | grep tmp", 1));
}

TEST_CASE_FIXTURE(Program, "opt shows parts, steps and patterns") {
  CHECK(expect("(cat scale.mlir; echo '// -----'; cat scale.mlir) | weft opt - --split-input-file | grep -c @scale", 0,
               "2"));
  CHECK(expect("(cat scale.mlir; echo '// -----'; echo oops) | weft opt - --split-input-file", 1, "<stdin>:6:1"));
  CHECK(expect("weft opt scale.mlir --lower-array --print-ir-after-all", 0, "// ----- after lower-array"));
  CHECK(expect("weft opt scale.mlir --lower-array --trace-patterns", 0, "lower-array on array.mul at line 2 fired"));
}

TEST_CASE_FIXTURE(Program, "the printed pipeline can be pasted back") {
  CHECK(expect(R"sh(weft emit scale.mlir -o usual.cpp
                  eval "weft emit scale.mlir -o pasted.cpp $(weft emit scale.mlir --print-pipeline)"
                  cmp usual.cpp pasted.cpp)sh"));
  CHECK(expect("weft emit scale.mlir --pipeline plain | grep -c num_threads", 1));
}

TEST_CASE_FIXTURE(Program, "bench reports rates and whether it compiled") {
  write("square.mlir",
        "func.func @f(%a: tensor<?x?xf32>) -> tensor<?x?xf32> {\n%b = array.matmul %a, %a\nreturn %b : "
        "tensor<?x?xf32>\n}");
  CHECK(expect("WEFT_CACHE_DIR=new weft bench square.mlir --dim 9 > first && grep -q GFLOP/s first && cat first", 0,
               "ms (built)"));
  CHECK(expect("sed s/f32/i32/g square.mlir > whole.mlir && weft bench whole.mlir --dim 9", 0, "GFLOP/s"));
  CHECK(expect("weft run scale.mlir && weft bench scale.mlir | grep -v GFLOP", 0, "GB/s"));
}

TEST_CASE_FIXTURE(Program, "a profile and the decisions name the user's values") {
  write("digits.onnx", readSource("examples/digits/digits.onnx"));
  const Finished profile = run("weft bench digits.onnx --dim 2 --profile");
  for (const char* words : {"share", "GFLOP/s", "strokes", "chances"}) CHECK(mentions(profile.output, words));
  CHECK(expect("weft emit digits.onnx --decisions -o d.cpp", 0, "lanes in registers"));
}

TEST_CASE_FIXTURE(Program, "explain lists a model's layers, and holds no weights") {
  CHECK(expect("weft explain " WEFT_SOURCE_DIR "/examples/digits/digits.onnx --shape ink=1x1x8x8 -o page.html", 0));
  const std::string page = read("page.html");
  CHECK(mentions(page, R"("op":"Conv","types":"tensor\u003c1x)"));
  CHECK(mentions(page, "dense_resource"));
  CHECK(!mentions(page, R"(\"0x)"));
}

TEST_CASE_FIXTURE(Program, "explain draws who runs each tile, and keeps the user's text as text") {
  write("page.mlir", "// </script><script>alert(1)</script> /*DATA*/\n" + read("scale.mlir"));
  const auto ownersUnder = [&](const std::string& method) {
    return run("weft explain page.mlir --dim 10 --lower-array --linalg-tile='tile-sizes=3 distribution=x' "
               "--distribute='procs=x:2 method=" +
               method + "' -o page.html && grep -o 'on processor [0-9]' page.html | tr -dc 0-9")
        .output;
  };
  CHECK(ownersUnder("cyclic") == "0101");
  CHECK(ownersUnder("block") == "0011");
  const std::string page = read("page.html");
  CHECK(!mentions(page, "<script>alert"));
  CHECK(mentions(page, "\\u003c/script>\\u003cscript>alert(1)"));
  CHECK(mentions(page, "the last of 1"));
  CHECK(!mentions(page, "src="));
}

}  // namespace
}  // namespace weft::testing
