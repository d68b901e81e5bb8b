// Compiling a program and calling it in the process.
#pragma once

#include <functional>
#include <map>

#include "array.h"

namespace weft {

class Context;
class Observer;
class Op;
class PassRegistry;

/// Registers an embedder's own ops and passes.
using Extension = std::function<void(Context&, PassRegistry&)>;

/// The least and the greatest that an extent may be.
struct Bounds {
  Bounds(int64_t exactly = 0) : least(exactly), most(exactly) {}
  Bounds(int64_t from, int64_t to) : least(from), most(to) {}

  int64_t least;
  int64_t most;
};

struct Options {
  /// The function to compile; by default the only public one.
  std::string entry = {};
  /// Passes to run first, as on the command line.
  std::vector<std::string> passes = {};
  /// What finishes the job: `default`, `plain` or `none`.
  std::string pipeline = "default";
  /// `native`, `x86-64`, `x86-64-v3`, `x86-64-v4`, `x86-64-v4-vnni`, `aarch64`, `wasm32` or `generic`, or a list
  /// between commas.
  std::string target = "native";
  /// The C name; by default `weft_` and the function's name.
  std::string symbol = {};
  /// The kernel takes a processor's id and their number first, and writes only that processor's share of the results.
  bool spmd = false;
  bool lineDirectives = false;
  /// Uses the reference interpreter, which needs no host compiler.
  bool interpret = false;
  /// These three override WEFT_CXX, WEFT_CXXFLAGS and WEFT_CACHE_DIR.
  std::string compiler = {};
  std::string compilerFlags = {};
  std::string cacheDir = {};
  /// OpenMP threads for each call; 0 leaves it to OpenMP. With 1, `emit` gives a source that starts none.
  int threads = 0;
  /// What messages call the text.
  std::string fileName = "<text>";
  Extension extend = {};
  Observer* observer = nullptr;
  /// Fixes the extents of the inputs with these names; `dynamic` leaves one open.
  std::map<std::string, Shape> shapes = {};
  /// Fixes their values, which removes them from the arguments.
  std::map<std::string, Array> constants = {};
  /// For `emit`: large constants go to `Source::weights`, and the source takes them in from the file of this name.
  std::string weightsFile = {};
  /// Hears, many times a second, what a build, a check or an interpreted call is busy with.
  std::function<void(std::string_view)> progress = {};
  /// The size of the cache. Unless it is 0, it overrides WEFT_CACHE_MEGABYTES.
  int64_t cacheMegabytes = 0;
  /// Fixes or bounds the `?` extents with these names: a model's symbol, or `x_dim0` for an axis of the argument `x`.
  std::map<std::string, Bounds> extents = {};
  /// What to tune for, under the same names. Other extents still give the same results, up to the grouping of sums.
  std::map<std::string, int64_t> typical = {};
  /// The generated function takes its temporaries' memory from its caller. A Kernel provides that by itself.
  bool workspace = false;
  /// For each of these results, the argument that it feeds in the next call. A `*` in both names pairs many. They leave
  /// the signature, which takes the state first.
  std::map<std::string, std::string> state = {};
  /// For `emit`: where the source will be saved, so that it finds `weightsFile` from its own folder too.
  std::string sourceFile = {};
  /// The values of a model that are its results, in place of its outputs. Nodes that they do not need are left out.
  std::vector<std::string> outputs = {};
};

/// The host compiler could not be started, or failed. The program itself may well be right.
class CompilerError : public Error {
 public:
  CompilerError(std::string message, std::string output) : Error(std::move(message)), output_(std::move(output)) {}

  /// All that the compiler printed.
  const std::string& output() const { return output_; }

 private:
  std::string output_;
};

/// An argument or a result of a kernel.
struct Parameter {
  enum class Kind : uint8_t { Scalar, Tensor, MemRef };

  std::string name;
  Kind kind;
  DType dtype;
  /// `dynamic` stands for `?`.
  Shape shape;
  /// False for a memref that the function only reads, which may then be constant and overlap others.
  bool isWritten = true;
  /// The shape, with a typical or a possible extent in place of each `?` that the options have described.
  Shape typical = {};
  /// For each `?`, the model's symbol, or else a name of its own.
  std::vector<std::string> symbols = {};
  /// Whether these are the bytes of `Options::state`.
  bool isState = false;
  /// For a result, the axes whose extents depend on the contents of arrays.
  Ints axesFromData = {};
};

/// A line of the caller's C++, for messages. Line 0 stands for none.
struct CallSite {
  CallSite(const char* inFile = __builtin_FILE(), int atLine = __builtin_LINE()) : file(inFile), line(atLine) {}

  const char* file;
  int line;
};

/// What a kernel takes: an Array, a number, or contiguous elements such as a `std::vector` or `std::span`. Only a
/// number is copied. Contiguous elements take the parameter's shape if that has at most one `?`.
class Argument {
 public:
  Argument(Array array, CallSite site = {}) : array_(std::move(array)), site_(site) {}

  template <class Number>
  Argument(Number number, CallSite site = {}) requires std::is_arithmetic_v<Number>
      : array_(Array::view(&number, {}).copy()), site_(site), isLoose_(true), isCopy_(true) {}

  template <class Range>
  Argument(Range&& range,
           CallSite site = {}) requires std::is_arithmetic_v<std::remove_pointer_t<decltype(std::data(range))>>
      : array_(Array::view(std::data(range), {static_cast<int64_t>(std::size(range))})), site_(site), isLoose_(true) {}

 private:
  friend class Kernel;
  Array array_;
  CallSite site_;
  bool isLoose_ = false;  // its shape, or a number's type, follows the parameter
  bool isCopy_ = false;   // of a number, which would not see what the kernel writes
};

using Arguments = std::vector<Argument>;

/// A compiled function. Copies share it, and any number of threads may call it at once. Types and extents are checked,
/// and a mismatch throws an Error.
class Kernel {
 public:
  struct State;
  explicit Kernel(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  /// Calls a kernel with one result.
  template <class... Rest>
  Array operator()(Argument first, Rest&&... rest) const {
    return only(call({first, Argument(std::forward<Rest>(rest), first.site_)...}, first.site_));
  }

  /// Allocates and returns the results.
  Arrays call(const Arguments& arguments, CallSite site = {}) const;
  /// Writes the results to the caller's memory, which must overlap no argument and have just their extents.
  void callInto(const Arguments& results, const Arguments& arguments, CallSite site = {}) const;

  const std::vector<Parameter>& parameters() const;
  const std::vector<Parameter>& results() const;
  /// A reset state, for the first argument of a kernel with `Options::state`. `Array::copy` makes another of the same.
  Array newState() const;
  /// The program as IR text, before any pass. Constants of more than 64 KB are left out.
  const std::string& ir() const;
  /// The generated C++ and its C header. Both are empty for an interpreted kernel.
  const std::string& source() const;
  const std::string& header() const;
  /// Whether the library came from the cache, so that no host compiler ran.
  bool wasCached() const;

 private:
  class Call;
  static Array only(Arrays results);

  std::shared_ptr<const State> state_;
};

/// Here and below, the text may also be the bytes of an ONNX model.
Kernel compile(std::string text, const Options& options = {});
/// For a module that the caller has built, which stays as it is. The ops that its context has registered come along.
Kernel compile(Op* module, const Options& options = {});
Kernel compileFile(const std::string& path, Options options = {});

struct Source {
  std::string cpp;
  std::string header;
  std::string weights = {};
};

/// Generates the code and builds nothing.
Source emit(std::string text, const Options& options = {});
Source emit(Op* module, const Options& options = {});

/// Interprets the program before the passes and after each, and throws an Error that names the first pass to change a
/// result and the first value that it changes, or the op that goes out of bounds, races, or reads unwritten memory.
/// Unless `options.interpret` is set, it then compares the compiled kernel too. Memref arguments are left as they were.
void check(std::string text, const Arrays& arguments, const Options& options = {});

/// Seeded arguments for the parameters. Each `?` is `extent`. With `whole` the floats are small whole numbers, whose
/// sums and products are exact in any order.
Arrays randomArguments(const std::vector<Parameter>& parameters, int64_t extent, uint64_t seed = 1, bool whole = false);

}  // namespace weft
