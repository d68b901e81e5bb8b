#include "runtime/library_cache.h"
#include "tests/onnx_files.h"

namespace weft::testing {
namespace {

namespace fs = std::filesystem;

struct Cache {
  bool finds(int answer, const std::string& flags = {}, int64_t limit = INT32_MAX) const {
    const LoadedLibrary loaded = loadOrBuild({.source = str("extern \"C\" int answer() {{ return {}; }}", answer)},
                                             HostCompiler({}, flags, "native"), folder, limit);
    CHECK(reinterpret_cast<int (*)()>(loaded.library.find("answer"))() == answer);
    return loaded.wasCached;
  }

  std::vector<fs::path> files() const { return {fs::directory_iterator(folder), fs::directory_iterator()}; }

  Workspace workspace;
  std::string folder = workspace.path("it's a cache");
};

TEST_CASE_FIXTURE(Cache, "the key covers the source and the flags, and the folder is private") {
  CHECK(!finds(1));
  CHECK(finds(1));
  CHECK(!finds(2));
  CHECK(!finds(1, "-g"));
  CHECK(files().size() == 3);
  CHECK(fs::status(folder).permissions() == fs::perms::owner_all);
}

TEST_CASE_FIXTURE(Cache, "abandoned builds are removed, and a user's folders are not") {
  finds(1);
  const fs::path abandoned = fs::path(folder) / str("{}abcdef", ScratchFolder::kPrefix);
  const fs::path own = fs::path(folder) / "weft-build-release";
  for (const fs::path& old : {abandoned, own}) {
    fs::create_directory(old);
    fs::last_write_time(old, fs::file_time_type::clock::now() - std::chrono::hours(48));
  }
  finds(2);
  CHECK(!fs::exists(abandoned));
  CHECK(fs::exists(own));
}

TEST_CASE_FIXTURE(Cache, "a damaged entry is rebuilt") {
  finds(1);
  std::string bytes = readFile(files()[0]);
  SUBCASE("cut short") { bytes.resize(bytes.size() / 2); }
  SUBCASE("one byte changed") { ++bytes[bytes.size() / 2]; }
  SUBCASE("empty") { bytes.clear(); }
  writeFile(files()[0], bytes);
  CHECK(!finds(1));
  CHECK(finds(1));
}

TEST_CASE_FIXTURE(Cache, "a folder that others can write to is refused") {
  finds(1);
  fs::permissions(folder, fs::perms::all);
  CHECK(failsWith([&] { finds(1); }, "others can write"));
}

TEST_CASE_FIXTURE(Cache, "the oldest entries go when it is full, and other files stay") {
  finds(1);
  const auto size = static_cast<int64_t>(fs::file_size(files()[0]));
  fs::last_write_time(files()[0], fs::file_time_type::clock::now() - std::chrono::hours(1));
  writeFile(folder + "/notes.txt", std::string(4 * size, 'x'));
  finds(2);
  finds(3, {}, size * 5 / 2);
  CHECK(files().size() == 3);
  CHECK(finds(2));
  CHECK(finds(3));
}

TEST_CASE_FIXTURE(Cache, "the latest large entry is kept beside the others") {
  finds(1);
  const int64_t limit = 3 * static_cast<int64_t>(fs::file_size(files()[0]));
  const auto findsLarge = [&](char filler) {
    const std::string source = str("extern const char bytes[{}] = {{'{}'}};", 2 * limit, filler);
    return loadOrBuild({.source = source}, HostCompiler({}, {}, "native"), folder, limit).wasCached;
  };
  CHECK(!findsLarge('a'));
  CHECK(findsLarge('a'));
  CHECK(!findsLarge('b'));
  CHECK(files().size() == 2);
  CHECK(findsLarge('b'));
  CHECK(finds(1));
}

TEST_CASE_FIXTURE(Cache, "a cached model runs no pass, until its bytes, its external data or the options change") {
  using namespace proto;
  struct Counter : Observer {
    void passStarting(std::string_view /*pass*/, Op* /*module*/) override { ++passes; }
    bool needsIr() const override { return false; }
    int passes = 0;
  };
  const auto write = [&](std::string_view op, float weight) {
    const std::string external = field(13, field(1, "location") + field(2, "w.bin")) + field(14, 1);
    workspace.write("w.bin", {reinterpret_cast<const char*>(&weight), sizeof weight});
    workspace.write("m.onnx", Graph()
                                  .input("x", DType::F32, {"n"})
                                  .initializer(tensor("w", numbers(DType::F32, "0"), external))
                                  .node(op, {"x", "w"}, {"y"})
                                  .output("y")
                                  .model());
  };
  const auto runsPasses = [&](const char* expected, Options options = {}) {
    Counter counter;
    options.cacheDir = folder;
    options.observer = &counter;
    const Kernel kernel = compileFile(workspace.path("m.onnx"), options);
    CHECK(matches(kernel(numbers(DType::F32, "1 2")), numbers(DType::F32, expected)));
    CHECK(mentions(kernel.source(), "weft_m("));
    return counter.passes > 0;
  };
  write("Add", 3);
  CHECK(runsPasses("4 5"));
  CHECK(!runsPasses("4 5"));
  CHECK(runsPasses("4 5", {.extents = {{"n", 2}}}));
  write("Add", 4);
  CHECK(runsPasses("5 6"));
  write("Mul", 4);
  CHECK(runsPasses("4 8"));
  for (const fs::path& file : files()) {
    if (file.extension() == ".so") fs::remove(file);
  }
  CHECK(runsPasses("4 8"));
}

TEST_CASE("the size of the cache can be set") {
  const Workspace workspace;
  workspace.write("f.mlir", "func.func @f() { return }");
  CHECK(cacheLimit(3) == 3 << 20);
  CHECK(workspace.expect("WEFT_CACHE_MEGABYTES=9999 weft run f.mlir"));
  CHECK(workspace.expect("WEFT_CACHE_MEGABYTES=1G weft run f.mlir", 1, "number of megabytes"));
}

TEST_CASE_FIXTURE(Cache, "kernels are still built where no cache can be made") {
  workspace.write("file", "");
  folder = workspace.path("file/cache");
  CHECK(!finds(1));
  CHECK(!finds(1));
}

}  // namespace
}  // namespace weft::testing
